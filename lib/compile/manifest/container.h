/*
 * A container is something that runs one command some number of times: a
 * container of a Kubernetes pod, a Compose service, a `docker run`, or the
 * tasks of an `srun`. The readers of this folder reduce each to this one form.
 * They know nothing of the engines' flags.
 */
#ifndef COMPILE_MANIFEST_CONTAINER_H
#define COMPILE_MANIFEST_CONTAINER_H

#include "compile/shell/scope.h"
#include "io/json.h"

/* The process that drives a GPU polls, and so keeps a core from the frontend.
 */
enum {
	CORES_PER_GPU = 1
};

/* What Kubernetes is told of a container's pod. Any member may be zero. */
struct pod_facts {
	const char *owner; /* the name of its object, such as a Deployment */
	const char *gpu;   /* what its nodes' label calls their GPU */

	/* Its readiness probe's periodSeconds and failureThreshold. */
	int64_t probe_seconds, probe_failures;

	const char *grace_seconds; /* terminationGracePeriodSeconds, as text */
};

/*
 * Any member but the scope may be left zero. Lists live in the scope's arena.
 */
struct container {
	const char *name; /* for notes */
	size_t line;
	const char *image;
	const char *role; /* what a label calls it, such as "prefill" */

	/* Without a command, the image's entry point gets the arguments. */
	const struct word *command, *arguments;
	struct scope scope; /* its environment */

	const json_t *files;	   /* the texts of files that it has, by path */
	const struct word *mounts; /* the host's files in it, as FROM:TO */

	struct word replicas; /* as written; one if the text is NULL */
	int64_t gpus;	      /* of each replica; 0 if not known */
	double cpus;	      /* the limit on its cores; 0 if it has none */

	/*
	 * The replicas are numbered, and several may make up one server. The
	 * scope is that of number 0.
	 */
	bool numbered;

	struct pod_facts pod; /* its texts live in the scope's arena */
};

/*
 * Returns the cores in a CPU limit such as "8", "1.5" or "7500m", or 0 if the
 * word is absent or no such quantity.
 */
double container_cpus(struct word limit);

#endif
