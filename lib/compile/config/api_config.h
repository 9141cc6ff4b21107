/*
 * This module reads engine.api, which holds the flags that a server's clients
 * depend on (see backend/api/api_flags.h). Only the commands that aisim writes
 * use it. It never holds a secret's value.
 */
#ifndef COMPILE_CONFIG_API_CONFIG_H
#define COMPILE_CONFIG_API_CONFIG_H

#include "backend/api/api_flags.h"
#include "settings/field.h"

#define API_ITEMS_MAX 256
#define API_ITEM_BYTES_MAX 4096
#define API_TEMPLATE_BYTES_MAX 65536

/* What the user is told of `key_in_doubt`. */
#define API_KEY_DOUBT                                                         \
	"the servers that were read may get an API key from their "           \
	"environment, and those that aisim writes ask for none; if they do, " \
	"add --api-key to engine.api.flags"

struct api_config {
	int backend; /* an enum backend: the one whose spellings these are */

	/*
	 * Each item is NAME=VALUE, or NAME alone for a switch, a secret or a
	 * value that is not known. A list has an item for each value.
	 */
	ARRAY(const char *) flags;

	const char *chat_template; /* its text, or NULL */

	/* The servers may have got an API key in a way that was not seen. */
	bool key_in_doubt;
};

extern const struct field api_config_fields[];

/* The `check` of those fields. After it, every item names an API flag. */
bool api_config_check(void *section, const json_t *given, struct error *error);

/*
 * Returns the flag of the item at an index, or NULL if it names none. Sets
 * *value to a pointer into the item, or to NULL if it has no value.
 */
const struct api_flag *api_config_item(const struct api_config *api,
				       size_t index, const char **value);

#endif
