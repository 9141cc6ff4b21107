/*
 * This module gives the programs of a launch plan the flags of engine.api,
 * which are those that clients depend on (see backend/api/api_flags.h). If they
 * were read from another engine's command, it translates them.
 */
#ifndef COMPILE_LAUNCH_API_WRITE_H
#define COMPILE_LAUNCH_API_WRITE_H

#include "compile/launch/plan.h"

/*
 * Adds the flags to the plan's servers, router and client, which must all be
 * planned, and fills in plan->secrets and plan->chat_template. Each flag that
 * is left out, or needs something of the user, adds to plan->caveats.
 */
void api_write(struct plan *plan);

/*
 * Adds to the JSON array warnings what a report must say of the flags: those
 * that are lost by a change of engine, and an API key that is in doubt.
 */
void api_warn(json_t *warnings, const struct role_set *set);

#endif
