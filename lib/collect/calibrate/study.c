#include "collect/calibrate/study.h"

#include "base/logarithm.h"
#include "base/thread_pool.h"

#define NO_ENTRY SIZE_MAX

enum {
	DIGITS = 3 /* significant ones, of a fitted value */
};

/*
 * A slope is taken by multiplying a value, with its offset, by this. Batches
 * form differently after any change, and that noise would drown the effect of a
 * smaller step.
 */
static const double slope_step = 1.2;

/* Slopes are taken again once a value has moved further than this. */
static const double slope_range = 0.25;

/* Without an offset, 0 has no logarithm. Its fit starts from these, or 1. */
static const double typical_values[CONSTANTS] = {
	[CONSTANT_PASS_MS] = 0.3,      [CONSTANT_ROW_US] = 5,
	[CONSTANT_LAUNCH_US] = 30,     [CONSTANT_REQUEST_MS] = 10,
	[CONSTANT_TOKEN_US] = 2,       [CONSTANT_HANDOFF_MS] = 50,
	[CONSTANT_PREPROCESS_US] = 10, [CONSTANT_FEATURE_US] = 10,
};

/*
 * One server's host may take thirty times a built-in time, so a time is fitted
 * as ln(value + offset). Each offset is what a slow host might take.
 */
static const double offsets[CONSTANTS] = {
	[CONSTANT_PASS_MS] = 4,	       [CONSTANT_ROW_US] = 50,
	[CONSTANT_LAUNCH_US] = 20,     [CONSTANT_REQUEST_MS] = 60,
	[CONSTANT_TOKEN_US] = 10,      [CONSTANT_HANDOFF_MS] = 100,
	[CONSTANT_PREPROCESS_US] = 20, [CONSTANT_FEATURE_US] = 10,
	[CONSTANT_IPC_FEATURE_US] = 2, [CONSTANT_BROADCAST_US] = 10,
	[CONSTANT_IMAGE_MS] = 5,
};

/* How far a starting value may well be from the truth, as a distance. */
static const double spread = 0.5;
static const double pooled_time_spread = 1;

/* The assumed scatter counts as this many figures beside the measured ones. */
static const double assumed_figures = 1;

/* One replay of one run, and its outcome. */
struct replay_task {
	size_t run;
	const double *values; /* for each entry */
	size_t raised_entry;  /* is multiplied by slope_step; or NO_ENTRY */

	struct reading reading;
	struct error *failure; /* NULL if the replay succeeded */
};

/* Replays that do not depend on each other, and so run at once. */
struct replay_batch {
	struct study *study;
	VECTOR(struct replay_task) tasks;
	struct compile_cache *caches; /* one for each thread */
};

static double offset_of(const struct study *study, size_t entry)
{
	return study->pooled ? 0 : offsets[study_entry(study, entry)->name];
}

double study_distance(const struct study *study, size_t entry, double from,
		      double to)
{
	double offset = offset_of(study, entry);

	return log_ratio(to + offset, from + offset);
}

double study_moved(const struct study *study, size_t entry, double value,
		   double distance)
{
	double offset = offset_of(study, entry);
	double moved =
		(value + offset) * portable_exp2(distance / LN_2) - offset;

	if (distance == 0)
		return value;
	return number_shortened(fmin(fmax(moved, VALUE_MIN), VALUE_MAX),
				DIGITS);
}

double study_spread(const struct study *study, size_t entry)
{
	if (study->pooled && study_entry(study, entry)->name >= FACTORS)
		return pooled_time_spread;
	return spread;
}

size_t count_names(const bool names[CONSTANTS])
{
	size_t count = 0;

	for (int name = 0; name < CONSTANTS; name++)
		count += names[name];
	return count;
}

double study_scatter_at(const struct study *study,
			const struct fit_point *point, size_t left_out)
{
	double squares = assumed_figures * RUN_SCATTER * RUN_SCATTER;
	double spare = -(double)count_names(point->fitted);

	for (size_t i = 0; i < study->runs->count; i++) {
		const struct measured_run *run = &study->runs->items[i];

		for (enum figure figure = 0; figure < FIGURES; figure++) {
			double miss =
				log_ratio(point->readings[i].figures[figure],
					  run->measured.figures[figure]);

			if (run_is_in(run, left_out) || isnan(miss) ||
			    !run_tests_constants(run, figure))
				continue;
			squares += run->weights[figure] / run->weight * miss *
				   miss;
			spare++;
		}
	}
	return sqrt(squares / (assumed_figures + fmax(spare, 0)));
}

static bool affects_run(const struct study *study, size_t run, size_t entry)
{
	return prediction_file_depends_on(&study->runs->items[run].prediction,
					  &study->calibration,
					  study_entry(study, entry));
}

size_t study_affected_runs(const struct study *study, size_t entry)
{
	size_t count = 0;

	for (size_t run = 0; run < study->runs->count; run++)
		if (affects_run(study, run, entry))
			count++;
	return count;
}

static struct jacobian new_jacobian(struct study *study)
{
	size_t entries = study_entry_count(study);
	size_t slopes = study->runs->count * entries;

	return (struct jacobian){
		.values = arena_alloc(&study->arena, entries * sizeof(double)),
		.slopes = arena_alloc(&study->arena,
				      slopes * sizeof(struct slopes)),
	};
}

void study_forget_slopes(struct study *study)
{
	for (size_t i = 0; i < study_entry_count(study); i++)
		study->jacobian.values[i] = NAN;
}

void study_prepare(struct study *study)
{
	study->jacobian = new_jacobian(study);
	study_forget_slopes(study);
	study->scatter = RUN_SCATTER;
	study->starts = arena_alloc(&study->arena,
				    study_entry_count(study) * sizeof(double));
	for (size_t i = 0; i < study_entry_count(study); i++) {
		const struct constant *entry = study_entry(study, i);
		double typical = typical_values[entry->name];

		study->starts[i] = entry->value;
		if (entry->value >= VALUE_MIN || !study_affected_runs(study, i))
			continue;
		if (offset_of(study, i) > 0)
			study->starts[i] = VALUE_MIN;
		else
			study->starts[i] = typical > 0 ? typical : 1;
	}
}

void study_release(struct study *study)
{
	thread_pool_free(study->pool);
	arena_release(&study->arena);
}

struct fit_point study_copy_point(struct study *study,
				  const struct fit_point *point)
{
	struct fit_point copy = *point;

	copy.values = arena_copy(&study->arena, point->values,
				 study_entry_count(study) * sizeof(double));
	copy.readings = arena_alloc(
		&study->arena, study->runs->count * sizeof(struct reading));
	return copy;
}

struct jacobian study_copy_jacobian(struct study *study,
				    const struct jacobian *jacobian)
{
	struct jacobian copy = new_jacobian(study);

	memcpy(copy.values, jacobian->values,
	       study_entry_count(study) * sizeof(double));
	memcpy(copy.slopes, jacobian->slopes,
	       study->runs->count * study_entry_count(study) *
		       sizeof(struct slopes));
	return copy;
}

struct fit_point study_start(struct study *study, const bool fitted[CONSTANTS])
{
	struct fit_point point = study_copy_point(
		study, &(struct fit_point){ .values = study->starts });

	memcpy(point.fitted, fitted, sizeof(point.fitted));
	for (size_t i = 0; i < study_entry_count(study); i++)
		if (!fitted[study_entry(study, i)->name])
			point.values[i] = study_entry(study, i)->value;
	return point;
}

static void run_task(void *context, size_t index, size_t thread)
{
	struct replay_batch *batch = context;
	struct replay_task *task = &batch->tasks.items[index];
	const struct study *study = batch->study;
	struct calibration changed = study->calibration;
	struct constant *entries =
		xcalloc(study_entry_count(study), sizeof(*entries));
	struct error error = { 0 };

	for (size_t i = 0; i < study_entry_count(study); i++) {
		entries[i] = *study_entry(study, i);
		entries[i].value = task->values[i];
		if (i == task->raised_entry)
			entries[i].value =
				entries[i].value * slope_step +
				offset_of(study, i) * (slope_step - 1);
	}
	changed.constants.items = entries;
	if (!prediction_file_replay(&study->runs->items[task->run].prediction,
				    &changed, &batch->caches[thread],
				    &task->reading, &error)) {
		task->failure = xmalloc(sizeof(error));
		*task->failure = error;
	}
	free(entries);
}

static void count_task(void *context)
{
	struct replay_batch *batch = context;

	progress_tick(&batch->study->progress);
	progress_show(&batch->study->progress);
}

static void batch_add(struct replay_batch *batch, size_t run,
		      const double *values, size_t raised_entry)
{
	struct replay_task task = { .run = run,
				    .values = values,
				    .raised_entry = raised_entry };

	VECTOR_PUSH(batch->tasks, task);
}

/*
 * Pricing a pass under new constants can cost more than a short replay, so the
 * threads compile as well as replay. A compile cache has no lock, so each has
 * its own. The caches end with the batch, as the next one has other constants.
 */
static void batch_run(struct replay_batch *batch)
{
	struct study *study = batch->study;
	size_t count = batch->tasks.count;
	size_t threads = count < study->jobs ? count : study->jobs;
	struct task_batch tasks = {
		.count = count,
		.run = run_task,
		.finished = count_task,
		.context = batch,
	};

	if (!study->pool)
		study->pool = thread_pool_new(study->jobs);
	batch->caches = xcalloc(threads, sizeof(*batch->caches));
	thread_pool_run(study->pool, &tasks);
	for (size_t i = 0; i < threads; i++)
		compile_cache_release(&batch->caches[i]);
	free(batch->caches);
}

static bool task_succeeded(const struct replay_task *task, struct error *error)
{
	if (!task->failure)
		return true;
	*error = *task->failure;
	return false;
}

static void batch_release(struct replay_batch *batch)
{
	for (size_t i = 0; i < batch->tasks.count; i++)
		free(batch->tasks.items[i].failure);
	free(batch->tasks.items);
}

bool study_check_runs(struct study *study, struct fit_point *before,
		      struct error *error)
{
	struct runs *runs = study->runs;
	struct replay_batch batch = { .study = study };
	size_t kept = 0;
	bool ok = true;

	study_prepare(study);
	*before = study_start(study, (bool[CONSTANTS]){ 0 });
	for (size_t run = 0; run < runs->count; run++)
		batch_add(&batch, run, before->values, NO_ENTRY);
	batch_run(&batch);
	for (size_t i = 0; ok && i < batch.tasks.count; i++) {
		const struct replay_task *task = &batch.tasks.items[i];

		if (task_succeeded(task, error) &&
		    run_check_reading(&runs->items[i], &task->reading,
				      runs->notes, error)) {
			run_weigh(&runs->items[i], &task->reading);
			runs->items[kept] = runs->items[i];
			before->readings[kept++] = task->reading;
		} else {
			ok = runs_skip_failure(runs, error);
		}
	}
	runs->count = kept;
	batch_release(&batch);
	return ok;
}

/* Runs and releases a batch, and stores each reading at its run's index. */
static bool replay_into(struct replay_batch *batch, struct reading *readings,
			struct error *error)
{
	bool ok = true;

	batch_run(batch);
	for (size_t i = 0; ok && i < batch->tasks.count; i++) {
		const struct replay_task *task = &batch->tasks.items[i];

		readings[task->run] = task->reading;
		ok = task_succeeded(task, error);
	}
	batch_release(batch);
	return ok;
}

bool study_replay(struct study *study, struct fit_point *point, size_t skipped,
		  struct error *error)
{
	struct replay_batch batch = { .study = study };

	for (size_t run = 0; run < study->runs->count; run++)
		if (!run_is_in(&study->runs->items[run], skipped))
			batch_add(&batch, run, point->values, NO_ENTRY);
	return replay_into(&batch, point->readings, error);
}

bool study_replay_groups(struct study *study, const struct fit_point *by_group,
			 struct reading *readings, struct error *error)
{
	struct replay_batch batch = { .study = study };

	for (size_t run = 0; run < study->runs->count; run++)
		batch_add(&batch, run,
			  by_group[study->runs->items[run].group].values,
			  NO_ENTRY);
	return replay_into(&batch, readings, error);
}

static struct slopes slopes_between(const struct reading *from,
				    const struct reading *to)
{
	struct slopes slopes;

	for (size_t i = 0; i < FIGURES; i++) {
		double rise = log_ratio(to->figures[i], from->figures[i]);

		slopes.figures[i] =
			isnan(rise) ? 0 : rise / log_ratio(slope_step, 1);
	}
	return slopes;
}

static bool needs_slopes(const struct study *study,
			 const struct fit_point *point, size_t entry)
{
	double taken_at = study->jacobian.values[entry];

	if (!point->fitted[study_entry(study, entry)->name])
		return false;
	return isnan(taken_at) ||
	       fabs(study_distance(study, entry, taken_at,
				   point->values[entry])) > slope_range;
}

bool study_take_slopes(struct study *study, const struct fit_point *point,
		       struct error *error)
{
	struct replay_batch batch = { .study = study };
	bool ok = true;

	for (size_t run = 0; run < study->runs->count; run++)
		for (size_t i = 0; i < study_entry_count(study); i++)
			if (needs_slopes(study, point, i) &&
			    affects_run(study, run, i))
				batch_add(&batch, run, point->values, i);
	batch_run(&batch);
	for (size_t i = 0; i < batch.tasks.count; i++) {
		const struct replay_task *task = &batch.tasks.items[i];
		size_t entry = task->raised_entry;

		ok = task_succeeded(task, error);
		if (!ok)
			break;
		study_slopes(study, task->run)[entry] = slopes_between(
			&point->readings[task->run], &task->reading);
		study->jacobian.values[entry] = point->values[entry];
	}
	batch_release(&batch);
	return ok;
}

bool study_take_all_slopes(struct study *study, const struct fit_point *point,
			   struct error *error)
{
	struct fit_point all = *point;

	for (size_t name = 0; name < CONSTANTS; name++)
		all.fitted[name] = true;
	return study_take_slopes(study, &all, error);
}

double study_slope_of_value(const struct study *study, size_t run, size_t entry,
			    enum figure figure)
{
	double slope = study_slopes(study, run)[entry].figures[figure];
	double value = study->jacobian.values[entry];

	if (slope == 0)
		return 0;

	/*
	 * A figure is close to linear in a time, so less of a step is scaled.
	 */
	double step = log_ratio(slope_step, 1);
	double rise = portable_exp2(slope * step / LN_2) - 1;
	double share = value / (value + offset_of(study, entry));

	return log_ratio(1 + rise * share, 1) / step;
}
