/* Which hosts, GPUs and ports each replica gets. */
#ifndef COMPILE_LAUNCH_HOSTS_H
#define COMPILE_LAUNCH_HOSTS_H

#include "base/alloc.h"
#include "compile/role/role_set.h"

enum {
	FRONT_PORT = 8000 /* on host 0, where the clients connect */
};

/* The other ports of a server, above its own. */
enum {
	BOOTSTRAP_OFFSET = 1,
	LEADER_OFFSET = 2, /* SGLang takes several from there */
	ENCODER_OFFSET = 12,
};

/* A replica has the same GPUs on each of a run of hosts. */
struct seat {
	size_t role; /* in the cast */
	size_t host, hosts;
	int64_t first_gpu, gpus;
	int64_t port; /* it may use the next 12 too */
};

struct host {
	const struct gpu *gpu;
	int64_t used;
};

struct seating {
	VECTOR(struct host) hosts;
	VECTOR(struct seat) seats; /* by role, and then by host */
};

/*
 * A replica takes the first host of its GPU that has room. One that is wider
 * than a host is spread evenly over hosts of its own.
 */
struct seating seating_of(const struct role_set *set);
void seating_release(struct seating *seating);

#endif
