/*
 * A server spends CPU time that no GPU kernel accounts for. This module turns a
 * role's calibration constants into the two parts of a spec that carry that
 * time: the overhead of each forward pass, and the intake, which is the work on
 * a request before the scheduler sees it.
 *
 * A role is one kind of worker in a deployment: aggregated, prefill, decode or
 * encoder. A spec is the file of plain numbers that aisim-compile writes and
 * the simulator, aisim-replay, runs. To lower a setting is to turn it into
 * those numbers. Calibration constants are values fitted to measurements of
 * real servers.
 */
#ifndef COMPILE_ROLE_LOWER_HOST_H
#define COMPILE_ROLE_LOWER_HOST_H

#include "compile/role/role.h"

/*
 * Returns whether the time to preprocess the role's images comes from a
 * calibration constant. It does not if the role's YAML gives measured CPU
 * stages (a `frontend`), if its model has no vision encoder, or if the constant
 * is 0.
 */
bool role_calibrates_images(const struct role *role);

/*
 * Returns the CPU's times in each forward pass. All are 0 unless the role is
 * timed by formulas fitted to measured kernels (role_uses_fits()).
 */
struct overhead lower_overhead(const struct role *role);

/* Returns the same for one pass of the drafter of a role that has one. */
struct overhead lower_drafter_overhead(const struct role *role);

/* Returns what the host adds to a pass that verifies drafts. */
double lower_verify_ms(const struct role *role);

/*
 * Returns the role's intake, in its arena, or NULL if that takes no time. The
 * YAML's `frontend` and `tokenization` keys let users time such work
 * themselves. Those stages are not part of the intake, which leaves out the
 * work that they cover.
 */
struct intake *lower_intake(const struct role *role);

/* Returns the time to parse the chat template for each request, often 0. */
double role_template_ms(const struct role *role);

#endif
