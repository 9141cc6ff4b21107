/*
 * This file defines the features that each kernel's time is fitted to. The
 * one-letter names are explained in docs/internals/kernels.md. A change here
 * changes what stored coefficients mean, and needs a new FIT_FORMAT.
 */
#include "compile/kernel/form.h"

#include <math.h>

#include "base/logarithm.h"
#include "compile/kernel/form_parts.h"

#define HEAD_SIZES AXIS(6, 7, 7.585, 8)

static void gemm_features(const struct shape *shape, double sms,
			  struct features *features)
{
	double m = shape->tokens;
	double n = shape->width;
	double k = shape->inputs;

	*features = (struct features){
		{ { 1, k, m * k, m * n },
		  { n * k, m * k, m * n },
		  { m * n * k, tiles(m, 64) * n * k, tiles(m, 128) * n * k,
		    wave(tiles(m, 64) * tiles(n, 64), sms) * k,
		    wave(tiles(m, 128) * tiles(n, 128), sms) * k,
		    wave(tiles(m, 128) * tiles(n, 256), sms) * k } },
		{ m, n * k, n / k },
	};
}

const struct form gemm_form = {
	gemm_features,
	{ 4, 3, 6 },
	{ AXIS(0, 3, 4, 5, 6, 7, 8, 9, 10, 12, 14),
	  AXIS(18, 21, 23, 24, 25, 26, 29), AXIS(-5, -2, 0, 2, 5) },
};

/*
 * No table of timings has a cached prefix. So the prefix's pairs, tiles and
 * reads are added smoothly to those of the new tokens, without the jumps at
 * whole tiles and waves, which no measurement could confirm.
 */
static void prefill_features(const struct shape *shape, double sms,
			     struct features *features)
{
	double b = shape->sequences;
	double s = shape->tokens;
	double q = shape->heads;
	double v = shape->kv_heads;
	double d = shape->head_size;
	double window = shape->window > 0 ? shape->window : INFINITY;
	double w = fmin(s, window);
	double p = fmin(shape->prefix, window);
	/*
	 * Under a window, the first queries see the whole prefix, and each
	 * later one sees less of it.
	 */
	double whole = fmin(s, window - p);
	double fading = fmin(s - whole, p);
	double prefix_pairs = p * (whole + fading) - fading * fading / 2;
	double pairs = s * w - w * w / 2 + prefix_pairs;
	double i = tiles(s, 128);
	double j = tiles(w, 128);
	double u = b * q * i;
	double prefix_tiles = prefix_pairs / (128 * fmin(s, 128));
	double blocks =
		i * j - j * (j - 1) / 2 + (w < s ? i - j : 0) + prefix_tiles;
	double prefix_depth = prefix_pairs / (128 * s);
	double prefix_waves =
		fmax(b * q * fmax(1, s / 128), sms) * prefix_depth;

	*features = (struct features){
		{ { 1, b, b * s * v * d, b * s * q * d },
		  { b * s * q * d, b * (s + p) * v * d, (j + prefix_depth) * d,
		    wave(u, sms) * d },
		  { b * q * pairs * d, b * q * pairs, b * q * blocks * d,
		    b * q * blocks, u * d,
		    (wave(u, sms) * j + prefix_waves) * d } },
		{ s + p, u, d, q / v, yes_or_no(window < s + shape->prefix) },
	};
}

const struct form prefill_form = {
	prefill_features,
	{ 4, 4, 6 },
	{ AXIS(4, 6, 7, 8, 10, 12, 14), AXIS(2, 5, 7, 9, 12, 15), HEAD_SIZES,
	  AXIS(0, 2, 4), YES_OR_NO },
	.by_sequence = true,
};

static void decode_features(const struct shape *shape, double sms,
			    struct features *features)
{
	double b = shape->sequences;
	double q = shape->heads;
	double v = shape->kv_heads;
	double d = shape->head_size;
	double w = fmin(shape->prefix + 1,
			shape->window > 0 ? shape->window : INFINITY);
	double u = b * v;

	*features = (struct features){
		{ { 1, b, b * q * d, fmin(w, 1024) * d },
		  { u * w * d, u * d, wave(u, sms) * fmin(w, 512) * d },
		  { b * q * w * d, u * w, u * tiles(q / v, 16) * w * d,
		    wave(u, sms) * w * d, w * d } },
		{ w, u, u * w * d, d, q / v, yes_or_no(shape->window > 0) },
	};
}

const struct form decode_form = {
	decode_features,
	{ 4, 3, 5 },
	{ AXIS(7, 9, 11, 13, 17), AXIS(0, 3, 5, 6, 7, 8, 10, 13),
	  AXIS(16, 20, 23, 25, 29), HEAD_SIZES, AXIS(0, 2, 3, 4), YES_OR_NO },
	.by_sequence = true,
};

static void encoder_features(const struct shape *shape, double sms,
			     struct features *features)
{
	double b = shape->sequences;
	double s = shape->tokens;
	double heads = b * shape->heads;
	double i = tiles(s, 128);
	double u = heads * i;

	*features = (struct features){
		{ { 1, b, heads * s * shape->head_size },
		  { heads * s * shape->head_size, i },
		  { heads * s * s, u * i, wave(u, sms) * i,
		    wave(heads * tiles(s, 192), sms) * i,
		    wave(heads * tiles(s, 256), sms) * i, wave(u, sms) } },
		{ s, u },
	};
}

const struct form encoder_form = {
	encoder_features,
	{ 3, 2, 6 },
	{ AXIS(6, 7, 8, 10, 12, 14, 16), AXIS(1, 5, 7, 9, 12, 15) },
	.by_sequence = true,
};

/* In a latent decode, all the heads read the same cached vector. */
static void latent_decode_features(const struct shape *shape, double sms,
				   struct features *features)
{
	double b = shape->sequences;
	double q = shape->heads;
	double w = shape->prefix + 1;

	*features = (struct features){
		{ { 1, b, b * q, fmin(w, 1024), fmin(b * w, 64 * sms) * q },
		  { b * w, b, wave(b, sms) * fmin(w, 512) },
		  { b * q * w, b * tiles(q, 64) * w, b * tiles(q, 16) * w,
		    wave(b, sms) * w, w } },
		{ w, b, b * w, q },
	};
}

const struct form latent_decode_form = {
	latent_decode_features,
	{ 5, 3, 5 },
	{ AXIS(7, 9, 11, 13, 17), AXIS(0, 3, 5, 6, 7, 8, 10),
	  AXIS(9, 13, 16, 19, 23), AXIS(2, 4, 5, 6, 7) },
	.by_sequence = true,
};

static void latent_product_features(const struct shape *shape, double sms,
				    struct features *features)
{
	double t = shape->tokens;
	double q = shape->heads;

	*features = (struct features){
		{ { 1, t },
		  { q, t * q },
		  { tiles(t, 64) * q, wave(tiles(t, 128) * q, sms) } },
		{ t, t * q },
	};
}

const struct form latent_product_form = {
	latent_product_features,
	{ 2, 2, 2 },
	{ AXIS(0, 3, 5, 7, 9, 12), AXIS(3, 7, 10, 13, 16, 19) },
};

/*
 * The delta rule walks each sequence in chunks of 64, with the heads side by
 * side.
 */
static void delta_features(const struct shape *shape, double sms,
			   struct features *features)
{
	double b = shape->sequences;
	double s = shape->tokens;
	double size = shape->head_size / 128;
	double u = b * shape->heads * size;
	double keys = b * shape->kv_heads * size;
	double chunks = tiles(s, 64);

	*features = (struct features){
		{ { 1, b, b * s, chunks },
		  { s * u, s * keys, u * size },
		  { chunks * u * size, chunks * wave(u, sms),
		    chunks * wave(2 * u, sms) } },
		{ s, u, s * u },
	};
}

const struct form delta_form = {
	delta_features,
	{ 4, 3, 3 },
	{ AXIS(0, 4, 6, 8, 10, 12, 15), AXIS(1, 4, 6, 8, 10, 12, 15),
	  AXIS(6, 10, 13, 16, 20) },
	.by_sequence = true,
};

static void mamba_convolution_features(const struct shape *shape, double sms,
				       struct features *features)
{
	double b = shape->sequences;
	double s = shape->tokens;
	double c = shape->heads * shape->head_size +
		   2 * shape->kv_heads * shape->state_size;

	*features = (struct features){
		{ { 1, s },
		  { b * s * c, b * c },
		  { wave(b * c / 128, sms) * s } },
		{ s, b * s * c },
	};
}

const struct form mamba_convolution_form = {
	mamba_convolution_features,
	{ 2, 2, 1 },
	{ AXIS(0, 4, 7, 10, 13), AXIS(14, 18, 21, 24, 28) },
	.by_sequence = true,
};

/* Mamba's scan writes a state for each chunk of 128, and passes it on. */
static void scan_features(const struct shape *shape, double sms,
			  struct features *features)
{
	double b = shape->sequences;
	double s = shape->tokens;
	double values = b * shape->heads * shape->head_size;
	double state = values * shape->state_size;
	double chunks = tiles(s, 128);

	(void)sms;
	*features = (struct features){
		{ { 1, chunks },
		  { s * values, state, chunks * state },
		  { s * state } },
		{ s, s * values },
	};
}

const struct form scan_form = {
	scan_features,
	{ 2, 3, 1 },
	{ AXIS(0, 5, 7, 10, 13), AXIS(16, 20, 24, 28) },
	.by_sequence = true,
};

static void hyper_features(const struct shape *shape, double sms,
			   struct features *features)
{
	double t = shape->tokens;
	double values = shape->heads * shape->width;

	*features = (struct features){
		{ { 1, values }, { t * values }, { wave(t, sms) * values } },
		{ t },
	};
}

const struct form hyper_form = {
	hyper_features,
	{ 2, 1, 1 },
	{ AXIS(0, 4, 6, 8, 10, 13) },
};

/* Returns how many distinct experts this many random assignments reach. */
static double experts_touched(double experts, double assignments)
{
	return experts * (1 - portable_exp2(-assignments / experts / LN_2));
}

/* Returns how many assignments of a token to an expert the busiest GPU gets. */
static double busiest_assignments(const struct shape *shape, double deviations)
{
	double mean = shape->tokens * shape->top_k / shape->gpus;
	double most = shape->tokens *
		      fmin(shape->top_k, shape->experts / shape->gpus);

	return fmin(mean + deviations * sqrt(mean), most);
}

/* The busiest of these GPUs is about this many deviations above their mean. */
static double deviations_of_busiest(double gpus)
{
	return sqrt(2 * LN_2 * portable_log2(gpus));
}

struct shape form_busiest_experts(const struct shape *shape)
{
	double deviations = deviations_of_busiest(shape->gpus);
	double assignments = fmax(1, busiest_assignments(shape, deviations));
	struct shape own = *shape;

	own.gpus = 1;
	own.experts = shape->experts / shape->gpus;
	own.top_k = fmin(fmin(shape->top_k, own.experts), assignments);
	own.tokens = assignments / own.top_k;
	return own;
}

static void experts_features(const struct shape *shape, double sms,
			     struct features *features)
{
	double t = shape->tokens;
	double h = shape->inputs;
	double k = shape->top_k;
	double j = 128 * tiles(shape->width, 128);
	double w = 3 * h * j;
	double e = shape->experts / shape->gpus;
	double n = t * k / shape->gpus;
	double z = deviations_of_busiest(shape->gpus);
	double busiest = busiest_assignments(shape, z);
	double touched = experts_touched(e, busiest);

	(void)sms;
	*features = (struct features){
		{ { 1, h, j, t * h, t * k * h, t * shape->experts, n * h,
		    n * j },
		  { touched * w, experts_touched(e, busiest / 4) * w,
		    fmin(e, busiest) * w, touched * h },
		  { n * w, n * z * w / sqrt(e), touched * w,
		    experts_touched(e, busiest / 10) * w } },
		{ t, t * k / shape->experts, j, shape->gpus },
	};
}

const struct form experts_form = {
	experts_features,
	{ 8, 4, 4 },
	{ AXIS(0, 3, 5, 7, 9, 11, 14), AXIS(-5, -1, 1, 3, 5, 7, 11),
	  AXIS(7, 9, 11, 14), AXIS(0, 1, 4) },
};

static void collective_features(const struct shape *shape, double sms,
				struct features *features)
{
	(void)sms;
	*features = (struct features){
		{ { 1 }, { shape->bytes }, { sqrt(shape->bytes) } },
		{ shape->bytes }
	};
}

const struct form collective_form = {
	collective_features,
	{ 1, 1, 1 },
	{ AXIS(12, 15, 18, 20, 22, 24, 26, 28) },
};

/* A token goes once to each GPU that has one of its experts. */
static void all_to_all_features(const struct shape *shape, double sms,
				struct features *features)
{
	double t = shape->tokens;
	double values = t * shape->inputs;

	(void)sms;
	*features = (struct features){
		{ { 1, shape->gpus, shape->experts, shape->inputs },
		  { values * shape->top_k,
		    values * experts_touched(shape->gpus, shape->top_k), t },
		  { sqrt(values) } },
		{ t, shape->gpus },
	};
}

const struct form all_to_all_form = {
	all_to_all_features,
	{ 4, 3, 1 },
	{ AXIS(0, 3, 5, 7, 9, 12, 15), AXIS(1, 3, 6) },
};
