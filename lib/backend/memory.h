/*
 * An engine's memory rules say how it divides a GPU's memory, and so how much
 * is left for the KV cache. Each engine's are in NAME_memory.c, as functions of
 * plain numbers. compile/role/memory.c applies them to a role.
 *
 * A role is one kind of worker in a deployment: aggregated, prefill, decode or
 * encoder. A full pass is a forward pass with as many prompt tokens as the
 * engine allows. The memory flag is the engine's own fraction, such as vLLM's
 * --gpu-memory-utilization.
 */
#ifndef BACKEND_MEMORY_H
#define BACKEND_MEMORY_H

#include "backend/server_facts.h"

/* The memory of one GPU, and all that uses it but the KV cache, in bytes. */
struct footprint {
	int64_t total;
	int64_t loaded; /* weights, vision tower and embedding cache */
	int64_t activations;
	int64_t nccl;	 /* the buffers of collectives */
	int64_t runtime; /* what else the process holds, such as CUDA's own */
};

struct memory_rules {
	/*
	 * Returns an estimate of the language model's activations on one GPU in
	 * a full pass. The facts must have the model, layout and pass_tokens.
	 */
	double (*activation_bytes)(const struct server_facts *facts);

	/*
	 * Returns the bytes that one GPU has for KV when the engine's memory
	 * flag is `fraction`. A negative result says how much is lacking.
	 */
	int64_t (*kv_bytes)(double fraction, const struct footprint *footprint);

	/* One block of the KV cache is a placeholder that no request gets. */
	bool keeps_null_block;

	/*
	 * The engine always limits the context, to the model's own if no other
	 * is given, and does not start unless its cache can hold that much.
	 */
	bool context_must_fit;
};

/* Returns the sum of the footprint's uses. */
int64_t footprint_used(const struct footprint *footprint);

/*
 * How many activation tensors are alive at the peak of a pass, at a
 * tensor-parallel size of 1, of 2 or 3, and of 4 or more. The values are
 * AIConfigurator's.
 */
struct live_tensors {
	double on_one_gpu, on_two_gpus, on_four_or_more;
};

/*
 * Returns the bytes of the activation tensors that `live` counts for
 * facts->layout.tensor, doubled for a model with experts. Each tensor has
 * pass_tokens times query_width 16-bit values, with hidden_size in place of
 * query_width under latent attention.
 */
double live_tensor_bytes(const struct live_tensors *live,
			 const struct server_facts *facts);

#endif
