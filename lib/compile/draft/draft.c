#include "compile/draft/draft.h"

#include "compile/draft/drafter_model.h"

enum {
	/* The block of a drafter whose checkpoint does not state one. */
	DFLASH_BLOCK = 16,
	DSPARK_BLOCK = 8,

	/* The most drafts that SGLang's adaptive schedule makes. */
	ADAPTIVE_DRAFTS = 7
};

static int64_t count_drafts(const struct speculation_config *config,
			    const struct draft_shape *shape)
{
	if (config->adaptive)
		return ADAPTIVE_DRAFTS;
	if (config->num_speculative_tokens != UNSET)
		return config->num_speculative_tokens;
	if (shape->block_size != UNSET)
		return shape->block_size - 1;
	if (config->kind == DRAFTER_DSPARK)
		return DSPARK_BLOCK - 1;
	return DFLASH_BLOCK - 1;
}

static struct draft_facts facts_of(const struct speculation_config *config,
				   int64_t drafts)
{
	struct draft_facts facts = {
		.source = DRAFTS_FROM_LAYER,
		.drafts = drafts,
		.width = drafts + 1,
		.branches = 1,
	};

	if (config->kind == DRAFTER_MODEL)
		facts.source = DRAFTS_FROM_MODEL;
	else if (config->kind == DRAFTER_NGRAM)
		facts.source = DRAFTS_FROM_TEXT;
	else if (drafter_makes_blocks(config->kind))
		facts.source = DRAFTS_FROM_BLOCK;
	if (config->tree) {
		facts.width = config->tree->verified_tokens;
		facts.branches = config->tree->branches;
	}
	return facts;
}

/* Returns the drafts that the configuration's acceptance is for. */
static int64_t stated_drafts(const struct draft_plan *draft)
{
	int64_t given = draft->config->num_speculative_tokens;

	return given == UNSET ? draft->facts.drafts : given;
}

static void copy_schedule(struct draft_plan *draft, struct arena *arena)
{
	const struct draft_band *bands = draft->config->schedule.items;
	size_t count = draft->config->schedule.count;

	draft->schedule.items =
		arena_alloc(arena, count * sizeof(struct draft_span));
	draft->schedule.count = count;
	for (size_t i = 0; i < count; i++)
		draft->schedule.items[i] = (struct draft_span){
			.up_to = bands[i].up_to,
			.drafts = bands[i].num_speculative_tokens,
		};
}

/*
 * SGLang's adaptive schedule has a limit for each range of batches. Within it,
 * the drafts go from 1 up the odd numbers while nearly all are accepted. A
 * batch counts as the size that its graph pads it to.
 */
static void adapt_schedule(struct draft_plan *draft, struct arena *arena)
{
	static const struct draft_span limits[] = {
		{ .up_to = 7, .drafts = ADAPTIVE_DRAFTS },
		{ .up_to = 30, .drafts = 3 },
		{ .up_to = 60, .drafts = 1 },
	};
	int64_t drafts = 1;

	while (drafts < ADAPTIVE_DRAFTS &&
	       acceptance_length_of(draft->chances, drafts) >
		       (double)drafts + 0.5)
		drafts += 2;
	draft->schedule.items = arena_copy(arena, limits, sizeof(limits));
	draft->schedule.count = COUNT_OF(limits);
	for (size_t i = 0; i < COUNT_OF(limits); i++)
		draft->schedule.items[i].drafts =
			min64(drafts, limits[i].drafts);
}

bool draft_load(struct draft_plan *draft,
		const struct speculation_config *config,
		const struct model *target, struct compile_cache *cache,
		struct arena *arena, struct error *error)
{
	struct field_context context = { .arena = arena, .error = error };
	struct draft_habits habits;
	struct draft_shape shape;

	*draft = (struct draft_plan){ .config = config };
	if (!draft_table_find(&habits, target, (enum drafter)config->kind,
			      cache, error) ||
	    !drafter_model_make(draft, &shape, target, &habits, cache,
				&context))
		return false;
	draft->facts = facts_of(config, count_drafts(config, &shape));
	if (config->acceptance_drafts == UNSET &&
	    config->acceptance_length > (double)(stated_drafts(draft) + 1))
		return error_key(error, "acceptance_length",
				 "is more than a block of %lld drafts can give",
				 (long long)stated_drafts(draft));
	acceptance_chances(draft->chances, config, stated_drafts(draft),
			   habits.lengths);
	if (config->adaptive)
		adapt_schedule(draft, arena);
	else
		copy_schedule(draft, arena);
	return true;
}

/* A drafter without experts may run whole on every GPU. */
static bool check_split(const struct draft_plan *draft, int64_t tensor,
			const struct layout *layout, struct error *error)
{
	if (tensor != layout->tensor &&
	    (tensor != 1 || draft->config->kind == DRAFTER_MTP ||
	     model_has_experts(&draft->model))) {
		error_key(error, "draft_tensor",
			  "must be the model's own, %lld, or 1 for a separate "
			  "drafter without experts",
			  (long long)layout->tensor);
		return error_hint(error, "remove it");
	}
	if (model_splits(&draft->model, tensor))
		return true;
	error_key(error, "draft_model_path",
		  "%lld GPUs cannot split the drafter's heads",
		  (long long)tensor);
	return error_hint(error, "set draft_tensor to 1, or change the "
				 "workers' parallelism.tensor");
}

/* Blames the key by which the user asked for a layer that the model lacks. */
static bool refuse_mtp(const struct speculation_config *config,
		       struct error *error)
{
	const char *key = "engine.speculation.kind";
	const char *cure = "use";

	if (config->from_nextn) {
		key = "engine.nextn";
		cure = "remove it, or replace it by engine.speculation with";
	}
	error_key(error, key, "the model has no MTP layer");
	return error_hint(error,
			  "%s eagle3, draft_model or ngram; if it has "
			  "one, set num_nextn_predict_layers in "
			  "engine.model_overrides",
			  cure);
}

bool draft_lay_out(struct draft_plan *draft, struct forward *target,
		   const struct layout *layout, struct arena *arena,
		   struct error *error)
{
	struct layout own = *layout;

	if (draft->lacks_layer)
		return refuse_mtp(draft->config, error);
	if (!draft->model.layers.count)
		return true;
	own.stages = 1;
	if (draft->config->draft_tensor != UNSET)
		own.tensor = draft->config->draft_tensor;
	/* The layout of a dense target has no plan for experts. */
	if (own.moe_tensor * own.moe_expert == 1)
		own.moe_tensor = layout_stage_gpus(&own);
	if (own.context.repeats_drafts || own.tensor != layout->tensor)
		own.decode_context = 1;
	if (!check_split(draft, own.tensor, layout, error))
		return error_under(error, "engine.speculation");
	forward_build_draft(&draft->forward, &draft->model, &draft->ties, &own,
			    arena);
	forward_hold_draft(target, &draft->forward);
	return true;
}

bool draft_has_width(const struct draft_plan *draft, int64_t width)
{
	for (size_t i = 0; i < draft->schedule.count; i++)
		if (width == draft->schedule.items[i].drafts + 1)
			return true;
	return width == draft->facts.width || width == draft->facts.branches;
}

static enum drafting drafting_of(enum draft_source source)
{
	if (source == DRAFTS_FROM_TEXT)
		return DRAFTING_LOOKUP;
	return source == DRAFTS_FROM_BLOCK ? DRAFTING_BLOCK : DRAFTING_SERIAL;
}

struct speculation_spec draft_lower(const struct draft_plan *draft,
				    struct arena *arena)
{
	const struct draft_facts *facts = &draft->facts;
	size_t drafts = (size_t)facts->drafts;
	struct speculation_spec spec = {
		.drafting = (int)drafting_of(facts->source),
		.drafts = facts->drafts,
		.verify_tokens = facts->width,
		.branches = facts->branches,
		.acceptance.items = arena_copy(arena, draft->chances,
					       drafts * sizeof(double)),
		.acceptance.count = drafts,
		.schedule.items = draft->schedule.items,
		.schedule.count = draft->schedule.count,
		.shortens_match = facts->source == DRAFTS_FROM_LAYER,
		.context = draft->context_curve,
	};

	if (draft->curves)
		spec.drafter = arena_copy(arena, draft->curves,
					  sizeof(*draft->curves));
	return spec;
}

/*
 * docs/guides/accuracy.md has the evidence. A typical length adds its own
 * spread between texts, which is widest for a lookup.
 */
double draft_error(const struct draft_plan *draft)
{
	static const double of_passes = 0.15, of_length = 0.2, of_lookup = 1;

	if (!acceptance_is_typical(draft->config))
		return of_passes;
	if (draft->facts.source == DRAFTS_FROM_TEXT)
		return of_passes + of_lookup;
	return of_passes + of_length;
}

json_t *draft_describe(const struct draft_plan *draft)
{
	int64_t drafts = stated_drafts(draft);
	double length = acceptance_length_of(draft->chances, drafts);
	bool typical = acceptance_is_typical(draft->config);

	return json_pack("{s:s, s:I, s:f, s:s}", "kind",
			 drafter_names[draft->config->kind],
			 "num_speculative_tokens", (json_int_t)drafts,
			 "acceptance_length", round(1000 * length) / 1000,
			 "acceptance_source", typical ? "typical" : "config");
}

void draft_warn(json_t *warnings, const struct draft_plan *draft)
{
	if (draft->assumed)
		json_append_printf(warnings, "%s", draft->assumed);
	if (acceptance_is_typical(draft->config))
		json_append_printf(
			warnings,
			"the acceptance length is taken to be %.2f, which is "
			"typical of %s with %lld drafts; it depends on the "
			"text, and TPOT is inversely proportional to it, so "
			"set engine.speculation.acceptance_length to what "
			"your server reports",
			acceptance_length_of(draft->chances,
					     stated_drafts(draft)),
			drafter_names[draft->config->kind],
			(long long)stated_drafts(draft));
}
