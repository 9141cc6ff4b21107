#include "score/measured/measurement.h"

#include "record/spec.h"
#include "record/traffic.h"

const struct client_statistic client_statistics[CLIENT_STATISTICS] = {
	{ "mean", STATISTIC_MEAN },	{ "min", STATISTIC_MIN },
	{ "max", STATISTIC_MAX },	{ "p50", STATISTIC_MEDIAN },
	{ "median", STATISTIC_MEDIAN }, { "p75", STATISTIC_P75 },
	{ "p90", STATISTIC_P90 },	{ "p95", STATISTIC_P95 },
	{ "p99", STATISTIC_P99 },	{ "std", STATISTIC_STD },
};

/* Every measured report has these totals and rates, if only as nulls. */
static const struct {
	enum metric total;
	enum metric rate; /* the total for each second, or METRIC_NONE */
} totals[] = {
	{ METRIC_NUM_REQUESTS },
	{ METRIC_COMPLETED_REQUESTS, METRIC_REQUEST_THROUGHPUT_RPS },
	{ METRIC_FAILED_REQUESTS },
	{ METRIC_TOTAL_INPUT_TOKENS, METRIC_INPUT_THROUGHPUT_TOK_S },
	{ METRIC_TOTAL_OUTPUT_TOKENS, METRIC_OUTPUT_THROUGHPUT_TOK_S },
	{ METRIC_PROCESSED_TOKENS, METRIC_TOTAL_THROUGHPUT_TOK_S },
	{ METRIC_DURATION_MS },
};

static const enum metric_family latencies[] = {
	FAMILY_TTFT, FAMILY_TTST, FAMILY_TPOT, FAMILY_E2E_LATENCY, FAMILY_ITL,
};

struct measurement measurement_start(struct error *error)
{
	struct measurement measurement = {
		.config = json_object(),
		.metrics = json_object(),
		.warnings = json_array(),
		.error = error,
	};

	for (size_t i = 0; i < COUNT_OF(totals); i++) {
		metric_put(measurement.metrics, totals[i].total, NAN);
		if (totals[i].rate != METRIC_NONE)
			metric_put(measurement.metrics, totals[i].rate, NAN);
	}
	for (size_t i = 0; i < COUNT_OF(latencies); i++)
		metric_put_family(measurement.metrics, latencies[i],
				  &(struct distribution){ 0 });
	return measurement;
}

void measurement_release(struct measurement *measurement)
{
	json_decref(measurement->config);
	json_decref(measurement->metrics);
	json_decref(measurement->warnings);
}

void measurement_put(struct measurement *measurement, enum metric metric,
		     double value)
{
	if (isfinite(value))
		metric_put(measurement->metrics, metric, value);
}

double measurement_get(const struct measurement *measurement,
		       enum metric metric)
{
	return metric_get(measurement->metrics, metric);
}

/* Sets a metric only if the client did not give it. */
static void fill_in(struct measurement *measurement, enum metric metric,
		    double value)
{
	if (isnan(measurement_get(measurement, metric)))
		measurement_put(measurement, metric, value);
}

static bool derive_counts(struct measurement *measurement)
{
	double completed =
		measurement_get(measurement, METRIC_COMPLETED_REQUESTS);

	fill_in(measurement, METRIC_NUM_REQUESTS,
		completed +
			measurement_get(measurement, METRIC_FAILED_REQUESTS));

	double sent = measurement_get(measurement, METRIC_NUM_REQUESTS);

	if (completed > sent) {
		error_set(measurement->error,
			  "%.0f requests completed, but only %.0f were sent",
			  completed, sent);
		return error_hint(measurement->error,
				  "correct the count, or remove it");
	}
	fill_in(measurement, METRIC_FAILED_REQUESTS, sent - completed);
	if (completed < sent)
		json_append_printf(measurement->warnings,
				   "%.0f of %.0f requests did not complete",
				   sent - completed, sent);
	if (sent >= 1 && sent < 0x1p53)
		json_put_at(measurement->config, REQUESTS,
			    json_integer((json_int_t)sent));
	return true;
}

static void derive_rates(struct measurement *measurement)
{
	double seconds =
		measurement_get(measurement, METRIC_DURATION_MS) / 1000;
	double output =
		measurement_get(measurement, METRIC_OUTPUT_THROUGHPUT_TOK_S);

	fill_in(measurement, METRIC_PROCESSED_TOKENS,
		measurement_get(measurement, METRIC_TOTAL_INPUT_TOKENS) +
			measurement_get(measurement,
					METRIC_TOTAL_OUTPUT_TOKENS));
	/* A printed block's rates have more digits than its duration. */
	fill_in(measurement, METRIC_INPUT_THROUGHPUT_TOK_S,
		measurement_get(measurement, METRIC_TOTAL_THROUGHPUT_TOK_S) -
			output);
	fill_in(measurement, METRIC_TOTAL_THROUGHPUT_TOK_S,
		measurement_get(measurement, METRIC_INPUT_THROUGHPUT_TOK_S) +
			output);
	for (size_t i = 0; i < COUNT_OF(totals); i++)
		if (totals[i].rate != METRIC_NONE)
			fill_in(measurement, totals[i].rate,
				measurement_get(measurement, totals[i].total) /
					seconds);
}

/* Clients write zeros for a latency of which they have no samples. */
static void drop_empty_latencies(struct measurement *measurement, bool failed)
{
	for (size_t i = 0; i < COUNT_OF(latencies); i++) {
		double largest = 0;

		for (enum metric_statistic j = 0; j < METRIC_STATISTICS; j++) {
			enum metric metric = METRIC_OF(latencies[i], j);

			largest = fmax(largest,
				       measurement_get(measurement, metric));
		}
		if (failed || largest == 0)
			metric_put_family(measurement->metrics, latencies[i],
					  &(struct distribution){ 0 });
	}
}

/* Marks a run in which nothing completed. Its rates would mean nothing. */
static void put_failure(json_t *metrics)
{
	for (size_t i = 0; i < COUNT_OF(totals); i++)
		if (totals[i].rate != METRIC_NONE)
			metric_put(metrics, totals[i].rate, NAN);
	metric_put(metrics, METRIC_DURATION_MS, NAN);
	metric_put_json(metrics, METRIC_STOP_REASON,
			json_string("no_completed_requests"));
	metric_put_json(
		metrics, METRIC_DIAGNOSTIC,
		json_string("none of the benchmark's requests completed"));
}

/* Removes the mapping at a key if it is empty. */
static void prune(json_t *parent, const char *key)
{
	if (!json_object_size(json_at(parent, key)))
		json_object_del(parent, key);
}

/*
 * Returns whether aisim has a load for a client's arrival pattern. It has none
 * for a fixed schedule, for example.
 */
static bool is_replayable(const char *pattern)
{
	static const char *const patterns[] = {
		"",	      "poisson",     "gamma",
		"constant",   "concurrency", "concurrency_burst",
		"concurrent", "synchronous", "throughput"
	};

	for (size_t i = 0; i < COUNT_OF(patterns); i++)
		if (strcmp(pattern, patterns[i]) == 0)
			return true;
	return false;
}

/*
 * Replaces the client's rate, limit and pattern by the traffic.load that would
 * replay them.
 */
static void convert_load(json_t *config)
{
	json_t *given = json_at(config, "traffic.load");
	json_t *rate = json_at(given, "requests_per_second");
	json_t *limit = json_at(given, "concurrency");
	json_t *shape = json_at(given, "burstiness");
	json_t *warmup = json_at(given, "warmup_requests");
	bool even = strcmp(json_text_at(given, "type"), "constant") == 0 ||
		    json_is_string(shape) ||
		    json_number_value(shape) >= EVEN_BURSTINESS;

	if (strcmp(json_text_at(given, "type"), LOGGED_LOAD) == 0)
		return;
	if (!is_replayable(json_text_at(given, "type"))) {
		json_put_at(config, "client.load", json_incref(given));
		json_object_del(json_at(config, "traffic"), "load");
	} else if (json_is_number(rate)) {
		json_put_at(config, "traffic.load",
			    json_pack("{ss sO sO* sO* sO*}", "type",
				      even ? "constant_rate" : "poisson",
				      "requests_per_second", rate, "burstiness",
				      even ? NULL : shape, "max_concurrency",
				      limit, "warmup_requests", warmup));
	} else if (rate || limit) { /* without a limit, all are sent at once */
		json_put_at(config, "traffic.load",
			    json_pack("{ss sO* sO*}", "type", "concurrency",
				      "concurrency",
				      limit ? limit : json_at(config, REQUESTS),
				      "warmup_requests", warmup));
	} else {
		json_object_del(json_at(config, "traffic"), "load");
	}
	prune(config, "traffic");
}

/*
 * Moves each size that has a mean and no spread to its key in traffic.source.
 * The others stay under "client".
 */
static void convert_sizes(json_t *config)
{
	static const struct {
		const char *name, *path;
	} sizes[] = {
		{ "input_tokens", "traffic.source.input_tokens" },
		{ "output_tokens", "traffic.source.output_tokens" },
		{ "image_width", "traffic.source.images.width" },
		{ "image_height", "traffic.source.images.height" },
	};
	json_t *client = json_at(config, "client");

	for (size_t i = 0; i < COUNT_OF(sizes); i++) {
		const json_t *size = json_at(client, sizes[i].name);

		if (json_object_size(size) != 1 || !json_at(size, "mean"))
			continue;
		json_put_at(config, sizes[i].path,
			    json_incref(json_at(size, "mean")));
		json_object_del(client, sizes[i].name);
	}
	prune(config, "client");
}

/* A file's name need not be UTF-8, but a report must be. */
static json_t *name_of(const char *file)
{
	json_t *name = json_string(file);

	if (name)
		return name;

	char *plain = xstrdup(file);

	for (char *c = plain; *c; c++)
		if (*c & 0x80)
			*c = '?';
	name = json_string(plain);
	free(plain);
	return name;
}

json_t *measurement_report(struct measurement *measurement, const char *client,
			   const char *file, size_t run)
{
	json_t *metrics = measurement->metrics;
	bool failed =
		measurement_get(measurement, METRIC_COMPLETED_REQUESTS) == 0;

	if (!derive_counts(measurement))
		return NULL;
	derive_rates(measurement);
	drop_empty_latencies(measurement, failed);
	if (failed)
		put_failure(metrics);
	convert_load(measurement->config);
	convert_sizes(measurement->config);

	json_t *report = alloc_checked(json_pack(
		"{ss si sn sn sn ss ss so sI ss sO? sn sO sO sO sn}", "type",
		"report", "format", STREAM_FORMAT, "id", "rank", "label",
		"source", "measured", "client", client, "file", name_of(file),
		"run", (json_int_t)run, "status",
		failed ? "failed" : "feasible", "score",
		metric_get_json(metrics, METRIC_OUTPUT_THROUGHPUT_TOK_S),
		"used_gpus", "config", measurement->config, "metrics", metrics,
		"warnings", measurement->warnings, "series"));

	measurement_set_gpus(report, metric_get(metrics, METRIC_TOTAL_GPUS));
	return report;
}

void measurement_set_gpus(json_t *report, double gpus)
{
	json_t *metrics = json_at(report, "metrics");

	json_put(report, "used_gpus", json_finite_or_null(gpus));
	metric_put(metrics, METRIC_TOTAL_GPUS, gpus);
	metric_put(metrics, METRIC_GPU_HOURS,
		   gpus * metric_get(metrics, METRIC_DURATION_MS) /
			   MS_PER_HOUR);
}
