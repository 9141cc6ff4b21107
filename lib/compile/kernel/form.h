/*
 * The one form that every kernel is fitted to:
 *
 *	ms = (a.A + ((b.M)^p + (c.C)^p)^(1/p)) * 2^(sum of g_j(log2 x_j))
 *
 * A, M and C are features of the shape: serial costs, memory traffic and
 * arithmetic. Each g_j is piecewise linear, and flat outside its knots.
 */
#ifndef COMPILE_KERNEL_FORM_H
#define COMPILE_KERNEL_FORM_H

#include <stddef.h>

/* One call of a kernel on one GPU. A form reads only what it needs. */
struct shape {
	double sequences;
	double tokens; /* new ones in each sequence; a GEMM's rows */
	double prefix; /* cached tokens before them */
	double window; /* 0 for none */
	double heads, kv_heads, head_size;
	double width, inputs;  /* a GEMM's n and k, or an expert's */
	double experts, top_k; /* over all GPUs */
	double gpus;	       /* that share the experts, or a collective's */
	double bytes;	       /* a collective's whole buffer */
};

enum term {
	TERM_SERIAL,
	TERM_MEMORY,
	TERM_COMPUTE,
	TERMS
};
enum {
	FEATURES_MAX = 8,
	AXES_MAX = 6,
	KNOTS_MAX = 11,
	COEFFICIENTS_MAX = 64
};

struct features {
	double terms[TERMS][FEATURES_MAX];
	double axes[AXES_MAX]; /* each above 0 */
};

struct axis {
	size_t count;
	double log2_knots[KNOTS_MAX];
};

/* Its coefficients are those of a, b and c, then p, then every knot's. */
struct form {
	void (*features)(const struct shape *shape, double multiprocessors,
			 struct features *features);
	size_t term_counts[TERMS];
	struct axis axes[AXES_MAX]; /* ends with one that has no knots */
};

extern const struct form gemm_form, prefill_form, decode_form, encoder_form,
	latent_decode_form, latent_product_form, delta_form, experts_form,
	collective_form, all_to_all_form;

/* Where a shape falls on an axis: this far from a knot to the next. */
struct knot_weight {
	size_t index; /* among the coefficients */
	double share;
};

/* A shape as a form sees it, ready to be priced under any coefficients. */
struct point {
	double terms[TERMS][FEATURES_MAX];
	struct knot_weight knots[AXES_MAX];
	size_t axis_count;
};

/* The parts of a price, for those who need its derivatives. */
struct price {
	double terms[TERMS]; /* a.A, b.M and c.C */
	double bound_ms;     /* the last two together */
	double log2_factor;
};

/* The scales of a fit where it was measured. */
extern const double form_unscaled[TERMS];

size_t form_feature_count(const struct form *form);
size_t form_coefficient_count(const struct form *form);

/* For a GPU with this many multiprocessors: that which was measured. */
void form_locate(const struct form *form, const struct shape *shape,
		 double multiprocessors, struct point *point);

/*
 * Each term is multiplied by its scale, which carries a fit to another GPU or
 * type.
 */
struct price form_price(const struct form *form, const double *coefficients,
			const struct point *point, const double scales[TERMS]);

/* Both steps, down to the time. */
double form_ms(const struct form *form, const double *coefficients,
	       const struct shape *shape, double multiprocessors,
	       const double scales[TERMS]);

#endif
