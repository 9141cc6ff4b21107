/*
 * This file defines the features of a layer's whole sparse attention, or module
 * (sparse_module.h), in the letters of docs/internals/kernels.md. A change here
 * changes what stored coefficients mean, and needs a new FIT_FORMAT.
 */
#include "compile/kernel/form_parts.h"
#include "compile/kernel/sparse_module.h"

/* Only MSA has so few index heads. An engine may lack fused kernels for it. */
static bool is_msa(const struct shape *shape)
{
	return shape->index_heads > 0 && shape->index_heads <= shape->kv_heads;
}

/*
 * When scores tie, a top-k kernel may sort a token's entries if there are at
 * most 2048. This counts the entries of the tokens that have to choose so.
 */
static double pairs_sorted(const struct shape *shape)
{
	double ratio = fmax(shape->compression, 1);
	double first = fmax(shape->prefix / ratio, shape->top_k);
	double last = fmin((shape->prefix + shape->tokens) / ratio, 2048);

	if (shape->index_heads == 0 || last <= first)
		return 0;
	return ratio * (last * last - first * first) / 2;
}

/*
 * A module is a series of kernels, so its terms add up. Its first features are
 * those of enum module_feature, whose coefficients the fitter corrects.
 * No axis is the context's length, so a long prefix costs what its work does.
 */
static void module_prefill_features(const struct shape *shape, double sms,
				    struct features *features)
{
	struct sparse_work work = sparse_work_of(shape);
	double b = shape->sequences;
	double t = b * shape->tokens;
	double q = shape->heads;
	double chosen = b * work.attended;
	double scored = b * work.scored;
	double selects = work.selects ? 1 : 0;
	/*
	 * Reading the weights takes as long as multiplying this many rows. It
	 * has no feature of its own, as a launch floor would be taken for it.
	 */
	double ridge_rows = 200;
	/* Most tables stop at a prefix of 128, and cannot tell its cost. */
	double cached = fmax(shape->prefix - 128, 0);
	double indexed =
		work.index_keys * cached / (shape->prefix + shape->tokens);
	/* Unfused, MSA scores every key with every head, and masks the result.
	 */
	double dense = is_msa(shape) ? q : 0;

	(void)sms;
	*features = (struct features){
		{ { 1, selects * fmin(shape->index_heads, 1),
		    b * pairs_sorted(shape), indexed,
		    (1 - selects) * b * cached * q, b * t * indexed },
		  { t * shape->inputs, t * q, t * shape->index_heads,
		    b * indexed, selects * scored, chosen * shape->kv_heads,
		    scored * dense },
		  { (t + ridge_rows) * shape->weights * shape->weight_cost,
		    scored * shape->index_heads, chosen * q,
		    selects * chosen * tiles(q, 64), t * tiles(q, 64),
		    selects * t * tiles(q, 64), t * shape->weights,
		    scored * (shape->kv_heads - 1) } },
		{ t, shape->tokens, q, yes_or_no(work.selects) },
	};
}

const struct form module_prefill_form = {
	module_prefill_features,
	{ 6, 7, 8 },
	{ AXIS(3, 7, 10, 13), AXIS(2, 6, 10), AXIS(3, 4, 5, 6, 7), YES_OR_NO },
	.by_sequence = true,
};

static void module_decode_features(const struct shape *shape, double sms,
				   struct features *features)
{
	struct sparse_work work = sparse_work_of(shape);
	double b = shape->sequences;
	double q = shape->heads;
	double w = work.attended;
	double selects = work.selects && shape->index_heads > 0 ? 1 : 0;
	/* One kernel has a slow path for a single index head. */
	double lone = shape->index_heads == 1 ? 1 : 0;
	/* Unfused, a decode copies the keys, in a time that grows as their
	 * square. */
	double gathered = is_msa(shape) ? b * work.scored * shape->kv_heads : 0;

	*features = (struct features){
		{ { 1, fmin(shape->index_heads, 1), selects, fmin(w, 2048),
		    selects * work.scored, b * shape->inputs },
		  { shape->weights * shape->weight_bytes, b * work.scored,
		    b * w * shape->kv_heads, b * q, b * shape->index_heads,
		    b * work.scored * lone, gathered },
		  { b * shape->weights * shape->weight_cost,
		    b * work.scored * shape->index_heads, b * w * q,
		    b * w * tiles(q, 64), wave(b * tiles(q, 64), sms) - sms,
		    shape->weights, gathered * gathered } },
		{ b, shape->weight_bytes },
	};
}

const struct form module_decode_form = {
	module_decode_features,
	{ 6, 7, 7 },
	{ AXIS(0, 3, 5, 7, 9), AXIS(-1, 0, 1) },
	.by_sequence = true,
};
