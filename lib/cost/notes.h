/* Settings that are legal, but can have no effect where they stand. */
#ifndef COST_NOTES_H
#define COST_NOTES_H

#include "cost/role.h"

/* Appends a note for each. */
void role_note(json_t *notes, const struct role *role);

#endif
