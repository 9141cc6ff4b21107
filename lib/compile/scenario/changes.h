/*
 * This module sets the keys of a scenario in a configuration. A scenario's
 * changes are a mapping whose keys are dotted paths, nested mappings, or any
 * mix of the two, and all those spellings mean the same. A configuration here
 * is parsed YAML, which has not been validated.
 */
#ifndef COMPILE_SCENARIO_CHANGES_H
#define COMPILE_SCENARIO_CHANGES_H

#include "io/json.h"

/*
 * Makes the changes in config, with copies of their values. A mapping sets only
 * the keys that it has, any other value replaces what was there, and null
 * removes a key. Keys of the configuration that cannot go with the new ones are
 * removed too: those of another `type`, or another distribution of a length.
 */
void changes_make(json_t *config, const json_t *changes);

/* Returns whether any change is at or below a top-level key, such as "traffic".
 */
bool changes_touch(const json_t *changes, const char *key);

/* Returns a new mapping of the same changes, each under its dotted path. */
json_t *changes_flatten(const json_t *changes);

#endif
