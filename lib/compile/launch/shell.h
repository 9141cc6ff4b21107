/* Splits text into simple commands as a POSIX shell does, and runs nothing. */
#ifndef COMPILE_LAUNCH_SHELL_H
#define COMPILE_LAUNCH_SHELL_H

#include "settings/field.h"

struct word {
	const char *text; /* without its quotes */
	bool expands; /* it has a $ or ` expansion, which is left as it is */
};

/* Without its redirections, and without reserved words such as `then`. */
struct simple_command {
	struct word *words; /* at least one; then one that has no text */
	bool looped;	    /* between `do` and `done` */
	struct simple_command *next;
};

/*
 * The commands live in the arena. A here-document that is redirected to a file
 * becomes a member of files, under that file's name.
 */
bool shell_split(struct simple_command **commands, const char *text,
		 json_t *files, struct arena *arena, struct error *error);

#endif
