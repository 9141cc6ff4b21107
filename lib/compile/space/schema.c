/* A search's schema is a prediction's, with a domain allowed at most keys. */
#include "compile/space/schema.h"

#include <string.h>

#include "compile/space/layouts.h"
#include "compile/space/search_file.h"

#define DEFINITION(name) "#/definitions/" name

static json_t *reference(const char *pointer)
{
	return json_pack("{s:s}", "$ref", pointer);
}

/* Returns the schema that matches what is_domain() does. */
static json_t *domain_test(void)
{
	return json_pack("{s:s, s:[{s:[s]}, {s:[s]}]}", "type", "object",
			 "anyOf", "required", "choices", "required", "range");
}

/*
 * Returns a schema that allows a domain at a key, or else a fixed value. It
 * takes over choice and fixed, the schemas of one choice and of a fixed value.
 */
static json_t *or_domain(const struct field *field, json_t *choice,
			 json_t *fixed)
{
	enum field_type type = (field->scalar ? field->scalar : field)->type;
	json_t *keys = json_pack("{s:{s:s, s:i, s:b, s:o}}", "choices", "type",
				 "array", "minItems", 1, "uniqueItems", true,
				 "items", choice);

	if (type == FIELD_INT || type == FIELD_REAL)
		json_put(keys, "range", reference(DEFINITION("range")));

	json_t *domain =
		json_pack("{s:o, s:i, s:b}", "properties", keys,
			  "maxProperties", 1, "additionalProperties", false);

	return json_pack("{s:o, s:o, s:o}", "if",
			 reference(DEFINITION("is_domain")), "then", domain,
			 "else", fixed);
}

static json_t *or_version_for_each(json_t *version)
{
	json_t *versions = json_object();

	for (size_t i = 0; backend_names[i]; i++)
		json_put(versions, backend_names[i], json_incref(version));
	return json_pack("{s:[o, {s:s, s:o, s:b}]}", "anyOf", version, "type",
			 "object", "properties", versions,
			 "additionalProperties", false);
}

static bool is_at(const struct field *field, const char *path)
{
	return field == field_find(&config_field, path);
}

static json_t *search_section(const struct field *section, json_t *plain,
			      struct buffer *pointer);

/*
 * Returns a key's schema in a search. plain is its schema in a prediction, and
 * pointer is the JSON pointer to that.
 */
static json_t *search_key(const struct field *field, json_t *plain,
			  struct buffer *pointer)
{
	json_t *value = reference(buffer_string(pointer));

	if (is_at(field, "engine.workers.aggregated.parallelism.preset")) {
		json_decref(value);
		return layouts_preset_schema();
	}
	if (field->type == FIELD_REFUSED || is_at(field, "evaluation") ||
	    is_at(field, "optimization") || is_at(field, "optimizer"))
		return value;
	if (is_at(field, "engine.workers.encoder.replicas"))
		value = json_pack("{s:[o, {s:i}]}", "anyOf", value, "const", 0);

	json_t *fixed = field->fields ? search_section(field, plain, pointer)
				      : json_incref(value);

	if (is_at(field, "engine.backend_version"))
		fixed = or_version_for_each(fixed);
	if (holds_roles(field)) {
		json_decref(value);
		return fixed;
	}

	json_t *schema = or_domain(field, value, fixed);

	if (json_at(plain, "description"))
		json_put(schema, "description",
			 json_incref(json_at(plain, "description")));
	return schema;
}

static json_t *search_section(const struct field *section, json_t *plain,
			      struct buffer *pointer)
{
	json_t *schema = json_copy(plain);
	json_t *plain_keys = json_at(plain, "properties");
	json_t *keys = json_object();
	size_t length = pointer->length;

	for (const struct field *field = section->fields; field->key; field++) {
		buffer_printf(pointer, "/properties/%s", field->key);
		json_put(keys, field->key,
			 search_key(field,
				    json_object_get(plain_keys, field->key),
				    pointer));
		pointer->length = length;
	}
	json_put(schema, "properties", keys);
	return schema;
}

void schema_write(struct buffer *out)
{
	json_t *prediction = field_schema(&config_field);
	json_t *schema = json_pack("{s:s, s:s, s:{s:[s]}}", "$schema",
				   "http://json-schema.org/draft-07/schema#",
				   "title", "An aisim prediction or search",
				   "if", "required", "optimization");
	struct buffer pointer = { 0 };

	buffer_puts(&pointer, DEFINITION("prediction"));
	json_put(schema, "then", reference(DEFINITION("search")));
	json_put(schema, "else", reference(DEFINITION("prediction")));
	json_put_at(schema, "definitions.prediction", prediction);
	json_put_at(schema, "definitions.search",
		    search_section(&config_field, prediction, &pointer));
	json_put_at(schema, "definitions.is_domain", domain_test());
	json_put_at(schema, "definitions.range", field_schema(&range_field));
	json_write_line(out, schema);
	json_decref(schema);
	buffer_release(&pointer);
}
