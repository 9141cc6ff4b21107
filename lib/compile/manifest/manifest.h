/*
 * This module finds the containers in YAML that describes a deployment:
 * Kubernetes objects, a Compose file, or the Helm values of vLLM's production
 * stack. It runs nothing, and asks no cluster.
 */
#ifndef COMPILE_MANIFEST_MANIFEST_H
#define COMPILE_MANIFEST_MANIFEST_H

#include "compile/manifest/container.h"

struct manifest_request {
	struct word text;   /* with the number of its first line */
	const char *folder; /* what relative paths start with: "" or "DIR/" */
	struct scope scope; /* an empty one, for its arena and work limit */
	json_t *notes;	    /* gets a warning for whatever is left out */
	struct error *error;

	/* Gets each autoscaler's keys, under the name of what it scales, or
	 * null for one that is left out. */
	json_t *autoscalers;

	/* Takes each container, which is valid only during the call. */
	bool (*visit)(const struct container *container, void *state);
	void *state;
};

/* Returns whether a text is YAML or JSON, and so no shell script. */
bool manifest_recognize(const char *text);

/* Returns whether a text is valid YAML of a kind that manifest_read() takes. */
bool manifest_is_known(const char *text);

/*
 * Visits each container that keeps running, in order. It fails if a visit does,
 * or, with error->line set, for bad YAML, YAML of another kind, or a Helm
 * template that has not been rendered.
 */
bool manifest_read(const struct manifest_request *request);

#endif
