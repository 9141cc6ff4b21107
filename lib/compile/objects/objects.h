/*
 * This module builds Kubernetes objects as JSON: the pods of one program, what
 * keeps them running, and the Services before them. launch/kubernetes.c decides
 * which a deployment needs. Every function that returns JSON returns a new
 * value.
 */
#ifndef COMPILE_OBJECTS_OBJECTS_H
#define COMPILE_OBJECTS_OBJECTS_H

#include "compile/kernel/gpu.h"
#include "compile/shell/word.h"
#include "io/json.h"
#include "record/upkeep/fault_spec.h"

#define OPTIONS_FOLDER "/etc/aisim"

/* The Secret in which the user puts the keys that clients send. */
#define KEYS_SECRET "api-keys"

/* The label that selects the pods of a program which answer HTTP. */
#define POD_LABEL "app.kubernetes.io/name"

/* One pod. Its texts are borrowed. */
struct pod {
	const char
		*label; /* the value of POD_LABEL; NULL if it serves no HTTP */
	const char *image;

	/*
	 * Any NAME=VALUE, and then the command. In a word that `expands`,
	 * Kubernetes fills in $(NAME); any other reaches the program as it is.
	 */
	const struct word *words;

	/* If not NULL, shell code that ends by running the command, as "$@". */
	const char *script;

	/* A JSON array of the variables to set from KEYS_SECRET, or NULL. */
	const json_t *secrets;

	const struct gpu *gpu; /* NULL for a router */
	int64_t gpus, port;
	int64_t cpus;		/* the cores that it is given; 0 for no limit */
	int64_t tier_bytes;	/* the host memory that it keeps KV in, or 0 */
	int64_t bootstrap_port; /* for SGLang's router to find; 0 if none */

	struct health_check readiness; /* how its probe judges it */
	int64_t grace_seconds; /* to end its requests when removed, or UNSET */

	/* The names of objects that it uses. Each may be NULL. */
	const char *options_map; /* a ConfigMap, mounted at OPTIONS_FOLDER */
	const char *ssh_secret;	 /* a Secret, mounted at /ssh */
	const char *account;	 /* a ServiceAccount */
};

/*
 * Returns a name that is valid for any object, with room for a suffix of 20
 * characters, made from the last part of a model's name.
 */
const char *object_name(const char *model, struct arena *arena);

json_t *object_deployment(const struct pod *pod, int64_t replicas,
			  struct arena *arena);

/* Pod I of a StatefulSet has the address LABEL-I.LABEL, by its Service. */
json_t *object_stateful_set(const struct pod *pod, int64_t replicas,
			    struct arena *arena);

/* Each replica is a leader, at LABEL-I.LABEL, and size - 1 workers. */
json_t *object_leader_worker_set(const struct pod *leader,
				 const struct pod *worker, int64_t replicas,
				 int64_t size, struct arena *arena);

/* A headless Service gives each pod an address, and has none of its own. */
json_t *object_service(const char *name, const struct pod *pod, bool headless);

/* `files` is a JSON object of files' texts by name, which the result shares. */
json_t *object_config_map(const char *name, json_t *files);

/* Appends a ServiceAccount that may watch the pods of its namespace. */
void objects_add_watcher(json_t *objects, const char *name);

#endif
