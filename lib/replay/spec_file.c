#include "replay/spec_file.h"

#include "base/text.h"
#include "record/stream.h"
#include "record/what_if.h"

static bool changes_traffic(const json_t *spec)
{
	const char *path;
	json_t *value;

	json_object_foreach(json_at(spec, "what_if.changes"), path, value)
		if (starts_with(path, "traffic"))
			return true;
	return false;
}

/*
 * On other requests, such a scenario would pass for one that changes nothing,
 * or would lose its worker away from the peak.
 */
static bool check_takes_any_traffic(const json_t *spec, struct error *error)
{
	struct what_if tie = what_if_of(spec);

	if (tie.resized)
		error_set(error, "this fleet was sized for its own traffic, so "
				 "it cannot be given other requests");
	else if (tie.kind == SCENARIO_RISK || changes_traffic(spec))
		error_set(error,
			  "the scenario '%s' depends on its own traffic, so it "
			  "cannot be given other requests",
			  tie.scenario ? tie.scenario : "");
	else
		return true;
	return error_hint(
		error, "put the requests in the YAML, as in traffic: {source: "
		       "{type: trace, paths: [FILE]}, load: {type: "
		       "trace_timestamps}}, and pipe aisim-compile into "
		       "aisim-trace");
}

static bool read_specs(struct stream *stream, json_t *specs,
		       bool (*check)(const json_t *spec, struct error *error),
		       struct error *error)
{
	const struct record *record;

	for (;;) {
		if (!stream_next(stream, &record, error))
			return false;
		if (!record)
			break;
		if (record->type != RECORD_SPEC)
			continue;
		if (!check(record->json, error) ||
		    !check_takes_any_traffic(record->json, error))
			return stream_locate(stream, error);
		json_array_append(specs, record->json);
	}
	if (json_array_size(specs))
		return true;
	error_set(error, "the file holds no spec");
	error_hint(error, "aisim-compile writes one");
	return stream_locate(stream, error);
}

json_t *spec_file_read(const char *path,
		       bool (*check)(const json_t *spec, struct error *error),
		       struct error *error)
{
	struct stream *stream = stream_open(&path, 1);
	json_t *specs = json_array();
	bool ok = read_specs(stream, specs, check, error);

	stream_close(stream);
	if (ok)
		return specs;
	json_decref(specs);
	return NULL;
}

json_t *spec_file_copy_for(const json_t *spec, const struct traffic *traffic)
{
	json_t *copy = json_copy((json_t *)spec);

	if (traffic) {
		json_t *change = field_write(&traffic_field, traffic);

		what_if_rebase(copy, change);
		json_decref(change);
	}
	return copy;
}
