/* Versions of the engines, as their users write them. */
#ifndef BACKEND_VERSION_H
#define BACKEND_VERSION_H

#include <stdbool.h>

/*
 * By their dotted numbers, after any "v". A version that is NULL, or is no
 * number, such as "nightly", is the newest.
 */
bool version_is_before(const char *version, const char *bound);

/* Whether two agree in their first three parts, without any "+build". */
bool version_same_release(const char *a, const char *b);

#endif
