#include "replay/spec_file.h"

#include "record/stream.h"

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
		if (!check(record->json, error))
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
