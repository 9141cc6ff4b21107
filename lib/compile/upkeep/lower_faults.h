/* This module turns the YAML's `faults` into the lost workers of a spec. */
#ifndef COMPILE_UPKEEP_LOWER_FAULTS_H
#define COMPILE_UPKEEP_LOWER_FAULTS_H

#include "compile/config/config.h"
#include "compile/upkeep/nodes.h"

/*
 * Sets *faults to one fault for each worker that the configuration loses, in
 * order of time, in the arena. It fails if the fleet lacks a role, a replica or
 * a node that is named, or if that comes to over FAULTS_MAX.
 */
bool lower_faults(struct faults *faults, const struct config *config,
		  const struct fleet_shape *fleet, struct arena *arena,
		  struct error *error);

#endif
