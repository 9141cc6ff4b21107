#include "measure/descent.h"

#include "base/logarithm.h"
#include "measure/solver.h"

enum {
	DIGITS = 3,
	REWEIGHTINGS = 20,
	CHOSEN_MAX = 6,
	FIGURES_PER_CHOICE = 2
};

/* All of these are natural logarithms. */
static const double knee = 0.1; /* where the loss turns from square to linear */
static const double factor_spread = 0.5; /* how far off a start may well be */
static const double time_spread = 1;
static const double first_radius = 1; /* the most that a step moves a value */
static const double least_shift = 0.002; /* of the figures, worth a round */
static const double linear_shift = 0.03; /* within which slopes are trusted */

/* What one fit sees of a study. */
struct descent {
	struct study *study;
	size_t size;	 /* entries */
	size_t left_out; /* a group */
};

/* 0 for a figure that takes no part. */
static double weight_of(const struct descent *descent, size_t index,
			enum figure figure)
{
	const struct run *run = &descent->study->runs->items[index];
	const double *measured = run->measured.figures;
	bool leads = figure == (isnan(measured[FIGURE_TPOT]) ? FIGURE_THROUGHPUT
							     : FIGURE_TPOT);

	if (run->group == descent->left_out || isnan(measured[figure]))
		return 0;
	return run->weight * (leads ? 1 : 0.5);
}

static double residual_of(const struct descent *descent,
			  const struct trial *trial, size_t run,
			  enum figure figure)
{
	return log_ratio(
		trial->readings[run].figures[figure],
		descent->study->runs->items[run].measured.figures[figure]);
}

/* A start counts as one more measurement, with its own spread for the knee. */
static double ridge_of(int name)
{
	double ratio = knee / (name < FACTORS ? factor_spread : time_spread);

	return ratio * ratio;
}

static double entry_ridge(const struct descent *descent, size_t entry)
{
	return ridge_of(
		descent->study->calibration.constants.items[entry].name);
}

/* An entry that no run feels may be 0, and never moves. */
static double moved(double value, double from)
{
	return value == from ? 0 : log_ratio(value, from);
}

/* NAN if a run failed. */
static double loss_of(const struct descent *descent, const struct trial *trial)
{
	double loss = 0;

	for (size_t run = 0; run < descent->study->runs->count; run++) {
		for (enum figure figure = 0; figure < FIGURES; figure++) {
			double weight = weight_of(descent, run, figure);
			double miss =
				fabs(residual_of(descent, trial, run, figure));
			double square = fmin(miss, knee);

			if (weight > 0)
				loss += weight * square * (miss - square / 2);
		}
	}
	for (size_t i = 0; i < descent->size; i++) {
		double drift =
			moved(trial->values[i], descent->study->starts[i]);

		loss += entry_ridge(descent, i) * drift * drift / 2;
	}
	return loss;
}

/* What the slopes say that a step does to a figure. */
static double change_of(const struct descent *descent, size_t run,
			enum figure figure, const double *step)
{
	const struct slopes *slopes = study_slopes(descent->study, run);
	double change = 0;

	for (size_t i = 0; i < descent->size; i++)
		change += slopes[i].figures[figure] * step[i];
	return change;
}

/* The same over all the figures, as a root mean square. */
static double shift_of(const struct descent *descent, const double *step)
{
	double squares = 0;
	double total = 0;

	for (size_t run = 0; run < descent->study->runs->count; run++) {
		for (enum figure figure = 0; figure < FIGURES; figure++) {
			double weight = weight_of(descent, run, figure);
			double change = change_of(descent, run, figure, step);

			squares += weight * change * change;
			total += weight;
		}
	}
	return sqrt(squares / total);
}

/* Huber's loss as a square, weighted for where the step would leave each
 * figure. */
static void add_run(const struct descent *descent, const struct trial *from,
		    size_t run, const double *step, double *matrix,
		    double *gradient)
{
	const struct slopes *slopes = study_slopes(descent->study, run);

	for (enum figure figure = 0; figure < FIGURES; figure++) {
		double residual = residual_of(descent, from, run, figure);
		double miss = residual + change_of(descent, run, figure, step);
		double weight = weight_of(descent, run, figure) * knee /
				fmax(fabs(miss), knee);

		for (size_t i = 0; i < descent->size; i++) {
			double weighted = weight * slopes[i].figures[figure];

			if (weighted == 0 || isnan(residual))
				continue;
			gradient[i] += weighted * residual;
			for (size_t j = 0; j <= i; j++)
				matrix[i * descent->size + j] +=
					weighted * slopes[j].figures[figure];
		}
	}
}

static double longest(const double *step, size_t size)
{
	double length = 0;

	for (size_t i = 0; i < size; i++)
		length = fmax(length, fabs(step[i]));
	return length;
}

/* Damping shortens a step, and first where the runs say least. */
static void refine_step(const struct descent *descent, const struct trial *from,
			double radius, double *step)
{
	size_t size = descent->size;
	double *matrix = xcalloc(size * size, sizeof(*matrix));
	double *gradient = xcalloc(size, sizeof(*gradient));
	double damping = 1e-6;

	for (size_t i = 0; i < size; i++) {
		matrix[i * size + i] = entry_ridge(descent, i);
		gradient[i] = entry_ridge(descent, i) *
			      moved(from->values[i], descent->study->starts[i]);
	}
	for (size_t run = 0; run < descent->study->runs->count; run++)
		add_run(descent, from, run, step, matrix, gradient);
	do {
		solve_damped(matrix, size, gradient, size, damping, step);
		damping = fmax(2 * damping, 1e-3);
	} while (longest(step, size) > radius);
	free(gradient);
	free(matrix);
}

struct stride {
	double length; /* of the longest move of a value */
	double shift;
};

/* To the least loss that the slopes promise within the radius. */
static struct stride take_step(const struct descent *descent,
			       const struct trial *from, double radius,
			       double *values)
{
	double *step = xcalloc(descent->size, sizeof(*step));

	for (int i = 0; i < REWEIGHTINGS; i++)
		refine_step(descent, from, radius, step);
	for (size_t i = 0; i < descent->size; i++) {
		double value = from->values[i] * portable_exp2(step[i] / LN_2);

		values[i] =
			step[i] == 0
				? from->values[i]
				: number_shortened(fmin(fmax(value, VALUE_MIN),
							VALUE_MAX),
						   DIGITS);
		step[i] = moved(values[i], from->values[i]);
	}

	struct stride stride = { longest(step, descent->size),
				 shift_of(descent, step) };

	free(step);
	return stride;
}

/* Slopes are for all the runs, so only the fit to all of them renews any. */
static bool run_rounds(const struct descent *descent, struct trial *best,
		       size_t rounds, struct error *error)
{
	struct study *study = descent->study;
	struct trial next = study_trial(study, best->values);
	double radius = first_radius;

	while (rounds--) {
		if (descent->left_out == NO_GROUP &&
		    !study_take_slopes(study, best, error))
			return false;

		struct stride stride =
			take_step(descent, best, radius, next.values);

		if (stride.shift < least_shift)
			break;
		if (!study_replay(study, &next, descent->left_out, error))
			return false;
		if (loss_of(descent, &next) < loss_of(descent, best)) {
			struct trial spare = *best;

			*best = next;
			next = spare;
		} else {
			radius = stride.length / 2;
		}
	}
	return true;
}

static struct descent descent_of(struct study *study, size_t left_out)
{
	return (struct descent){ study, study->calibration.constants.count,
				 left_out };
}

bool descend(struct study *study, struct trial *best, size_t rounds,
	     struct error *error)
{
	struct descent descent = descent_of(study, NO_GROUP);

	return run_rounds(&descent, best, rounds, error);
}

/*
 * The first step has no bound and is never taken back, or the group would keep
 * a hold on the values. Those that only it decided return to their starts.
 */
bool descend_without(struct study *study, const struct trial *whole,
		     size_t group, size_t rounds, struct trial *fold,
		     struct error *error)
{
	struct descent descent = descent_of(study, group);

	*fold = study_trial(study, whole->values);
	return take_step(&descent, whole, INFINITY, fold->values).shift <
		       linear_shift ||
	       (study_replay(study, fold, group, error) &&
		run_rounds(&descent, fold, rounds, error));
}

/* What the figures can say of each name, in units of what its start says. */
struct evidence {
	double matrix[CONSTANTS][CONSTANTS];
	size_t figures;
};

static void add_evidence(struct evidence *evidence,
			 const struct descent *descent, size_t run,
			 enum figure figure)
{
	const struct constant *entries =
		descent->study->calibration.constants.items;
	const struct slopes *slopes = study_slopes(descent->study, run);
	double weight = weight_of(descent, run, figure);
	double row[CONSTANTS] = { 0 };

	for (size_t i = 0; i < descent->size; i++)
		row[entries[i].name] += slopes[i].figures[figure] /
					sqrt(entry_ridge(descent, i));
	for (size_t i = 0; i < CONSTANTS; i++)
		for (size_t j = 0; j < CONSTANTS; j++)
			evidence->matrix[i][j] += weight * row[i] * row[j];
	evidence->figures += weight > 0;
}

/* Leaves of each name only what this one cannot do in its place. */
static void eliminate(struct evidence *evidence, size_t name)
{
	double row[CONSTANTS];

	memcpy(row, evidence->matrix[name], sizeof(row));
	for (size_t i = 0; i < CONSTANTS; i++)
		for (size_t j = 0; j < CONSTANTS; j++)
			evidence->matrix[i][j] -= row[i] * row[j] / row[name];
}

void choose_names(struct study *study, bool chosen[CONSTANTS])
{
	struct descent descent = descent_of(study, NO_GROUP);
	struct evidence evidence = { 0 };

	for (size_t run = 0; run < study->runs->count; run++)
		for (enum figure figure = 0; figure < FIGURES; figure++)
			add_evidence(&evidence, &descent, run, figure);
	for (size_t count = 0; count < CHOSEN_MAX &&
			       count * FIGURES_PER_CHOICE < evidence.figures;
	     count++) {
		size_t best = 0;

		for (size_t i = 1; i < CONSTANTS; i++)
			if (evidence.matrix[i][i] > evidence.matrix[best][best])
				best = i;
		if (evidence.matrix[best][best] < 1)
			break;
		chosen[best] = true;
		eliminate(&evidence, best);
	}
}
