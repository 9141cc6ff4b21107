/*
 * This module makes one side of a deployment with separate prefill and decode
 * workers better than any real one. A replay then shows the best that the other
 * side can do, whatever it is paired with. If that is not good enough, a search
 * rules out all the pairings at once.
 */
#ifndef COMPILE_LAB_IDEAL_H
#define COMPILE_LAB_IDEAL_H

#include "record/engine_spec.h"

/*
 * Turns the workers of ROLE_PREFILL or ROLE_DECODE into one that is very fast
 * and never full, and makes transfers free. It writes to the engine's worker
 * and transfer, so those must not be shared.
 */
void ideal_replace(struct engine_spec *engine, enum role_kind role);

#endif
