#include "compile/lab/trial.h"

#include <string.h>

#include "base/invariant.h"
#include "base/thread_pool.h"
#include "compile/lab/survival.h"
#include "compile/space/legality.h"

struct lab {
	struct workshop shop;
	struct thread_pool *pool;
	struct station *stations; /* one for each thread */
	size_t threads;
	double deadline; /* in seconds, on the clock of now() */
	bool has_run;
	const struct scenarios *scenarios; /* see lab_require() */

	/* The workshop's lock guards these two members. */
	size_t first_failure; /* an index into the batch */
	struct error error;   /* of that failure */

	const struct trial_batch *batch;
	struct progress *progress;
};

bool trial_is_slower(const struct trial *trial, const struct trial *rival,
		     double share)
{
	return !trial->stopped && trial->good_rps <= rival->good_rps &&
	       trial->first_e2e_ms * (1 - share) > rival->first_e2e_ms;
}

bool trial_is_of_same_candidate(const struct trial *a, const struct trial *b)
{
	return a->space == b->space &&
	       memcmp(&a->candidate, &b->candidate, sizeof(a->candidate)) == 0;
}

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

struct lab *lab_new(const struct search_file *search,
		    struct compile_cache *cache, size_t threads)
{
	struct lab *lab = xmalloc(sizeof(*lab));

	*lab = (struct lab){
		.shop = { .goal = &search->goal, .cache = cache },
		.pool = thread_pool_new(threads),
		.stations = xcalloc(threads, sizeof(struct station)),
		.threads = threads,
		.deadline = INFINITY,
	};
	for (size_t i = 0; i < threads; i++)
		lab->stations[i].shop = &lab->shop;
	if (search->optimizer.max_seconds != UNSET)
		lab->deadline = now() + search->optimizer.max_seconds;
	pthread_mutex_init(&lab->shop.lock, NULL);
	return lab;
}

void lab_free(struct lab *lab)
{
	thread_pool_free(lab->pool);
	for (size_t i = 0; i < lab->threads; i++)
		arena_release(&lab->stations[i].arena);
	workshop_release(&lab->shop);
	free(lab->stations);
	free(lab);
}

void lab_slow_down(struct lab *lab, const enum range_class *class,
		   bool leniently)
{
	lab->shop.slowed = class;
	lab->shop.is_lenient = leniently;
}

void lab_require(struct lab *lab, const struct scenarios *scenarios)
{
	lab->scenarios = scenarios;
}

bool lab_is_out_of_time(const struct lab *lab)
{
	return now() > lab->deadline;
}

static void run_trial(void *context, size_t index, size_t thread)
{
	struct lab *lab = context;
	struct trial *trial = lab->batch->items[index];
	struct error error = { 0 };

	trial->done = false;
	if (!trial->is_owed && (index || lab->has_run) &&
	    lab_is_out_of_time(lab))
		return;
	if (survival_judge(&lab->stations[thread], trial, lab->scenarios,
			   &error))
		return;
	pthread_mutex_lock(&lab->shop.lock);
	if (index < lab->first_failure) {
		lab->first_failure = index;
		lab->error = error;
	}
	pthread_mutex_unlock(&lab->shop.lock);
}

static void count_trial(void *context)
{
	struct lab *lab = context;

	progress_tick(lab->progress);
	progress_show(lab->progress);
}

bool lab_run(struct lab *lab, const struct trial_batch *batch,
	     struct progress *progress, struct error *error)
{
	lab->batch = batch;
	lab->progress = progress;
	lab->first_failure = batch->count;
	thread_pool_run(lab->pool,
			&(struct task_batch){ .count = batch->count,
					      .run = run_trial,
					      .finished = count_trial,
					      .context = lab });
	if (batch->count)
		lab->has_run = true;
	if (lab->first_failure == batch->count)
		return true;
	*error = lab->error;
	return false;
}

void lab_describe(struct lab *lab, const struct trial *trial,
		  struct buffer *out)
{
	json_t *root = trial_config(trial);
	json_t *settled = station_settle(lab->stations, root);

	INVARIANT(settled);
	json_write(out, settled, JSON_SORTED);
	json_decref(settled);
	json_decref(root);
}

json_t *trial_deployment(const struct trial *trial)
{
	if (trial->config)
		return alloc_checked(json_deep_copy(trial->config));

	json_t *config = legality_config(trial->space, &trial->candidate);

	ceiling_apply(&trial->ceiling, config);
	return config;
}

void trial_put_length(const struct trial *trial, json_t *config)
{
	if (!trial->length_key)
		return;

	json_t *stop = json_pack(
		"{s:I, s:O*}", trial->length_key, (json_int_t)trial->length,
		"max_virtual_time_seconds",
		json_at(config, "traffic.stop.max_virtual_time_seconds"));

	json_put_at(config, "traffic.stop", stop);
}

json_t *trial_config(const struct trial *trial)
{
	json_t *config = trial_deployment(trial);

	trial_put_length(trial, config);
	placement_apply(&trial->placement, config);
	return config;
}
