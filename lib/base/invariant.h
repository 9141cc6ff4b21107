/*
 * INVARIANT() states a condition that only a bug in aisim can break. If it is
 * false, the program prints it with its file and line, and aborts. Unlike
 * assert(), it stays on in every build. Bad input gets a struct error instead.
 */
#ifndef BASE_INVARIANT_H
#define BASE_INVARIANT_H

#define INVARIANT(condition)   \
	((condition) ? (void)0 \
		     : invariant_failed(#condition, __FILE__, __LINE__))

/* Prints the broken condition and aborts. Only INVARIANT() calls this. */
_Noreturn void invariant_failed(const char *condition, const char *file,
				int line);

#endif
