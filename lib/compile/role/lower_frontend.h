/* From a frontend's measured rows to what replay prices requests with. */
#ifndef COMPILE_ROLE_LOWER_FRONTEND_H
#define COMPILE_ROLE_LOWER_FRONTEND_H

#include "compile/role/role.h"

/*
 * The pools of a role that has a frontend. Of several rows, they are those of
 * the one nearest to the traffic's mean request.
 */
const struct host_row *lower_pools(const struct role *role);

/* NULL if its stages do not say what they were measured for. */
struct image_costs *lower_image_costs(const struct role *role);

#endif
