#include "compile/role/footprint.h"

enum {
	RUNTIME_MIB = 3584
};

/* Returns the tower's activations when it encodes this many outputs at once. */
static double tower_activation_bytes(const struct role *role, int64_t outputs)
{
	const struct tower *tower = role->model.tower;
	double patches = (double)outputs * (double)(tower->geometry.merge *
						    tower->geometry.merge);
	double bytes =
		6 * patches * (double)tower->hidden_size +
		(double)outputs * (double)role->forward.bytes_per_image_output;

	return fmax(bytes, 32 * MIB);
}

static double activation_bytes(const struct role *role)
{
	if (role->kind == ROLE_ENCODER)
		return tower_activation_bytes(
			role, image_geometry_most_outputs(&role->geometry));

	struct server_facts facts = role_facts(role);
	double bytes = role->backend->memory->activation_bytes(&facts);

	if (role->model.tower)
		bytes += tower_activation_bytes(role, facts.pass_tokens);
	return bytes;
}

static int64_t nccl_bytes(int64_t gpus)
{
	if (gpus == 1)
		return 0;
	return (gpus == 2 ? 342 : 392) * MIB;
}

struct footprint footprint_of_role(const struct role *role,
				   int64_t loaded_bytes)
{
	return (struct footprint){
		.total = role->gpu.memory_mib * MIB,
		.loaded = loaded_bytes,
		/* The bound keeps sums of bytes from overflowing. */
		.activations = (int64_t)fmin(activation_bytes(role), 1e18),
		.nccl = nccl_bytes(role_gpus(role)),
		.runtime = RUNTIME_MIB * MIB,
	};
}
