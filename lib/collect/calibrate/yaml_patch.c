#include "collect/calibrate/yaml_patch.h"

#include "io/input.h"
#include "io/yaml.h"
#include "settings/document.h"

/* Finds the next number that a key "value" has, outside the comments. */
static bool find_gap(const char *text, struct gap *gap)
{
	static const char key[] = "value";

	for (const char *at = text + gap->end; *at;) {
		if (*at == '#') {
			at += strcspn(at, "\r\n");
		} else if (strncmp(at, key, strlen(key)) != 0) {
			at++;
		} else {
			at += strlen(key);
			at += strspn(at, "\"': \t\r\n");
			gap->start = (size_t)(at - text);
			gap->end = gap->start + strcspn(at, ",} \t\r\n");
			return true;
		}
	}
	return false;
}

/* Whether each gap is its entry's value, which an alias may hide. */
static bool check_gaps(const struct yaml_patch *patch, size_t entries,
		       struct error *error)
{
	double *marks = xcalloc(patch->gaps.count, sizeof(*marks));
	struct buffer text = { 0 };
	size_t sound = 0;

	for (size_t i = 0; i < patch->gaps.count; i++)
		marks[i] = -(double)(i + 1);
	yaml_patch_fill(patch, marks, &text);

	struct error unreadable;
	json_t *root =
		yaml_read(buffer_string(&text), text.length, NULL, &unreadable);
	const json_t *list = json_at(root, "constants");

	while (sound < patch->gaps.count &&
	       json_number_at(json_array_get(list, sound), "value") ==
		       marks[sound])
		sound++;
	json_decref(root);
	buffer_release(&text);
	free(marks);
	if (sound == entries)
		return true;
	error_set(error, "its value cannot be rewritten in place");
	error_hint(error,
		   "write it as 'value: NUMBER', with no anchor, alias or tag");
	error_under_index(error, sound);
	return error_under(error, "constants");
}

bool yaml_patch_read(struct yaml_patch *patch, struct calibration *calibration,
		     const char *path, struct arena *arena, struct error *error)
{
	struct gap gap = { 0 };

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
	while (patch->gaps.count < entries &&
	       find_gap(buffer_string(&patch->text), &gap))
		VECTOR_PUSH(patch->gaps, gap);
	return check_gaps(patch, entries, error) ||
	       document_locate_in(path, error);
}

void yaml_patch_fill(const struct yaml_patch *patch, const double *values,
		     struct buffer *out)
{
	const struct buffer *text = &patch->text;
	size_t done = 0;

	for (size_t i = 0; i < patch->gaps.count; i++) {
		const struct gap *gap = &patch->gaps.items[i];

		buffer_add(out, text->data + done, gap->start - done);
		json_write_real(out, values[i]);
		done = gap->end;
	}
	buffer_add(out, text->data + done, text->length - done);
}

void yaml_patch_release(struct yaml_patch *patch)
{
	buffer_release(&patch->text);
	free(patch->gaps.items);
}
