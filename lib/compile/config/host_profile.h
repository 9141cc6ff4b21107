/* From a host_profile to the frontend that it names. */
#ifndef COMPILE_CONFIG_HOST_PROFILE_H
#define COMPILE_CONFIG_HOST_PROFILE_H

#include "compile/config/config.h"

/*
 * Gives the front role and the encoder pool the frontends that their profiles
 * name. Any frontend that was measured for another prediction is refused.
 * Errors inside a table have their place.
 */
bool host_profiles_load(struct config *config,
			const struct field_context *context);

#endif
