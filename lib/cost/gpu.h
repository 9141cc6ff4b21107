/* A GPU as its datasheet describes it. */
#ifndef COST_GPU_H
#define COST_GPU_H

#include "base/field.h"

/* Dense rates; UNSET for a type that the GPU lacks. */
struct tflops {
	double bf16, fp8, fp4, int8;
};

/* In GB/s for each GPU, one way. */
struct links {
	double in_node, across_nodes, pcie;
};

struct gpu {
	const char *name;
	int64_t memory_mib;
	double memory_gb_per_second;
	struct tflops tflops;
	struct links link_gb_per_second;
	int64_t gpus_per_node;
	int64_t watts, architecture;
};

/* By built-in name, or from a YAML file. An error inside a file has its place.
 */
bool gpu_load(struct gpu *gpu, const char *name, struct arena *arena,
	      struct error *error);

/* Appends the built-in GPUs, as a table or as JSON lines. */
bool gpu_list(struct buffer *out, bool as_table, struct error *error);

#endif
