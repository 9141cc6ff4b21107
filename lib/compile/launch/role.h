/* Between a role and the knobs of its servers. */
#ifndef COMPILE_LAUNCH_ROLE_H
#define COMPILE_LAUNCH_ROLE_H

#include "compile/launch/invocation.h"
#include "compile/role/memory.h"

/*
 * What all the role's replicas have in common: everything but addresses and
 * GPUs. Where the engine cannot do what was scored, it says so in caveats.
 */
bool role_to_server(struct invocation *server, const struct role *role,
		    const struct memory *memory, json_t *caveats,
		    struct error *error);

/* Which role a server has. It fails only if the flags leave that open. */
bool server_role(enum role_kind *kind, struct invocation *server,
		 struct error *error);

/* What the engines' defaults depend on. */
struct server_setting {
	enum role_kind kind;
	const struct model *checkpoint;
	const struct gpu *gpu; /* NULL unless there is exactly one */
};

/*
 * Adds to keys what a server decides, defaults included, by dotted path. Paths
 * that start with "engine." are whole; the others are
 * inside the role. A key that it leaves unset is null.
 */
bool server_to_keys(json_t *keys, struct invocation *server,
		    const struct server_setting *setting, struct error *error);

/* The attention kernel that SGLang chooses on Blackwell needs larger pages. */
static inline int64_t sglang_default_page(const struct gpu *gpu)
{
	return gpu->architecture / 10 == 10 ? 64 : 1;
}

#endif
