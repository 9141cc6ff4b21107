#include "io/json_objects.h"

#include "base/number.h"

static const char *skip_space(const char *text)
{
	return text + strspn(text, " \t");
}

bool json_opens_list(const char *text)
{
	if (*text != '[')
		return false;
	text = skip_space(text + 1);
	return !*text || *text == '{' || strcmp(text, "]") == 0;
}

/* Returns whether a text is the start of a page, up to its list's bracket. */
static bool opens_page(const char *text)
{
	static const char *const parts[] = { "{", "\"data\"", ":", "[" };

	for (size_t i = 0; i < COUNT_OF(parts); i++) {
		text = skip_space(text);
		if (strncmp(text, parts[i], strlen(parts[i])) != 0)
			return false;
		text += strlen(parts[i]);
	}
	return true;
}

bool json_objects_start(struct json_objects *objects, struct input *input,
			struct line first)
{
	const char *text = skip_space(first.text);

	objects->input = input;
	objects->at = text;
	objects->is_document = strcmp(text, "{") == 0 ||
			       json_opens_list(text) ||
			       (opens_page(text) && strstr(text, "\"total\""));
	return objects->is_document;
}

static enum read_result next_line(struct json_objects *objects,
				  struct error *error)
{
	struct line line;
	enum read_result result = input_line(objects->input, &line, error);

	objects->at = result == READ_OK ? skip_space(line.text) : "";
	return result;
}

static enum read_result refuse_cut(struct error *error)
{
	error_set(error, "the JSON is cut short");
	error_hint(error, "copy or export the file again");
	return READ_FAILED;
}

/* Returns what follows a string, or the line's end if it is not closed. */
static const char *skip_string(const char *at)
{
	for (at++; *at && *at != '"'; at++)
		if (*at == '\\' && at[1])
			at++;
	return *at ? at + 1 : at;
}

/*
 * Appends text to the object until the braces that are open have closed. It
 * stops early, with in_page set, at the list of a page.
 */
static enum read_result take_rest(struct json_objects *objects, size_t depth,
				  struct error *error)
{
	struct buffer *object = &objects->object;

	while (depth) {
		const char *from = objects->at;
		const char *mark = from + strcspn(from, "\"{}[");

		if (*mark == '"')
			objects->at = skip_string(mark);
		else
			objects->at = *mark ? mark + 1 : mark;
		buffer_add(object, from, (size_t)(objects->at - from));
		if (*mark == '{')
			depth++;
		if (*mark == '}')
			depth--;
		if (*mark == '[' && !objects->in_list &&
		    opens_page(buffer_string(object))) {
			objects->in_list = objects->in_page = true;
			return READ_OK;
		}
		if (*mark)
			continue;
		if (object->length > TEXT_MAX_MIB * MIB) {
			error_limit(error, "over %d MiB in one JSON object",
				    TEXT_MAX_MIB);
			error_hint(error, "write one object on each line");
			return READ_FAILED;
		}
		buffer_puts(object, " ");

		enum read_result result = next_line(objects, error);

		if (result != READ_OK)
			return result == READ_END ? refuse_cut(error) : result;
	}
	return READ_OK;
}

/* Passes a list's closing bracket, and what a page has after it. */
static enum read_result close_list(struct json_objects *objects,
				   struct error *error)
{
	enum read_result result =
		objects->in_page ? take_rest(objects, 1, error) : READ_OK;

	objects->in_list = objects->in_page = false;
	return result;
}

static enum read_result take_object(struct json_objects *objects,
				    struct error *error)
{
	enum read_result result = READ_OK;

	while (result == READ_OK) {
		const char *at = objects->at + strspn(objects->at, " \t,");
		bool was_in_list = objects->in_list;

		objects->at = *at ? at + 1 : at;
		objects->object.length = 0;
		if (!*at) {
			result = next_line(objects, error);
		} else if (*at == '[' && !was_in_list) {
			objects->in_list = true;
		} else if (*at == ']' && was_in_list) {
			result = close_list(objects, error);
		} else if (*at == '{') {
			buffer_puts(&objects->object, "{");
			result = take_rest(objects, 1, error);
			if (objects->in_list == was_in_list)
				return result;
		} else {
			error_set(error, "expected a JSON object, got '%.20s'",
				  at);
			error_hint(error, "each request must be one object");
			return READ_FAILED;
		}
	}
	if (result == READ_END && objects->in_list)
		return refuse_cut(error);
	return result;
}

enum read_result json_objects_next(struct json_objects *objects,
				   struct line *object, struct error *error)
{
	if (!objects->is_document)
		return input_line(objects->input, object, error);

	enum read_result result =
		objects->unread ? READ_OK : take_object(objects, error);

	objects->unread = false;
	memset(buffer_room(&objects->object, LINE_PADDING), 0,
	       LINE_PADDING + 1);
	*object = (struct line){ .text = objects->object.data,
				 .length = objects->object.length };
	return result;
}

void json_objects_unread(struct json_objects *objects)
{
	if (objects->is_document)
		objects->unread = true;
	else
		input_unread(objects->input);
}

void json_objects_release(struct json_objects *objects)
{
	buffer_release(&objects->object);
}
