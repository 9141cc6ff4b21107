#include "collect/calibrate/gauss_newton.h"

#include "base/logarithm.h"
#include "collect/kernels/solver.h"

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

/* What one more name must promise to take off the loss. */
static const double least_gain = 0.0005;
static const double least_share = 0.05;

/* What one fit sees of a study. Steps are logarithms, one for each unknown. */
struct descent {
	struct study *study;
	size_t left_out;	 /* a group */
	VECTOR(size_t) unknowns; /* the entries that it moves */
	bool keeps_slopes;
};

/* The Gauss-Newton equations, with only the lower triangle of the matrix. */
struct equations {
	double *matrix, *gradient;
};

/* What the slopes promise of a step. */
struct promise {
	double length; /* of the longest move of a value */
	double shift;  /* of the figures, as a root mean square */
	double loss;
};

/* An entry that starts at 0 is one that no run feels. */
static void add_unknowns(struct descent *descent, int name)
{
	const struct study *study = descent->study;

	for (size_t i = 0; i < study_size(study); i++)
		if (study_entry(study, i)->name == name && study->starts[i] > 0)
			VECTOR_PUSH(descent->unknowns, i);
}

/* Free its unknowns. */
static struct descent gauss_newton_of(struct study *study,
				      const bool fitted[CONSTANTS],
				      size_t left_out)
{
	struct descent descent = { study, left_out };

	for (int name = 0; name < CONSTANTS; name++)
		if (fitted[name])
			add_unknowns(&descent, name);
	return descent;
}

/* 0 for a figure that takes no part. */
static double weight_of(const struct descent *descent, size_t index,
			enum figure figure)
{
	const struct measured_run *run = &descent->study->runs->items[index];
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

static double slope_of(const struct descent *descent, size_t run,
		       enum figure figure, size_t unknown)
{
	size_t entry = descent->unknowns.items[unknown];

	return study_slopes(descent->study, run)[entry].figures[figure];
}

/* What the slopes say that a step, which may be NULL, does to a figure. */
static double change_of(const struct descent *descent, size_t run,
			enum figure figure, const double *step)
{
	double change = 0;

	for (size_t i = 0; step && i < descent->unknowns.count; i++)
		change += slope_of(descent, run, figure, i) * step[i];
	return change;
}

/* A start counts as one more measurement, which strays by its spread. */
static double ridge_of(const struct descent *descent, size_t unknown)
{
	size_t entry = descent->unknowns.items[unknown];
	int name = study_entry(descent->study, entry)->name;
	double ratio = descent->study->scatter /
		       (name < FACTORS ? factor_spread : time_spread);

	return ratio * ratio;
}

static double drift_of(const struct descent *descent, const struct trial *trial,
		       size_t unknown)
{
	size_t entry = descent->unknowns.items[unknown];

	return log_ratio(trial->values[entry], descent->study->starts[entry]);
}

/* After a step from the trial; or with NULL, as it was replayed. */
static double loss_of(const struct descent *descent, const struct trial *trial,
		      const double *step)
{
	double loss = 0;

	for (size_t run = 0; run < descent->study->runs->count; run++) {
		for (enum figure figure = 0; figure < FIGURES; figure++) {
			double weight = weight_of(descent, run, figure);
			double miss =
				fabs(residual_of(descent, trial, run, figure) +
				     change_of(descent, run, figure, step));
			double square = fmin(miss, knee);

			if (weight > 0)
				loss += weight * square * (miss - square / 2);
		}
	}
	for (size_t i = 0; i < descent->unknowns.count; i++) {
		double drift =
			drift_of(descent, trial, i) + (step ? step[i] : 0);

		loss += ridge_of(descent, i) * drift * drift / 2;
	}
	return loss;
}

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

static double length_of(const struct descent *descent, const double *step)
{
	double length = 0;

	for (size_t i = 0; i < descent->unknowns.count; i++)
		length = fmax(length, fabs(step[i]));
	return length;
}

/* Huber's loss is a square, weighted for where the step would lead. */
static void add_figure(struct equations *equations,
		       const struct descent *descent, const struct trial *from,
		       size_t run, enum figure figure, const double *step)
{
	size_t size = descent->unknowns.count;
	double residual = residual_of(descent, from, run, figure);
	double miss = fabs(residual + change_of(descent, run, figure, step));
	double weight =
		weight_of(descent, run, figure) * knee / fmax(miss, knee);

	if (isnan(residual))
		return;
	for (size_t i = 0; i < size; i++) {
		double weighted = weight * slope_of(descent, run, figure, i);

		equations->gradient[i] += weighted * residual;
		for (size_t j = 0; weighted != 0 && j <= i; j++)
			equations->matrix[i * size + j] +=
				weighted * slope_of(descent, run, figure, j);
	}
}

/* Damping shortens a step, and first where the runs say least. */
static void refine_step(const struct descent *descent, const struct trial *from,
			double radius, double *step)
{
	size_t size = descent->unknowns.count;
	struct equations equations = { xcalloc(size * size, sizeof(double)),
				       xcalloc(size, sizeof(double)) };
	double damping = 1e-6;

	for (size_t i = 0; i < size; i++) {
		equations.matrix[i * size + i] = ridge_of(descent, i);
		equations.gradient[i] =
			ridge_of(descent, i) * drift_of(descent, from, i);
	}
	for (size_t run = 0; run < descent->study->runs->count; run++)
		for (enum figure figure = 0; figure < FIGURES; figure++)
			add_figure(&equations, descent, from, run, figure,
				   step);
	do {
		solve_damped(equations.matrix, size, equations.gradient, size,
			     damping, step);
		damping = fmax(2 * damping, 1e-3);
	} while (length_of(descent, step) > radius);
	free(equations.matrix);
	free(equations.gradient);
}

static double moved_by(double value, double step)
{
	double moved = value * portable_exp2(step / LN_2);

	if (step == 0)
		return value;
	return number_shortened(fmin(fmax(moved, VALUE_MIN), VALUE_MAX),
				DIGITS);
}

/* Sets the unknowns' values for the least loss promised within the radius. */
static struct promise take_step(const struct descent *descent,
				const struct trial *from, double radius,
				double *values)
{
	double *step = xcalloc(descent->unknowns.count, sizeof(*step));

	for (int i = 0; i < REWEIGHTINGS; i++)
		refine_step(descent, from, radius, step);
	for (size_t i = 0; i < descent->unknowns.count; i++) {
		size_t entry = descent->unknowns.items[i];

		values[entry] = moved_by(from->values[entry], step[i]);
		step[i] = log_ratio(values[entry], from->values[entry]);
	}

	struct promise promise = { length_of(descent, step),
				   shift_of(descent, step),
				   loss_of(descent, from, step) };

	free(step);
	return promise;
}

/* The terrain is of all the runs, so new slopes need them all replayed. */
static bool run_rounds(const struct descent *descent, struct trial *best,
		       size_t rounds, struct error *error)
{
	struct study *study = descent->study;
	struct trial next = study_copy_trial(study, best);
	size_t skipped = descent->keeps_slopes ? descent->left_out : NO_GROUP;
	double radius = first_radius;

	while (rounds--) {
		if (!descent->keeps_slopes &&
		    !study_take_slopes(study, best, error))
			return false;

		struct promise promise =
			take_step(descent, best, radius, next.values);

		if (promise.shift < least_shift)
			break;
		if (!study_replay(study, &next, skipped, error))
			return false;
		if (loss_of(descent, &next, NULL) <
		    loss_of(descent, best, NULL)) {
			struct trial spare = *best;

			*best = next;
			next = spare;
		} else {
			radius = promise.length / 2;
		}
	}
	return true;
}

bool gauss_newton_run(struct study *study, struct trial *best, size_t left_out,
		      size_t rounds, struct error *error)
{
	struct descent descent = gauss_newton_of(study, best->fitted, left_out);
	bool ok = run_rounds(&descent, best, rounds, error);

	free(descent.unknowns.items);
	return ok;
}

/*
 * The first step has no bound and is never taken back, or the group would keep
 * a hold on the values. Those that only it decided return to their starts.
 */
bool gauss_newton_from_whole(struct study *study, const struct trial *whole,
			     size_t left_out, size_t rounds, struct trial *fold,
			     struct error *error)
{
	struct descent descent =
		gauss_newton_of(study, whole->fitted, left_out);

	descent.keeps_slopes = true;
	*fold = study_copy_trial(study, whole);

	bool ok = take_step(&descent, whole, INFINITY, fold->values).shift <
			  linear_shift ||
		  (study_replay(study, fold, left_out, error) &&
		   run_rounds(&descent, fold, rounds, error));

	free(descent.unknowns.items);
	return ok;
}

static size_t count_figures(const struct descent *descent)
{
	size_t count = 0;

	for (size_t run = 0; run < descent->study->runs->count; run++)
		for (enum figure figure = 0; figure < FIGURES; figure++)
			count += weight_of(descent, run, figure) > 0;
	return count;
}

/* With one more name fitted. INFINITY if that brings no unknown. */
static double loss_with(const struct descent *chosen, const struct trial *from,
			int name)
{
	struct descent wider = { chosen->study, chosen->left_out };
	double *values = xcalloc(study_size(wider.study), sizeof(*values));

	for (size_t i = 0; i < chosen->unknowns.count; i++)
		VECTOR_PUSH(wider.unknowns, chosen->unknowns.items[i]);
	add_unknowns(&wider, name);

	double loss = wider.unknowns.count > chosen->unknowns.count
			      ? take_step(&wider, from, INFINITY, values).loss
			      : INFINITY;

	free(wider.unknowns.items);
	free(values);
	return loss;
}

void gauss_newton_choose_names(struct study *study, const struct trial *from,
			       size_t left_out, bool chosen[CONSTANTS])
{
	struct descent descent = { study, left_out };
	size_t figures = count_figures(&descent);
	double to_beat = INFINITY;

	memset(chosen, 0, CONSTANTS * sizeof(*chosen));
	for (size_t count = 0;
	     count < CHOSEN_MAX && count * FIGURES_PER_CHOICE < figures;
	     count++) {
		int best = UNSET;

		for (int name = 0; name < CONSTANTS; name++) {
			double loss = chosen[name]
					      ? INFINITY
					      : loss_with(&descent, from, name);

			if (loss < to_beat) {
				best = name;
				to_beat = loss;
			}
		}
		if (best == UNSET)
			break;
		chosen[best] = true;
		add_unknowns(&descent, best);
		to_beat -= fmax(least_gain, least_share * to_beat);
	}
	free(descent.unknowns.items);
}
