#include "record/cost.h"

#define SURFACE(member)                                                   \
	FIELD(SECTION, cost_model, member), .only = VARIANT(COST_CURVES), \
					    .fields = surface_fields,     \
					    .check = surface_check
#define FIXED .only = VARIANT(COST_FIXED), .required = true
#define POLYNOMIAL .only = VARIANT(COST_POLYNOMIAL), .required = true

static const struct field coefficient = { .type = FIELD_REAL,
					  .min = -1e9,
					  .max = 1e9 };

const struct field cost_model_fields[] = {
	{ FIELD(CHOICE, cost_model, kind), .required = true,
	  .choices = (const char *const[]){ "curves", "fixed", "polynomial",
					    NULL } },
	{ SURFACE(tokens), .required = true },
	{ SURFACE(sampling) },
	{ SURFACE(prompt_attention) },
	{ SURFACE(decode_attention) },
	{ SURFACE(patches) },
	{ SURFACE(patch_attention) },
	{ SURFACE(image_outputs) },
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

void step_add_chunk(struct step *step, int64_t computed, int64_t tokens)
{
	step->prompt_tokens += tokens;
	step->prompt_keys += computed + tokens;
	step->prompt_pairs +=
		(double)tokens * ((double)computed + (double)(tokens + 1) / 2);
}

static int64_t whole_ns(double ms)
{
	double ns = ms * 1e6 + 0.5;

	if (ns < 0)
		return 0;
	return ns < (double)STEP_MAX_NS ? (int64_t)ns : STEP_MAX_NS;
}

static double polynomial_at(const double *coefficients, size_t count, double x)
{
	double sum = 0;

	while (count--)
		sum = sum * x + coefficients[count];
	return sum;
}

static double formula_ms(const struct cost_model *model,
			 const struct step *step)
{
	if (model->kind == COST_FIXED)
		return step->prompt_tokens ? model->prefill_ms
					   : model->decode_ms;
	if (step->prompt_tokens)
		return polynomial_at(
			model->prefill.items, model->prefill.count,
			(double)(step->prompt_tokens + step->decode_rows));

	double fill = (double)min64(step->decode_keys, model->kv_tokens) /
		      (double)model->kv_tokens;

	return fmax(
		model->decode_floor_ms,
		polynomial_at(model->decode.items, model->decode.count, fill));
}

/* The surface at x, and at total / x along y. */
static double term_ms(const struct surface *surface, int64_t x, double total)
{
	return x ? surface_at(surface, (double)x, total / (double)x) : 0;
}

/* All that stays the same from one decode step to the next. */
static double steady_ms(const struct cost_model *model, const struct step *step)
{
	return term_ms(&model->tokens, step->prompt_tokens + step->decode_rows,
		       0) +
	       term_ms(&model->sampling, step->sampled_rows, 0) +
	       term_ms(&model->prompt_attention, step->prompt_keys,
		       step->prompt_pairs) +
	       term_ms(&model->patches, step->patches, 0) +
	       term_ms(&model->patch_attention, step->patches,
		       step->patch_pairs) +
	       term_ms(&model->image_outputs, step->image_outputs, 0);
}

int64_t cost_step_ns(const struct cost_model *model, const struct step *step)
{
	if (model->kind != COST_CURVES)
		return whole_ns(formula_ms(model, step) +
				(double)step->images * model->image_ms);
	return whole_ns(steady_ms(model, step) +
			term_ms(&model->decode_attention, step->decode_rows,
				(double)step->decode_keys));
}

void cost_decode_steps(const struct cost_model *model, int64_t rows,
		       int64_t keys, int64_t *step_ns, size_t count)
{
	struct step step = { .decode_rows = rows,
			     .decode_keys = keys,
			     .sampled_rows = rows };

	if (model->kind != COST_CURVES) {
		for (size_t i = 0; i < count; i++, step.decode_keys += rows)
			step_ns[i] = whole_ns(formula_ms(model, &step));
		return;
	}

	double steady = steady_ms(model, &step);
	struct slope slope = { .y_end = -INFINITY };

	for (size_t i = 0; i < count; i++, keys += rows) {
		double context = (double)keys / (double)rows;

		if (context >= slope.y_end)
			slope = surface_slope(&model->decode_attention,
					      (double)rows, context);
		step_ns[i] = whole_ns(steady + slope_at(&slope, context));
	}
}
