/*
 * usage: predict_test threads RUN.yaml REPORT.json...  (eight such pairs)
 *        predict_test stop RUN.yaml
 * The first form checks predict() on threads against the pipeline's reports.
 * The second stops a run at the miss that puts its SLA out of reach, and prints
 * how far it got.
 */
#include <pthread.h>

#include "base/thread_pool.h"
#include "lowered.h"

enum {
	THREADS = 8
};

struct race {
	struct lowered *runs[THREADS];
	pthread_barrier_t start;
	json_t *metrics[THREADS][THREADS]; /* by task, and then by run */
};

static enum sink_answer count_result(void *count,
				     const struct result_record *result,
				     struct error *error)
{
	(void)result;
	(void)error;
	++*(int64_t *)count;
	return SINK_CONTINUE;
}

/*
 * The barrier holds each task until eight threads have one. Each then makes all
 * the predictions, starting with its own, so every input is shared by all.
 */
static void predict_all(void *context, size_t task, size_t thread)
{
	struct race *race = context;

	CHECK(thread < THREADS);
	pthread_barrier_wait(&race->start);
	for (size_t i = 0; i < THREADS; i++) {
		size_t run = (task + i) % THREADS;
		struct prediction prediction = race->runs[run]->prediction;
		struct error error = { 0 };
		int64_t results = 0;

		prediction.observer.result = count_result;
		prediction.observer.context = &results;
		require(predict(&prediction, &race->metrics[task][run], &error),
			&error);
		CHECK_EQUAL(results, prediction_result_count(&prediction));
	}
}

static void test_threads(char **paths, struct compile_cache *cache)
{
	struct thread_pool *pool = thread_pool_new(THREADS);
	struct race race;

	for (size_t run = 0; run < THREADS; run++)
		race.runs[run] = lower_file(paths[2 * run], cache);
	pthread_barrier_init(&race.start, NULL, THREADS);
	thread_pool_run(pool, &(struct task_batch){ .count = THREADS,
						    .run = predict_all,
						    .context = &race });
	thread_pool_free(pool);
	pthread_barrier_destroy(&race.start);
	for (size_t run = 0; run < THREADS; run++) {
		SUBJECT("%s", paths[2 * run]);
		for (size_t task = 0; task < THREADS; task++) {
			CHECK(equals_report(race.metrics[task][run],
					    paths[2 * run + 1]));
			json_decref(race.metrics[task][run]);
		}
		lowered_free(race.runs[run]);
	}
}

struct judge {
	const struct sla *sla;
	int64_t requests;
	enum sink_answer when_lost; /* once the SLA is out of reach */
	int64_t results, misses;
	bool saw_totals;
};

static enum sink_answer judge_result(void *context,
				     const struct result_record *result,
				     struct error *error)
{
	struct judge *judge = context;

	judge->results++;
	if (!sla_is_met(judge->sla, result))
		judge->misses++;
	if ((double)(judge->requests - judge->misses) /
		    (double)judge->requests >=
	    judge->sla->attainment)
		return SINK_CONTINUE;
	if (judge->when_lost == SINK_FAIL)
		error_fail(error, "lost");
	return judge->when_lost;
}

static void judge_totals(void *context, const struct totals *totals)
{
	(void)totals;
	((struct judge *)context)->saw_totals = true;
}

static void judge_run(struct prediction prediction, enum sink_answer when_lost)
{
	struct judge judge = {
		.sla = prediction.sla,
		.requests = prediction_result_count(&prediction),
		.when_lost = when_lost,
	};
	struct error error = { 0 };
	json_t *metrics;

	prediction.observer = (struct result_sink){ .result = judge_result,
						    .end = judge_totals,
						    .context = &judge };
	CHECK(predict(&prediction, &metrics, &error) ==
	      (when_lost != SINK_FAIL));
	CHECK((error.kind == ERROR_FAILED) == (when_lost == SINK_FAIL));
	CHECK((metrics != NULL) == (when_lost == SINK_CONTINUE));
	CHECK(judge.saw_totals == (when_lost == SINK_CONTINUE));
	printf("%lld results, %lld misses\n", (long long)judge.results,
	       (long long)judge.misses);
	json_decref(metrics);
}

static void test_stop(const char *path, struct compile_cache *cache)
{
	struct lowered *run = lower_file(path, cache);

	judge_run(run->prediction, SINK_STOP);
	judge_run(run->prediction, SINK_FAIL);
	judge_run(run->prediction, SINK_CONTINUE);
	lowered_free(run);
}

int main(int argc, char **argv)
{
	struct compile_cache cache = { 0 };

	json_recycle_memory();
	if (argc == 3 && strcmp(argv[1], "stop") == 0) {
		test_stop(argv[2], &cache);
	} else {
		CHECK(argc == 2 + 2 * THREADS &&
		      strcmp(argv[1], "threads") == 0);
		test_threads(argv + 2, &cache);
	}
	compile_cache_release(&cache);
	return EXIT_SUCCESS;
}
