/*
 * A follower is the state of shell_follow() as it walks a script's tokens. Only
 * two files share it: shell.c follows lists, conditions and loops, and simple.c
 * the simple commands in them.
 */
#ifndef COMPILE_SHELL_FOLLOWER_H
#define COMPILE_SHELL_FOLLOWER_H

#include "compile/shell/condition.h"
#include "compile/shell/shell.h"
#include "compile/shell/tokens.h"

/* What a compound command sets for the commands in it. */
struct surroundings {
	bool skipped; /* they do not run, so their tokens are only passed */
	bool looped;
	bool aside;   /* they may not run, or run in a subshell */
	bool counted; /* every loop round them has a known number of rounds */
	size_t branch;
	int depth; /* how many commands and calls they are inside */
};

struct follower {
	const struct token *tokens, *at;
	size_t first_line;
	struct scope *scope;
	struct surroundings around;
	size_t branches; /* how many numbers have been given out */

	json_t *functions; /* the index of each one's first token, by name */
	json_t *locals;	   /* the names that the current function made local, or
			      NULL */
	json_t *files;
	struct simple_command **tail; /* where the next command goes */

	struct error *error;
	bool failed; /* the error is set, and `at` is at the end */
};

/* Returns whether the next token is a word or an operator in the list. */
bool follower_sees(const struct follower *follower, const char *list);

/* Passes the next token, and returns it as a word that is not expanded yet. */
struct word follower_take(struct follower *follower);

/* Stops at an error that has been set, and places it at a line. */
void follower_fail(struct follower *follower, size_t line);

/* These follow the command that starts at the next token. */
enum truth follow_command(struct follower *follower);
enum truth follow_simple_command(struct follower *follower);

#endif
