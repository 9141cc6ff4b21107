#include "collect/calibrate/yaml_patch.h"

#include "io/input.h"
#include "io/yaml.h"
#include "settings/document.h"

/* Finds the next number that a key "value" has, outside the comments. */
static bool find_value(const char *text, struct value_span *span)
{
	static const char key[] = "value";

	for (const char *at = text + span->end; *at;) {
		if (*at == '#') {
			at += strcspn(at, "\r\n");
		} else if (strncmp(at, key, strlen(key)) != 0) {
			at++;
		} else {
			at += strlen(key);
			at += strspn(at, "\"': \t\r\n");
			span->start = (size_t)(at - text);
			span->end = span->start + strcspn(at, ",} \t\r\n");
			return true;
		}
	}
	return false;
}

/*
 * The spans were found by a plain search, which an alias can mislead. So this
 * writes a different mark into each, and checks that its entry then has it.
 */
static bool check_spans(const struct yaml_patch *patch, size_t entries,
			struct error *error)
{
	double *marks = xcalloc(patch->spans.count, sizeof(*marks));
	struct buffer text = { 0 };
	size_t matched = 0;

	for (size_t i = 0; i < patch->spans.count; i++)
		marks[i] = -(double)(i + 1);
	yaml_patch_fill(patch, marks, &text);

	struct error unreadable;
	json_t *root =
		yaml_read(buffer_string(&text), text.length, NULL, &unreadable);
	const json_t *list = json_at(root, "constants");

	while (matched < patch->spans.count &&
	       json_number_at(json_array_get(list, matched), "value") ==
		       marks[matched])
		matched++;
	json_decref(root);
	buffer_release(&text);
	free(marks);
	if (matched == entries)
		return true;
	error_set(error, "its value cannot be rewritten in place");
	error_hint(error,
		   "write it as 'value: NUMBER', with no anchor, alias or tag");
	error_under_index(error, matched);
	return error_under(error, "constants");
}

bool yaml_patch_read(struct yaml_patch *patch, struct calibration *calibration,
		     const char *path, struct arena *arena, struct error *error)
{
	struct value_span span = { 0 };

	if (strcmp(path, "-") == 0) {
		error_option(error, "--from", "cannot be standard input");
		return error_hint(error, "name a file");
	}
	if (!calibration_read(calibration, path, arena, error) ||
	    !input_read_file(path, &patch->text, error))
		return false;

	size_t entries = calibration->constants.count;

	if (!entries) {
		error_key(error, "constants", "there are none to refit");
		error_hint(error, "list them, or leave out --from");
		return document_locate_in(path, error);
	}
	while (patch->spans.count < entries &&
	       find_value(buffer_string(&patch->text), &span))
		VECTOR_PUSH(patch->spans, span);
	return check_spans(patch, entries, error) ||
	       document_locate_in(path, error);
}

void yaml_patch_fill(const struct yaml_patch *patch, const double *values,
		     struct buffer *out)
{
	const struct buffer *text = &patch->text;
	size_t done = 0;

	for (size_t i = 0; i < patch->spans.count; i++) {
		const struct value_span *span = &patch->spans.items[i];

		buffer_add(out, text->data + done, span->start - done);
		json_write_real(out, values[i]);
		done = span->end;
	}
	buffer_add(out, text->data + done, text->length - done);
}

void yaml_patch_release(struct yaml_patch *patch)
{
	buffer_release(&patch->text);
	free(patch->spans.items);
}
