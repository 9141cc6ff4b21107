/*
 * This generates random text from a pattern, for tests that need many varied
 * configurations. In a pattern, "(a|b|c)" is one of the three alternatives,
 * which are patterns too and may be empty. "#2-64" is an integer from 2 to 64,
 * whose logarithm is spread evenly, so that small values are common. Any other
 * character stands for itself.
 */
#ifndef TESTS_PATTERN_H
#define TESTS_PATTERN_H

#include <math.h>

#include "base/buffer.h"
#include "base/random.h"

/* Returns the '|', ')' or NUL that ends the alternative which starts at at. */
static const char *pattern_end(const char *at)
{
	for (int depth = 0; *at && (depth || !strchr("|)", *at)); at++) {
		if (*at == '(')
			depth++;
		else if (*at == ')')
			depth--;
	}
	return at;
}

/* Appends an integer in the range at at, and returns the text after it. */
static const char *pattern_number(struct buffer *out, const char *at,
				  struct random *random)
{
	char *end;
	double low = (double)strtol(at, &end, 10) + 1;
	double high = (double)strtol(end + 1, &end, 10) + 2;

	buffer_printf(out, "%.0f",
		      floor(low * pow(high / low, random_unit(random))) - 1);
	return end;
}

/* Appends one random text that the pattern allows. */
static void pattern_expand(struct buffer *out, const char *at,
			   struct random *random)
{
	while (*at && !strchr("|)", *at)) {
		if (*at == '#') {
			at = pattern_number(out, at + 1, random);
		} else if (*at == '(') {
			const char *chosen = at + 1;

			/* The nth replaces the choice one time in n. */
			for (int64_t n = 0; *at != ')';
			     at = pattern_end(at + 1))
				if (random_between(random, 0, n++) == 0)
					chosen = at + 1;
			pattern_expand(out, chosen, random);
			at++;
		} else {
			buffer_add(out, at++, 1);
		}
	}
}

#endif
