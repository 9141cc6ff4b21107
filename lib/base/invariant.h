/* A broken invariant is a bug, never bad input: it aborts in every build. */
#ifndef BASE_INVARIANT_H
#define BASE_INVARIANT_H

#define INVARIANT(condition)   \
	((condition) ? (void)0 \
		     : invariant_failed(#condition, __FILE__, __LINE__))

_Noreturn void invariant_failed(const char *condition, const char *file,
				int line);

#endif
