#include "record/spec_file.h"

#include "record/stream.h"

json_t *spec_file_read(const char *path,
		       bool (*check)(const json_t *spec, struct error *error),
		       struct error *error)
{
	struct stream *stream = stream_open(&path, 1);
	json_t *specs = json_array();
	const struct record *record;
	bool ok = true;

	while (ok && (ok = stream_next(stream, &record, error)) && record) {
		if (record->type != RECORD_SPEC)
			continue;
		json_array_append(specs, record->json);
		ok = check(record->json, error) || stream_locate(stream, error);
	}
	if (ok && !json_array_size(specs)) {
		error_set(error, "the file holds no spec");
		error_hint(error, "aisim-compile writes one");
		ok = stream_locate(stream, error);
	}
	stream_close(stream);
	if (ok)
		return specs;
	json_decref(specs);
	return NULL;
}
