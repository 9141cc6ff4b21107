/*
 * This module converts between a prediction (the configuration of one
 * deployment and its traffic) and the commands that really serve it: "vllm
 * serve", a router, a benchmark client and the like. It is behind
 * aisim-compile's --from-launch, --emit launch and --emit kubernetes, and this
 * is the only header of the folder that other code includes.
 *
 * To read, parse.h finds the programs in a script or a manifest, sighting.h
 * reads their flags, and deployment.h turns those into configuration keys.
 *
 * To write, plan.h decides which programs run where, format.h spells each as a
 * command, and script.c or kubernetes.c prints them.
 *
 * Whatever differs between the engines is in vllm.c, sglang.c and trtllm.c,
 * behind launcher.h.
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

/*
 * Builds a configuration document from three layers, each of which overrides
 * the one before: the YAML file at path (which may be NULL), the shell commands
 * of --from-launch, and settings such as --set. No command is run. Each
 * value of commands is a script, a manifest, or @FILE for the text of a file.
 *
 * In a search, the commands only fill in what the file and the settings leave
 * out, and never the layouts or the replicas.
 *
 * Every flag of the commands adds a sentence to the JSON array notes that says
 * whether the prediction takes it into account. The caller releases the
 * document, even after a failure.
 */
bool launch_open(struct document *document, const char *path,
		 const struct settings *commands,
		 const struct settings *settings, json_t *notes,
		 struct error *error);

/*
 * Returns whether the file holds a script or a manifest, and so no
 * configuration. It is false for a file that cannot be read.
 */
bool launch_recognize(const char *path);

#endif
