#include "pricing/speculation.h"

#include "base/invariant.h"

static const struct field span_fields[] = {
	{ FIELD(INT, draft_span, up_to), .required = true, .min = 1 },
	{ FIELD(INT, draft_span, drafts), .required = true, .max = DRAFTS_MAX },
	{ .key = NULL },
};

static const struct field span_item = { .type = FIELD_SECTION,
					.fields = span_fields };
static const struct field chance_item = { .type = FIELD_REAL, .max = 1 };
static const struct field yield_item = { .type = FIELD_INT,
					 .min = 1,
					 .max = DRAFTS_MAX + 1 };

const struct field speculation_spec_fields[] = {
	{ FIELD(CHOICE, speculation_spec, drafting), .default_text = "serial",
	  .choices =
		  (const char *const[]){ "serial", "block", "lookup", NULL } },
	{ FIELD(INT, speculation_spec, drafts), .required = true, .min = 1,
	  .max = DRAFTS_MAX },
	{ FIELD(INT, speculation_spec, verify_tokens), .required = true,
	  .min = 2, .max = ROW_WIDTH_MAX },
	{ FIELD(INT, speculation_spec, branches), .default_text = "1", .min = 1,
	  .max = ROW_WIDTH_MAX },
	{ FIELD(LIST, speculation_spec, acceptance), .required = true,
	  .item = &chance_item, .size = sizeof(double), .max = DRAFTS_MAX },
	{ FIELD(LIST, speculation_spec, yields), .item = &yield_item,
	  .size = sizeof(int64_t), .max = 1024 },
	{ FIELD(LIST, speculation_spec, schedule), .item = &span_item,
	  .size = sizeof(struct draft_span), .max = 256 },
	{ FIELD(INT, speculation_spec, spare_slots), .default_text = "0",
	  .max = 2 * DRAFTS_MAX * ROW_WIDTH_MAX },
	{ FIELD(INT, speculation_spec, budget_tokens), .default_text = "0",
	  .max = ROW_WIDTH_MAX },
	{ FIELD(BOOL, speculation_spec, shortens_match) },
	{ FIELD(OPTIONAL, speculation_spec, drafter),
	  .fields = cost_model_fields, .size = sizeof(struct cost_model),
	  .check = cost_model_check },
	{ FIELD(SECTION, speculation_spec, context), .fields = surface_fields,
	  .check = surface_check },
	{ FIELD(REAL, speculation_spec, verify_ms), .default_text = "0",
	  .max = 1e9 },
	{ .key = NULL },
};

static bool check_schedule(const struct speculation_spec *spec,
			   struct error *error)
{
	const struct draft_span *spans = spec->schedule.items;

	for (size_t i = 0; i < spec->schedule.count; i++) {
		if (i && spans[i].up_to <= spans[i - 1].up_to)
			return error_key(error, "schedule",
					 "the batch sizes must rise");
		if (spans[i].drafts > spec->drafts)
			return error_key(error, "schedule",
					 "must not give more than 'drafts'");
	}
	return true;
}

bool speculation_spec_check(void *section, const json_t *given,
			    struct error *error)
{
	const struct speculation_spec *spec = section;

	(void)given;
	if (spec->verify_tokens <= spec->drafts)
		return error_key(error, "verify_tokens",
				 "must be above 'drafts'");
	if (spec->acceptance.count != (size_t)spec->drafts)
		return error_key(error, "acceptance",
				 "must have one chance for each draft");
	for (size_t i = 1; i < spec->acceptance.count; i++)
		if (spec->acceptance.items[i] > spec->acceptance.items[i - 1])
			return error_key(error, "acceptance",
					 "the chances must not rise");
	return check_schedule(spec, error);
}

int64_t speculation_drafts(const struct speculation_spec *spec,
			   int64_t requests)
{
	if (!spec->schedule.count)
		return spec->drafts;
	for (size_t i = 0; i < spec->schedule.count; i++)
		if (requests <= spec->schedule.items[i].up_to)
			return spec->schedule.items[i].drafts;
	return 0;
}

double speculation_length(const struct speculation_spec *spec, int64_t drafts)
{
	double length = 1;

	for (int64_t i = 0; i < drafts; i++)
		length += spec->acceptance.items[i];
	return length;
}

/* Returns the drafter's pass over the tokens that the target has computed. */
static struct step extending_step(const struct step *target)
{
	return (struct step){
		.prompt_tokens = target->prompt_tokens,
		.chunks = target->chunks,
		.prompt_pairs = target->prompt_pairs,
		.decode_rows = target->decode_rows,
		.decode_keys = target->decode_keys,
		.draft_tokens = target->draft_tokens,
		.sampled_rows = target->sampled_rows,
	};
}

/*
 * Returns a pass of the drafter with width tokens for each request that gets
 * drafts. A step does not say how long the prompts that it ends are, so each
 * counts as the keys that its chunks' tokens attend to on average.
 */
static inline struct step guessing_step(const struct step *target,
					int64_t width)
{
	int64_t rows = target->sampled_rows;
	int64_t keys = target->decode_keys;

	if (!target->next_drafts)
		return (struct step){ 0 };
	if (rows > target->decode_rows)
		keys += (rows - target->decode_rows) *
			(int64_t)(target->prompt_pairs /
				  (double)target->prompt_tokens);
	return (struct step){
		.decode_rows = rows,
		.decode_keys = keys,
		.draft_tokens = rows * (width - 1),
		.sampled_rows = rows,
		.sampled_drafts = rows * (width - 1),
	};
}

/* Returns the drafter's first pass after a step of the target. */
static inline struct step first_step(const struct speculation_spec *spec,
				     const struct step *target)
{
	if (spec->drafting == DRAFTING_BLOCK)
		return guessing_step(target, target->next_drafts + 1);
	return extending_step(target);
}

static bool runs_drafter(const struct speculation_spec *spec)
{
	return spec->drafter && spec->drafting != DRAFTING_LOOKUP;
}

/* Returns how many passes follow the drafter's first. */
static int64_t later_passes(const struct speculation_spec *spec,
			    const struct step *step)
{
	if (spec->drafting != DRAFTING_SERIAL || !step->sampled_rows)
		return 0;
	return max64(0, step->next_drafts - 1);
}

/* Returns what a rank spends outside the passes of the two models. */
static double other_ms(const struct speculation_spec *spec,
		       const struct step *step)
{
	double ms = 0;

	if (spec->context.x.count && step_tokens(step))
		ms = surface_at(&spec->context, (double)step_tokens(step), 0);
	if (step->draft_tokens && !step->prompt_tokens)
		ms += spec->verify_ms;
	return ms;
}

/* The drafting that follows one pass of the target, on all the ranks. */
struct drafter_work {
	struct step first[RANKS_MAX], later[RANKS_MAX];
	int64_t later_passes; /* the ranks run them together, so the most */
	int64_t other_ns;     /* other_ms() of the slowest rank */
};

static void plan_work(const struct speculation_spec *spec,
		      const struct step *steps, size_t ranks,
		      struct drafter_work *work)
{
	INVARIANT(ranks <= RANKS_MAX);
	work->later_passes = work->other_ns = 0;
	for (size_t i = 0; i < ranks; i++) {
		work->other_ns =
			max64(work->other_ns,
			      cost_whole_ns(other_ms(spec, &steps[i])));
		if (!runs_drafter(spec))
			continue;
		work->first[i] = first_step(spec, &steps[i]);
		work->later[i] = guessing_step(&steps[i], spec->branches);
		work->later_passes = max64(work->later_passes,
					   later_passes(spec, &steps[i]));
	}
}

int64_t speculation_step_ns(const struct speculation_spec *spec,
			    const struct cost_model *target,
			    const struct step *steps, size_t ranks)
{
	struct drafter_work work;

	plan_work(spec, steps, ranks, &work);

	int64_t ns = cost_step_ns(target, steps, ranks) + work.other_ns;

	if (runs_drafter(spec)) {
		ns += cost_step_ns(spec->drafter, work.first, ranks);
		if (work.later_passes)
			ns += work.later_passes *
			      cost_step_ns(spec->drafter, work.later, ranks);
	}
	return min64(ns, STEP_MAX_NS);
}

double speculation_even_step_ms(const struct speculation_spec *spec,
				const struct cost_model *target,
				const struct step *step, int64_t ranks)
{
	double ms =
		cost_even_step_ms(target, step, ranks) + other_ms(spec, step);
	struct step first = first_step(spec, step);
	struct step later = guessing_step(step, spec->branches);

	if (!runs_drafter(spec) || !step_tokens(&first))
		return ms;
	return ms + cost_even_step_ms(spec->drafter, &first, ranks) +
	       (double)later_passes(spec, step) *
		       cost_even_step_ms(spec->drafter, &later, ranks);
}

/* Adds to each of pass_ns the time of this many passes of the drafter. */
static void add_passes(const struct cost_model *drafter,
		       struct decode_memo *memo, struct decode_series series,
		       int64_t passes, int64_t *pass_ns)
{
	int64_t one_ns[SPECULATION_STEPS_MAX];

	cost_series_ns(drafter, memo, series, one_ns);
	for (size_t i = 0; i < series.count; i++)
		pass_ns[i] += passes * one_ns[i];
}

void speculation_series_ns(const struct speculation_spec *spec,
			   const struct cost_model *target,
			   struct speculation_memo *memo,
			   struct decode_series series, int64_t *pass_ns)
{
	struct drafter_work work;

	INVARIANT(series.count <= SPECULATION_STEPS_MAX);
	plan_work(spec, series.steps, series.ranks, &work);
	cost_series_ns(target, &memo->target, series, pass_ns);
	if (runs_drafter(spec)) {
		series.steps = work.first;
		add_passes(spec->drafter, &memo->first_draft, series, 1,
			   pass_ns);
		series.steps = work.later;
		if (work.later_passes)
			add_passes(spec->drafter, &memo->later_drafts, series,
				   work.later_passes, pass_ns);
	}
	for (size_t i = 0; i < series.count; i++)
		pass_ns[i] = min64(pass_ns[i] + work.other_ns, STEP_MAX_NS);
}
