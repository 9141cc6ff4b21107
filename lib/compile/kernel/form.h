/*
 * This module evaluates the formula that predicts a GPU kernel's time from the
 * sizes of its operands. Every kernel's timings are fitted to
 *
 *	ms = (a.A + ((b.M)^p + (c.C)^p)^(1/p)) * 2^(sum of g_j(log2 x_j))
 *
 * The vectors A, M and C are features computed from the sizes: serial costs,
 * memory traffic and arithmetic. The power p makes a soft maximum of the last
 * two. Each g_j corrects the result along one axis x_j, such as the batch size;
 * it is linear between its knots, and flat outside them.
 *
 * A form says what the features and axes are for one sort of kernel. A fit
 * (fit.h) supplies the coefficients: a, b, c, p and the values of each g_j.
 */
#ifndef COMPILE_KERNEL_FORM_H
#define COMPILE_KERNEL_FORM_H

#include <stdbool.h>
#include <stddef.h>

/* The sizes of one call of a kernel on one GPU. Each form reads only some. */
struct shape {
	double sequences;
	double tokens; /* new tokens in each sequence, or a GEMM's rows */
	double prefix; /* cached tokens before the new ones */
	double window; /* the most keys that a token attends to; 0 for all */
	double heads, kv_heads, head_size;
	double width, inputs;  /* n and k of a GEMM, or of one expert */
	double experts, top_k; /* experts on all GPUs, and for each token */
	double gpus;	       /* GPUs that share the experts or a collective */
	double bytes;	       /* the size of a collective's whole buffer */
	double state_size;     /* Mamba's state for each value of a head */

	/* Only a whole sparse attention has these; see sparse_module.h. */
	double index_heads, compression;
	double weights, weight_bytes, weight_cost;
};

/* The three terms of the formula: a.A, b.M and c.C. */
enum term {
	TERM_SERIAL,
	TERM_MEMORY,
	TERM_COMPUTE,
	TERMS
};

/* Bounds on the size of any form. */
enum {
	FEATURES_MAX = 8, /* in one term */
	AXES_MAX = 6,
	KNOTS_MAX = 11, /* on one axis */
	COEFFICIENTS_MAX = 64
};

/* The values that a form computes from a shape. */
struct features {
	double terms[TERMS][FEATURES_MAX]; /* A, M and C */
	double axes[AXES_MAX];		   /* each x_j, which is above 0 */
};

/* The places on one axis at which a fit has a value of g_j, in rising order. */
struct axis {
	size_t count;
	double log2_knots[KNOTS_MAX];
};

/* A fit lists a form's coefficients as a, b, c, p, and then every knot's. */
struct form {
	void (*features)(const struct shape *shape, double multiprocessors,
			 struct features *features);
	size_t term_counts[TERMS];  /* how many features each term has */
	struct axis axes[AXES_MAX]; /* those not in use have no knots */

	/* Whether it reads a batch's sequences and prefix, or just its rows. */
	bool by_sequence;
};

/* The forms, from *_features.c. kernel_forms gives each kernel its own. */
extern const struct form gemm_form, prefill_form, decode_form, encoder_form,
	latent_decode_form, latent_product_form, delta_form, experts_form,
	collective_form, all_to_all_form, mamba_convolution_form, scan_form,
	hyper_form, module_prefill_form, module_decode_form;

/* The first serial features of a whole sparse attention (sparse_module.h). */
enum module_feature {
	MODULE_LAUNCHES,
	MODULE_INDEX_LAUNCHES, /* those that the indexer adds */
	MODULE_TIES,	       /* only in a prefill: sorting scores that tie */
};

/* Where a shape falls on one axis: between a knot and the next. */
struct knot_weight {
	size_t index; /* the first knot's place among the coefficients */
	double share; /* from 0 at that knot to 1 at the next */
};

/*
 * A point is all that the formula needs of a shape. The fitter computes it
 * once, and prices it under many sets of coefficients.
 */
struct point {
	double terms[TERMS][FEATURES_MAX];
	struct knot_weight knots[AXES_MAX];
	size_t axis_count;
};

/* The formula's intermediate values, from which the fitter gets derivatives. */
struct price {
	double terms[TERMS]; /* a.A, b.M and c.C, in ms */
	double bound_ms;     /* the soft maximum of b.M and c.C */
	double log2_factor;  /* the sum of the corrections g_j */
};

/* Scales of 1, to price a kernel on the GPU and type that were measured. */
extern const double form_unscaled[TERMS];

/* Returns how many features the form's three terms have together. */
size_t form_feature_count(const struct form *form);

/* Returns how many coefficients a fit of the form has. */
size_t form_coefficient_count(const struct form *form);

/*
 * Fills in the point for a shape. multiprocessors is the number of SMs of the
 * GPU that the fit was measured on, even if it is used for another.
 */
void form_locate(const struct form *form, const struct shape *shape,
		 double multiprocessors, struct point *point);

/*
 * Evaluates the parts of the formula at a point. Each term is multiplied by its
 * scale, which is how a fit is carried to another GPU or type.
 */
struct price form_price(const struct form *form, const double *coefficients,
			const struct point *point, const double scales[TERMS]);

/* Returns the time of one call in ms, by form_locate() and form_price(). */
double form_ms(const struct form *form, const double *coefficients,
	       const struct shape *shape, double multiprocessors,
	       const double scales[TERMS]);

/*
 * Takes the shape of experts that are spread over GPUs. Returns that of the
 * busiest GPU's work as a layer of its own, if tokens choose experts at random:
 * only its experts, and only the tokens that are sent to them.
 */
struct shape form_busiest_experts(const struct shape *shape);

#endif
