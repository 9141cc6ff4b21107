#include "io/yaml.h"

#include <string.h>
#include <yaml.h>

#include "base/invariant.h"

static int append(void *out, unsigned char *data, size_t size)
{
	buffer_add(out, data, size);
	return 1;
}

static int add_text(yaml_document_t *document, const char *text, bool quoted)
{
	yaml_scalar_style_t style = YAML_ANY_SCALAR_STYLE;

	if (quoted)
		style = YAML_DOUBLE_QUOTED_SCALAR_STYLE;
	return yaml_document_add_scalar(document, NULL,
					(const yaml_char_t *)text, -1, style);
}

/* A string such as "1.0" or "off" is quoted, so that it stays a string. */
static int add_string(yaml_document_t *document, const char *text)
{
	json_t *unquoted = yaml_plain_scalar(text);
	bool quoted = !json_is_string(unquoted);

	json_decref(unquoted);
	return add_text(document, text, quoted);
}

static int add_literal(yaml_document_t *document, const json_t *value)
{
	struct buffer json = { 0 };
	struct buffer text = { 0 };

	json_write(&json, value, JSON_LINE);

	const char *literal = buffer_string(&json);
	size_t mantissa = strcspn(literal, "e");

	/* Other YAML 1.1 readers take 1e-05 for a string, but not 1.0e-05. */
	buffer_add(&text, literal, mantissa);
	if (json_is_real(value) && literal[mantissa] && !strchr(literal, '.'))
		buffer_puts(&text, ".0");
	buffer_puts(&text, literal + mantissa);

	int node = add_text(document, buffer_string(&text), false);

	buffer_release(&text);
	buffer_release(&json);
	return node;
}

static int add_value(yaml_document_t *document, const json_t *value);

static int add_mapping(yaml_document_t *document, const json_t *object)
{
	int node = yaml_document_add_mapping(document, NULL,
					     YAML_BLOCK_MAPPING_STYLE);
	const char *key;
	json_t *member;

	json_object_foreach((json_t *)object, key, member) {
		int name = add_string(document, key);

		yaml_document_append_mapping_pair(document, node, name,
						  add_value(document, member));
	}
	return node;
}

static int add_sequence(yaml_document_t *document, const json_t *array)
{
	bool nested = json_is_object(json_array_get(array, 0));
	int node = yaml_document_add_sequence(
		document, NULL,
		nested ? YAML_BLOCK_SEQUENCE_STYLE : YAML_FLOW_SEQUENCE_STYLE);

	for (size_t i = 0; i < json_array_size(array); i++)
		yaml_document_append_sequence_item(
			document, node,
			add_value(document, json_array_get(array, i)));
	return node;
}

static int add_value(yaml_document_t *document, const json_t *value)
{
	if (json_is_object(value))
		return add_mapping(document, value);
	if (json_is_array(value))
		return add_sequence(document, value);
	if (json_is_string(value))
		return add_string(document, json_string_value(value));
	return add_literal(document, value);
}

void yaml_write(struct buffer *out, const json_t *value)
{
	yaml_document_t document;
	yaml_emitter_t emitter;
	bool ready =
		yaml_document_initialize(&document, NULL, NULL, NULL, 1, 1) &&
		yaml_emitter_initialize(&emitter);

	INVARIANT(ready);
	add_value(&document, value);
	yaml_emitter_set_output(&emitter, append, out);
	yaml_emitter_set_unicode(&emitter, 1);
	yaml_emitter_set_width(&emitter, -1);

	/* The emitter deletes the document. */
	bool written = yaml_emitter_dump(&emitter, &document) &&
		       yaml_emitter_flush(&emitter);

	INVARIANT(written);
	yaml_emitter_delete(&emitter);
}
