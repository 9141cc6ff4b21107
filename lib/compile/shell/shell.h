/*
 * This module works out which commands a shell script would run, and with what
 * words, without running any. It follows the script's own variables, arrays,
 * functions, conditions and `for` loops. Where a condition cannot be decided it
 * follows every branch, and what those branches set is unknown afterwards. It
 * knows nothing of the engines.
 */
#ifndef COMPILE_SHELL_SHELL_H
#define COMPILE_SHELL_SHELL_H

#include "compile/shell/scope.h"
#include "io/json.h"

/* One run of a program. The shell's own commands, like `export`, are none. */
struct simple_command {
	/* At least one word. Assignments for this command alone come first. */
	const struct word *words;
	struct scope scope; /* the variables at that point */
	struct word input; /* its here-document; the text is NULL without one */

	/*
	 * A loop runs it an unknown number of times, or one run after another.
	 * Runs that a known loop starts with & are separate commands instead.
	 */
	bool looped;

	/*
	 * 0 unless it depends on an `if` or a || that cannot be decided. Then
	 * commands with different numbers may exclude each other.
	 */
	size_t branch;

	/* The script's own shell surely runs it, so `exec` ends the script. */
	bool is_certain;

	struct simple_command *next;
};

/*
 * Sets *commands to the list of a script's commands, in order, or to NULL if it
 * has none. The list lives in the scope's arena, and the scope is left with the
 * script's variables. Each here-document that is redirected to a file becomes a
 * string in the JSON object files, under that file's name.
 *
 * The script's first line has the number script.line. If that is 0, so are all
 * lines. The function fails, with error->line set, if a quote or here-document
 * is not closed, if a line starts with a flag, or past the scope's work limit.
 */
bool shell_follow(struct simple_command **commands, struct word script,
		  struct scope *scope, json_t *files, struct error *error);

#endif
