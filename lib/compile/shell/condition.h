/* This module decides the conditions of a script: test, [ ] and [[ ]]. */
#ifndef COMPILE_SHELL_CONDITION_H
#define COMPILE_SHELL_CONDITION_H

#include "compile/shell/scope.h"

/* Whether a command succeeds, as far as that is known without running it. */
enum truth {
	TRUTH_FALSE,
	TRUTH_UNKNOWN,
	TRUTH_LIKELY, /* an ordinary command, such as cd, which should work */
	TRUTH_TRUE,
};

/*
 * Decides the count words between a test's brackets. It compares strings and
 * integers; a test of a file, or of an unknown value, is TRUTH_UNKNOWN. For
 * -z and -n, a variable that the scope lacks is empty, as it is for ${NAME:-}.
 */
enum truth condition_test(const struct word *words, size_t count,
			  const struct scope *scope);

/* Returns the outcome of `! COMMAND`. */
enum truth truth_not(enum truth outcome);

/* Returns the outcome of `LEFT && RIGHT`, or of || if either is set. */
enum truth truth_join(enum truth left, enum truth right, bool either);

static inline enum truth truth_of(bool holds)
{
	return holds ? TRUTH_TRUE : TRUTH_FALSE;
}

#endif
