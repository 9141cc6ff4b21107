/* Each line through the quick readers and jansson; then all through score. */
#include "fuzz.h"
#include "record/request.h"
#include "record/result.h"

static void compare_flat(const struct flat_table *table, struct line line)
{
	union {
		struct request_record request;
		struct result_record result;
	} quick, slow;
	struct arena arena = { 0 };

	if (flat_scan(table, line, &quick, &arena)) {
		struct buffer ours = { 0 }, theirs = { 0 };
		struct error error;
		json_t *object =
			json_parse_line(line.text, line.length, &error);

		INVARIANT(strcmp(json_text_at(object, "type"), table->type) ==
			  0);
		INVARIANT(flat_read(table, object, &slow, &arena, &error));
		flat_write(&ours, table, &quick);
		flat_write(&theirs, table, &slow);
		INVARIANT(strcmp(buffer_string(&ours),
				 buffer_string(&theirs)) == 0);
		buffer_release(&ours);
		buffer_release(&theirs);
		json_decref(object);
	}
	arena_release(&arena);
}

/* The copy is no longer than the scanner may read. */
static void compare_nested(struct line line)
{
	char *copy = memcpy(xmalloc(line.length), line.text, line.length);
	json_t *ours = json_scan(copy, line.length);

	if (ours) {
		json_t *theirs = json_loadb(
			copy, line.length,
			JSON_DECODE_ANY | JSON_REJECT_DUPLICATES, NULL);

		INVARIANT(json_equal(ours, theirs));
		json_decref(theirs);
	}
	json_decref(ours);
	free(copy);
}

void fuzz(const char *text, size_t length)
{
	struct error error;
	struct input *input = input_open(INPUT, &error);
	struct line line;

	(void)text;
	while (input_line(input, &line, &error) == READ_OK) {
		compare_flat(&request_table, line);
		compare_flat(&result_table, line);
		compare_nested(line);
	}
	input_close(input);
	fuzz_score(INPUT, length);
}
