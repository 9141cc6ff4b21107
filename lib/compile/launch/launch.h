/*
 * This module turns a prediction (the configuration of one deployment and its
 * traffic) into the commands that really serve it: "vllm serve", a router, a
 * benchmark client and the like. It is behind aisim-compile's --emit launch and
 * --emit kubernetes. plan.h decides which programs run where, format.h spells
 * each as a command, and script.c or kubernetes.c prints them.
 *
 * The folder also says what the programs' flags mean, which compile/from_launch
 * needs to go the other way. Whatever differs between the engines is in
 * compile/engines, behind launcher.h.
 */
#ifndef COMPILE_LAUNCH_LAUNCH_H
#define COMPILE_LAUNCH_LAUNCH_H

#include "compile/role/role_set.h"

/*
 * Appends to out a bash script that starts the servers of every role in the
 * set, and that can also benchmark them. A role is a group of identical
 * workers: aggregated, prefill, decode or encoder. Each role's model must fit
 * in its GPUs' memory. Each way in which the real deployment will differ from
 * the prediction is listed at the top of the script, and appended to the JSON
 * array notes.
 *
 * It fails, with nothing appended, if the configuration has a setting that its
 * backend lacks, or more GPUs than a script may launch.
 */
bool launch_write(struct buffer *out, const struct role_set *set, json_t *notes,
		  struct error *error);

/*
 * Appends Kubernetes manifests for the same servers and their router, as YAML
 * documents. In all else it is like launch_write().
 */
bool launch_write_kubernetes(struct buffer *out, const struct role_set *set,
			     json_t *notes, struct error *error);

#endif
