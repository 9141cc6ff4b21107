#include "record/spec_file.h"

#include "base/alloc.h"
#include "record/stream.h"

bool spec_file_read(struct spec_file *file, const char *path,
		    bool (*check)(const json_t *spec, struct error *error),
		    struct error *error)
{
	struct stream *stream = stream_open(&path, 1);
	const struct record *record;
	bool ok = true;

	while (ok && (ok = stream_next(stream, &record, error)) && record) {
		if (record->type != RECORD_SPEC)
			continue;
		VECTOR_PUSH(*file, json_incref(record->json));
		ok = check(record->json, error) || stream_locate(stream, error);
	}
	if (ok && !file->count) {
		error_set(error, "the file holds no spec");
		error_hint(error, "make one with aisim-compile run.yaml -o %s",
			   path);
		ok = stream_locate(stream, error);
	}
	stream_close(stream);
	return ok;
}

void spec_file_release(struct spec_file *file)
{
	for (size_t i = 0; i < file->count; i++)
		json_decref(file->items[i]);
	free(file->items);
	*file = (struct spec_file){ 0 };
}
