/*
 * This module examines one variant of a search: a role's worker, or the load,
 * with one choice of settings. It reads that configuration, finds any reason
 * that it cannot be deployed, and gathers what the estimate needs of it.
 * legality.h explains the terms, and keeps the variants.
 */
#ifndef COMPILE_SPACE_EXAMINE_H
#define COMPILE_SPACE_EXAMINE_H

#include "compile/space/legality.h"

/*
 * Fills in a variant of which only the scope and the points are set. What it
 * points to is in legality->arena. An illegal variant gets a skip, and is no
 * error: this fails only for a fault of the search file.
 */
bool examine_variant(struct legality *legality, struct variant *variant,
		     struct error *error);

#endif
