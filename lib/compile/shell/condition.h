/* This module decides the conditions of a script: test, [ ] and [[ ]]. */
#ifndef COMPILE_SHELL_CONDITION_H
#define COMPILE_SHELL_CONDITION_H

#include "compile/shell/scope.h"

/* Whether a command succeeds, as far as that is known without running it. */
enum outcome {
	OUTCOME_FALSE,
	OUTCOME_UNKNOWN,
	OUTCOME_LIKELY, /* an ordinary command, such as cd, which should work */
	OUTCOME_TRUE,
};

/*
 * Decides the count words between a test's brackets. It compares strings and
 * integers; a test of a file, or of an unknown value, is OUTCOME_UNKNOWN. For
 * -z and -n, a variable that the scope lacks is empty, as it is for ${NAME:-}.
 */
enum outcome condition_test(const struct word *words, size_t count,
			    const struct scope *scope);

/* Returns the outcome of `! COMMAND`. */
enum outcome outcome_not(enum outcome outcome);

/* Returns the outcome of `LEFT && RIGHT`, or of || if either is set. */
enum outcome outcome_join(enum outcome left, enum outcome right, bool either);

static inline enum outcome outcome_of(bool holds)
{
	return holds ? OUTCOME_TRUE : OUTCOME_FALSE;
}

#endif
