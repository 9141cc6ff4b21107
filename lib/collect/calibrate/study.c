#include "collect/calibrate/study.h"

#include "base/logarithm.h"
#include "collect/calibrate/process_pool.h"

#define NO_ENTRY SIZE_MAX

/* Batches form differently after any change, which drowns a smaller one. */
static const double nudge = 1.2;
static const double stale = 0.25; /* a logarithm */

/* A logarithm cannot start from 0. Those not listed start from 1. */
static const double typical_values[CONSTANTS] = {
	[CONSTANT_PASS_MS] = 0.3,      [CONSTANT_ROW_US] = 5,
	[CONSTANT_LAUNCH_US] = 30,     [CONSTANT_REQUEST_MS] = 10,
	[CONSTANT_TOKEN_US] = 2,       [CONSTANT_HANDOFF_MS] = 50,
	[CONSTANT_PREPROCESS_US] = 10, [CONSTANT_FEATURE_US] = 10,
};

struct query {
	size_t run;
	const double *values;
	size_t nudged; /* an entry */
};

struct queries {
	struct study *study;
	struct query *items;
	size_t count, capacity;
	struct reading *answers;
};

double log_ratio(double a, double b)
{
	return isnormal(a / b) ? LN_2 * portable_log2(a / b) : NAN;
}

static bool feels(const struct study *study, size_t run, size_t entry)
{
	return prediction_feels(&study->runs->items[run].prediction,
				&study->calibration, study_entry(study, entry));
}

size_t study_reach(const struct study *study, size_t entry)
{
	size_t count = 0;

	for (size_t run = 0; run < study->runs->count; run++)
		count += feels(study, run, entry);
	return count;
}

static struct terrain new_terrain(struct study *study)
{
	return (struct terrain){
		arena_alloc(&study->arena, study_size(study) * sizeof(double)),
		arena_alloc(&study->arena, study->runs->count *
						   study_size(study) *
						   sizeof(struct slopes))
	};
}

void study_prepare(struct study *study)
{
	study->terrain = new_terrain(study);
	study->starts =
		arena_alloc(&study->arena, study_size(study) * sizeof(double));
	for (size_t i = 0; i < study_size(study); i++) {
		const struct constant *entry = study_entry(study, i);
		double typical = typical_values[entry->name];

		study->starts[i] = entry->value;
		if (entry->value < VALUE_MIN && study_reach(study, i))
			study->starts[i] = typical > 0 ? typical : 1;
	}
}

struct trial study_copy_trial(struct study *study, const struct trial *trial)
{
	struct trial copy = *trial;

	copy.values = arena_copy(&study->arena, trial->values,
				 study_size(study) * sizeof(double));
	copy.readings = arena_alloc(
		&study->arena, study->runs->count * sizeof(struct reading));
	return copy;
}

struct terrain study_copy_terrain(struct study *study,
				  const struct terrain *terrain)
{
	struct terrain copy = new_terrain(study);

	memcpy(copy.values, terrain->values,
	       study_size(study) * sizeof(double));
	memcpy(copy.slopes, terrain->slopes,
	       study->runs->count * study_size(study) * sizeof(struct slopes));
	return copy;
}

struct trial study_start(struct study *study, const bool fitted[CONSTANTS])
{
	struct trial trial = study_copy_trial(
		study, &(struct trial){ .values = study->starts });

	memcpy(trial.fitted, fitted, sizeof(trial.fitted));
	for (size_t i = 0; i < study_size(study); i++)
		if (!fitted[study_entry(study, i)->name])
			trial.values[i] = study_entry(study, i)->value;
	return trial;
}

static bool replay_query(const struct study *study, const struct query *query,
			 struct reading *reading, struct error *error)
{
	struct arena arena = { 0 };
	struct calibration changed = study->calibration;

	changed.constants.items =
		arena_copy(&arena, changed.constants.items,
			   study_size(study) * sizeof(struct constant));
	for (size_t i = 0; i < study_size(study); i++)
		changed.constants.items[i].value =
			query->values[i] * (i == query->nudged ? nudge : 1);

	bool ok = prediction_replay(&study->runs->items[query->run].prediction,
				    &changed, &study->runs->cache, reading,
				    error);

	arena_release(&arena);
	return ok;
}

static void answer(void *context, size_t index, void *reading)
{
	const struct queries *queries = context;
	struct error unheard = { 0 };

	replay_query(queries->study, &queries->items[index], reading, &unheard);
}

/* A replay that failed in another process is run again here, to hear why. */
static bool check_answer(struct queries *queries, size_t index,
			 struct error *error)
{
	struct reading *reading = &queries->answers[index];

	return !isnan(reading->requests) ||
	       replay_query(queries->study, &queries->items[index], reading,
			    error);
}

static void ask(struct queries *queries, size_t run, const double *values,
		size_t nudged)
{
	struct query query = { run, values, nudged };

	VECTOR_PUSH(*queries, query);
}

static bool share_out(struct queries *queries, struct error *error)
{
	struct tasks tasks = { queries->count, sizeof(struct reading), answer,
			       queries };

	queries->answers = xcalloc(queries->count, sizeof(struct reading));
	return crew_run(&tasks, queries->study->jobs, queries->answers,
			&queries->study->progress, error);
}

static bool answer_all(struct queries *queries, struct error *error)
{
	bool ok = share_out(queries, error);

	for (size_t i = 0; ok && i < queries->count; i++)
		ok = check_answer(queries, i, error);
	return ok;
}

static void release(struct queries *queries)
{
	free(queries->items);
	free(queries->answers);
}

bool study_screen(struct study *study, struct trial *before,
		  struct error *error)
{
	struct runs *runs = study->runs;
	struct queries queries = { study };
	size_t kept = 0;

	study_prepare(study);
	*before = study_start(study, (bool[CONSTANTS]){ 0 });
	for (size_t run = 0; run < runs->count; run++)
		ask(&queries, run, before->values, NO_ENTRY);

	bool ok = share_out(&queries, error);

	for (size_t i = 0; ok && i < queries.count; i++) {
		if (check_answer(&queries, i, error) &&
		    run_check_reading(&runs->items[i], &queries.answers[i],
				      runs->notes, error)) {
			runs->items[kept] = runs->items[i];
			before->readings[kept++] = queries.answers[i];
		} else {
			ok = runs_excuse(runs, error);
		}
	}
	runs->count = kept;
	release(&queries);
	return ok;
}

/* Releases the queries. */
static bool answer_by_run(struct queries *queries, struct reading *readings,
			  struct error *error)
{
	bool ok = answer_all(queries, error);

	for (size_t i = 0; i < queries->count; i++)
		readings[queries->items[i].run] = queries->answers[i];
	release(queries);
	return ok;
}

bool study_replay(struct study *study, struct trial *trial, size_t skipped,
		  struct error *error)
{
	struct queries queries = { study };

	for (size_t run = 0; run < study->runs->count; run++)
		if (study->runs->items[run].group != skipped)
			ask(&queries, run, trial->values, NO_ENTRY);
	return answer_by_run(&queries, trial->readings, error);
}

bool study_replay_groups(struct study *study, const struct trial *by_group,
			 struct reading *readings, struct error *error)
{
	struct queries queries = { study };

	for (size_t run = 0; run < study->runs->count; run++)
		ask(&queries, run,
		    by_group[study->runs->items[run].group].values, NO_ENTRY);
	return answer_by_run(&queries, readings, error);
}

static struct slopes slopes_between(const struct reading *from,
				    const struct reading *to)
{
	struct slopes slopes;

	for (size_t i = 0; i < FIGURES; i++) {
		double rise = log_ratio(to->figures[i], from->figures[i]);

		slopes.figures[i] =
			isnan(rise) ? 0 : rise / log_ratio(nudge, 1);
	}
	return slopes;
}

static bool needs_slopes(const struct study *study, const struct trial *trial,
			 size_t entry)
{
	double distance =
		log_ratio(trial->values[entry], study->terrain.values[entry]);

	return trial->fitted[study_entry(study, entry)->name] &&
	       (isnan(distance) || fabs(distance) > stale);
}

bool study_take_slopes(struct study *study, const struct trial *trial,
		       struct error *error)
{
	struct queries queries = { study };

	for (size_t run = 0; run < study->runs->count; run++)
		for (size_t i = 0; i < study_size(study); i++)
			if (needs_slopes(study, trial, i) &&
			    feels(study, run, i))
				ask(&queries, run, trial->values, i);

	bool ok = answer_all(&queries, error);

	for (size_t i = 0; ok && i < queries.count; i++) {
		const struct query *query = &queries.items[i];

		study_slopes(study, query->run)[query->nudged] = slopes_between(
			&trial->readings[query->run], &queries.answers[i]);
		study->terrain.values[query->nudged] =
			trial->values[query->nudged];
	}
	release(&queries);
	return ok;
}
