/* This module computes the shell's integer arithmetic, as in $((2 * N)). */
#ifndef COMPILE_SHELL_ARITHMETIC_H
#define COMPILE_SHELL_ARITHMETIC_H

#include "compile/shell/scope.h"

/*
 * Computes an expression of decimal integers, names of variables, brackets,
 * + - * / % and comparisons, which give 1 or 0. Any $ must be expanded already.
 * It returns false for anything else, for a variable that is not a known
 * integer, and for a division by zero or a value past 32 bits.
 */
bool arithmetic_compute(const char *text, const struct scope *scope,
			int64_t *value);

#endif
