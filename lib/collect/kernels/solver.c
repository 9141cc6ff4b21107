/*
 * The unknowns are log2 of the features' coefficients and of p - 1, which keeps
 * those positive, and the knots' values as they are. Residuals are in log2 too.
 */
#include "collect/kernels/solver.h"

#include <math.h>
#include <stdbool.h>
#include <string.h>

#include "base/alloc.h"
#include "base/logarithm.h"

enum {
	ITERATIONS_MAX = 45,
	N = COEFFICIENTS_MAX
};

/* Where the loss turns from square to linear. */
static const double loss_scale = 0.05 / LN_2;
static const double ridge_per_row = 0.001;
static const double step_max = 3;
static const double power_max = 33;

struct problem {
	const struct form *form;
	const struct observation *observations;
	size_t count;
	size_t features, unknowns;
};

/* The lower triangle of J'WJ, and J'Wr. */
struct normal_equations {
	double matrix[N * N];
	double gradient[N];
};

struct sparse_row {
	size_t indexes[N]; /* rising */
	double values[N];
	size_t count;
};

static int rising(const void *left, const void *right)
{
	double a = *(const double *)left;
	double b = *(const double *)right;

	return (a > b) - (a < b);
}

double quantile(double *values, size_t count, double share)
{
	qsort(values, count, sizeof(*values), rising);
	return values[(size_t)((double)(count - 1) * share + 0.5)];
}

static void to_coefficients(const struct problem *problem,
			    const double *unknowns, double *coefficients)
{
	for (size_t i = 0; i < problem->unknowns; i++)
		coefficients[i] = i > problem->features
					  ? unknowns[i]
					  : portable_exp2(unknowns[i]);
	coefficients[problem->features] =
		fmin(1 + coefficients[problem->features], power_max);
}

/*
 * Returns log2 of a first guess at a feature's coefficient. In the rows where
 * the feature is largest for their time, it gets an equal share of that time.
 */
static double guess_feature(const struct problem *problem, size_t term,
			    size_t feature, double *ratios)
{
	double sharers = (double)problem->form->term_counts[term];
	size_t count = 0;

	for (size_t i = 0; i < problem->count; i++) {
		const struct observation *row = &problem->observations[i];
		double value = row->point.terms[term][feature];

		if (value > 0)
			ratios[count++] = row->ms / value;
	}
	return count ? portable_log2(quantile(ratios, count, 0.05) / sharers)
		     : -100;
}

static void guess(const struct problem *problem, double *unknowns)
{
	double *ratios = xcalloc(problem->count, sizeof(*ratios));

	memset(unknowns, 0, N * sizeof(*unknowns));
	for (size_t term = 0; term < TERMS; term++)
		for (size_t i = 0; i < problem->form->term_counts[term]; i++)
			*unknowns++ = guess_feature(problem, term, i, ratios);
	free(ratios);
}

static void push(struct sparse_row *row, size_t index, double value)
{
	row->indexes[row->count] = index;
	row->values[row->count++] = value;
}

static void differentiate(const struct problem *problem,
			  const double *coefficients, const struct point *point,
			  const struct price *price, struct sparse_row *row)
{
	double power = coefficients[problem->features];
	double total = price->terms[TERM_SERIAL] + price->bound_ms;
	double slopes[TERMS] = { 1 / total };
	double entropy = 0;

	for (size_t term = TERM_MEMORY; term < TERMS; term++) {
		double log2_share =
			power *
			portable_log2(fmax(price->terms[term] / price->bound_ms,
					   1e-30));
		double share = portable_exp2(log2_share);

		slopes[term] = share * price->bound_ms / total /
			       fmax(price->terms[term], 1e-300);
		entropy += share * log2_share;
	}
	row->count = 0;
	for (size_t term = 0; term < TERMS; term++)
		for (size_t i = 0; i < problem->form->term_counts[term]; i++)
			push(row, row->count,
			     slopes[term] * coefficients[row->count] *
				     point->terms[term][i]);
	push(row, row->count,
	     price->bound_ms / total * entropy * LN_2 * (power - 1) /
		     (power * power));
	for (size_t i = 0; i < point->axis_count; i++) {
		push(row, point->knots[i].index, 1 - point->knots[i].share);
		push(row, point->knots[i].index + 1, point->knots[i].share);
	}
}

static void accumulate(struct normal_equations *equations,
		       const struct sparse_row *row, double weight,
		       double residual)
{
	for (size_t i = 0; i < row->count; i++) {
		double *line = &equations->matrix[row->indexes[i] * N];
		double weighted = weight * row->values[i];

		equations->gradient[row->indexes[i]] += weighted * residual;
		for (size_t j = 0; j <= i; j++)
			line[row->indexes[j]] += weighted * row->values[j];
	}
}

/* Returns the loss, and fills in the equations unless they are NULL. */
static double evaluate(const struct problem *problem, const double *unknowns,
		       struct normal_equations *equations)
{
	double ridge = ridge_per_row * (double)problem->count;
	double coefficients[N] = { 0 };
	double loss = 0;

	to_coefficients(problem, unknowns, coefficients);
	if (equations)
		memset(equations, 0, sizeof(*equations));
	for (const struct observation *each = problem->observations;
	     each < problem->observations + problem->count; each++) {
		struct price price = form_price(problem->form, coefficients,
						&each->point, form_unscaled);
		double residual = portable_log2((price.terms[TERM_SERIAL] +
						 price.bound_ms) /
						each->ms) +
				  price.log2_factor;
		double softened = sqrt(1 + residual * residual /
						   (loss_scale * loss_scale));
		struct sparse_row row;

		loss += 2 * loss_scale * loss_scale * (softened - 1);
		if (equations) {
			differentiate(problem, coefficients, &each->point,
				      &price, &row);
			accumulate(equations, &row, 1 / softened, residual);
		}
	}
	for (size_t i = problem->features + 1; i < problem->unknowns; i++) {
		loss += ridge * unknowns[i] * unknowns[i];
		if (equations) {
			equations->matrix[i * N + i] += ridge;
			equations->gradient[i] += ridge * unknowns[i];
		}
	}
	return loss;
}

/* This is Cholesky's method. */
void solve_damped(const double *matrix, size_t stride, const double *gradient,
		  size_t size, double damping, double *step)
{
	double *lower = xcalloc(size * size, sizeof(*lower));

	for (size_t i = 0; i < size; i++) {
		double *row = &lower[i * size];

		for (size_t j = 0; j <= i; j++) {
			const double *above = &lower[j * size];
			double sum =
				matrix[i * stride + j] + (i == j ? damping : 0);

			for (size_t k = 0; k < j; k++)
				sum -= row[k] * above[k];
			row[j] = i == j ? sqrt(fmax(sum, damping))
					: sum / above[j];
		}
		step[i] = -gradient[i];
		for (size_t k = 0; k < i; k++)
			step[i] -= row[k] * step[k];
		step[i] /= row[i];
	}
	for (size_t i = size; i--;) {
		for (size_t k = i + 1; k < size; k++)
			step[i] -= lower[k * size + i] * step[k];
		step[i] /= lower[i * size + i];
	}
	free(lower);
}

/* Takes one step, and returns false once no step helps enough to go on. */
static bool improve(const struct problem *problem, double *unknowns,
		    double *damping_per_row)
{
	struct normal_equations equations;
	double loss = evaluate(problem, unknowns, &equations);

	for (int attempt = 0; attempt < 12; attempt++) {
		double moved[N] = { 0 };

		solve_damped(equations.matrix, N, equations.gradient,
			     problem->unknowns,
			     *damping_per_row * (double)problem->count, moved);
		for (size_t i = 0; i < problem->unknowns; i++)
			moved[i] = unknowns[i] +
				   fmax(-step_max, fmin(moved[i], step_max));

		double moved_loss = evaluate(problem, moved, NULL);

		if (moved_loss < loss) {
			memcpy(unknowns, moved, sizeof(moved));
			*damping_per_row = fmax(*damping_per_row / 4, 1e-8);
			return moved_loss < loss * (1 - 1e-4);
		}
		*damping_per_row *= 5;
	}
	return false;
}

void solve(const struct form *form, const struct observation *observations,
	   size_t count, double coefficients[COEFFICIENTS_MAX])
{
	struct problem problem = {
		.form = form,
		.observations = observations,
		.count = count,
		.features = form_feature_count(form),
		.unknowns = form_coefficient_count(form),
	};
	double damping_per_row = 0.01;
	double unknowns[N];

	guess(&problem, unknowns);
	for (int i = 0; i < ITERATIONS_MAX &&
			improve(&problem, unknowns, &damping_per_row);
	     i++)
		continue;
	to_coefficients(&problem, unknowns, coefficients);
}
