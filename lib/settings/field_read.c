#include "settings/field.h"

#include <string.h>
#include <strings.h>

#include "base/suggest.h"

typedef ARRAY(void) any_array;

/* The path to the key being read, as a list from the inside out, for notes. */
struct key_path {
	const struct key_path *parent;
	const char *key;
};

struct reading {
	struct arena *arena;
	json_t *notes;
	struct error *error;
	const struct key_path *key_path;
};

static bool read_field(const struct field *field, const json_t *value,
		       void *owner, const struct reading *reading);
static bool read_value(const struct field *field, const json_t *value,
		       void *member, const struct reading *reading);

/* Adds to the error for a word that is none of the choices. */
static bool explain_choice(const struct field *field, const char *word,
			   struct error *error)
{
	struct suggestion suggestion = { .word = word };

	for (size_t i = 0; field->unmodelled && field->unmodelled[i]; i++) {
		if (strcmp(field->unmodelled[i], word) == 0) {
			struct error known = *error;

			error_set(error, "not supported: %s is not modelled",
				  word);
			return error_hint(error, "%s", known.message);
		}
	}
	for (const char *const *choice = field->choices; *choice; choice++)
		suggest_offer(&suggestion, *choice);
	if (suggestion.best)
		error_hint(error, "did you mean '%s'?", suggestion.best);
	return false;
}

static bool refuse_value(const struct field *field, const json_t *value,
			 struct error *error)
{
	struct buffer expected = { 0 };

	field_describe(&expected, field);
	error_set(error, "expected %s, got %s", buffer_string(&expected),
		  json_show(value).text);
	buffer_release(&expected);
	if (json_at(value, "choices") || json_at(value, "range"))
		return error_hint(
			error,
			"give one value, or search by adding a section such as "
			"optimization: {target: throughput_per_gpu}");
	if (field->type == FIELD_STRING &&
	    (json_is_number(value) || json_is_boolean(value)))
		return error_hint(error, "put it in quotes");
	if (field->type == FIELD_CHOICE && json_is_string(value))
		return explain_choice(field, json_string_value(value), error);
	return false;
}

static bool in_range(const struct field *field, double number)
{
	if (field->above_min && number == field->min)
		return false;
	return number >= field->min && number <= field_max(field);
}

static int find_choice(const struct field *field, const char *text)
{
	for (int i = 0; text && field->choices[i]; i++)
		if (strcasecmp(field->choices[i], text) == 0)
			return i;
	return UNSET;
}

static void leave_unset(const struct field *field, void *member)
{
	if (field->type == FIELD_INT)
		*(int64_t *)member = UNSET;
	else if (field->type == FIELD_REAL)
		*(double *)member = UNSET;
	else if (field->type == FIELD_CHOICE)
		*(int *)member = UNSET;
}

/* Returns false, and sets no error, if the field does not take the value. */
static bool read_scalar(const struct field *field, const json_t *value,
			void *member, struct arena *arena)
{
	const char *text =
		json_is_string(value) ? json_string_value(value) : NULL;

	if (field->word && text && strcasecmp(text, field->word) == 0) {
		leave_unset(field, member);
		return true;
	}
	switch (field->type) {
	case FIELD_INT:
		*(int64_t *)member = json_integer_value(value);
		return json_is_integer(value) &&
		       in_range(field, (double)*(int64_t *)member);
	case FIELD_REAL:
		*(double *)member = json_number_value(value);
		return json_is_number(value) &&
		       in_range(field, *(double *)member);
	case FIELD_BOOL:
		*(bool *)member = json_is_true(value);
		return json_is_boolean(value);
	case FIELD_CHOICE:
		*(int *)member = find_choice(field, text);
		return *(int *)member != UNSET;
	default:
		*(const char **)member =
			text ? arena_string(arena, text) : NULL;
		return text && *text;
	}
}

static bool read_list(const struct field *field, const json_t *value,
		      void *member, const struct reading *reading)
{
	any_array list = { .count = json_array_size(value) };

	if (!json_is_array(value) || !in_range(field, (double)list.count))
		return refuse_value(field, value, reading->error);
	list.items = arena_alloc(reading->arena, list.count * field->size);
	memcpy(member, &list, sizeof(list));
	for (size_t i = 0; i < list.count; i++) {
		const json_t *item = json_array_get(value, i);
		char *place = (char *)list.items + i * field->size;
		bool ok;

		if (json_is_null(item))
			ok = refuse_value(field->item, item, reading->error);
		else
			ok = read_value(field->item, item, place, reading);
		if (!ok)
			return error_under_index(reading->error, i);
	}
	return true;
}

/* Reads a mapping as the list of its pairs, each as "NAME=VALUE". */
static bool read_pairs(const struct field *field, const json_t *value,
		       void *member, const struct reading *reading)
{
	json_t *list = json_array();
	struct buffer pair = { 0 };
	const char *name;
	json_t *item;
	bool ok = true;

	json_object_foreach((json_t *)value, name, item) {
		if (json_is_array(item) || json_is_object(item))
			ok = error_key(reading->error, name,
				       "expected one value");
		pair.length = 0;
		buffer_printf(&pair, "%s=", name);
		if (json_is_string(item))
			buffer_puts(&pair, json_string_value(item));
		else
			json_write(&pair, item, JSON_LINE);
		/* As anywhere else, null is a key that was left out. */
		if (!json_is_null(item))
			json_array_append_new(
				list, json_string(buffer_string(&pair)));
	}
	ok = ok && read_list(field, list, member, reading);
	buffer_release(&pair);
	json_decref(list);
	return ok;
}

/* Looks for a key that was written too high up; path gets the way to it. */
static bool find_below(const struct field *table, const char *key,
		       struct buffer *path)
{
	size_t length = path->length;

	for (const struct field *field = table; field->key; field++) {
		buffer_printf(path, "%s%s", length ? "." : "", field->key);
		if (field->type != FIELD_REFUSED &&
		    (strcmp(field->key, key) == 0 ||
		     (field->fields && find_below(field->fields, key, path))))
			return true;
		path->length = length;
	}
	return false;
}

static bool refuse_unknown_key(const struct field *table, const char *key,
			       struct error *error)
{
	struct suggestion suggestion = { .word = key };
	struct buffer text = { 0 };

	error_key(error, key, "unknown key");
	for (const struct field *field = table; field->key; field++)
		suggest_offer(&suggestion, field->key);
	if ((!suggestion.best || suggestion.distance > 2) &&
	    find_below(table, key, &text))
		suggestion.best = buffer_string(&text);
	if (suggestion.best) {
		error_hint(error, "did you mean '%s'?", suggestion.best);
	} else {
		for (const struct field *field = table; field->key; field++)
			if (field->type < FIELD_REFUSED)
				buffer_printf(&text, "%s%s",
					      text.length ? ", " : "",
					      field->key);
		error_hint(error, "the keys here are %s", buffer_string(&text));
	}
	buffer_release(&text);
	return false;
}

static bool check_keys(const struct field *section, const json_t *object,
		       struct error *error)
{
	const char *key;
	json_t *value;

	json_object_foreach((json_t *)object, key, value) {
		const struct field *field = section->fields;

		while (field->key && strcmp(field->key, key) != 0)
			field++;
		if (!field->key)
			return refuse_unknown_key(section->fields, key, error);
	}
	return true;
}

static bool refuse_variant(const struct field *field, const struct field *table,
			   struct error *error)
{
	struct buffer variants = { 0 };

	field_describe_variants(&variants, field, table);
	error_key(error, field->key, "applies only when %s",
		  buffer_string(&variants));
	buffer_release(&variants);
	return error_hint(error, "remove it, or change '%s'", table->key);
}

/* Sets the choice in a table's first row, if another key implies it. */
static void select_variant(const struct field *table, const json_t *value,
			   void *member)
{
	for (const struct field *field = table; field->key; field++)
		if (field->selects_variant && json_at(value, field->key))
			*(int *)((char *)member + table->offset) =
				__builtin_ctz(field->only);
}

static bool read_section(const struct field *section, const json_t *value,
			 void *member, const struct reading *reading)
{
	const struct field *table = section->fields;

	for (const struct field *field = table; field->key; field++)
		leave_unset(field, (char *)member + field->offset);
	if (value && !json_is_object(value)) {
		const struct field *scalar = section->scalar;

		if (scalar &&
		    read_scalar(scalar, value, (char *)member + scalar->offset,
				reading->arena))
			return true;
		return refuse_value(section, value, reading->error);
	}
	if (section->scalar)
		leave_unset(section->scalar,
			    (char *)member + section->scalar->offset);
	if (!section->open && !check_keys(section, value, reading->error))
		return false;
	for (const struct field *field = table; field->key; field++) {
		const json_t *given = json_at(value, field->key);

		if (field_applies(field, table, member)) {
			if (!read_field(field, given, member, reading))
				return false;
		} else if (given) {
			return refuse_variant(field, table, reading->error);
		}
		if (field == table && !given)
			select_variant(table, value, member);
	}
	return !section->check || section->check(member, value, reading->error);
}

static bool read_amounts(const struct field *field, const json_t *value,
			 struct amounts *amounts, const struct reading *reading)
{
	struct field number = *field;
	const char *name;
	json_t *member;

	number.type = FIELD_REAL;
	amounts->items =
		arena_alloc(reading->arena, (json_object_size(value) + 1) *
						    sizeof(struct amount));
	if (!json_object_size(value))
		return read_scalar(&number, value,
				   &amounts->items[amounts->count++].value,
				   NULL) ||
		       refuse_value(field, value, reading->error);
	json_object_foreach((json_t *)value, name, member) {
		struct amount *amount = &amounts->items[amounts->count++];

		amount->name = arena_string(reading->arena, name);
		if (!read_scalar(&number, member, &amount->value, NULL)) {
			refuse_value(&number, member, reading->error);
			return error_under(reading->error, name);
		}
	}
	return true;
}

static bool read_value(const struct field *field, const json_t *value,
		       void *member, const struct reading *reading)
{
	switch (field->type) {
	case FIELD_AMOUNTS:
		return read_amounts(field, value, member, reading);
	case FIELD_SECTION:
		return read_section(field, value, member, reading);
	case FIELD_OPTIONAL: {
		void *section = arena_alloc(reading->arena, field->size);

		memcpy(member, &section, sizeof(section));
		return read_section(field, value, section, reading);
	}
	case FIELD_LIST:
		if (field->pairs && json_is_object(value))
			return read_pairs(field, value, member, reading);
		return read_list(field, value, member, reading);
	default:
		return read_scalar(field, value, member, reading->arena) ||
		       refuse_value(field, value, reading->error);
	}
}

/* Whether a given value, a, only restates a default, b. */
static bool same_value(const json_t *a, const json_t *b)
{
	if (json_is_number(a) && json_is_number(b))
		return json_number_value(a) == json_number_value(b);
	if (!json_is_object(a) || !json_is_object(b))
		return json_equal(a, b);

	const char *key;
	json_t *member;

	/* A key that a leaves out is at its default. */
	json_object_foreach((json_t *)a, key, member)
		if (!same_value(member, json_object_get(b, key)))
			return false;
	return true;
}

static void add_key_path(struct buffer *out, const struct key_path *key_path)
{
	if (!key_path)
		return;
	add_key_path(out, key_path->parent);
	if (key_path->key)
		buffer_printf(out, "%s%s", out->length ? "." : "",
			      key_path->key);
}

/* A key without effect is still held to its choices or its default's type. */
static bool check_noted(const struct field *field, const json_t *value,
			const json_t *fallback, struct error *error)
{
	struct field like = *field;
	union {
		int choice;
		bool flag;
		double number;
	} unused;

	if (field->choices)
		like.type = FIELD_CHOICE;
	else if (json_is_boolean(fallback))
		like.type = FIELD_BOOL;
	else if (json_is_number(fallback))
		like.type = FIELD_REAL;
	return like.type == FIELD_NOTED ||
	       read_scalar(&like, value, &unused, NULL) ||
	       refuse_value(&like, value, error);
}

static bool read_unmodelled(const struct field *field, const json_t *value,
			    const json_t *fallback,
			    const struct reading *reading)
{
	if (field->type == FIELD_NOTED) {
		struct buffer path = { 0 };

		if (!check_noted(field, value, fallback, reading->error))
			return false;
		add_key_path(&path, reading->key_path);
		json_append_printf(reading->notes, "%s has no effect: %s",
				   buffer_string(&path), field->help);
		buffer_release(&path);
		return true;
	}
	error_set(reading->error, "not supported: %s", field->help);
	if (field->default_text)
		return error_hint(reading->error, "remove it, or set it to %s",
				  field->default_text);
	return error_hint(reading->error, "remove it");
}

static bool refuse_absence(const struct field *field, struct error *error)
{
	struct buffer expected = { 0 };

	field_describe(&expected, field);
	error_set(error, "missing");
	error_hint(error, "add it as %s%s%s", buffer_string(&expected),
		   field->help ? ". " : "", field->help ? field->help : "");
	buffer_release(&expected);
	return false;
}

static bool read_field(const struct field *field, const json_t *value,
		       void *owner, const struct reading *outer)
{
	struct key_path key_path = { .parent = outer->key_path,
				     .key = field->key };
	struct reading reading = *outer;
	void *member = (char *)owner + field->offset;
	json_t *fallback = NULL;
	bool ok = true;

	reading.key_path = &key_path;
	if (field->type >= FIELD_REFUSED) {
		if (!value)
			return true;
		fallback = field_default(field);
		if (!same_value(value, fallback))
			ok = read_unmodelled(field, value, fallback, &reading);
	} else if (value) {
		ok = read_value(field, value, member, &reading);
	} else if (field->required) {
		ok = refuse_absence(field, reading.error);
	} else {
		fallback = field_default(field);
		if (fallback || field->type == FIELD_SECTION)
			ok = read_value(field, fallback, member, &reading);
	}
	json_decref(fallback);
	if (!ok && field->key)
		error_under(reading.error, field->key);
	return ok;
}

bool field_read(const struct field *field, const json_t *value, void *owner,
		const struct field_context *context)
{
	struct reading reading = {
		.arena = context->arena,
		.notes = context->notes,
		.error = context->error,
	};

	return read_field(field, value, owner, &reading);
}
