#include "collect/calibrate/probes.h"

enum {
	FULL_CLIENTS = 64, /* for each worker */
	REQUESTS_PER_CLIENT = 3
};

struct probe_load {
	int64_t clients; /* for each worker */
	int64_t input_tokens, output_tokens;
};

/* Each stresses another part of a server. */
static const struct probe_load loads[] = {
	/* The fixed costs of a request and of a pass. */
	{ .clients = 1, .input_tokens = 32, .output_tokens = 128 },
	/* Prompt work, with no queue. */
	{ .clients = 1, .input_tokens = 7000, .output_tokens = 32 },
	/* The cost of each row of a batch. */
	{ .clients = 128, .input_tokens = 32, .output_tokens = 128 },
	/* Attention over a large cache. */
	{ .clients = 16, .input_tokens = 7000, .output_tokens = 1000 },
	/* Prompt work in full passes. */
	{ .clients = 16, .input_tokens = 1000, .output_tokens = 8 },
};

static double tokens_per_gpu_second(const struct reading *reading)
{
	return reading->figures[FIGURE_THROUGHPUT] *
	       (reading->input_tokens + reading->output_tokens) / reading->gpus;
}

static size_t busiest_run(const struct runs *runs, const struct fit_point *fit)
{
	size_t busiest = 0;

	for (size_t run = 1; run < runs->count; run++)
		if (tokens_per_gpu_second(&fit->readings[run]) >
		    tokens_per_gpu_second(&fit->readings[busiest]))
			busiest = run;
	return busiest;
}

/* The traffic goes through the reader of users' YAML, for its defaults. */
static bool add_probe(struct runs *runs, const struct prediction_file *file,
		      int64_t workers, struct probe_load load,
		      struct error *error)
{
	struct measured_run run = {
		.prediction = *file,
		.measured = reading_of(NULL),
		.weight = 1,
		.group = runs->count,
	};
	struct traffic *traffic = &run.prediction.config.traffic;
	struct field_context context = { .arena = &runs->cache.arena,
					 .notes = runs->notes,
					 .error = error };
	json_int_t clients = load.clients * workers;
	json_t *section =
		json_pack("{s:{s:I, s:I}, s:{s:s, s:I}, s:{s:I}}", "source",
			  "input_tokens", (json_int_t)load.input_tokens,
			  "output_tokens", (json_int_t)load.output_tokens,
			  "load", "type", "concurrency", "concurrency", clients,
			  "stop", "requests", clients * REQUESTS_PER_CLIENT);

	*traffic = (struct traffic){ 0 };
	run.prediction.trace = NULL;

	bool ok = field_read(&traffic_field, section, traffic, &context);

	json_decref(section);
	if (!ok)
		return runs_skip_failure(runs, error);
	VECTOR_PUSH(*runs, run);
	return true;
}

/* Returns the study's entries with the fit's values, in the arena's memory. */
static struct calibration calibration_at(const struct study *study,
					 const struct fit_point *fit,
					 struct arena *arena)
{
	struct calibration calibration = study->calibration;
	size_t count = calibration.constants.count;

	calibration.constants.items =
		arena_copy(arena, calibration.constants.items,
			   count * sizeof(struct constant));
	for (size_t i = 0; i < count; i++)
		calibration.constants.items[i].value = fit->values[i];
	return calibration;
}

bool probes_replay(struct probes *probes, struct study *study,
		   const struct fit_point *fit, struct error *error)
{
	size_t busiest = busiest_run(study->runs, fit);
	const struct prediction_file *file =
		&study->runs->items[busiest].prediction;
	const struct reading *reading = &fit->readings[busiest];
	int64_t workers =
		(int64_t)fmax(1, reading->gpus / (double)file->worker_gpus);
	struct probe_load full = {
		.clients = FULL_CLIENTS,
		.input_tokens = (int64_t)reading->input_tokens,
		.output_tokens = (int64_t)reading->output_tokens,
	};
	struct runs *runs = &probes->runs;
	struct fit_point point;

	*probes = (struct probes){
		.runs = { .skip_failed = true, .notes = json_array() },
		.study = { .runs = runs,
			   .jobs = study->jobs,
			   .progress = study->progress },
		.full_load = SIZE_MAX,
	};
	probes->study.calibration =
		calibration_at(study, fit, &probes->study.arena);

	bool ok = add_probe(runs, file, workers, full, error);
	bool has_full_load = runs->count;

	for (size_t i = 0; ok && i < COUNT_OF(loads); i++)
		ok = add_probe(runs, file, workers, loads[i], error);
	ok = ok && study_check_runs(&probes->study, &point, error) &&
	     study_take_all_slopes(&probes->study, &point, error);
	study->progress = probes->study.progress;
	for (size_t i = 0; ok && i < runs->count; i++) {
		runs->items[i].measured = point.readings[i];
		run_weigh(&runs->items[i], &point.readings[i]);
		/* A probe's group is its place before any was left out. */
		if (has_full_load && runs->items[i].group == 0)
			probes->full_load = i;
	}
	return ok;
}

void probes_release(struct probes *probes)
{
	json_decref(probes->runs.notes);
	study_release(&probes->study);
	runs_release(&probes->runs);
}
