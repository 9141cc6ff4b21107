/*
 * A launcher holds all that this folder knows about one serving engine: its
 * programs and their flags, how its commands map to aisim's configuration, and
 * how several of its servers are wired together. The other files of the folder
 * never ask which engine they have. To add an engine, write a file like vllm.c,
 * and add its row to the list in launcher.c.
 */
#ifndef COMPILE_LAUNCH_LAUNCHER_H
#define COMPILE_LAUNCH_LAUNCHER_H

#include "compile/launch/client.h"
#include "compile/launch/plan.h"
#include "compile/launch/server.h"

/* How the servers of one engine work together. */
struct fleet_rules {
	/*
	 * Fills in plan->router, apart from its port and its timeout. It is
	 * called only if the deployment needs a router.
	 */
	void (*wire_router)(struct plan *plan);

	/*
	 * Adds what a role's servers must know of the whole plan, such as the
	 * addresses of other servers, to the command that they share. May be
	 * NULL.
	 */
	void (*wire_role)(const struct plan *plan, enum role_kind kind,
			  struct invocation *server);

	/*
	 * Completes a process that has its GPUs, host and port. It adds the
	 * ports for KV transfers, and joins the hosts of a wide replica.
	 */
	void (*wire_process)(struct plan_process *process,
			     const struct plan *plan,
			     const struct plan_replica *replica);

	/*
	 * The enum first_token of the worker that sends a request's first token
	 * when prefill and decode are split, or UNSET if either may.
	 */
	int first_token;

	/* A server deals requests to its data-parallel ranks in turn. */
	bool ranks_take_turns;

	/*
	 * The caveat for a plan with encoder servers, or NULL if none is due.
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

	struct server_rules server_rules;
	struct client_rules client_rules;
	struct fleet_rules fleet_rules;
};

extern const struct launcher sglang_launcher, trtllm_launcher, vllm_launcher;

/* Returns the launcher of a backend. It never returns NULL. */
const struct launcher *launcher_of(enum backend backend);

/* Returns the backend that a launcher is for. */
enum backend launcher_backend(const struct launcher *launcher);

#endif
