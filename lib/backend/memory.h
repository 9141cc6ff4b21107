/*
 * An engine's memory rules say how it divides a GPU's memory: how much is left
 * for the KV cache, and which pools the cache is cut into (cache_plan.h). Each
 * engine's are in NAME_memory.c, as functions of plain numbers.
 * compile/role/memory.c applies them to a worker.
 *
 * A full pass is a forward pass with as many prompt tokens as the engine
 * allows. The memory flag is the engine's own fraction, such as vLLM's
 * --gpu-memory-utilization. The facts that these functions take must be those
 * of a worker whose layout and settings are settled.
 */
#ifndef BACKEND_MEMORY_H
#define BACKEND_MEMORY_H

#include "backend/cache_plan.h"
#include "backend/server_facts.h"

/* The memory of one GPU, and what any engine puts in it but KV, in bytes. */
struct footprint {
	int64_t total;	     /* what CUDA offers, which nvidia-smi overstates */
	int64_t context;     /* the CUDA context of one process */
	int64_t collectives; /* the buffers that join the worker's GPUs */
	int64_t loaded;	     /* weights, vision tower and embedding cache */
	int64_t activations; /* their peak in a full pass */
};

struct memory_rules {
	/* Returns the value of the memory flag when it is left out. */
	double (*default_fraction)(const struct server_facts *facts);

	/*
	 * Returns an estimate of the peak of activations on one GPU. The vision
	 * tower's own peak is tower_bytes. `samples` says whether this GPU
	 * picks the tokens, which in a pipeline only the last stage does.
	 */
	double (*activation_bytes)(const struct server_facts *facts,
				   double tower_bytes, bool samples);

	/*
	 * Returns the bytes that one GPU has for all the pools when the memory
	 * flag is `fraction`. A negative result says how much is lacking.
	 */
	int64_t (*kv_bytes)(const struct server_facts *facts, double fraction,
			    const struct footprint *footprint);

	/* Cuts the budget into pools. The budget's bytes may be negative. */
	struct cache_plan (*plan_cache)(const struct server_facts *facts,
					const struct cache_budget *budget);

	/*
	 * Returns the least bytes that the engine still needs to start once the
	 * pools are made. It is NULL if kv_bytes() has already allowed for
	 * them.
	 */
	int64_t (*warm_up_bytes)(const struct server_facts *facts);

	/* One block of the KV cache is a placeholder that no request gets. */
	bool keeps_null_block;

	/*
	 * The engine always limits the context, to the model's own if no other
	 * is given, and does not start unless its cache can hold that much.
	 */
	bool context_must_fit;
};

/* Returns the bytes that are free before the model is loaded. */
int64_t footprint_free_at_start(const struct footprint *footprint);

/* Returns the bytes that are free at the peak of a pass, were there no KV. */
int64_t footprint_free_at_peak(const struct footprint *footprint);

/*
 * Returns the bytes of the tensors that are alive together on one GPU in a full
 * pass, without those of routed experts: a few copies of the hidden state, and
 * the inside of one MLP.
 */
double layer_tensor_bytes(const struct server_facts *facts);

/*
 * Returns the bytes that one GPU keeps for the inputs and outputs of routed
 * experts, or 0 for a dense model.
 */
double expert_workspace_bytes(const struct server_facts *facts);

/*
 * Returns the bytes that fused expert kernels take on one GPU in place of that
 * workspace. They hold them only while a layer runs.
 */
double fused_expert_bytes(const struct server_facts *facts);

#endif
