#include "report/save.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/arena.h"
#include "base/output.h"

struct save {
	struct output *prediction, *requests;
	VECTOR(const char *) made; /* folders, outermost first */
	struct arena arena;
};

static bool make_folders(struct save *save, const char *folder,
			 struct error *error)
{
	size_t length = strlen(folder);

	if (!length)
		return error_set(error, "--save needs a folder's name");
	for (size_t end = 1; end <= length; end++) {
		if (end < length && folder[end] != '/')
			continue;

		const char *path =
			arena_printf(&save->arena, "%.*s", (int)end, folder);

		if (mkdir(path, 0777) == 0)
			VECTOR_PUSH(save->made, path);
		else if (errno != EEXIST)
			return error_fail(error,
					  "cannot make the folder '%s': %s",
					  path, strerror(errno));
	}
	return true;
}

struct save *save_open(const char *folder, struct error *error)
{
	struct save *save = xcalloc(1, sizeof(*save));

	if (make_folders(save, folder, error))
		save->prediction =
			output_open(arena_printf(&save->arena,
						 "%s/prediction.json", folder),
				    error);
	if (save->prediction)
		save->requests = output_open(
			arena_printf(&save->arena, "%s/requests.jsonl", folder),
			error);
	if (save->requests)
		return save;
	save_discard(save);
	return NULL;
}

void save_result(struct save *save, struct line line)
{
	output_line(save->requests, line.text, line.length);
}

bool save_commit(struct save *save, const json_t *report, struct error *error)
{
	json_t *prediction = json_copy(json_at(report, "metrics"));
	struct buffer *out = output_buffer(save->prediction);

	json_put(prediction, "warnings",
		 json_incref(json_at(report, "warnings")));
	json_write(out, prediction, JSON_SORTED | JSON_INDENTED);
	buffer_puts(out, "\n");
	json_decref(prediction);
	/* A full disk must show before either file takes its place. */
	output_flush_locked(save->prediction);

	bool ok = output_finish(save->requests,
				output_check(save->prediction, error), error);

	ok = output_finish(save->prediction, ok, error);
	save->prediction = save->requests = NULL;
	if (ok)
		save->made.count = 0;
	save_discard(save);
	return ok;
}

void save_discard(struct save *save)
{
	if (!save)
		return;
	output_discard(save->prediction);
	output_discard(save->requests);
	while (save->made.count)
		rmdir(save->made.items[--save->made.count]);
	free(save->made.items);
	arena_release(&save->arena);
	free(save);
}
