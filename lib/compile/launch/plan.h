/*
 * A launch plan says which programs make up the deployment that aisim
 * predicted, with which settings, and on which hosts, GPUs and ports. This
 * module makes the plan, and script.c or kubernetes.c prints it.
 *
 * The hosts' addresses are not known yet, so the plan refers to them as the
 * shell variables $HOST0, $HOST1 and so on. Some servers take settings from a
 * YAML file; the script writes each such file into the folder $files.
 *
 * A role is a group of identical workers (aggregated, prefill, decode or
 * encoder), and a replica is one of those workers. The role set holds all the
 * roles of the deployment. An invocation is one run of a server, a router or a
 * benchmark client: the program and the values of its knobs. A knob is one
 * setting of a program, under a name that is the same for every engine.
 */
#ifndef COMPILE_LAUNCH_PLAN_H
#define COMPILE_LAUNCH_PLAN_H

#include "base/alloc.h"
#include "compile/launch/invocation.h"
#include "compile/role/role_set.h"

/* The file of a plan's chat template, and the shell code for its path. */
#define PLAN_TEMPLATE_FILE "chat_template.jinja"
#define PLAN_TEMPLATE_PATH "\"$files/" PLAN_TEMPLATE_FILE "\""

struct plan_host {
	const struct gpu *gpu;
	int64_t used_gpus;
};

/*
 * Where one worker of a role runs. A replica that is wider than a host is
 * spread evenly over consecutive hosts, and has those to itself.
 */
struct plan_replica {
	size_t role; /* an index into the role set, and into plan.servers */
	size_t first_host, hosts;
	int64_t first_gpu, gpus; /* on each of those hosts */
	int64_t port; /* for HTTP; the replica may use the next 12 too */
};

/* What one host runs for one replica. */
struct plan_process {
	size_t host;
	struct invocation server; /* complete, with its addresses and GPUs */
	const char *wrapper; /* shell code to put before the program, or "" */

	/*
	 * The program that holds the server's host tier of KV, to be started
	 * before it. Its `program` is NULL if this process starts none.
	 */
	struct invocation cache_server;

	/*
	 * If not NULL, another host starts this process, and this sentence says
	 * so. The host then runs nothing for the replica.
	 */
	const char *started_elsewhere;
};

enum plan_target {
	PLAN_ON_HOSTS, /* replicas share a host, on ports of their own */
	PLAN_IN_PODS, /* each "host" is a pod of one replica; there is no client
		       */
};

struct plan {
	enum plan_target target;
	const struct role_set *set; /* borrowed */
	const struct launcher *launcher;
	struct arena *arena; /* the role set's; it owns the plan's texts */
	json_t *caveats;     /* sentences on how the real run will differ */

	/* The names of the variables that the user must set to secrets. */
	json_t *secrets;

	const char *chat_template; /* the text of its file, or NULL for none */

	VECTOR(struct plan_host) hosts;
	VECTOR(struct plan_replica) replicas; /* by role, and then by host */

	/* For each role of the set, what the commands of its replicas share. */
	struct invocation servers[ROLES];

	/* The router runs on host 0. Its program is NULL if none is needed. */
	struct invocation router;

	/* The client's program is NULL if it cannot send the traffic. */
	struct invocation client;
};

/*
 * Plans the launch of a role set. Each replica goes on the first host that has
 * room on its kind of GPU. The function fails if the model cannot be
 * loaded, if the configuration has a setting that its backend lacks, or for too
 * many GPUs. The caller releases the plan, even after a failure.
 */
bool plan_make(struct plan *plan, const struct role_set *set,
	       enum plan_target target, struct error *error);
void plan_release(struct plan *plan);

/*
 * Returns the process that a replica needs on one of its hosts. host is an
 * index into plan->hosts, from replica->first_host on.
 */
struct plan_process plan_process(const struct plan *plan,
				 const struct plan_replica *replica,
				 size_t host);

/* Returns the role that a replica belongs to. */
static inline const struct role *plan_role(const struct plan *plan,
					   const struct plan_replica *replica)
{
	return &plan->set->roles[replica->role];
}

/*
 * Sets [*first, *end) to the replicas of one role that start on one host, among
 * which is `replica`.
 */
void plan_neighbours(const struct plan *plan,
		     const struct plan_replica *replica,
		     const struct plan_replica **first,
		     const struct plan_replica **end);

/* Returns the shell code for a host's address, in double quotes. */
const char *plan_host_address(const struct plan *plan, size_t host);

/*
 * A function that returns the shell code by which one program names a replica
 * to another. plan_url() is the usual one: a URL in double quotes.
 */
typedef const char *plan_address_fn(const struct plan *plan,
				    const struct plan_replica *replica);
plan_address_fn plan_url;

/*
 * Sets a knob that takes a list, in the invocation `lister`, to the addresses
 * of the replicas of the role `kind`, each as the function `address` spells it.
 * It does nothing if the plan has no such role.
 */
void plan_list_replicas(const struct plan *plan, enum role_kind kind,
			plan_address_fn *address, struct invocation *lister,
			enum knob knob);

/*
 * Makes the plan's router a run of the given program, which must have the flags
 * of SGLang's router, and gives it the address of every replica but the
 * encoders, as the function `address` spells it. Its policy is round_robin if
 * the configuration's is, and otherwise cache_aware.
 */
void plan_router(struct plan *plan, const struct program *program,
		 plan_address_fn *address);

/*
 * Gives a process of a replica that spans hosts the number of those hosts and
 * its own host's index among them, from 0. Returns the port on the replica's
 * first host to which the other hosts connect.
 */
int64_t plan_join_hosts(struct plan_process *process,
			const struct plan_replica *replica);

#endif
