#include "settings/document.h"

#include <string.h>

#include "base/alloc.h"
#include "io/input.h"
#include "io/yaml.h"
#include "io/yaml_limits.h"

static bool parse_root(struct document *document, struct buffer *text,
		       struct error *error)
{
	document->root = yaml_read(buffer_string(text), text->length,
				   document->origins, error);
	if (!document->root)
		return error_at(error, document->file, error->line);
	if (json_is_null(document->root))
		document->root = json_object();
	if (json_is_object(document->root))
		return true;
	error_set(error, "expected a mapping, got %s",
		  json_show(document->root).text);
	error_hint(error, "write one 'key: value' on each line");
	return error_at(error, document->file, 1);
}

bool document_read(struct document *document, const char *path,
		   struct error *error)
{
	*document = (struct document){ .origins = json_object() };
	if (!path) {
		document->root = json_object();
		return true;
	}
	document->file = input_path_name(path);

	struct buffer text = { 0 };
	bool ok = input_read_file(path, &text, error) &&
		  parse_root(document, &text, error);

	buffer_release(&text);
	return ok;
}

void document_release(struct document *document)
{
	json_decref(document->root);
	json_decref(document->origins);
}

static void forget_origins_under(json_t *origins, const char *path)
{
	size_t length = strlen(path);
	const char *key;
	json_t *origin;
	void *next;

	json_object_foreach_safe(origins, next, key, origin)
		if (strncmp(key, path, length) == 0 &&
		    strchr(".[", key[length]))
			json_object_del(origins, key);
}

/*
 * Returns the mapping that is to hold the last key of path, adding any that are
 * missing on the way, and sets *last to that key. Returns NULL on failure.
 */
static json_t *make_parents(struct document *document, const char *path,
			    const char *origin, const char **last,
			    struct error *error)
{
	json_t *parent = document->root;
	int depth = 0;

	for (const char *key = path;; key += strcspn(key, ".") + 1) {
		size_t length = strcspn(key, ".");
		size_t so_far = (size_t)(key - path) + length;
		json_t *child = json_object_getn(parent, key, length);

		if (length == 0) {
			error_set(error, "'%s' has an empty key", path);
			return NULL;
		}
		if (++depth > YAML_DEPTH_MAX) {
			error_limit(error, "the key has over %d parts",
				    YAML_DEPTH_MAX);
			error_hint(error, "see aisim-compile --list keys");
			return NULL;
		}
		if (!key[length]) {
			*last = key;
			return parent;
		}
		if (!child || json_is_null(child)) {
			child = json_object();
			json_object_setn_new_nocheck(parent, key, length,
						     child);
			json_object_setn_new_nocheck(
				document->origins, path, so_far,
				json_pack("[o]", json_string_nocheck(origin)));
		} else if (!json_is_object(child)) {
			error_set(error, "%.*s is %s, which has no keys",
				  (int)so_far, path, json_show(child).text);
			error_hint(error, "set %.*s as a whole", (int)so_far,
				   path);
			return NULL;
		}
		parent = child;
	}
}

bool document_put(struct document *document, const char *path, json_t *value,
		  const char *origin, struct error *error)
{
	const char *key = NULL;
	json_t *parent = make_parents(document, path, origin, &key, error);

	if (parent && !value)
		error_set(error, "the value is not valid UTF-8");
	if (!parent || !value) {
		json_decref(value);
		return error_at(error, origin, 0);
	}
	json_put(parent, key, value);
	forget_origins_under(document->origins, path);
	json_put(document->origins, path, json_string_nocheck(origin));
	return true;
}

static bool put_yaml(struct document *document, const char *path,
		     const char *yaml, const char *origin, struct error *error)
{
	json_t *value = yaml_read(yaml, strlen(yaml), NULL, error);

	if (value)
		return document_put(document, path, value, origin, error);
	error_under(error, path);
	return error_at(error, origin, 0);
}

bool document_apply(struct document *document, const struct setting *setting,
		    struct error *error)
{
	const struct option *option = setting->option;
	const char *equals = strchr(setting->value, '=');

	if (option->literal)
		return document_put(document, option->key,
				    json_string(setting->value), option->name,
				    error);
	if (option->key)
		return put_yaml(document, option->key, setting->value,
				option->name, error);
	if (!equals) {
		error_set(error, "expected %s, got '%s'", option->value,
			  setting->value);
		return error_at(error, option->name, 0);
	}

	char *path = alloc_checked(
		strndup(setting->value, (size_t)(equals - setting->value)));
	bool ok = put_yaml(document, path, equals + 1, option->name, error);

	free(path);
	return ok;
}

bool document_open(struct document *document, const char *path,
		   const struct settings *settings, struct error *error)
{
	bool ok = document_read(document, path, error);

	for (size_t i = 0; ok && i < settings->count; i++)
		ok = document_apply(document, &settings->items[i], error);
	return ok;
}

bool document_locate(const struct document *document, struct error *error)
{
	for (size_t length = strlen(error->key); length > 0; length--) {
		if (!strchr(".[", error->key[length]))
			continue;

		json_t *origin =
			json_object_getn(document->origins, error->key, length);

		if (json_is_array(origin) && !error->key[length])
			origin = json_array_get(origin, 0);
		if (json_is_string(origin))
			return error_at(error, json_string_value(origin), 0);
		if (json_is_integer(origin))
			return error_at(error, document->file,
					(size_t)json_integer_value(origin));
	}
	if (document->file)
		error_at(error, document->file, 1);
	return false;
}

bool document_locate_in(const char *path, struct error *error)
{
	struct document document;
	struct error unreadable;

	if (document_read(&document, path, &unreadable))
		document_locate(&document, error);
	document_release(&document);
	return error_at(error, path, 0);
}

bool document_load(const char *path, const struct field *field, void *owner,
		   struct arena *arena, struct error *error)
{
	struct field_context context = { .arena = arena, .error = error };
	struct document document;
	bool ok = document_read(&document, path, error);

	if (ok && !field_read(field, document.root, owner, &context))
		ok = document_locate(&document, error);
	document_release(&document);
	return ok;
}
