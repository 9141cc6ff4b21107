#include "io/yaml.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <string.h>
#include <yaml.h>

#include "base/alloc.h"
#include "base/number.h"
#include "io/yaml_limits.h"

struct reader {
	yaml_document_t document;
	struct buffer path;
	json_t *lines;
	size_t values, bytes; /* so far, with aliases expanded */
	int depth;
	bool keeps_text; /* numbers and booleans stay strings */
	struct error *error;
};

/* Whether a text that is not empty is among words that spaces separate. */
static bool is_one_of(const char *text, const char *words)
{
	size_t length = strlen(text);

	for (const char *at = words; (at = strstr(at, text)); at++)
		if ((at == words || at[-1] == ' ') &&
		    (!at[length] || at[length] == ' '))
			return !strchr(text, ' ');
	return false;
}

/* Returns the number that an unquoted scalar spells, or NULL if it is none. */
static json_t *plain_number(const char *text)
{
	const char *start = text;
	char digits[64];
	size_t length = 0;
	char *end;

	if (*start == '-' || *start == '+')
		start++;
	if (*start == '.')
		start++;
	if (!isdigit((unsigned char)*start) || strlen(text) >= sizeof(digits))
		return NULL;
	for (; *text; text++)
		if (*text != '_')
			digits[length++] = *text;
	digits[length] = '\0';

	errno = 0;
	/* Base 0 reads 0x10 and 010 as YAML 1.1 does. */
	long long integer = strtoll(digits, &end, 0);

	if (!*end)
		return errno ? NULL : json_integer(integer);
	if (strspn(digits, "0123456789+-.eE") < length ||
	    !strpbrk(digits, ".eE"))
		return NULL;

	double real = strtod(digits, &end);

	return !*end && isfinite(real) ? json_real(real) : NULL;
}

static bool spells_null(const char *text)
{
	return !*text || is_one_of(text, "~ null Null NULL");
}

json_t *yaml_plain_scalar(const char *text)
{
	if (spells_null(text))
		return json_null();
	if (is_one_of(text, "true True TRUE yes Yes YES on On ON"))
		return json_true();
	if (is_one_of(text, "false False FALSE no No NO off Off OFF"))
		return json_false();

	json_t *number = plain_number(text);

	return number ? number : json_string_nocheck(text);
}

static json_t *refuse(struct reader *reader, const yaml_node_t *node,
		      const char *message, const char *hint)
{
	error_key(reader->error, buffer_string(&reader->path), "%s", message);
	error_hint(reader->error, "%s", hint);
	reader->error->line = node->start_mark.line + 1;
	return NULL;
}

static yaml_node_t *node_at(struct reader *reader, int index)
{
	return yaml_document_get_node(&reader->document, index);
}

static const char *text_of(const yaml_node_t *node)
{
	return (const char *)node->data.scalar.value;
}

static json_t *convert(struct reader *reader, const yaml_node_t *node);

/* Converts the value at the reader's path, then cuts the path back. */
static json_t *convert_child(struct reader *reader, const yaml_node_t *place,
			     const yaml_node_t *node, size_t parent_length)
{
	if (reader->lines)
		json_put(reader->lines, buffer_string(&reader->path),
			 json_integer((json_int_t)place->start_mark.line + 1));

	json_t *value = convert(reader, node);

	reader->path.length = parent_length;
	return value;
}

/* Stops an alias that contains itself, and aliases that multiply. */
static bool within_limits(struct reader *reader, const yaml_node_t *node)
{
	reader->bytes += reader->path.length;
	if (node->type == YAML_SCALAR_NODE)
		reader->bytes += node->data.scalar.length;
	if (reader->depth < YAML_DEPTH_MAX &&
	    reader->values++ < YAML_VALUES_MAX &&
	    reader->bytes <= YAML_EXPANDED_MAX_MIB * MIB)
		return true;
	error_limit(
		reader->error,
		"too deep or too large once aliases are expanded: the limits "
		"are %d levels, %d values and %d MiB",
		YAML_DEPTH_MAX, YAML_VALUES_MAX, YAML_EXPANDED_MAX_MIB);
	reader->error->line = node->start_mark.line + 1;
	return error_hint(reader->error,
			  "look for an alias inside its own anchor, and for "
			  "aliases of aliases");
}

static bool is_merge_key(const yaml_node_t *key)
{
	return key->type == YAML_SCALAR_NODE &&
	       key->data.scalar.style == YAML_PLAIN_SCALAR_STYLE &&
	       strcmp(text_of(key), "<<") == 0;
}

/*
 * Adds one key of a mapping, unless the object has it from a mapping that takes
 * precedence in a merge. seen holds this mapping's own keys, to catch repeats.
 */
static bool add_pair(struct reader *reader, json_t *object, json_t *seen,
		     const yaml_node_pair_t *pair)
{
	const yaml_node_t *key = node_at(reader, pair->key);
	size_t parent_length = reader->path.length;

	if (key->type != YAML_SCALAR_NODE ||
	    strlen(text_of(key)) != key->data.scalar.length)
		return refuse(reader, key, "a key must be plain text",
			      "write 'key: value'");
	buffer_printf(&reader->path, "%s%s", parent_length ? "." : "",
		      text_of(key));
	if (json_object_get(seen, text_of(key)))
		return refuse(reader, key, "the key is given twice",
			      "keep one of the two");
	json_put(seen, text_of(key), json_true());
	if (json_object_get(object, text_of(key))) {
		bool ok = within_limits(reader, key);

		reader->path.length = parent_length;
		return ok;
	}

	json_t *value = convert_child(reader, key, node_at(reader, pair->value),
				      parent_length);

	if (value)
		json_put(object, text_of(key), value);
	return value != NULL;
}

static bool add_merged(struct reader *reader, json_t *object,
		       const yaml_node_t *node);

/* The first value for a key wins: a mapping's own, then each merged one's. */
static bool add_mapping(struct reader *reader, json_t *object,
			const yaml_node_t *node)
{
	const yaml_node_pair_t *first = node->data.mapping.pairs.start;
	const yaml_node_pair_t *end = node->data.mapping.pairs.top;
	json_t *seen = json_object();
	bool ok = true;

	for (const yaml_node_pair_t *pair = first; ok && pair < end; pair++)
		if (!is_merge_key(node_at(reader, pair->key)))
			ok = add_pair(reader, object, seen, pair);
	for (const yaml_node_pair_t *pair = first; ok && pair < end; pair++)
		if (is_merge_key(node_at(reader, pair->key)))
			ok = add_merged(reader, object,
					node_at(reader, pair->value));
	json_decref(seen);
	return ok;
}

static bool add_merged(struct reader *reader, json_t *object,
		       const yaml_node_t *node)
{
	bool ok = within_limits(reader, node);

	reader->depth++;
	if (ok && node->type == YAML_MAPPING_NODE)
		ok = add_mapping(reader, object, node);
	else if (ok && node->type == YAML_SEQUENCE_NODE)
		for (const yaml_node_item_t *item =
			     node->data.sequence.items.start;
		     ok && item < node->data.sequence.items.top; item++)
			ok = add_merged(reader, object, node_at(reader, *item));
	else if (ok)
		ok = refuse(reader, node, "only mappings can be merged",
			    "write '<<: *anchor'");
	reader->depth--;
	return ok;
}

static bool add_items(struct reader *reader, json_t *array,
		      const yaml_node_t *node)
{
	for (const yaml_node_item_t *item = node->data.sequence.items.start;
	     item < node->data.sequence.items.top; item++) {
		const yaml_node_t *child = node_at(reader, *item);
		size_t parent_length = reader->path.length;

		buffer_printf(&reader->path, "[%zu]", json_array_size(array));
		if (json_array_append_new(array,
					  convert_child(reader, child, child,
							parent_length)) != 0)
			return false;
	}
	return true;
}

static json_t *convert_scalar(struct reader *reader, const yaml_node_t *node)
{
	if (strlen(text_of(node)) != node->data.scalar.length)
		return refuse(reader, node, "the text holds a NUL character",
			      "remove it");
	if (node->data.scalar.style == YAML_PLAIN_SCALAR_STYLE &&
	    (!reader->keeps_text || spells_null(text_of(node))))
		return yaml_plain_scalar(text_of(node));
	return json_string_nocheck(text_of(node));
}

static json_t *convert(struct reader *reader, const yaml_node_t *node)
{
	if (!within_limits(reader, node))
		return NULL;
	if (!is_one_of((const char *)node->tag,
		       YAML_STR_TAG " " YAML_SEQ_TAG " " YAML_MAP_TAG))
		return refuse(reader, node, "YAML tags are not read",
			      "write the value without its !tag");
	if (node->type == YAML_SCALAR_NODE)
		return convert_scalar(reader, node);

	json_t *value;
	bool ok;

	reader->depth++;
	if (node->type == YAML_MAPPING_NODE) {
		value = json_object();
		ok = add_mapping(reader, value, node);
	} else {
		value = json_array();
		ok = add_items(reader, value, node);
	}
	if (!ok) {
		json_decref(value);
		value = NULL;
	}
	reader->depth--;
	return value;
}

/* Returns the number, from 1, of the line that holds this byte. */
static size_t line_at(const char *text, size_t offset)
{
	size_t line = 1;

	while (offset--)
		if (text[offset] == '\n')
			line++;
	return line;
}

/* Loads the next document, or explains the syntax error as well as it can. */
static bool load(yaml_parser_t *parser, const char *text,
		 yaml_document_t *document, struct error *error)
{
	if (yaml_parser_load(parser, document))
		return true;
	if (parser->error == YAML_MEMORY_ERROR)
		return alloc_checked(NULL);
	error_set(error, "not valid YAML: %s", parser->problem);
	error->line = parser->problem_mark.line + 1;
	if (parser->error == YAML_READER_ERROR) {
		error->line = line_at(text, parser->problem_offset);
		return error_hint(error, "save the file as UTF-8 text");
	}
	if (text[parser->problem_mark.index] == '\t')
		return error_hint(error, "indent with spaces, not tabs");

	/* These come along when YAML is copied from a web page. */
	const char *hard_space = strstr(text, "\xc2\xa0");

	if (strncmp(text, "```", 3) == 0)
		return error_hint(error, "remove the ``` lines round the YAML");
	if (hard_space)
		return error_hint(
			error,
			"line %zu has a no-break space; type a plain one",
			line_at(text, (size_t)(hard_space - text)));
	if (parser->context)
		return error_hint(error, "this was found %s on line %zu",
				  parser->context,
				  parser->context_mark.line + 1);
	return error_hint(
		error, "check the indentation, colons and anchors up to here");
}

/* Checks that only empty documents, as after a closing "---", are left. */
static bool check_no_more_documents(yaml_parser_t *parser, const char *text,
				    struct error *error)
{
	for (yaml_document_t next; load(parser, text, &next, error);) {
		const yaml_node_t *root = yaml_document_get_root_node(&next);
		bool ended = !root;
		bool empty = ended || (root->type == YAML_SCALAR_NODE &&
				       !root->data.scalar.length);

		if (!empty) {
			error_set(error, "a second YAML document starts here");
			error_hint(error, "put each in a file of its own");
			error->line = next.start_mark.line + 1;
		}
		yaml_document_delete(&next);
		if (ended || !empty)
			return ended;
	}
	return false;
}

static json_t *read_only_document(struct reader *reader, yaml_parser_t *parser,
				  const char *text)
{
	json_t *value = NULL;

	if (!load(parser, text, &reader->document, reader->error))
		return NULL;

	const yaml_node_t *root =
		yaml_document_get_root_node(&reader->document);

	if (check_no_more_documents(parser, text, reader->error))
		value = root ? convert(reader, root) : json_null();
	yaml_document_delete(&reader->document);
	return value;
}

static json_t *read_all_documents(struct reader *reader, yaml_parser_t *parser,
				  const char *text)
{
	json_t *documents = json_array();

	while (load(parser, text, &reader->document, reader->error)) {
		const yaml_node_t *root =
			yaml_document_get_root_node(&reader->document);
		bool ended = !root;
		json_t *value = NULL;

		buffer_printf(&reader->path, "[%zu]",
			      json_array_size(documents));
		if (root)
			value = convert_child(reader, root, root, 0);
		yaml_document_delete(&reader->document);
		if (ended)
			return documents;
		if (json_array_append_new(documents, value) != 0)
			break;
	}
	json_decref(documents);
	return NULL;
}

static json_t *parse(struct reader *reader, const char *text, size_t length,
		     json_t *(*read)(struct reader *, yaml_parser_t *,
				     const char *))
{
	yaml_parser_t parser;

	if (!yaml_check_size(text, length, reader->error))
		return NULL;
	if (!yaml_parser_initialize(&parser))
		return alloc_checked(NULL);
	yaml_parser_set_input_string(&parser, (const unsigned char *)text,
				     length);

	json_t *value = read(reader, &parser, text);

	yaml_parser_delete(&parser);
	buffer_release(&reader->path);
	return value;
}

json_t *yaml_read(const char *text, size_t length, json_t *lines,
		  struct error *error)
{
	struct reader reader = { .lines = lines, .error = error };

	return parse(&reader, text, length, read_only_document);
}

json_t *yaml_read_documents(const char *text, size_t length, json_t *lines,
			    struct error *error)
{
	struct reader reader = { .lines = lines,
				 .keeps_text = true,
				 .error = error };

	return parse(&reader, text, length, read_all_documents);
}
