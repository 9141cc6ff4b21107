/* A GPU as its datasheet describes it. */
#ifndef COMPILE_KERNEL_GPU_H
#define COMPILE_KERNEL_GPU_H

#include "compile/config/dtype.h"
#include "settings/field.h"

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
	const char *device; /* as its driver calls it; may be NULL */
	int64_t memory_mib;
	double memory_gb_per_second;
	struct tflops tflops;
	struct links link_gb_per_second;
	int64_t gpus_per_node;
	int64_t multiprocessors;
	int64_t watts, architecture; /* may be UNSET */
};

struct gpus {
	struct gpu *items;
	size_t count;
};

/* Every GPU that has a name. */
bool gpu_load_all(struct gpus *gpus, struct arena *arena, struct error *error);

/* A GPU without the type's arithmetic unpacks it, and computes in bf16. */
double gpu_tflops(const struct gpu *gpu, enum dtype dtype);

/* How many are joined as in one node. In an NVLink rack, any number. */
int64_t gpu_linked(const struct gpu *gpu);

/* The link that joins this many GPUs, in GB/s. */
double gpu_link(const struct gpu *gpu, int64_t gpus);

/* From a YAML file, or else by name. An error inside a file has its place. */
bool gpu_load(struct gpu *gpu, const char *name, struct arena *arena,
	      struct error *error);

/* By name alone, in any letter case. */
bool gpu_load_named(struct gpu *gpu, const char *name, struct arena *arena,
		    struct error *error);

/* Appends the built-in GPUs, as a table or as JSON lines. */
bool gpu_list(struct buffer *out, bool as_table, struct error *error);

#endif
