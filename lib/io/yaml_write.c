#include "io/yaml.h"

#include <ctype.h>
#include <string.h>
#include <yaml.h>

#include "base/invariant.h"

struct writer {
	yaml_document_t document;
	bool portable; /* see yaml_write_portable() */
};

static int append(void *out, unsigned char *data, size_t size)
{
	buffer_add(out, data, size);
	return 1;
}

static int add_text(struct writer *writer, const char *text, bool quoted)
{
	yaml_scalar_style_t style = YAML_ANY_SCALAR_STYLE;

	if (quoted)
		style = YAML_DOUBLE_QUOTED_SCALAR_STYLE;
	if (writer->portable && strchr(text, '\n'))
		style = YAML_LITERAL_SCALAR_STYLE;
	return yaml_document_add_scalar(&writer->document, NULL,
					(const yaml_char_t *)text, -1, style);
}

/* Readers differ on texts such as y, 12:30, 0o7 and .inf, but not on words. */
static bool is_word(const char *text)
{
	text += strspn(text, "-/");
	return isalpha((unsigned char)text[0]) && text[1];
}

/* A string such as "1.0" or "off" is quoted, so that it stays a string. */
static int add_string(struct writer *writer, const char *text)
{
	json_t *unquoted = yaml_plain_scalar(text);
	bool quoted = !json_is_string(unquoted) ||
		      (writer->portable && !is_word(text));

	json_decref(unquoted);
	return add_text(writer, text, quoted);
}

static int add_literal(struct writer *writer, const json_t *value)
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

	int node = add_text(writer, buffer_string(&text), false);

	buffer_release(&text);
	buffer_release(&json);
	return node;
}

static int add_value(struct writer *writer, const json_t *value);

static int add_mapping(struct writer *writer, const json_t *object)
{
	int node = yaml_document_add_mapping(&writer->document, NULL,
					     YAML_BLOCK_MAPPING_STYLE);
	const char *key;
	json_t *member;

	json_object_foreach((json_t *)object, key, member) {
		int name = add_string(writer, key);

		yaml_document_append_mapping_pair(&writer->document, node, name,
						  add_value(writer, member));
	}
	return node;
}

static int add_sequence(struct writer *writer, const json_t *array)
{
	bool nested =
		writer->portable || json_is_object(json_array_get(array, 0));
	int node = yaml_document_add_sequence(
		&writer->document, NULL,
		nested ? YAML_BLOCK_SEQUENCE_STYLE : YAML_FLOW_SEQUENCE_STYLE);

	for (size_t i = 0; i < json_array_size(array); i++)
		yaml_document_append_sequence_item(
			&writer->document, node,
			add_value(writer, json_array_get(array, i)));
	return node;
}

static int add_value(struct writer *writer, const json_t *value)
{
	if (json_is_object(value))
		return add_mapping(writer, value);
	if (json_is_array(value))
		return add_sequence(writer, value);
	if (json_is_string(value))
		return add_string(writer, json_string_value(value));
	return add_literal(writer, value);
}

static void write_document(struct buffer *out, const json_t *value,
			   bool portable)
{
	struct writer writer = { .portable = portable };
	yaml_emitter_t emitter;
	bool ready = yaml_document_initialize(&writer.document, NULL, NULL,
					      NULL, 1, 1) &&
		     yaml_emitter_initialize(&emitter);

	INVARIANT(ready);
	add_value(&writer, value);
	yaml_emitter_set_output(&emitter, append, out);
	yaml_emitter_set_unicode(&emitter, 1);
	yaml_emitter_set_width(&emitter, -1);

	/* The emitter deletes the document. */
	bool written = yaml_emitter_dump(&emitter, &writer.document) &&
		       yaml_emitter_flush(&emitter);

	INVARIANT(written);
	yaml_emitter_delete(&emitter);
}

void yaml_write(struct buffer *out, const json_t *value)
{
	write_document(out, value, false);
}

void yaml_write_portable(struct buffer *out, const json_t *value)
{
	write_document(out, value, true);
}
