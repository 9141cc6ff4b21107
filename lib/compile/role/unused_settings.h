/* Settings that are legal, but can have no effect where they stand. */
#ifndef COMPILE_ROLE_UNUSED_SETTINGS_H
#define COMPILE_ROLE_UNUSED_SETTINGS_H

#include "compile/role/role.h"

/* Appends a note for each. */
void unused_settings_note(json_t *notes, const struct role *role);

#endif
