/* From a role's calibrated constants to the host's part in its spec. */
#ifndef COMPILE_ROLE_LOWER_HOST_H
#define COMPILE_ROLE_LOWER_HOST_H

#include "compile/role/role.h"

/* Whether its frontend is left to the constants, and they price images. */
bool role_calibrates_images(const struct role *role);

struct overhead lower_overhead(const struct role *role);

/* What the user's own frontend or tokenizers leave; NULL if that is nothing. */
struct intake *lower_intake(const struct role *role);

#endif
