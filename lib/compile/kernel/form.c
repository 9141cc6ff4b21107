#include "compile/kernel/form.h"

#include <math.h>
#include <string.h>

#include "base/logarithm.h"

const double form_unscaled[TERMS] = { 1, 1, 1 };

size_t form_feature_count(const struct form *form)
{
	return form->term_counts[TERM_SERIAL] + form->term_counts[TERM_MEMORY] +
	       form->term_counts[TERM_COMPUTE];
}

size_t form_coefficient_count(const struct form *form)
{
	size_t count = form_feature_count(form) + 1;

	for (size_t i = 0; i < AXES_MAX; i++)
		count += form->axes[i].count;
	return count;
}

static struct knot_weight place_on(const struct axis *axis, double value)
{
	const double *knots = axis->log2_knots;
	double place = portable_log2(value);
	size_t i = 0;

	while (i + 2 < axis->count && knots[i + 1] <= place)
		i++;

	double share = (place - knots[i]) / (knots[i + 1] - knots[i]);

	if (share < 0)
		share = 0;
	else if (share > 1)
		share = 1;
	return (struct knot_weight){ .index = i, .share = share };
}

void form_locate(const struct form *form, const struct shape *shape,
		 double multiprocessors, struct point *point)
{
	struct features features;
	size_t first = form_feature_count(form) + 1;
	size_t i = 0;

	form->features(shape, multiprocessors, &features);
	memcpy(point->terms, features.terms, sizeof(point->terms));
	for (; i < AXES_MAX && form->axes[i].count; i++) {
		point->knots[i] = place_on(&form->axes[i], features.axes[i]);
		point->knots[i].index += first;
		first += form->axes[i].count;
	}
	point->axis_count = i;
}

/*
 * Returns (a^power + b^power)^(1/power). It works on the ratio of a and b, so
 * that no power overflows.
 */
static double soft_maximum(double a, double b, double power)
{
	double high = a > b ? a : b;
	double ratio = (a > b ? b : a) / high;

	if (!(ratio > 1e-30))
		return high;
	return high *
	       portable_exp2(
		       portable_log2(1 + portable_exp2(power *
						       portable_log2(ratio))) /
		       power);
}

struct price form_price(const struct form *form, const double *coefficients,
			const struct point *point, const double scales[TERMS])
{
	const double *next = coefficients;
	struct price price = { 0 };

	for (size_t term = 0; term < TERMS; term++) {
		for (size_t i = 0; i < form->term_counts[term]; i++)
			price.terms[term] += *next++ * point->terms[term][i];
		price.terms[term] *= scales[term];
	}
	price.bound_ms = soft_maximum(price.terms[TERM_MEMORY],
				      price.terms[TERM_COMPUTE], *next);
	for (size_t i = 0; i < point->axis_count; i++) {
		const double *knot = coefficients + point->knots[i].index;

		price.log2_factor +=
			knot[0] + (knot[1] - knot[0]) * point->knots[i].share;
	}
	return price;
}

double form_ms(const struct form *form, const double *coefficients,
	       const struct shape *shape, double multiprocessors,
	       const double scales[TERMS])
{
	struct point point;

	form_locate(form, shape, multiprocessors, &point);

	struct price price = form_price(form, coefficients, &point, scales);

	return (price.terms[TERM_SERIAL] + price.bound_ms) *
	       portable_exp2(price.log2_factor);
}
