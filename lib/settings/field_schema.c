/*
 * A keyword of JSON Schema binds only values of its own type. So a field that
 * takes several types is one flat schema, with the keywords of them all.
 */
#include "settings/field.h"

#include <ctype.h>

static void allow_type(json_t *schema, const char *type)
{
	if (!json_object_get(schema, "type"))
		json_put(schema, "type", json_array());
	json_add_once(json_object_get(schema, "type"), json_string(type));
}

/* Editors offer the enum. The pattern lets in any letter case. */
static void allow_words(json_t *schema, const char *const *words)
{
	json_t *listed = json_array();
	struct buffer pattern = { 0 };

	for (size_t i = 0; words[i]; i++) {
		json_array_append_new(listed, json_string(words[i]));
		buffer_puts(&pattern, i ? "|" : "^(");
		for (const char *at = words[i]; *at; at++) {
			int c = (unsigned char)*at;

			if (isalpha(c))
				buffer_printf(&pattern, "[%c%c]", tolower(c),
					      toupper(c));
			else
				buffer_printf(&pattern, "[%c]", c);
		}
	}
	buffer_puts(&pattern, ")$");
	allow_type(schema, "string");
	json_put(schema, "anyOf",
		 json_pack("[{s:o}, {s:s}]", "enum", listed, "pattern",
			   buffer_string(&pattern)));
	buffer_release(&pattern);
}

static void allow_number(json_t *schema, const struct field *field)
{
	allow_type(schema, field->type == FIELD_INT ? "integer" : "number");
	json_put(schema, field->above_min ? "exclusiveMinimum" : "minimum",
		 json_real(field->min));
	json_put(schema, "maximum", json_real(field_max(field)));
	if (field->word)
		allow_words(schema, (const char *const[]){ field->word, NULL });
}

static void allow_amounts(json_t *schema, const struct field *field)
{
	json_t *amount = json_object();

	allow_number(amount, field);
	allow_number(schema, field);
	allow_type(schema, "object");
	json_put(schema, "minProperties", json_integer(1));
	json_put(schema, "additionalProperties", amount);
}

static json_t *key_schema(const struct field *field, const struct field *table)
{
	json_t *schema = field_schema(field);
	struct buffer text = { 0 };

	if (field->type == FIELD_REFUSED)
		buffer_puts(&text, "Not supported: ");
	if (field->type == FIELD_NOTED)
		buffer_puts(&text, "Has no effect: ");
	buffer_puts(&text, field->help ? field->help : "");
	if (field->only) {
		buffer_puts(&text, text.length ? " Only when " : "Only when ");
		field_describe_variants(&text, field, table);
		buffer_puts(&text, ".");
	}
	if (text.length)
		json_put(schema, "description",
			 json_string(buffer_string(&text)));
	if (field->default_text)
		json_put(schema, "default", field_default(field));
	/* Null means that the key is not given. */
	if (json_object_get(schema, "type") &&
	    (!field->required || field->only))
		allow_type(schema, "null");
	buffer_release(&text);
	return schema;
}

static void allow_section(json_t *schema, const struct field *section)
{
	json_t *keys = json_object();
	json_t *required = json_array();

	for (const struct field *field = section->fields; field->key; field++) {
		json_put(keys, field->key, key_schema(field, section->fields));
		if (field->required && !field->only)
			json_array_append_new(required,
					      json_string(field->key));
	}
	allow_type(schema, "object");
	json_put(schema, "properties", keys);
	json_put(schema, "required", required);
	json_put(schema, "additionalProperties", json_boolean(section->open));
}

/* Returns a schema that takes this value or null, or any part of a mapping. */
static json_t *value_schema(json_t *value)
{
	if (!json_is_object(value))
		return json_pack("{s:[O*, n]}", "enum", value);

	json_t *keys = json_object();
	const char *key;
	json_t *member;

	json_object_foreach(value, key, member)
		json_put(keys, key, value_schema(member));
	return json_pack("{s:[s], s:o, s:b}", "type", "object", "properties",
			 keys, "additionalProperties", false);
}

static void allow_unmodelled(json_t *schema, const struct field *field)
{
	json_t *fallback = field_default(field);

	if (field->type == FIELD_REFUSED)
		json_object_update_new(schema, value_schema(fallback));
	else if (field->choices)
		allow_words(schema, field->choices);
	else if (json_is_boolean(fallback))
		allow_type(schema, "boolean");
	else if (json_is_number(fallback))
		allow_type(schema, "number");
	json_put(schema, "doNotSuggest", json_true());
	json_decref(fallback);
}

json_t *field_schema(const struct field *field)
{
	json_t *schema =
		field->scalar ? field_schema(field->scalar) : json_object();

	switch (field->type) {
	case FIELD_INT:
	case FIELD_REAL:
		allow_number(schema, field);
		break;
	case FIELD_BOOL:
		allow_type(schema, "boolean");
		break;
	case FIELD_CHOICE:
		allow_words(schema, field->choices);
		break;
	case FIELD_STRING:
		allow_type(schema, "string");
		json_put(schema, "minLength", json_integer(1));
		break;
	case FIELD_SECTION:
	case FIELD_OPTIONAL:
		allow_section(schema, field);
		break;
	case FIELD_LIST:
		allow_type(schema, "array");
		if (field->pairs)
			allow_type(schema, "object");
		json_put(schema, "items", field_schema(field->item));
		json_put(schema, "minItems", json_real(field->min));
		json_put(schema, "maxItems", json_real(field_max(field)));
		break;
	case FIELD_AMOUNTS:
		allow_amounts(schema, field);
		break;
	case FIELD_REFUSED:
	case FIELD_NOTED:
		allow_unmodelled(schema, field);
		break;
	}
	return schema;
}
