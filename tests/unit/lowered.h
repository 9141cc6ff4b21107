/*
 * Tests of predict() use this to lower a prediction file in memory, and to
 * compare the metrics with those of the pipeline's report.
 */
#ifndef TESTS_LOWERED_H
#define TESTS_LOWERED_H

#include "check.h"
#include "compile/estimate/resolve.h"
#include "predict/predict.h"
#include "settings/document.h"

/* A prediction, and all that it points to. It must not move once lowered. */
struct lowered {
	struct prediction prediction;
	struct config config;
	struct role_set roles;
	struct engine_spec engine;
	struct import trace;
	struct arena arena;
};

/* Ends the test with the error's message, unless ok. */
static void require(bool ok, const struct error *error)
{
	if (ok)
		return;
	error_print(error, "test");
	abort();
}

/* The result points into the cache. Free it with lowered_free(). */
static struct lowered *lower_file(const char *path, struct compile_cache *cache)
{
	struct lowered *lowered = xcalloc(1, sizeof(*lowered));
	struct config *config = &lowered->config;
	struct error error = { 0 };
	struct field_context context = { .arena = &lowered->arena,
					 .notes = json_array(),
					 .error = &error };
	struct document document;

	require(document_read(&document, path, &error) &&
			resolve_prediction(config, &lowered->roles,
					   &lowered->arena, document.root,
					   cache, &context) &&
			role_set_lower(&lowered->roles, &lowered->engine,
				       &error) &&
			traffic_load_trace(&lowered->trace, &config->traffic,
					   NULL, &error),
		&error);
	document_release(&document);
	json_decref(context.notes);
	lowered->prediction = (struct prediction){
		.engine = &lowered->engine,
		.traffic = &config->traffic,
		.trace = &lowered->trace,
		.sla = &config->evaluation.sla,
	};
	return lowered;
}

static void lowered_free(struct lowered *lowered)
{
	import_release(&lowered->trace);
	arena_release(&lowered->arena);
	free(lowered);
}

/*
 * Returns whether metrics print exactly as those of the report in a file do,
 * apart from the ones that predict() leaves out. If not, it shows both.
 */
static inline bool equals_report(const json_t *metrics, const char *path)
{
	static const enum metric from_spec[] = {
		METRIC_COST_PER_HOUR,
		METRIC_TOTAL_COST,
		METRIC_COST_PER_MILLION_OUTPUT_TOKENS,
		METRIC_KV_EVICTION_POLICY,
		METRIC_KV_CACHE_PRECISION,
		METRIC_PREDICTION_PROVENANCE,
		METRIC_PREDICTION_STATUS,
		METRIC_STOP_REASON,
		METRIC_DIAGNOSTIC,
	};
	struct buffer file = { 0 }, expected = { 0 }, actual = { 0 };
	struct error error = { 0 };

	require(input_read_file(path, &file, &error), &error);

	json_t *report = json_parse(file.data, file.length, &error);

	require(report, &error);
	for (size_t i = 0; i < COUNT_OF(from_spec); i++)
		json_object_del(json_at(report, "metrics"),
				metric_key(from_spec[i]));
	json_write_line(&expected, json_at(report, "metrics"));
	json_write_line(&actual, metrics);

	bool equal =
		strcmp(buffer_string(&actual), buffer_string(&expected)) == 0;

	if (!equal)
		fprintf(stderr, "got:      %sexpected: %s", actual.data,
			expected.data);
	json_decref(report);
	buffer_release(&file);
	buffer_release(&expected);
	buffer_release(&actual);
	return equal;
}

#endif
