/*
 * This module carries out a simple command of a script as far as it concerns
 * the shell itself: assignments, and commands such as export, shift and test.
 */
#ifndef COMPILE_SHELL_BUILTINS_H
#define COMPILE_SHELL_BUILTINS_H

#include "compile/shell/condition.h"

/* Returns whether a word, as written, starts with NAME= or NAME+=. */
bool is_assignment(const char *text);

/* Returns whether a command declares variables, as export and local do. */
bool is_declaration(const char *name);

/*
 * Returns whether a command, from its name on, sources a file that may hold
 * settings. One that only sets up a shell or a Python environment does not.
 */
bool sources_settings(const struct word *words);

/*
 * Sets a variable from an expanded word NAME=VALUE or NAME+=VALUE. For an
 * array, items has the words between the brackets; otherwise it is NULL.
 */
void assign(struct scope *scope, struct word assignment,
	    const struct word *items);

/* Carries out ((EXPRESSION)), which is a test, or a step such as N+=1. */
enum truth builtin_arithmetic(struct scope *scope, const char *expression);

/*
 * If the count words are one of the shell's own commands, carries it out, sets
 * *outcome and returns true. The values of a declaration are assigned already.
 */
bool builtin_run(struct scope *scope, const struct word *words, size_t count,
		 enum truth *outcome);

#endif
