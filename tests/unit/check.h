/* A failed check prints its place and ends the test with status 1. */
#ifndef TESTS_CHECK_H
#define TESTS_CHECK_H

#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

/* What a failure should name to be found again: a seed, a row. */
static char check_subject[512];

#define SUBJECT(...) snprintf(check_subject, sizeof(check_subject), __VA_ARGS__)

#define CHECK(condition) \
	((condition) ? (void)0 : check_failed(#condition, __FILE__, __LINE__))

#define CHECK_EQUAL(actual, expected)                                          \
	check_near((double)(actual), (double)(expected), 0, #actual, __FILE__, \
		   __LINE__)

/* The tolerance is a share of the expected value. */
#define CHECK_NEAR(actual, expected, tolerance)                              \
	check_near((double)(actual), (double)(expected), tolerance, #actual, \
		   __FILE__, __LINE__)

static inline _Noreturn void check_failed(const char *what, const char *file,
					  int line)
{
	fprintf(stderr, "%s:%d: failed: %s\n%s\n", file, line, what,
		check_subject);
	_Exit(EXIT_FAILURE);
}

static inline void check_near(double actual, double expected, double tolerance,
			      const char *what, const char *file, int line)
{
	if (fabs(actual - expected) <= tolerance * fabs(expected))
		return;
	fprintf(stderr, "got %.17g, expected %.17g\n", actual, expected);
	check_failed(what, file, line);
}

#endif
