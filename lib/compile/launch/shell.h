/*
 * This module splits the text of a shell script into commands and words, as a
 * POSIX shell does. It runs nothing, expands nothing, and knows nothing of the
 * engines. It is the first step in reading --from-launch; parse.h is the next.
 */
#ifndef COMPILE_LAUNCH_SHELL_H
#define COMPILE_LAUNCH_SHELL_H

#include "compile/shell/word.h"
#include "settings/field.h"

/*
 * One program with its arguments, and any assignments before it. Redirections
 * and reserved words such as `then` are left out.
 */
struct simple_command {
	/*
	 * There is at least one word. A word whose text is NULL ends the list.
	 */
	struct word *words;
	bool looped; /* the command stands between `do` and `done` */
	struct simple_command *next;
};

/*
 * Sets *commands to the list of the text's commands, in order, or to NULL if it
 * has none. The list lives in the arena.
 *
 * Each here-document that is redirected to a file becomes a string in the JSON
 * object files, under that file's name. The function fails if a quote or a
 * here-document is not closed.
 */
bool shell_split(struct simple_command **commands, const char *text,
		 json_t *files, struct arena *arena, struct error *error);

#endif
