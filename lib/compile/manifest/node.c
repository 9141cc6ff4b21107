#include "compile/manifest/node.h"

#include <string.h>

#include "io/yaml.h"

static struct node child(struct node parent, json_t *value, const char *path)
{
	return (struct node){
		.manifest = parent.manifest,
		.value = json_is_null(value) ? NULL : value,
		.path = path,
	};
}

struct node node_member(struct node mapping, const char *key)
{
	json_t *value = json_object_get(mapping.value, key);

	if (!value)
		return child(mapping, NULL, mapping.path);
	return child(mapping, value,
		     arena_printf(mapping.manifest->arena, "%s.%s",
				  mapping.path, key));
}

struct node node_at(struct node mapping, const char *path)
{
	while (*path && mapping.value) {
		size_t length = strcspn(path, ".");

		mapping =
			node_member(mapping, text_slice(mapping.manifest->arena,
							path, length));
		path += length + (path[length] == '.');
	}
	return mapping;
}

struct node node_item(struct node list, size_t index)
{
	return child(list, json_array_get(list.value, index),
		     arena_printf(list.manifest->arena, "%s[%zu]", list.path,
				  index));
}

size_t node_count(struct node list)
{
	return json_array_size(list.value);
}

size_t node_line(struct node node)
{
	size_t first = node.manifest->request->text.line;
	json_int_t line = json_integer_value(
		json_object_get(node.manifest->lines, node.path));

	return first && line ? first + (size_t)line - 1 : 0;
}

struct word node_word(struct node node)
{
	struct word word = { .line = node_line(node) };

	if (json_is_string(node.value))
		word.text = arena_string(node.manifest->arena,
					 json_string_value(node.value));
	return word;
}

bool node_is_true(struct node mapping, const char *path)
{
	json_t *value = yaml_plain_scalar(json_text_at(mapping.value, path));
	bool holds = json_is_true(value);

	json_decref(value);
	return holds;
}

bool node_refuse(struct node node, const char *message, const char *hint)
{
	struct error *error = node.manifest->request->error;

	error_set(error, "%s", message);
	error->line = node_line(node);
	return error_hint(error, "%s", hint);
}
