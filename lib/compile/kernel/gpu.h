/*
 * This module loads a GPU's datasheet figures: its memory, its peak rates and
 * its links. Each GPU is a YAML file, either in a "hardware" folder of aisim's
 * data or at a path that the user gives.
 */
#ifndef COMPILE_KERNEL_GPU_H
#define COMPILE_KERNEL_GPU_H

#include "compile/config/dtype.h"
#include "settings/field.h"

/* Peak rates without sparsity. A type that the GPU lacks is UNSET. */
struct tflops {
	double bf16, fp8, fp4, int8;
};

/* Bandwidths in GB/s, for each GPU and in one direction. pcie may be UNSET. */
struct links {
	double in_node, across_nodes, pcie;
};

/* The strings belong to the arena that the GPU was loaded into. */
struct gpu {
	const char *name;	 /* as users give it, such as "h100_sxm" */
	const char *device;	 /* as the driver reports it; may be NULL */
	int64_t memory_mib;	 /* as nvidia-smi shows it */
	int64_t cuda_memory_mib; /* what the driver leaves of that */
	double memory_gb_per_second;
	struct tflops tflops;
	struct links link_gb_per_second;
	int64_t gpus_per_node;
	int64_t multiprocessors; /* how many SMs it has */
	int64_t watts;		 /* may be UNSET */
	int64_t architecture;	 /* compute capability, 90 for 9.0; or UNSET */
};

struct gpus {
	struct gpu *items;
	size_t count;
};

/* Loads every GPU of the "hardware" folders into the arena. */
bool gpu_load_all(struct gpus *gpus, struct arena *arena, struct error *error);

/*
 * Returns the GPU's peak rate on matrices of this type. A GPU that lacks the
 * type's arithmetic unpacks the weights, and so computes at its bf16 rate.
 */
double gpu_tflops(const struct gpu *gpu, enum dtype dtype);

/*
 * Returns how many GPUs can talk at the in_node bandwidth: gpus_per_node, or
 * INT64_MAX in an NVLink rack, where nodes are joined as fast as the GPUs
 * within one.
 */
int64_t gpu_linked(const struct gpu *gpu);

/* Returns the GB/s of the slowest link in a group of this many GPUs. */
double gpu_link(const struct gpu *gpu, int64_t gpus);

/*
 * Returns the GB/s between two pools of workers that have this many GPUs in
 * all. They take the fast link only if that joins every one of them.
 */
double gpu_link_between(const struct gpu *one, const struct gpu *other,
			int64_t gpus);

/*
 * Loads the YAML file at name if there is one, and otherwise the GPU of that
 * name. An error inside a file has its file and line.
 */
bool gpu_load(struct gpu *gpu, const char *name, struct arena *arena,
	      struct error *error);

/*
 * Loads a GPU by its name, in any letter case, and never takes that for a path.
 * The error for an unknown name suggests the nearest.
 */
bool gpu_load_named(struct gpu *gpu, const char *name, struct arena *arena,
		    struct error *error);

/* Appends all the named GPUs to out, as a table or as JSON lines. */
bool gpu_list(struct buffer *out, bool as_table, struct error *error);

#endif
