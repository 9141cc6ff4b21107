#include "io/json.h"

#include <math.h>
#include <stdarg.h>
#include <string.h>

#include "base/alloc.h"

json_t *json_at(const json_t *root, const char *path)
{
	while (json_is_object(root)) {
		const char *dot = strchr(path, '.');
		size_t length = dot ? (size_t)(dot - path) : strlen(path);
		json_t *member = json_object_getn(root, path, length);

		if (!dot)
			return json_is_null(member) ? NULL : member;
		root = member;
		path = dot + 1;
	}
	return NULL;
}

const char *json_text_at(const json_t *root, const char *path)
{
	const char *text = json_string_value(json_at(root, path));

	return text ? text : "";
}

void json_put(json_t *object, const char *key, json_t *value)
{
	if (json_object_set_new_nocheck(object, key, value) != 0)
		alloc_checked(NULL);
}

json_t *json_finite_or_null(double value)
{
	return isfinite(value) ? json_real(value) : json_null();
}

json_t *json_or_null(json_t *value)
{
	return value ? json_incref(value) : json_null();
}

json_t *json_take_text(struct buffer *text)
{
	json_t *string =
		alloc_checked(json_string_nocheck(buffer_string(text)));

	buffer_release(text);
	return string;
}

void json_append_under(json_t *object, const char *key, json_t *value)
{
	if (!json_object_get(object, key))
		json_put(object, key, json_array());
	json_array_append_new(json_object_get(object, key), value);
}

void json_append_printf(json_t *array, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	json_array_append_new(array, json_vsprintf(format, arguments));
	va_end(arguments);
}

struct shown json_show(const json_t *value)
{
	const size_t longest = sizeof(struct shown) - sizeof("....0");
	struct buffer text = { 0 };
	struct shown shown;
	size_t ids;

	if (json_is_object(value))
		buffer_puts(&text, "a mapping");
	else if (json_is_array(value) || json_packed_ids(value, &ids))
		buffer_puts(&text, "a list");
	else
		json_write(&text, value, JSON_LINE);
	/* "Expected an integer, got 2" would puzzle whoever wrote 2.0. */
	if (json_is_real(value) && !strpbrk(buffer_string(&text), ".e"))
		buffer_puts(&text, ".0");
	snprintf(shown.text, sizeof(shown.text), "%.*s%s", (int)longest,
		 buffer_string(&text), text.length > longest ? "..." : "");
	buffer_release(&text);
	return shown;
}

void json_put_at(json_t *root, const char *path, json_t *value)
{
	for (const char *dot; (dot = strchr(path, '.')); path = dot + 1) {
		size_t length = (size_t)(dot - path);

		if (!json_is_object(json_object_getn(root, path, length)))
			json_object_setn_new(root, path, length, json_object());
		root = alloc_checked(json_object_getn(root, path, length));
	}
	json_put(root, path, value);
}

double json_number_at(const json_t *root, const char *path)
{
	const json_t *value = json_at(root, path);

	return json_is_number(value) ? json_number_value(value) : NAN;
}

void json_add_once(json_t *array, json_t *value)
{
	for (size_t i = 0; i < json_array_size(array); i++) {
		if (json_equal(json_array_get(array, i), value)) {
			json_decref(value);
			return;
		}
	}
	json_array_append_new(array, value);
}

const char *json_join_keys(const json_t *object, struct arena *arena)
{
	struct buffer text = { 0 };
	const char *key;
	json_t *value;

	json_object_foreach((json_t *)object, key, value)
		buffer_printf(&text, "%s%s", text.length ? ", " : "", key);

	const char *list = arena_string(arena, buffer_string(&text));

	buffer_release(&text);
	return list;
}
