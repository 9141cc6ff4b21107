#include "compile/scenario/changes.h"

#include <string.h>
#include <strings.h>

#include "base/alloc.h"
#include "compile/config/config.h"

/*
 * Below a field that is no section, keys are users' names, which may have dots
 * in them. The field may be NULL.
 */
static bool is_section(const struct field *field)
{
	return field && field->fields;
}

static const struct field *field_below(const struct field *field,
				       const char *key)
{
	return is_section(field) ? field_find(field, key) : NULL;
}

static void nest_all(json_t *tree, const struct field *field,
		     const json_t *changes);

/* Adds one change to a tree of mappings whose keys are not paths. */
static void nest(json_t *tree, const struct field *field, const char *path,
		 const json_t *value)
{
	size_t length = is_section(field) ? strcspn(path, ".") : strlen(path);
	char *key = alloc_checked(strndup(path, length));

	if (!path[length] && !json_is_object(value)) {
		json_put(tree, key, json_deep_copy(value));
		free(key);
		return;
	}
	if (!json_is_object(json_object_get(tree, key)))
		json_put(tree, key, json_object());

	json_t *branch = json_object_get(tree, key);

	if (path[length])
		nest(branch, field_below(field, key), path + length + 1, value);
	else
		nest_all(branch, field_below(field, key), value);
	free(key);
}

static void nest_all(json_t *tree, const struct field *field,
		     const json_t *changes)
{
	const char *path;
	json_t *value;

	json_object_foreach((json_t *)changes, path, value)
		nest(tree, field, path, value);
}

/* Removes the keys that the section lacks in the variant that `tree` picks. */
static void drop_other_variants(json_t *mapping, const struct field *table,
				const json_t *tree)
{
	if (!table->key || table->type != FIELD_CHOICE)
		return;

	const char *word = json_text_at(tree, table->key);

	for (unsigned choice = 0; table->choices[choice]; choice++) {
		if (strcasecmp(word, table->choices[choice]) != 0)
			continue;
		for (const struct field *field = table; field->key; field++)
			if (field->only && !(field->only & VARIANT(choice)))
				json_object_del(mapping, field->key);
	}
}

/* A length is one distribution, so naming another replaces it. */
static bool names_other_form(const json_t *mapping, const struct field *field,
			     const json_t *tree)
{
	const char *key =
		json_object_iter_key(json_object_iter((json_t *)tree));

	return field->scalar && field->type == FIELD_SECTION && key &&
	       !json_object_get(mapping, key);
}

/*
 * Returns a new reference to the mapping in which to set a tree's keys, given
 * what the configuration has in that place, which may be NULL.
 */
static json_t *mapping_to_change(json_t *present, const struct field *field,
				 const json_t *tree)
{
	if (!is_section(field))
		return json_is_object(present) ? json_incref(present)
					       : json_object();

	json_t *mapping = present && !json_is_null(present)
				  ? json_incref(present)
				  : field_default(field);

	if (mapping && !json_is_object(mapping) && field->writes_mapping)
		mapping = json_pack("{s:o}", field->scalar->key, mapping);
	if (!json_is_object(mapping) ||
	    names_other_form(mapping, field, tree)) {
		json_decref(mapping);
		return json_object();
	}
	drop_other_variants(mapping, field->fields, tree);
	return mapping;
}

static void merge(json_t *mapping, const struct field *field, json_t *tree)
{
	const char *key;
	json_t *value;

	json_object_foreach(tree, key, value) {
		const struct field *below = field_below(field, key);

		/* Such a key is set even to null, so that it is refused. */
		bool is_unknown = is_section(field) && !below;

		if (json_is_object(value)) {
			json_t *changed = mapping_to_change(
				json_object_get(mapping, key), below, value);

			merge(changed, below, value);
			json_put(mapping, key, changed);
		} else if (json_is_null(value) && !is_unknown) {
			json_object_del(mapping, key);
		} else {
			json_put(mapping, key, json_incref(value));
		}
	}
}

void changes_make(json_t *config, const json_t *changes)
{
	json_t *tree = json_object();

	nest_all(tree, &config_field, changes);
	merge(config, &config_field, tree);
	json_decref(tree);
}

bool changes_touch(const json_t *changes, const char *key)
{
	size_t length = strlen(key);
	const char *path;
	json_t *value;

	json_object_foreach((json_t *)changes, path, value)
		if (strncmp(path, key, length) == 0 &&
		    strchr(".", path[length]))
			return true;
	return false;
}

static void flatten(json_t *flat, struct buffer *path, const json_t *changes)
{
	size_t length = path->length;
	const char *key;
	json_t *value;

	json_object_foreach((json_t *)changes, key, value) {
		buffer_printf(path, "%s%s", length ? "." : "", key);
		if (json_object_size(value))
			flatten(flat, path, value);
		else
			json_put(flat, buffer_string(path),
				 json_deep_copy(value));
		path->length = length;
	}
}

json_t *changes_flatten(const json_t *changes)
{
	json_t *flat = json_object();
	struct buffer path = { 0 };

	flatten(flat, &path, changes);
	buffer_release(&path);
	return flat;
}
