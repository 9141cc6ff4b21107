/* Which of the residuals in share/serving/ranges.yaml hold for a prediction. */
#ifndef COMPILE_ROLE_RANGE_LOOKUP_H
#define COMPILE_ROLE_RANGE_LOOKUP_H

#include "compile/role/role_set.h"
#include "record/error_ranges.h"

/*
 * The cast must have its kernels. There are none unless each role is timed as
 * the measured runs were: by fits, with the built-in constants. The memory is
 * its catalog's, and errors have their place.
 */
bool range_lookup(struct error_ranges *ranges, const struct role_set *set,
		  struct error *error);

#endif
