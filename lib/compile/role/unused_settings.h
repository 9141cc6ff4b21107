/*
 * Some settings are valid but can have no effect on a given role, such as
 * moe_backend for a model without experts. This module finds them, so that
 * compile can tell the user and no key is silently ignored.
 *
 * A role is one kind of worker in a deployment: aggregated, prefill, decode or
 * encoder.
 */
#ifndef COMPILE_ROLE_UNUSED_SETTINGS_H
#define COMPILE_ROLE_UNUSED_SETTINGS_H

#include "compile/role/role.h"

/*
 * Appends one sentence to the JSON array `notes`, the messages for the user,
 * for each setting that has no effect on the role, with the reason.
 * role_lay_out() must have succeeded on the role.
 */
void unused_settings_note(json_t *notes, const struct role *role);

#endif
