#include "measure/study.h"

#include "base/logarithm.h"
#include "measure/crew.h"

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
				&study->calibration,
				&study->calibration.constants.items[entry]);
}

size_t study_reach(const struct study *study, size_t entry)
{
	size_t count = 0;

	for (size_t run = 0; run < study->runs->count; run++)
		count += feels(study, run, entry);
	return count;
}

void study_prepare(struct study *study)
{
	size_t entries = study->calibration.constants.count;

	study->starts = arena_alloc(&study->arena, entries * sizeof(double));
	study->sloped_at = arena_alloc(&study->arena, entries * sizeof(double));
	study->slopes =
		arena_alloc(&study->arena, study->runs->count * entries *
						   sizeof(struct slopes));
	for (size_t i = 0; i < entries; i++) {
		const struct constant *entry =
			&study->calibration.constants.items[i];
		double typical = typical_values[entry->name];

		study->starts[i] = entry->value;
		if (entry->value < VALUE_MIN && study_reach(study, i))
			study->starts[i] = typical > 0 ? typical : 1;
	}
}

struct trial study_trial(struct study *study, const double *values)
{
	return (struct trial){
		arena_copy(&study->arena, values,
			   study->calibration.constants.count * sizeof(double)),
		arena_alloc(&study->arena,
			    study->runs->count * sizeof(struct reading))
	};
}

/* This is a child process, so the calibration is its own to write on. */
static void answer(void *context, size_t index, void *reading)
{
	const struct queries *queries = context;
	const struct query *query = &queries->items[index];
	struct calibration *calibration = &queries->study->calibration;
	struct runs *runs = queries->study->runs;
	struct error unheard = { 0 };

	for (size_t i = 0; i < calibration->constants.count; i++)
		calibration->constants.items[i].value =
			query->values[i] * (i == query->nudged ? nudge : 1);
	prediction_replay(&runs->items[query->run].prediction, calibration,
			  &runs->catalog, reading, &unheard);
}

static void ask(struct queries *queries, size_t run, const double *values,
		size_t nudged)
{
	struct query query = { run, values, nudged };

	VECTOR_PUSH(*queries, query);
}

static bool answer_all(struct queries *queries, struct error *error)
{
	struct tasks tasks = { queries->count, sizeof(struct reading), answer,
			       queries };

	queries->answers = xcalloc(queries->count, sizeof(struct reading));
	return crew_run(&tasks, queries->study->jobs, queries->answers,
			&queries->study->progress, error);
}

static void release(struct queries *queries)
{
	free(queries->items);
	free(queries->answers);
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

bool study_replay(struct study *study, struct trial *trial, size_t left_out,
		  struct error *error)
{
	struct queries queries = { study };

	for (size_t run = 0; run < study->runs->count; run++)
		if (study->runs->items[run].group != left_out)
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

static bool is_fresh(const struct study *study, const struct trial *trial,
		     size_t entry)
{
	return fabs(log_ratio(trial->values[entry], study->sloped_at[entry])) <
	       stale;
}

bool study_take_slopes(struct study *study, const struct trial *trial,
		       struct error *error)
{
	struct queries queries = { study };

	for (size_t run = 0; run < study->runs->count; run++)
		for (size_t i = 0; i < study->calibration.constants.count; i++)
			if (!is_fresh(study, trial, i) && feels(study, run, i))
				ask(&queries, run, trial->values, i);

	bool ok = answer_all(&queries, error);

	for (size_t i = 0; ok && i < queries.count; i++) {
		const struct query *query = &queries.items[i];

		study_slopes(study, query->run)[query->nudged] = slopes_between(
			&trial->readings[query->run], &queries.answers[i]);
		study->sloped_at[query->nudged] = trial->values[query->nudged];
	}
	release(&queries);
	return ok;
}
