#include "record/stream.h"

#include "base/alloc.h"

struct stream {
	const char *const *paths; /* those not yet opened */
	size_t path_count;
	struct input *input;
	bool owns_input;
	struct arena arena;
	struct record record;
	bool unread;
};

struct stream *stream_open(const char *const *paths, size_t count)
{
	static const char *const standard_input[] = { "-" };
	struct stream *stream = stream_from_input(NULL);

	stream->paths = count ? paths : standard_input;
	stream->path_count = count ? count : 1;
	stream->owns_input = true;
	return stream;
}

struct stream *stream_from_input(struct input *input)
{
	struct stream *stream = xcalloc(1, sizeof(*stream));

	stream->input = input;
	return stream;
}

struct stream *stream_reopen(struct output *temporary, struct error *error)
{
	struct input *input = output_reopen(temporary, error);

	if (!input)
		return NULL;

	struct stream *stream = stream_from_input(input);

	stream->owns_input = true;
	return stream;
}

void stream_close(struct stream *stream)
{
	if (!stream)
		return;
	json_decref(stream->record.json);
	arena_release(&stream->arena);
	if (stream->owns_input)
		input_close(stream->input);
	free(stream);
}

/* Reads a line, and goes on to the next file whenever one ends. */
static enum read_result next_line(struct stream *stream, struct error *error)
{
	for (;;) {
		enum read_result result = READ_END;

		if (stream->input)
			result = input_line(stream->input, &stream->record.line,
					    error);
		if (result != READ_END || !stream->path_count)
			return result;
		input_close(stream->input);
		stream->input = input_open(*stream->paths++, error);
		stream->path_count--;
		if (!stream->input)
			return READ_FAILED;
	}
}

bool stream_next(struct stream *stream, const struct record **record,
		 struct error *error)
{
	struct record *next = &stream->record;

	*record = next;
	if (stream->unread) {
		stream->unread = false;
		return true;
	}
	json_decref(next->json);
	next->json = NULL;
	arena_reset(&stream->arena);

	enum read_result result = next_line(stream, error);

	if (result != READ_OK) {
		*record = NULL;
		return result == READ_END;
	}
	return record_read(next, &stream->arena, error) ||
	       stream_locate(stream, error);
}

void stream_unread(struct stream *stream)
{
	stream->unread = true;
}

bool stream_locate(const struct stream *stream, struct error *error)
{
	return stream->input && input_locate(stream->input, error);
}

bool stream_cut_short(const struct stream *stream, struct error *error)
{
	error_set(error, "the run is cut short: its end line is missing");
	error_hint(error, "look for an error earlier in the pipeline, or pass "
			  "--allow-truncated");
	return stream_locate(stream, error);
}
