/*
 * This holds each result's longest gap between tokens against a naive model,
 * on random deployments. The model takes every step, and after every event it
 * looks at every request to see whether a token came.
 */
#include "check.h"
#include "replay/cluster/deployment.h"
#include "scenario.h"

/* What a client that watches one reply sees. */
struct watch {
	int64_t tokens;
	int64_t last_ns;
	int64_t longest_ns;
};

struct trial {
	struct clock clock;
	struct deployment deployment;
	struct job_pool pool;
	struct job *jobs[REQUESTS_MAX];
	struct watch watches[REQUESTS_MAX];
	int64_t reported_ns[REQUESTS_MAX];
};

static void look(struct watch *watch, const struct request *request,
		 int64_t now_ns)
{
	int64_t tokens = request->outputs;

	if (request->phase == PHASE_RUNNING)
		tokens = running_outputs(&request->cohort->running, request);
	if (tokens == watch->tokens)
		return;
	if (watch->tokens)
		watch->longest_ns =
			max64(watch->longest_ns, now_ns - watch->last_ns);
	watch->tokens = tokens;
	watch->last_ns = now_ns;
}

static void arrive(void *owner, struct timer *timer)
{
	struct trial *trial = owner;
	struct job *job = CONTAINER_OF(timer, struct job, timer);

	job->visit.request.at.arrival_ns = trial->clock.now_ns;
	deployment_submit(&trial->deployment, job);
}

/* Serves the scenario's requests to their ends, each as one on its own. */
static void serve(struct trial *trial, const struct scenario *scenario,
		  bool check)
{
	struct admissions history = { 0 };
	uint64_t serial = 0;

	deployment_init(&trial->deployment, &scenario->engine, &trial->clock,
			check);
	clock_on(&trial->clock, TIMER_ARRIVAL, arrive, trial);
	for (int64_t i = 0; i < scenario->count; i++) {
		struct job *job =
			job_new(&trial->pool, &scenario->requests[i], i,
				engine_vision(&scenario->engine), &serial);

		trial->jobs[i] = job;
		if (job->visit.request.prompt)
			clock_set(&trial->clock, &job->timer,
				  max64(0, job->arrival_ns), TIMER_ARRIVAL, i);
	}
	while (clock_next_ns(&trial->clock) != UNSET) {
		clock_fire(&trial->clock);
		deployment_settle(&trial->deployment);
		for (int64_t i = 0; check && i < scenario->count; i++)
			look(&trial->watches[i], &trial->jobs[i]->visit.request,
			     trial->clock.now_ns);
	}
	for (int64_t i = 0; i < scenario->count; i++) {
		struct result_record result;

		job_result(trial->jobs[i], trial->clock.now_ns, &history,
			   &result);
		trial->reported_ns[i] = result.longest_gap_ns;
	}
	for (int64_t i = 0; i < scenario->count; i++)
		job_free(trial->jobs[i]);
	deployment_release(&trial->deployment);
	clock_release(&trial->clock);
	job_pool_release(&trial->pool);
	free(history.items);
}

/* The watches see when tokens are made, so no event loop may hold them. */
static void free_the_loop(struct engine_spec *engine)
{
	for (size_t kind = 0; kind < LANGUAGE_ROLES; kind++) {
		struct worker_spec *worker = engine->workers[kind];

		if (!worker)
			continue;
		worker->preprocessing = NULL;
		if (worker->intake) {
			worker->intake->accept_ms = 0;
			worker->intake->stream_ms = 0;
		}
	}
}

int main(int argc, char **argv)
{
	int64_t seeds = argc > 1 ? strtoll(argv[1], NULL, 10) : 600;
	int64_t preempting = 0, pipelined = 0, split = 0;

	for (int64_t seed = 0; seed < seeds; seed++) {
		struct scenario scenario = {
			.random = random_stream((uint64_t)seed, 0),
			.grain_ns = seed % 2 ? NS_PER_MS : 1
		};
		struct trial naive = { 0 }, quick = { 0 };

		SUBJECT("seed %lld", (long long)seed);
		random_engine(&scenario);
		free_the_loop(&scenario.engine);
		random_requests(&scenario);
		serve(&naive, &scenario, true);
		serve(&quick, &scenario, false);
		for (int64_t i = 0; i < scenario.count; i++) {
			const struct watch *watch = &naive.watches[i];
			int64_t expected_ns =
				watch->tokens < 2 ? UNSET : watch->longest_ns;

			CHECK_EQUAL(naive.reported_ns[i], expected_ns);
			CHECK_EQUAL(quick.reported_ns[i], expected_ns);
		}
		if (quick.deployment.context.log.counters.preemptions)
			preempting++;
		if (engine_front(&scenario.engine)->pipeline > 1)
			pipelined++;
		if (scenario.engine.transfer)
			split++;
		arena_release(&scenario.arena);
	}
	SUBJECT("the scenarios must reach the hard cases");
	CHECK(preempting > seeds / 20);
	CHECK(pipelined > seeds / 20);
	CHECK(split > seeds / 20);
	return EXIT_SUCCESS;
}
