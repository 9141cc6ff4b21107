/*
 * A launcher holds all that this folder knows about one serving engine: its
 * programs and their flags, how its commands map to aisim's configuration, and
 * how several of its servers are wired together. The other files of the folder
 * never ask which engine they have. To add an engine, write a file like
 * compile/engines/vllm.c, and add it and its programs to launcher.c's lists.
 *
 * A role is a group of identical workers (aggregated, prefill, decode or
 * encoder), and a replica is one of those workers. The plan (plan.h) says which
 * programs run on which hosts, GPUs and ports, and a process is what one host
 * runs for one replica.
 */
#ifndef COMPILE_LAUNCH_LAUNCHER_H
#define COMPILE_LAUNCH_LAUNCHER_H

#include "compile/launch/client.h"
#include "compile/launch/plan.h"
#include "compile/launch/server.h"
#include "compile/objects/scaled_object.h"

/* How the servers of one engine work together. */
struct fleet_rules {
	/*
	 * Fills in plan->router, apart from its port and its timeout. It is
	 * called only if the deployment needs a router.
	 */
	void (*wire_router)(struct plan *plan);

	/*
	 * Adds what a role's servers must know of the whole plan, such as the
	 * addresses of other servers, to server, the command that all replicas
	 * of the role `kind` share. May be NULL.
	 */
	void (*wire_role)(const struct plan *plan, enum role_kind kind,
			  struct invocation *server);

	/*
	 * Completes a process that has its GPUs, host and port. It adds the
	 * ports for KV transfers, and the flags that join the hosts of a
	 * replica that spans several.
	 */
	void (*wire_process)(struct plan_process *process,
			     const struct plan *plan,
			     const struct plan_replica *replica);

	/*
	 * Which worker sends a request's first token when prefill and decode
	 * are split, as an enum first_token, or UNSET if either may.
	 */
	int first_token;

	/*
	 * A sentence that tells the user how real encoder servers will differ
	 * from the prediction, or NULL if there is nothing to tell.
	 */
	const char *encoder_caveat;
};

struct launcher {
	/*
	 * The engine's programs. The encoder is NULL if the server's own
	 * program runs encoders too.
	 */
	const struct program *server, *encoder, *router, *client;

	/* A container image whose entry point is the server, or NULL. */
	const char *image;

	/*
	 * The container image whose tags are the engine's releases, what goes
	 * before its name if it is not on Docker Hub, and what goes before the
	 * release in a tag.
	 */
	const char *release_image, *registry, *tag_prefix;

	/* What follows that image's name for each vendor's GPUs, or NULL. */
	const char *image_suffixes[VENDORS];

	/* Returns what follows the release in a tag for a GPU. May be NULL. */
	const char *(*tag_suffix)(const struct gpu *gpu, const char *release);

	struct prometheus_names prometheus;
	struct server_rules server_rules;
	struct client_rules client_rules;
	struct fleet_rules fleet_rules;
};

extern const struct launcher sglang_launcher, trtllm_launcher, vllm_launcher;

/* Returns the launcher of a backend. It never returns NULL. */
const struct launcher *launcher_of(enum backend backend);

/* Returns the backend whose program a server or a router runs. */
enum backend invocation_backend(const struct invocation *invocation);

/*
 * Returns the engine's own container image for a role's release and GPU, with
 * its tag, in the role's arena. The release is the user's text.
 */
const char *launcher_image(const struct role *role);

/* Returns every program whose commands are read. The list ends with NULL. */
const struct program *const *launcher_programs(void);

/*
 * Returns the release that a container image's tag names, in the arena:
 * "0.17.0" for "docker.io/vllm/vllm-openai:v0.17.0-cu130". Returns NULL for a
 * tag such as "latest", and for an image that is neither this engine's own nor
 * a copy of it under the same name.
 */
const char *launcher_image_release(const struct launcher *launcher,
				   const char *image, struct arena *arena);

#endif
