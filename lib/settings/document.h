/*
 * A YAML mapping as JSON values, with the place that each key came from.
 * Scalars follow YAML 1.1. Aliases and merge keys are expanded.
 */
#ifndef SETTINGS_DOCUMENT_H
#define SETTINGS_DOCUMENT_H

#include "io/json.h"
#include "settings/cli.h"
#include "settings/field.h"

struct document {
	json_t *root;

	/*
	 * For each path, its line or the option that set it. An option that
	 * only passed through stands in a list, and is not blamed for other
	 * keys below.
	 */
	json_t *origins;
	const char *file; /* borrowed; NULL when no file was read */
};

/* With a NULL path, the document is empty. Release it even after a failure. */
bool document_read(struct document *document, const char *path,
		   struct error *error);
void document_release(struct document *document);

/*
 * Replaces what is at a dotted path, adding mappings on the way. It takes over
 * the value. Errors at or under the path will name origin as their place.
 */
bool document_put(struct document *document, const char *path, json_t *value,
		  const char *origin, struct error *error);

/* Puts an option's value at its key. Without a key, that is PATH=YAML. */
bool document_apply(struct document *document, const struct setting *setting,
		    struct error *error);

/* As document_read(), and then applies options from left to right. */
bool document_open(struct document *document, const char *path,
		   const struct settings *settings, struct error *error);

/* Places an error where its key, or the nearest key above, was written. */
bool document_locate(const struct document *document, struct error *error);

/* The same for a YAML or JSON file that was read some other way. */
bool document_locate_in(const char *path, struct error *error);

/* Reads a file into a zeroed struct, by its field. Errors have their place. */
bool document_load(const char *path, const struct field *field, void *owner,
		   struct arena *arena, struct error *error);

#endif
