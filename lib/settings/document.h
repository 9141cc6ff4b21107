/*
 * A document is a user's YAML file as JSON values, with command-line overrides
 * such as --set applied. It remembers where each key came from, so that a later
 * error about a key can name the file and line, or the option, that the user
 * must change.
 *
 * Open a document, read its root with field_read(), and pass any error to
 * document_locate(). Scalars follow YAML 1.1, and aliases and merge keys are
 * expanded.
 */
#ifndef SETTINGS_DOCUMENT_H
#define SETTINGS_DOCUMENT_H

#include "io/json.h"
#include "settings/cli.h"
#include "settings/field.h"

struct document {
	/* The top-level mapping. */
	json_t *root;

	/*
	 * Maps each dotted path to its line in the file, or to the name of the
	 * option that set it. If an option only created a mapping on the way to
	 * its own key, the name is wrapped in an array, and that option is not
	 * blamed for other keys in the mapping.
	 */
	json_t *origins;

	/* The file's name for messages, borrowed; NULL if none was read. */
	const char *file;
};

/*
 * Reads a YAML file that holds a mapping. The path "-" is standard input, and
 * NULL gives an empty document. The path must outlive the document. Call
 * document_release() even after a failure.
 */
bool document_read(struct document *document, const char *path,
		   struct error *error);

/* Drops the document's references to its values. */
void document_release(struct document *document);

/*
 * Replaces what is at a dotted path, adding mappings on the way, and takes over
 * the value. origin is the name of the option that gave the value, such as
 * "--set", and document_locate() will blame that option for errors at or under
 * the path. The call fails if the path is malformed or passes through something
 * other than a mapping. A NULL value is reported as invalid UTF-8, so the
 * result of json_string() may be passed unchecked.
 */
bool document_put(struct document *document, const char *path, json_t *value,
		  const char *origin, struct error *error);

/*
 * Applies one option from the command line: puts its value at the option's key.
 * If the option has no key, the value has the form PATH=YAML.
 */
bool document_apply(struct document *document, const struct setting *setting,
		    struct error *error);

/*
 * Reads a file as document_read() does, and then applies the command-line
 * options in settings from left to right. Call document_release() even after a
 * failure.
 */
bool document_open(struct document *document, const char *path,
		   const struct settings *settings, struct error *error);

/*
 * Gives an error the file and line, or the option, where its key was written.
 * For a key that was not written, it uses the nearest enclosing key, such as
 * "a.b" for "a.b.c". Returns false.
 */
bool document_locate(const struct document *document, struct error *error);

/*
 * Gives an error the line of its key in a YAML or JSON file that was not read
 * as a document, by reading the file again. Returns false.
 */
bool document_locate_in(const char *path, struct error *error);

/*
 * Reads a YAML file into the zeroed struct at owner, as field_read() does with
 * this field. Strings and lists go in the arena. Errors name the file and line.
 */
bool document_load(const char *path, const struct field *field, void *owner,
		   struct arena *arena, struct error *error);

#endif
