#include "pricing/step_cost.h"

#include <string.h>

#define SURFACE(member)                                                   \
	FIELD(SECTION, cost_model, member), .only = VARIANT(COST_CURVES), \
					    .fields = surface_fields,     \
					    .check = surface_check
#define FIXED .only = VARIANT(COST_FIXED), .required = true
#define POLYNOMIAL .only = VARIANT(COST_POLYNOMIAL), .required = true

static const struct field coefficient = { .type = FIELD_REAL,
					  .min = -1e9,
					  .max = 1e9 };

static const struct field chunk_fields[] = {
	{ FIELD(INT, chunk_surface, chunks), .required = true, .min = 1 },
	{ FIELD(SECTION, chunk_surface, surface), .required = true,
	  .fields = surface_fields, .check = surface_check },
	{ .key = NULL },
};

static const struct field chunk_item = { .type = FIELD_SECTION,
					 .fields = chunk_fields };

static const struct field wide_fields[] = {
	{ FIELD(INT, wide_surface, width), .required = true, .min = 2 },
	{ FIELD(SECTION, wide_surface, surface), .required = true,
	  .fields = surface_fields, .check = surface_check },
	{ .key = NULL },
};

static const struct field wide_item = { .type = FIELD_SECTION,
					.fields = wide_fields };

#define TIME .default_text = "0", .max = 1e9

static const struct field span_fields[] = {
	{ FIELD(INT, graph_span, up_to), .required = true, .min = 1 },
	{ FIELD(INT, graph_span, stride), .required = true, .min = 1 },
	{ .key = NULL },
};

static const struct field span_item = { .type = FIELD_SECTION,
					.fields = span_fields };

static const struct field overhead_fields[] = {
	{ FIELD(REAL, overhead, pass_ms), TIME },
	{ FIELD(REAL, overhead, row_ms), TIME },
	{ FIELD(REAL, overhead, patch_ms), TIME },
	{ FIELD(REAL, overhead, image_ms), TIME },
	{ FIELD(REAL, overhead, receive_patch_ms), TIME },
	{ FIELD(REAL, overhead, small_patch_ms), TIME },
	{ FIELD(INT, overhead, small_image_patches), .default_text = "0" },
	{ FIELD(REAL, overhead, launch_ms), TIME },
	{ FIELD(REAL, overhead, decode_launch_ms), TIME },
	{ FIELD(REAL, overhead, piecewise_launch_ms), TIME },
	{ FIELD(REAL, overhead, schedule_ms), TIME },
	{ FIELD(REAL, overhead, schedule_row_ms), TIME },
	{ FIELD(REAL, overhead, tower_launch_ms), TIME },
	{ FIELD(BOOL, overhead, tower_per_request), .default_text = "false" },
	{ FIELD(INT, overhead, graph_tokens), .default_text = "0" },
	{ FIELD(LIST, overhead, graph_token_spans), .item = &span_item,
	  .size = sizeof(struct graph_span), .max = 64 },
	{ FIELD(INT, overhead, graph_rows), .default_text = "0" },
	{ FIELD(LIST, overhead, graph_spans), .item = &span_item,
	  .size = sizeof(struct graph_span), .max = 64 },
	{ FIELD(BOOL, overhead, graph_padding), .default_text = "true" },
	{ .key = NULL },
};

/* As a default_text, this list would be parsed several times for each spec. */
static bool default_spans(void *section, const json_t *given,
			  struct error *error)
{
	static const struct graph_span usual[] = {
		{ .up_to = 2, .stride = 1 },
		{ .up_to = 8, .stride = 4 },
		{ .up_to = INT32_MAX, .stride = 8 },
	};
	struct overhead *overhead = section;

	(void)error;
	if (!json_at(given, "graph_spans")) {
		overhead->graph_spans.items = (struct graph_span *)usual;
		overhead->graph_spans.count = COUNT_OF(usual);
	}
	return true;
}

const struct field cost_model_fields[] = {
	{ FIELD(CHOICE, cost_model, kind), .required = true,
	  .choices = (const char *const[]){ "curves", "fixed", "polynomial",
					    NULL } },
	{ SURFACE(tokens), .required = true },
	{ SURFACE(shared) },
	{ SURFACE(sampling) },
	{ FIELD(LIST, cost_model, prompt_attention),
	  .only = VARIANT(COST_CURVES), .item = &chunk_item,
	  .size = sizeof(struct chunk_surface) },
	{ SURFACE(decode_attention) },
	{ FIELD(LIST, cost_model, wide_attention), .only = VARIANT(COST_CURVES),
	  .item = &wide_item, .size = sizeof(struct wide_surface) },
	{ SURFACE(patches) },
	{ SURFACE(patch_attention) },
	{ SURFACE(image_outputs) },
	{ FIELD(SECTION, cost_model, overhead), .only = VARIANT(COST_CURVES),
	  .fields = overhead_fields, .check = default_spans },
	{ FIELD(REAL, cost_model, prefill_ms), FIXED, .max = 1e9 },
	{ FIELD(REAL, cost_model, decode_ms), FIXED, .max = 1e9 },
	{ FIELD(LIST, cost_model, prefill), POLYNOMIAL, .min = 1,
	  .item = &coefficient, .size = sizeof(double) },
	{ FIELD(LIST, cost_model, decode), POLYNOMIAL, .min = 1,
	  .item = &coefficient, .size = sizeof(double) },
	{ FIELD(REAL, cost_model, decode_floor_ms), POLYNOMIAL, .max = 1e9 },
	{ FIELD(INT, cost_model, kv_tokens), POLYNOMIAL, .min = 1,
	  .max = 1e15 },
	{ FIELD(REAL, cost_model, image_ms), .only = ~VARIANT(COST_CURVES),
	  .default_text = "0", .max = 1e9 },
	{ .key = NULL },
};

bool cost_model_check(void *section, const json_t *given, struct error *error)
{
	const struct cost_model *model = section;

	(void)given;
	for (size_t i = 1; i < model->prompt_attention.count; i++)
		if (model->prompt_attention.items[i].chunks <=
		    model->prompt_attention.items[i - 1].chunks)
			return error_key(error, "prompt_attention",
					 "the numbers of chunks must rise");
	for (size_t i = 1; i < model->wide_attention.count; i++)
		if (model->wide_attention.items[i].width <=
		    model->wide_attention.items[i - 1].width)
			return error_key(error, "wide_attention",
					 "the widths must rise");
	return true;
}

void step_add_chunk(struct step *step, int64_t computed, int64_t tokens)
{
	step->prompt_tokens += tokens;
	step->chunks++;
	step->prompt_pairs +=
		(double)tokens * ((double)computed + (double)(tokens + 1) / 2);
}

/* Does what cost_whole_ns() does, for a time that is not negative. */
static int64_t rounded_ns(double ms)
{
	double ns = ms * 1e6 + 0.5;

	return (int64_t)(ns < (double)STEP_MAX_NS ? ns : (double)STEP_MAX_NS);
}

int64_t cost_whole_ns(double ms)
{
	return ms < 0 ? 0 : rounded_ns(ms);
}

double cost_receive_ms(const struct overhead *overhead, double patches)
{
	if (patches <= (double)overhead->small_image_patches)
		return patches * overhead->small_patch_ms;
	return patches * overhead->receive_patch_ms;
}

static double polynomial_at(const double *coefficients, size_t count, double x)
{
	double sum = 0;

	while (count--)
		sum = sum * x + coefficients[count];
	return sum;
}

/* Returns a rank's time without images, under a fixed or polynomial model. */
static double formula_ms(const struct cost_model *model,
			 const struct step *step)
{
	if (model->kind == COST_FIXED && step->prompt_tokens)
		return model->prefill_ms;
	if (model->kind == COST_FIXED)
		return model->decode_ms;
	if (step->prompt_tokens)
		return polynomial_at(model->prefill.items, model->prefill.count,
				     (double)step_tokens(step));

	double fill = (double)min64(step->decode_keys, model->kv_tokens) /
		      (double)model->kv_tokens;

	return fmax(
		model->decode_floor_ms,
		polynomial_at(model->decode.items, model->decode.count, fill));
}

/* Looks up a surface of x alone. No work takes no time. */
static double curve_ms(const struct surface *surface, int64_t x)
{
	return x ? surface_at(surface, (double)x, 0) : 0;
}

/*
 * Finds the even batch with the step's chunks, tokens and pairs, and
 * interpolates between the surfaces for the two nearest numbers of chunks.
 */
static double prompt_attention_ms(const struct cost_model *model,
				  const struct step *step)
{
	const struct chunk_surface *below = model->prompt_attention.items;
	const struct chunk_surface *last =
		below + model->prompt_attention.count - 1;
	double length = (double)step->prompt_tokens / (double)step->chunks;
	double prefix =
		max_real(0, step->prompt_pairs / (double)step->prompt_tokens -
				    (length + 1) / 2);

	while (below + 1 < last && below[1].chunks <= step->chunks)
		below++;

	double ms = surface_at(&below->surface, length, prefix);

	if (below == last || below->chunks == step->chunks)
		return ms;
	return ms + (surface_at(&below[1].surface, length, prefix) - ms) *
			    (double)(step->chunks - below->chunks) /
			    (double)(below[1].chunks - below->chunks);
}

/* Returns the time that the host takes to launch the tower's kernels. */
static double tower_launch_ms(const struct overhead *overhead,
			      const struct step *step)
{
	if (!overhead->tower_per_request)
		return overhead->tower_launch_ms;
	return overhead->tower_launch_ms * (double)step->image_requests;
}

static double vision_ms(const struct cost_model *model, const struct step *step)
{
	const struct overhead *overhead = &model->overhead;
	double length = step->patch_pairs / (double)step->patches;
	double kernels_ms =
		curve_ms(&model->patches, step->patches) +
		curve_ms(&model->image_outputs, step->image_outputs) +
		surface_at(&model->patch_attention,
			   (double)step->patches / length, length);

	return fmax(kernels_ms, tower_launch_ms(overhead, step)) +
	       overhead->patch_ms * (double)step->patches +
	       overhead->image_ms * (double)step->images;
}

/* Returns the first captured size from `size` on, which is at most `most`. */
static int64_t next_size(const struct graph_spans *spans, int64_t size,
			 int64_t most)
{
	for (size_t i = 0; i < spans->count; i++)
		if (size <= spans->items[i].up_to)
			return min64(most,
				     round_up(size, spans->items[i].stride));
	return most;
}

/* Returns the size of the graph that runs a decode of these rows, or 0. */
static int64_t graph_for(const struct overhead *overhead, int64_t rows)
{
	if (rows > overhead->graph_rows)
		return 0;

	int64_t size =
		next_size(&overhead->graph_spans, rows, overhead->graph_rows);

	return overhead->graph_padding || size == rows ? size : 0;
}

/* Returns the tokens of a pass with prompts, with its graph's padding. */
static int64_t padded_prefill(const struct overhead *overhead, int64_t tokens)
{
	if (tokens > overhead->graph_tokens ||
	    !overhead->graph_token_spans.count)
		return tokens;
	return next_size(&overhead->graph_token_spans, tokens,
			 overhead->graph_tokens);
}

/* Returns the tokens that the kernels really process. */
static int64_t padded_tokens(const struct cost_model *model,
			     const struct step *step)
{
	int64_t rows = step->decode_rows;

	if (step->prompt_tokens)
		return padded_prefill(&model->overhead, step_tokens(step));

	int64_t padded = max64(rows, graph_for(&model->overhead, rows));

	if (!step->draft_tokens || !rows)
		return padded;
	return padded * step_decode_tokens(step) / rows;
}

/*
 * Returns a rank's time without decode attention, which is the only part that
 * changes from one decode of the same rows to the next.
 */
static double steady_ms(const struct cost_model *model, const struct step *step)
{
	double ms = curve_ms(&model->tokens, padded_tokens(model, step)) +
		    model->overhead.row_ms * (double)step->sampled_rows +
		    curve_ms(&model->sampling,
			     step->sampled_rows + step->sampled_drafts);

	if (step->chunks && model->prompt_attention.count)
		ms += prompt_attention_ms(model, step);
	if (step->patches)
		ms += vision_ms(model, step);
	return ms;
}

/* Returns the surface that prices the attention of a step's rows. */
static const struct surface *row_attention(const struct cost_model *model,
					   const struct step *step)
{
	const struct wide_surface *wide = model->wide_attention.items;

	if (!step->draft_tokens || !model->wide_attention.count)
		return &model->decode_attention;

	const struct wide_surface *last =
		wide + model->wide_attention.count - 1;

	while (wide < last &&
	       wide->width * step->decode_rows < step_decode_tokens(step))
		wide++;
	return &wide->surface;
}

static double rank_ms(const struct cost_model *model, const struct step *step)
{
	double rows = (double)step->decode_rows;

	if (model->kind != COST_CURVES)
		return formula_ms(model, step) +
		       (double)step->images * model->image_ms;
	if (!step->decode_rows)
		return steady_ms(model, step);
	return steady_ms(model, step) +
	       surface_at(row_attention(model, step), rows,
			  (double)step->decode_keys / rows);
}

/* Returns what a pass takes on top of its slowest rank. */
static double shared_ms(const struct cost_model *model,
			const struct step *steps, size_t ranks)
{
	int64_t tokens = 0;

	for (size_t i = 0; i < ranks; i++)
		tokens += step_tokens(&steps[i]);
	if (model->kind != COST_CURVES || !tokens)
		return 0;
	return curve_ms(&model->shared, tokens) + model->overhead.pass_ms;
}

/* Returns the host's time to launch the kernels of a step that has work. */
static double launches_ms(const struct overhead *overhead,
			  const struct step *step)
{
	if (!step->prompt_tokens)
		return graph_for(overhead, step->decode_rows)
			       ? 0
			       : overhead->decode_launch_ms;
	if (step_tokens(step) > overhead->graph_tokens)
		return overhead->launch_ms;
	return overhead->piecewise_launch_ms;
}

double cost_host_ms(const struct cost_model *model, const struct step *step)
{
	const struct overhead *overhead = &model->overhead;

	if (!step_tokens(step))
		return 0;
	return launches_ms(overhead, step) + overhead->schedule_ms +
	       overhead->schedule_row_ms * (double)step->sampled_rows;
}

static double least_ms(const struct cost_model *model, const struct step *step)
{
	return cost_host_ms(model, step) - step->head_start_ms;
}

int64_t cost_step_ns(const struct cost_model *model, const struct step *steps,
		     size_t ranks)
{
	double ms = 0;
	double least = 0;

	for (size_t i = 0; i < ranks; i++) {
		if (steps[i].prompt_tokens || steps[i].decode_rows)
			ms = max_real(rank_ms(model, &steps[i]), ms);
		least = max_real(least_ms(model, &steps[i]), least);
	}
	return cost_whole_ns(
		max_real(ms + shared_ms(model, steps, ranks), least));
}

double cost_even_step_ms(const struct cost_model *model,
			 const struct step *step, int64_t ranks)
{
	struct step all = { .prompt_tokens = ranks * step_tokens(step) };

	return max_real(rank_ms(model, step) + shared_ms(model, &all, 1),
			least_ms(model, step));
}

int64_t cost_encode_ns(const struct cost_model *model, const struct step *step)
{
	if (model->kind == COST_CURVES)
		return cost_whole_ns(vision_ms(model, step));
	return cost_whole_ns(model->prefill_ms +
			     (double)step->images * model->image_ms);
}

static struct decode_price price_afresh(const struct cost_model *model,
					const struct step *step)
{
	return (struct decode_price){
		.rows = step->decode_rows,
		.draft_tokens = step->draft_tokens,
		.steady_ms = steady_ms(model, step),
		.shared_ms = shared_ms(model, step, 1),
		.least_ms = least_ms(model, step),
	};
}

static struct decode_price *memo_slot(struct decode_memo *memo, int64_t rows)
{
	return &memo->prices[(size_t)rows % COUNT_OF(memo->prices)];
}

/* Returns the memo's entry for rows without drafts; a miss fills it in. */
static struct decode_price *price_of(const struct cost_model *model,
				     struct decode_memo *memo, int64_t rows)
{
	struct decode_price *price = memo_slot(memo, rows);

	if (price->rows != rows)
		*price = price_afresh(model,
				      &(struct step){ .decode_rows = rows,
						      .sampled_rows = rows });
	return price;
}

/* Does the same for a step whose rows may have drafts. */
static struct decode_price *price_with_drafts(const struct cost_model *model,
					      struct decode_memo *memo,
					      const struct step *step)
{
	struct decode_price *price = memo_slot(memo, step->decode_rows);

	if (price->rows != step->decode_rows ||
	    price->draft_tokens != step->draft_tokens)
		*price = price_afresh(model, step);
	return price;
}

/*
 * Returns the time of a pass if this rank is the slowest, and its rows have
 * this many keys in all. *at is a copy of *kept, the memo's entry, which the
 * compiler can hold in registers. Both follow the piece of attention in use.
 */
static inline int64_t pass_ns_at(struct decode_price *at,
				 struct decode_price *kept,
				 const struct surface *attention, int64_t keys,
				 double shared)
{
	double context = (double)keys / (double)at->rows;

	if (context < at->attention.y || context >= at->attention.y_end)
		at->attention = kept->attention =
			surface_slope(attention, (double)at->rows, context);

	double ms =
		max_real(at->steady_ms + slope_at(&at->attention, context), 0);

	return rounded_ns(max_real(ms + shared, at->least_ms));
}

/* Raises each of pass_ns to what it would be if this rank were the slowest. */
static void raise_to_rank(const struct cost_model *model,
			  struct decode_price *price, int64_t keys,
			  double shared, int64_t *pass_ns, size_t count)
{
	struct decode_price at = *price;

	for (size_t i = 0; i < count; i++, keys += at.rows)
		pass_ns[i] =
			max64(pass_ns[i],
			      pass_ns_at(&at, price, &model->decode_attention,
					 keys, shared));
}

/* Raises each of pass_ns to this rank's time, for a model without curves. */
static void raise_to_rank_by_formula(const struct cost_model *model,
				     struct step step, int64_t *pass_ns,
				     size_t count)
{
	for (size_t i = 0; i < count; i++, step.decode_keys += step.decode_rows)
		pass_ns[i] = max64(pass_ns[i],
				   cost_whole_ns(formula_ms(model, &step)));
}

void cost_decode_steps(const struct cost_model *model, struct decode_memo *memo,
		       const struct step *steps, size_t ranks, int64_t *pass_ns,
		       size_t count)
{
	int64_t rows = 0;

	for (size_t i = 0; i < ranks; i++)
		rows += steps[i].decode_rows;
	memset(pass_ns, 0, count * sizeof(*pass_ns));
	for (const struct step *step = steps; step < steps + ranks; step++) {
		if (!step->decode_rows)
			continue;
		if (model->kind != COST_CURVES) {
			raise_to_rank_by_formula(model, *step, pass_ns, count);
			continue;
		}

		double shared = price_of(model, memo, rows)->shared_ms;

		raise_to_rank(model, price_of(model, memo, step->decode_rows),
			      step->decode_keys, shared, pass_ns, count);
	}
}

/* Raises each of pass_ns to its time if one rank of a series is the slowest. */
static void raise_to_series(const struct cost_model *model,
			    struct decode_memo *memo,
			    const struct decode_series *series, size_t rank,
			    double shared, int64_t *pass_ns)
{
	const struct step *step = &series->steps[rank];
	const int32_t *totals = series->totals[rank];
	int64_t rows = step->decode_rows;
	int64_t base = step->decode_keys - rows * totals[0];
	size_t count = series->count;

	if (model->kind != COST_CURVES) {
		struct step grown = *step;

		for (size_t i = 0; i < count; i++) {
			grown.decode_keys = base + rows * totals[i];
			raise_to_rank_by_formula(model, grown, &pass_ns[i], 1);
		}
		return;
	}

	const struct surface *attention = row_attention(model, step);
	struct decode_price *price = price_with_drafts(model, memo, step);
	struct decode_price at = *price;

	for (size_t i = 0; i < count; i++)
		pass_ns[i] = max64(pass_ns[i],
				   pass_ns_at(&at, price, attention,
					      base + rows * totals[i], shared));
}

void cost_series_ns(const struct cost_model *model, struct decode_memo *memo,
		    struct decode_series series, int64_t *pass_ns)
{
	double shared;

	if (series.ranks == 1 && model->kind == COST_CURVES)
		shared =
			price_with_drafts(model, memo, series.steps)->shared_ms;
	else
		shared = shared_ms(model, series.steps, series.ranks);
	memset(pass_ns, 0, series.count * sizeof(*pass_ns));
	for (size_t i = 0; i < series.ranks; i++)
		if (series.steps[i].decode_rows)
			raise_to_series(model, memo, &series, i, shared,
					pass_ns);
}
