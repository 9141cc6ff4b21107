#include "collect/calibrate/probes.h"

enum {
	FULL_CLIENTS = 64,	 /* for each worker */
	CAPACITY_REQUESTS = 1000 /* the least, of a generated source */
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

/* The distance by which every entry moves to slow the whole server. */
static const double slowdown = 0.1;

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

	if (traffic->endpoint != UNSET)
		json_put(section, "endpoint",
			 json_string(endpoint_names[traffic->endpoint]));
	*traffic = (struct traffic){ 0 };
	run.prediction.trace = NULL;

	bool ok = field_read(&traffic_field, section, traffic, &context);

	json_decref(section);
	if (!ok)
		return runs_skip_failure(runs, error);
	VECTOR_PUSH(*runs, run);
	return true;
}

/* Returns the study's entries, each at this distance from the fit's value. */
static struct calibration calibration_at(const struct study *study,
					 const struct fit_point *fit,
					 double distance, struct arena *arena)
{
	struct calibration calibration = study->calibration;
	size_t count = calibration.constants.count;

	calibration.constants.items =
		arena_copy(arena, calibration.constants.items,
			   count * sizeof(struct constant));
	for (size_t i = 0; i < count; i++)
		calibration.constants.items[i].value =
			study_moved(study, i, fit->values[i], distance);
	return calibration;
}

/* Returns the capacity of a file's traffic under its SLA, or NAN for none. */
static double capacity_of(struct prediction_file file,
			  struct calibration *calibration, struct runs *runs)
{
	struct error no_capacity = { 0 };
	struct field_context context = { .arena = &runs->cache.arena,
					 .notes = runs->notes,
					 .error = &no_capacity };
	json_t *section = field_write(&traffic_field, &file.config.traffic);
	struct reading reading;

	json_put(section, "load", json_pack("{s:s}", "type", "capacity"));
	if (!file.trace)
		json_put(section, "stop",
			 json_pack("{s:i}", "requests", CAPACITY_REQUESTS));
	file.config.traffic = (struct traffic){ 0 };

	bool ok = field_read(&traffic_field, section, &file.config.traffic,
			     &context) &&
		  prediction_file_replay(&file, calibration, &runs->cache,
					 &reading, &no_capacity);

	json_decref(section);
	return ok ? reading.capacity_rps : NAN;
}

static double sla_gain_of(struct probes *probes,
			  const struct prediction_file *file,
			  const struct study *study,
			  const struct fit_point *fit)
{
	if (probes->full_load == SIZE_MAX ||
	    !sla_is_set(&file->config.evaluation.sla))
		return NAN;

	const struct slopes *slopes =
		study_slopes(&probes->study, probes->full_load);
	struct calibration slower =
		calibration_at(study, fit, slowdown, &probes->study.arena);
	double capacity =
		capacity_of(*file, &probes->study.calibration, &probes->runs);
	double change =
		log_ratio(capacity_of(*file, &slower, &probes->runs), capacity);
	double full_load_change = 0;

	if (isnan(change))
		return NAN;
	for (size_t i = 0; i < study_entry_count(study); i++)
		full_load_change +=
			slowdown * slopes[i].figures[FIGURE_THROUGHPUT];
	return fmax(1, change / full_load_change);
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
		calibration_at(study, fit, 0, &probes->study.arena);

	bool ok = add_probe(runs, file, workers, full, error);
	bool has_full_load = runs->count;
	const struct source *source = &file->config.traffic.source;

	/* Text of the same length would leave the vision tower idle. */
	if (has_full_load && source->type == SOURCE_SYNTHETIC && source->images)
		runs->items->prediction.config.traffic.source = *source;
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
	if (ok)
		probes->sla_gain = sla_gain_of(probes, file, study, fit);
	return ok;
}

void probes_release(struct probes *probes)
{
	json_decref(probes->runs.notes);
	study_release(&probes->study);
	runs_release(&probes->runs);
}
