#include "collect/calibrate/runs.h"

enum {
	FOLDS_MAX = 10
};

/* Ratios between what was measured and what is predicted. */
static const double same_size = 1.1;
static const double other_size = 1.5;

bool runs_excuse(struct runs *runs, struct error *error)
{
	if (!runs->skip_failed || error_status(error) != STATUS_BAD_INPUT)
		return false;

	struct buffer note = { 0 };

	buffer_printf(&note, error->line ? "%s:%zu: " : "%s: ", error->file,
		      error->line);
	json_say(runs->notes, "left out: %s%s%s%s", buffer_string(&note),
		 error->key, *error->key ? ": " : "", error->message);
	buffer_release(&note);
	*error = (struct error){ 0 };
	return true;
}

bool runs_predict(struct runs *runs, struct measured_run *run, const char *path,
		  struct error *error)
{
	progress_tick(&runs->progress);
	progress_show(&runs->progress);
	return prediction_read(&run->prediction, path, &runs->cache,
			       runs->notes, error);
}

bool run_has_figures(const struct measured_run *run)
{
	for (size_t i = 0; i < FIGURES; i++)
		if (!isnan(run->measured.figures[i]))
			return true;
	return false;
}

/* Something that a benchmark and its replay should agree on. */
struct trait {
	const char *what;
	double measured, replayed;
	double refused;	 /* a ratio; a smaller one may get a note */
	const char *key; /* that sets it */
};

static bool check_trait(const struct measured_run *run,
			const struct trait *trait, json_t *notes,
			struct error *error)
{
	struct error doubt;

	error_set(&doubt, "%s is %.0f here, but %.0f in %s", trait->what,
		  trait->measured, trait->replayed, run->prediction.path);
	if (differ_by(trait->measured, trait->replayed, trait->refused)) {
		*error = doubt;
		error_hint(error, "make its %s describe what was run",
			   trait->key);
		return error_at(error, run->file, run->line);
	}
	if (differ_by(trait->measured, trait->replayed, same_size))
		json_say(notes, "%s: %s", run->file, doubt.message);
	return true;
}

bool run_check_reading(const struct measured_run *run,
		       const struct reading *replayed, json_t *notes,
		       struct error *error)
{
	const struct reading *measured = &run->measured;
	/* Only some clients count the tokens of images. */
	bool has_images = run->prediction.config.traffic.source.images;
	const struct trait traits[] = {
		{ "the number of GPUs", measured->gpus, replayed->gpus, 1,
		  "engine.workers" },
		{ "the mean prompt length", measured->input_tokens,
		  replayed->input_tokens, has_images ? INFINITY : other_size,
		  "traffic.source" },
		{ "the mean reply length", measured->output_tokens,
		  replayed->output_tokens, other_size, "traffic.source" },
		{ "the number of requests", measured->requests,
		  replayed->requests, INFINITY },
	};

	for (size_t i = 0; i < COUNT_OF(traits); i++)
		if (!check_trait(run, &traits[i], notes, error))
			return false;
	for (size_t i = 0; i < FIGURES; i++) {
		if (isnan(measured->figures[i]) || !isnan(replayed->figures[i]))
			continue;
		error_set(error, "%s was measured, but %s predicts none",
			  figure_names[i].title, run->prediction.path);
		error_hint(error,
			   "make its traffic.source describe what was run");
		return error_at(error, run->file, run->line);
	}
	return true;
}

/* Numbers names in the order that they first come. */
static size_t number_of(json_t *numbers, const char *name)
{
	if (!json_object_get(numbers, name))
		json_put(numbers, name,
			 json_integer((json_int_t)json_object_size(numbers)));
	return (size_t)json_integer_value(json_object_get(numbers, name));
}

/* A prediction file is a group; but many are dealt into a few. */
static const char *default_group(json_t *files, const char *path,
				 struct arena *arena)
{
	if (json_object_size(files) <= FOLDS_MAX)
		return path;
	return arena_printf(arena, "fold-%zu",
			    number_of(files, path) % FOLDS_MAX + 1);
}

void runs_group(struct runs *runs)
{
	json_t *files = json_object();
	json_t *groups = json_object();

	for (size_t i = 0; i < runs->count; i++)
		if (!runs->items[i].group_name)
			number_of(files, runs->items[i].prediction.path);
	for (size_t i = 0; i < runs->count; i++) {
		struct measured_run *run = &runs->items[i];

		if (!run->group_name)
			run->group_name =
				default_group(files, run->prediction.path,
					      &runs->cache.arena);
		run->group = number_of(groups, run->group_name);
		if (run->group == runs->groups.count)
			VECTOR_PUSH(runs->groups, run->group_name);
	}
	json_decref(groups);
	json_decref(files);
}

void runs_release(struct runs *runs)
{
	free(runs->items);
	free(runs->groups.items);
	compile_cache_release(&runs->cache);
}
