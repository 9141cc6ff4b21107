#include "compile/from_launch/flag_value.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

/*
 * Parses a number with the engines' suffixes, in which k is 1000 and K is 1024.
 * Returns NAN if the text is no number.
 */
static double parse_number(const char *text)
{
	static const char suffixes[] = "kmgt";
	char *end;
	double number = strtod(text, &end);

	if (end == text)
		return NAN;
	if (!*end)
		return number;

	const char *suffix = strchr(suffixes, tolower((unsigned char)*end));
	double base = isupper((unsigned char)*end) ? 1024 : 1000;

	if (!suffix || end[1])
		return NAN;
	return floor(number * pow(base, (double)(suffix - suffixes + 1)));
}

static bool read_number(const struct flag *flag, const char *text,
			double *number, struct error *error)
{
	double min = flag->kind == FLAG_WHOLE ? 0 : 1;
	double max = flag->kind == FLAG_SIZE ? KV_TOKENS_MAX : INT32_MAX;

	if (flag->kind == FLAG_BYTES) {
		min = 0;
		max = 1e17;
	}
	*number = parse_number(text);
	if (flag->kind == FLAG_SIGNED)
		return isfinite(*number) ||
		       error_set(error, "expected a number, got '%s'", text);
	if (flag->kind == FLAG_NUMBER)
		return *number >= 0 ||
		       error_set(error, "expected a number from 0, got '%s'",
				 text);
	if (flag->kind == FLAG_LIMIT &&
	    (*number == -1 || strcmp(text, flag->words) == 0)) {
		*number = UNSET;
		return true;
	}
	return (*number >= min && *number <= max &&
		*number == floor(*number)) ||
	       error_set(error,
			 "expected an integer from %.0f to %.0f, got '%s'", min,
			 max, text);
}

int flag_value_truth(const char *text)
{
	if (strcasecmp(text, "true") == 0)
		return 1;
	return strcasecmp(text, "false") == 0 ? 0 : UNSET;
}

bool flag_value_read(struct knob_value *knob, const struct flag *flag,
		     const char *text, struct arena *arena, struct error *error)
{
	int position;

	knob->text = text;
	switch (flag->kind) {
	case FLAG_SWITCH:
		if (words_find(flag->words, text) != UNSET) {
			knob->number = NAN;
			return true;
		}
		position = flag_value_truth(text);
		knob->number = flag->inverted ? 1 - position : position;
		return position != UNSET ||
		       error_set(error, "expected true or false, got '%s'",
				 text);
	case FLAG_CHOICE:
		position = words_find(flag->words, text);
		knob->number = position;
		knob->why_unsupported = NULL;
		if (position == UNSET) {
			knob->number = NAN;
			knob->why_unsupported = arena_printf(
				arena, "'%s' is not modelled", text);
		}
		return true;
	case FLAG_PARTS:
		return error_set(error, "expected a JSON list");
	case FLAG_LIST:
		for (knob->number = 0; *text; text = words_next(text, " "))
			knob->number++;
		return true;
	case FLAG_REPEATED:
		knob->number++;
		return true;
	case FLAG_ANY:
	case FLAG_TEXT:
	case FLAG_OBJECT:
	case FLAG_JSON:
	case FLAG_FILE:
		return true;
	default:
		return read_number(flag, text, &knob->number, error);
	}
}

const char *flag_value_of_json(struct arena *arena, const json_t *value)
{
	struct buffer text = { 0 };
	size_t count = json_is_array(value) ? json_array_size(value) : 1;

	for (size_t i = 0; i < count; i++) {
		const json_t *item =
			json_is_array(value) ? json_array_get(value, i) : value;

		if (i > 0)
			buffer_puts(&text, " ");
		if (json_is_string(item))
			buffer_puts(&text, json_string_value(item));
		else
			json_write(&text, item, JSON_LINE);
	}

	const char *copy = arena_string(arena, buffer_string(&text));

	buffer_release(&text);
	return copy;
}

bool flag_value_add_member(const char **object_text, const char *path,
			   const char *text, struct arena *arena,
			   struct error *error)
{
	json_t *value = json_loads(text, JSON_DECODE_ANY, NULL);
	json_t *earlier =
		*object_text ? json_loads(*object_text, 0, NULL) : NULL;
	struct document object;

	document_read(&object, NULL, error);
	json_object_update(object.root, earlier);
	json_decref(earlier);

	bool ok = document_put(&object, path, value ? value : json_string(text),
			       "", error);

	*object_text = flag_value_of_json(arena, object.root);
	document_release(&object);
	return ok;
}
