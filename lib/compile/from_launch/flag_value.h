/*
 * This module reads the value of one flag as the engines' own parsers do:
 * numbers with suffixes, switches, choices, and JSON that is given a member at
 * a time. It does not care whether the value stood on a command line, in a
 * variable or in a file. An error names no flag; the caller adds that.
 */
#ifndef COMPILE_FROM_LAUNCH_FLAG_VALUE_H
#define COMPILE_FROM_LAUNCH_FLAG_VALUE_H

#include "compile/launch/invocation.h"

/*
 * Parses a text into a knob (the setting that the flag gives), as the flag's
 * kind demands. The knob borrows the text. A choice that the flag's row lacks
 * is no error, but is marked as unsupported, with a reason in the arena.
 */
bool flag_value_read(struct knob_value *knob, const struct flag *flag,
		     const char *text, struct arena *arena,
		     struct error *error);

/*
 * Replaces *object_text, a JSON object or NULL, by one in the arena that also
 * has a member at a dotted path. A text that is not JSON is taken as a string.
 * It fails if the path leads through something that is no object.
 */
bool flag_value_add_member(const char **object_text, const char *path,
			   const char *text, struct arena *arena,
			   struct error *error);

/* Returns 1 for true and 0 for false, in any case, and otherwise UNSET. */
int flag_value_truth(const char *text);

/*
 * Returns a JSON value as the words that a command line would have for it,
 * joined by spaces, in the arena.
 */
const char *flag_value_of_json(struct arena *arena, const json_t *value);

#endif
