/*
 * A scope holds the variables that a script or a container has set so far. The
 * environment of aisim itself is never read. Setting a variable leaves older
 * copies of the struct as they were, so a copy is a snapshot, or a subshell.
 */
#ifndef COMPILE_SHELL_SCOPE_H
#define COMPILE_SHELL_SCOPE_H

#include "base/error.h"
#include "compile/shell/word.h"

/* The array that holds $1, $2 and so on. */
#define PARAMETERS "@"

struct variable {
	const char *name;

	/* The items of an array, or else one value. NULL after `unset`. */
	const struct word *values;
	bool exported;
	const struct variable *older; /* the one that was set before it */

	/* The rest is private to scope.c. */
	size_t serial; /* one more than that of `older` */
	const struct name_tree *all, *exports; /* as of when it was set */
};

struct scope {
	const struct variable *newest;
	struct arena *arena; /* owns the variables and their texts */
	size_t *work;	     /* see scope_spend(); shared by all copies */
};

/* Returns a scope without variables, which lives as long as the arena. */
struct scope scope_new(struct arena *arena);

/* Returns the newest record of a variable, or NULL if it has none. */
const struct variable *scope_find(const struct scope *scope, const char *name);

/* Returns a variable's first value. Its text is NULL if it is not set. */
struct word scope_value(const struct scope *scope, const char *name);

/*
 * Each of these sets a variable, and borrows the name and the texts. A variable
 * that was exported stays so. scope_set_list() unsets it if values is NULL.
 */
void scope_set(struct scope *scope, const char *name, struct word value);
void scope_set_list(struct scope *scope, const char *name,
		    const struct word *values);
void scope_export(struct scope *scope, const char *name, struct word value);

/* Exports the variable of a word NAME=VALUE. Any other word is ignored. */
void scope_export_assignment(struct scope *scope, struct word assignment);

/* Returns the value of a variable that is set to something unknown. */
struct word scope_unknown(const struct scope *scope, const char *name);

/*
 * Records that the environment has variables whose very names are unknown, such
 * as those of a file that is not read. scope_has_unseen() then returns true.
 */
void scope_add_unseen(struct scope *scope);
bool scope_has_unseen(const struct scope *scope);

/*
 * Exports a variable by its name alone, as `docker run -e NAME` does. If it has
 * no value, it takes one from outside, and scope_inherits() then returns true.
 */
void scope_export_name(struct scope *scope, const char *name);
bool scope_inherits(const struct scope *scope, const char *name);

/* Returns the exported variables as words NAME=VALUE, oldest first. */
const struct word *scope_environment(const struct scope *scope);

/*
 * Loops, functions and variables that double can make a short text endless, so
 * their work is counted, roughly in bytes of memory. scope_spend() adds to the
 * count, and returns whether it is still within the limit. Past the limit,
 * expansions give nothing more, and scope_check_work() fails with ERROR_LIMIT.
 */
bool scope_spend(const struct scope *scope, size_t work);
bool scope_check_work(const struct scope *scope, struct error *error);

/* Returns the length of the variable's name that starts the text, or 0. */
size_t variable_name_length(const char *text);

#endif
