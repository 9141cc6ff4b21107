/*
 * A server spends CPU time that no GPU kernel accounts for. This module turns a
 * role's calibration constants into the two parts of a spec that carry that
 * time: the overhead of each forward pass, and the intake, which is the work on
 * a request before the scheduler sees it.
 */
#ifndef COMPILE_ROLE_LOWER_HOST_H
#define COMPILE_ROLE_LOWER_HOST_H

#include "compile/role/role.h"

/*
 * Returns whether calibration constants price the preprocessing of the role's
 * images. They do not if the role has a frontend of its own, or no tower.
 */
bool role_calibrates_images(const struct role *role);

/* Returns the host's time in each pass. It is 0 unless the role uses fits. */
struct overhead lower_overhead(const struct role *role);

/*
 * Returns the role's intake, in its arena, or NULL if that takes no time. Work
 * that the user's own frontend or tokenizers already price is left out.
 */
struct intake *lower_intake(const struct role *role);

#endif
