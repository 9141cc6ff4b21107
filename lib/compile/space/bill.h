/*
 * This module says what a resolved deployment is billed for: its GPUs, and
 * their price for an hour. record/fleet.h has the rule. A role is a group of
 * identical workers, such as the prefill workers.
 */
#ifndef COMPILE_SPACE_BILL_H
#define COMPILE_SPACE_BILL_H

#include "compile/role/role_set.h"
#include "record/fleet.h"
#include "record/goal.h"

/*
 * Returns the GPUs of one worker of a loaded role. The name of the hardware
 * belongs to the compile cache.
 */
struct fleet_share bill_worker_share(const struct role *role);

/* Returns the bill for all the workers of all the roles. */
struct fleet_bill bill_of(const struct role_set *set, bool whole_nodes);

/* Changes the figures to those of the same run under another bill. */
void figures_rebill(struct figures *figures, struct fleet_bill bill);

#endif
