/*
 * A role's host_profile names a table of measured frontend times (the CPU work
 * before the scheduler; see frontend.h). This module takes from that table the
 * rows that fit the role's model and traffic. config_load_files() calls it.
 */
#ifndef COMPILE_CONFIG_HOST_PROFILE_H
#define COMPILE_CONFIG_HOST_PROFILE_H

#include "compile/config/config.h"

/*
 * Replaces the host_profile of the aggregated or prefill role, and that of the
 * encoder, with a frontend in context->arena. It then refuses any frontend,
 * also one written in the YAML, that was measured for another model, setting or
 * image. If a row is missing, the hint has the command that measures it. An
 * error inside a table has that file's path and line.
 */
bool host_profiles_load(struct config *config,
			const struct field_context *context);

#endif
