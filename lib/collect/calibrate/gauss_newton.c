#include "collect/calibrate/gauss_newton.h"

#include "collect/kernels/solver.h"

enum {
	REWEIGHTINGS_MAX = 30 /* of the least squares, to find one step */
};

/* The next four are differences of natural logarithms: 0.1 is about 10%. */

/* The loss is square, or nearly, for an error below this. */
static const double knee = 0.1;

/* The most that a step may move a value, until one fails to cut the loss. */
static const double first_radius = 1;

/* A step that would move the figures by less than this ends the fit. */
static const double least_shift = 0.002;

/* The slopes are trusted, with no replay, to move the figures this far. */
static const double linear_shift = 0.03;

/*
 * A constant that is singled out for one server is suspected of being off, so
 * its spread is this much wider. Otherwise one large fault would be explained
 * as many small ones.
 */
static const double suspect_spread = 2;

/*
 * A factor is expected nearer to that of the wider scope around it than to its
 * start, by this much.
 */
static const double nested_spread = 0.5;

/* The weight that holds an unknown at the least value that it may have. */
static const double held_weight = 1e6;

/*
 * One least-squares problem: which entries move, and which runs count. A step
 * is an array with the distance that each unknown moves.
 */
struct problem {
	struct study *study;
	size_t left_out;	 /* a group of runs, or NO_GROUP */
	VECTOR(size_t) unknowns; /* the entries that move */
	bool keeps_slopes;	 /* takes no new slopes between its steps */
};

/* The Gauss-Newton equations, with only the lower triangle of the matrix. */
struct equations {
	double *matrix, *gradient;
};

/*
 * The ridge's pull on one unknown, which counts as one more measurement: the
 * unknown has moved as far from its start as its leader has from its own.
 */
struct pull {
	size_t leader; /* another unknown, or NO_LEADER to stay at the start */
	double weight;
	double miss; /* by how much a point fails that, as a distance */
};

#define NO_LEADER SIZE_MAX

/* What a step will do, if the slopes hold. */
struct forecast {
	double length; /* the longest distance that any value moves */
	double shift;  /* the root mean square change of ln(figure) */
	double loss;   /* after the step */
};

/* Adds a name's entries, but for those at 0, which affect no run. */
static void add_unknowns(struct problem *problem, int name)
{
	const struct study *study = problem->study;

	for (size_t i = 0; i < study_entry_count(study); i++)
		if (study_entry(study, i)->name == name && study->starts[i] > 0)
			VECTOR_PUSH(problem->unknowns, i);
}

/* The caller frees unknowns.items. */
static struct problem problem_of(struct study *study,
				 const bool fitted[CONSTANTS], size_t left_out)
{
	struct problem problem = { .study = study, .left_out = left_out };

	for (int name = 0; name < CONSTANTS; name++)
		if (fitted[name])
			add_unknowns(&problem, name);
	return problem;
}

/* Returns 0 for a figure that is left out or was not measured. */
static double weight_of(const struct problem *problem, size_t index,
			enum figure figure)
{
	const struct measured_run *run = &problem->study->runs->items[index];

	return run_is_in(run, problem->left_out) ? 0 : run->weights[figure];
}

static double residual_of(const struct problem *problem,
			  const struct fit_point *point, size_t run,
			  enum figure figure)
{
	return log_ratio(
		point->readings[run].figures[figure],
		problem->study->runs->items[run].measured.figures[figure]);
}

static double slope_of(const struct problem *problem, size_t run,
		       enum figure figure, size_t unknown)
{
	size_t entry = problem->unknowns.items[unknown];

	return study_slopes(problem->study, run)[entry].figures[figure];
}

/* Returns what a step adds to ln(figure), by the slopes; 0 for a NULL step. */
static double change_of(const struct problem *problem, size_t run,
			enum figure figure, const double *step)
{
	double change = 0;

	for (size_t i = 0; step && i < problem->unknowns.count; i++)
		change += slope_of(problem, run, figure, i) * step[i];
	return change;
}

/*
 * Among many servers, a factor for one backend, release or generation follows
 * the entry that would apply without it, until the runs say otherwise. Times
 * have no leader, as they are spent in code that backends do not share.
 */
static size_t leader_of(const struct problem *problem, size_t unknown)
{
	const struct study *study = problem->study;
	size_t entry = problem->unknowns.items[unknown];
	const struct constant *own = study_entry(study, entry);
	struct platform scope = { .backend = own->backend,
				  .generation = own->generation };
	struct calibration earlier = study->calibration;

	if (!study->pooled || own->name >= FACTORS)
		return NO_LEADER;
	earlier.constants.count = entry;

	const struct constant *wider = calibration_find(
		&earlier, (enum constant_name)own->name, &scope);

	for (size_t i = 0; i < unknown; i++)
		if (study_entry(study, problem->unknowns.items[i]) == wider)
			return i;
	return NO_LEADER;
}

/* Returns how far an unknown is from its start. */
static double drift_of(const struct problem *problem,
		       const struct fit_point *point, size_t unknown)
{
	size_t entry = problem->unknowns.items[unknown];

	return study_distance(problem->study, entry,
			      problem->study->starts[entry],
			      point->values[entry]);
}

static struct pull pull_of(const struct problem *problem,
			   const struct fit_point *point, size_t unknown)
{
	const struct study *study = problem->study;
	double spread = study_spread(study, problem->unknowns.items[unknown]);
	struct pull pull = { .leader = leader_of(problem, unknown),
			     .miss = drift_of(problem, point, unknown) };

	if (!study->pooled)
		spread *= suspect_spread;
	if (pull.leader != NO_LEADER) {
		spread *= nested_spread;
		pull.miss -= drift_of(problem, point, pull.leader);
	}

	double ratio = study->scatter / spread;

	pull.weight = ratio * ratio;
	return pull;
}

/*
 * Returns the loss of a figure whose logarithm is off by miss, from 0. Each of
 * one server's runs must be explained, so they get Huber's loss, which is
 * linear past the knee. Among many servers, some are not what they are said to
 * be. Cauchy's loss lets those go, as its pull fades past the knee.
 */
static double loss_of_miss(const struct study *study, double miss)
{
	double square = fmin(miss, knee);

	if (study->pooled)
		return knee * knee / 2 *
		       log_ratio(knee * knee + miss * miss, knee * knee);
	return square * (miss - square / 2);
}

/* Returns the weight of a square that has the slope of loss_of_miss() there. */
static double weight_of_miss(const struct study *study, double miss)
{
	if (study->pooled)
		return knee * knee / (knee * knee + miss * miss);
	return knee / fmax(miss, knee);
}

/* Returns the loss forecast after a step; for NULL, the point's own loss. */
static double loss_of(const struct problem *problem,
		      const struct fit_point *point, const double *step)
{
	double loss = 0;

	for (size_t run = 0; run < problem->study->runs->count; run++) {
		for (enum figure figure = 0; figure < FIGURES; figure++) {
			double weight = weight_of(problem, run, figure);
			double miss =
				fabs(residual_of(problem, point, run, figure) +
				     change_of(problem, run, figure, step));

			if (weight > 0)
				loss += weight *
					loss_of_miss(problem->study, miss);
		}
	}
	for (size_t i = 0; i < problem->unknowns.count; i++) {
		struct pull pull = pull_of(problem, point, i);

		if (step)
			pull.miss += step[i];
		if (step && pull.leader != NO_LEADER)
			pull.miss -= step[pull.leader];
		loss += pull.weight * pull.miss * pull.miss / 2;
	}
	return loss;
}

static double shift_of(const struct problem *problem, const double *step)
{
	double squares = 0;
	double total = 0;

	for (size_t run = 0; run < problem->study->runs->count; run++) {
		for (enum figure figure = 0; figure < FIGURES; figure++) {
			double weight = weight_of(problem, run, figure);
			double change = change_of(problem, run, figure, step);

			squares += weight * change * change;
			total += weight;
		}
	}
	return sqrt(squares / total);
}

static double length_of(const struct problem *problem, const double *step)
{
	double length = 0;

	for (size_t i = 0; i < problem->unknowns.count; i++)
		length = fmax(length, fabs(step[i]));
	return length;
}

/*
 * Adds one measured figure to the equations. Its loss enters as a square,
 * weighted down by the error that the present guess at the step would leave.
 */
static void add_figure(struct equations *equations,
		       const struct problem *problem,
		       const struct fit_point *from, size_t run,
		       enum figure figure, const double *step)
{
	if (weight_of(problem, run, figure) == 0)
		return;

	size_t size = problem->unknowns.count;
	double residual = residual_of(problem, from, run, figure);
	double miss = fabs(residual + change_of(problem, run, figure, step));
	double weight = weight_of(problem, run, figure) *
			weight_of_miss(problem->study, miss);

	if (isnan(residual))
		return;
	for (size_t i = 0; i < size; i++) {
		double weighted = weight * slope_of(problem, run, figure, i);

		equations->gradient[i] += weighted * residual;
		for (size_t j = 0; weighted != 0 && j <= i; j++)
			equations->matrix[i * size + j] +=
				weighted * slope_of(problem, run, figure, j);
	}
}

/* A leader comes before its follower, so their term is below the diagonal. */
static void add_pull(struct equations *equations, const struct problem *problem,
		     const struct fit_point *from, size_t unknown)
{
	size_t size = problem->unknowns.count;
	struct pull pull = pull_of(problem, from, unknown);

	equations->matrix[unknown * size + unknown] += pull.weight;
	equations->gradient[unknown] += pull.weight * pull.miss;
	if (pull.leader == NO_LEADER)
		return;
	equations->matrix[unknown * size + pull.leader] -= pull.weight;
	equations->matrix[pull.leader * size + pull.leader] += pull.weight;
	equations->gradient[pull.leader] -= pull.weight * pull.miss;
}

/*
 * Holds each time that the guess at the step takes to 0, so that the other
 * unknowns do not count on its going lower.
 */
static void hold_at_least(struct equations *equations,
			  const struct problem *problem,
			  const struct fit_point *from, const double *step)
{
	size_t size = problem->unknowns.count;

	for (size_t i = 0; i < size; i++) {
		size_t entry = problem->unknowns.items[i];
		double least = study_distance(problem->study, entry,
					      from->values[entry], VALUE_MIN);

		if (step[i] < least) {
			equations->matrix[i * size + i] += held_weight;
			equations->gradient[i] -= held_weight * least;
		}
	}
}

/*
 * Replaces a guess at the step with a better one. Damping grows until the step
 * is within the radius, and shortens it most where the runs say least.
 */
static void refine_step(const struct problem *problem,
			const struct fit_point *from, double radius,
			double *step)
{
	size_t size = problem->unknowns.count;
	struct equations equations = {
		.matrix = xcalloc(size * size, sizeof(double)),
		.gradient = xcalloc(size, sizeof(double)),
	};
	double damping = 1e-6;

	for (size_t i = 0; i < size; i++)
		add_pull(&equations, problem, from, i);
	for (size_t run = 0; run < problem->study->runs->count; run++)
		for (enum figure figure = 0; figure < FIGURES; figure++)
			add_figure(&equations, problem, from, run, figure,
				   step);
	hold_at_least(&equations, problem, from, step);
	do {
		solve_damped(equations.matrix, size, equations.gradient, size,
			     damping, step);
		damping = fmax(2 * damping, 1e-3);
	} while (length_of(problem, step) > radius);
	free(equations.matrix);
	free(equations.gradient);
}

/* Returns the best step within the radius, which the caller frees. */
static double *find_step(const struct problem *problem,
			 const struct fit_point *from, double radius)
{
	size_t bytes = problem->unknowns.count * sizeof(double);
	double *step = xcalloc(problem->unknowns.count, sizeof(*step));
	double *guess = xcalloc(problem->unknowns.count, sizeof(*guess));

	for (int i = 0; i < REWEIGHTINGS_MAX; i++) {
		memcpy(guess, step, bytes);
		refine_step(problem, from, radius, step);
		if (memcmp(guess, step, bytes) == 0)
			break;
	}
	free(guess);
	return step;
}

/* Sets the unknowns' values for the least loss forecast within the radius. */
static struct forecast take_step(const struct problem *problem,
				 const struct fit_point *from, double radius,
				 double *values)
{
	double *step = find_step(problem, from, radius);

	for (size_t i = 0; i < problem->unknowns.count; i++) {
		size_t entry = problem->unknowns.items[i];

		values[entry] = study_moved(problem->study, entry,
					    from->values[entry], step[i]);
		step[i] = study_distance(problem->study, entry,
					 from->values[entry], values[entry]);
	}

	struct forecast forecast = {
		.length = length_of(problem, step),
		.shift = shift_of(problem, step),
		.loss = loss_of(problem, from, step),
	};

	free(step);
	return forecast;
}

/*
 * Takes steps, and keeps each that cuts the loss when replayed. New slopes are
 * taken for all the runs, so the group left out is skipped only if none will
 * be.
 */
static bool run_rounds(const struct problem *problem, struct fit_point *best,
		       size_t rounds, struct error *error)
{
	struct study *study = problem->study;
	struct fit_point next = study_copy_point(study, best);
	size_t skipped = problem->keeps_slopes ? problem->left_out : NO_GROUP;
	double radius = first_radius;

	while (rounds--) {
		if (!problem->keeps_slopes &&
		    !study_take_slopes(study, best, error))
			return false;

		struct forecast forecast =
			take_step(problem, best, radius, next.values);

		if (forecast.shift < least_shift)
			break;
		if (!study_replay(study, &next, skipped, error))
			return false;
		if (loss_of(problem, &next, NULL) <
		    loss_of(problem, best, NULL)) {
			struct fit_point spare = *best;

			*best = next;
			next = spare;
		} else {
			radius = forecast.length / 2;
		}
	}
	return true;
}

bool gauss_newton_run(struct study *study, struct fit_point *best,
		      size_t left_out, size_t rounds, struct error *error)
{
	struct problem problem = problem_of(study, best->fitted, left_out);
	bool ok = run_rounds(&problem, best, rounds, error);

	free(problem.unknowns.items);
	return ok;
}

/*
 * The first step has no bound and is never taken back, or the group left out
 * would still sway the values. Those that only it decided return to their
 * starts.
 */
bool gauss_newton_from_whole(struct study *study, const struct fit_point *whole,
			     size_t left_out, size_t rounds,
			     struct fit_point *fold, struct error *error)
{
	struct problem problem = problem_of(study, whole->fitted, left_out);

	problem.keeps_slopes = true;
	*fold = study_copy_point(study, whole);

	struct forecast first =
		take_step(&problem, whole, INFINITY, fold->values);
	bool ok = first.shift < linear_shift ||
		  (study_replay(study, fold, left_out, error) &&
		   run_rounds(&problem, fold, rounds, error));

	free(problem.unknowns.items);
	return ok;
}

double gauss_newton_loss(struct study *study, const struct fit_point *point,
			 size_t left_out)
{
	struct problem problem = problem_of(study, point->fitted, left_out);
	double loss = loss_of(&problem, point, NULL);

	free(problem.unknowns.items);
	return loss;
}

double gauss_newton_forecast(struct study *study, const struct fit_point *from,
			     size_t left_out, double *values)
{
	struct problem problem = problem_of(study, from->fitted, left_out);
	double loss = take_step(&problem, from, INFINITY, values).loss;

	free(problem.unknowns.items);
	return loss;
}
