/*
 * Kernels are measured one at a time, and a running server is slower or faster
 * than their sum. A calibration is a list of constants that close that gap. A
 * constant may be limited to one backend, to its older versions, or to one
 * generation of GPUs.
 *
 * The built-in list is share/serving/calibration.yaml, and engine.calibration
 * adds the user's own. This module reads such lists and looks constants up.
 * compile/forward/calibrated.h applies them, and docs/reference/constants.md
 * says what each one means.
 */
#ifndef COMPILE_CONFIG_CALIBRATION_H
#define COMPILE_CONFIG_CALIBRATION_H

#include "settings/field.h"

enum constant_name {
	/*
	 * Factors on the time of kernels. Each is 1 unless it is given. Where a
	 * name has an _EXCESS partner, the plain one multiplies the time that
	 * the GPU's datasheet explains, and the partner multiplies the rest.
	 * SHARED is a shared expert, and TOWER is the vision encoder.
	 */
	CONSTANT_ARITHMETIC,
	CONSTANT_GEMM,
	CONSTANT_GEMM_EXCESS,
	CONSTANT_EXPERTS,
	CONSTANT_EXPERTS_EXCESS,
	CONSTANT_WIDE_EXCESS, /* of the experts behind an all-to-all */
	CONSTANT_SHARED_EXCESS,
	CONSTANT_FP8_EXCESS,	 /* on GEMM_EXCESS, in fp8 without blocks */
	CONSTANT_BLOCK_EXPERTS,	 /* on experts in block-scaled fp8 */
	CONSTANT_PADDED_EXPERTS, /* in its place, if they have empty rows */
	CONSTANT_ONE_TOKEN,	 /* on the experts of the smallest batches */
	CONSTANT_ROUTING,	 /* on the copies of tokens for their experts */
	CONSTANT_SPARSE_EXCESS,	 /* for a decode's whole sparse attention */
	CONSTANT_COLLECTIVE,
	CONSTANT_COLLECTIVE_EXCESS,
	CONSTANT_PREFILL_ATTENTION,
	CONSTANT_PREFILL_EXCESS, /* on top of PREFILL_ATTENTION */
	CONSTANT_DECODE_ATTENTION,
	CONSTANT_ELEMENTWISE,
	CONSTANT_TOWER,
	CONSTANT_IMAGE_CPU,    /* on no kernel, but on preprocessing's steps */
	CONSTANT_SMALL_IMAGES, /* on a CPU processor, for few pixels */
	FACTORS,	       /* the number of factors */

	/* CPU times, in the unit that ends the name. Each is 0 unless given. */
	CONSTANT_PASS_MS = FACTORS,
	CONSTANT_ROW_US,
	CONSTANT_SCHEDULE_MS,
	CONSTANT_SCHEDULE_ROW_US,
	CONSTANT_LAUNCH_US,
	CONSTANT_REQUEST_MS,
	CONSTANT_ACCEPT_MS,
	CONSTANT_TOKEN_US,
	CONSTANT_CHUNK_US,
	CONSTANT_HANDOFF_MS,
	CONSTANT_EMBEDDING_COPY_MS,
	CONSTANT_EMBEDDING_RECEIVE_MS,
	CONSTANT_PREPROCESS_US,
	CONSTANT_FEATURE_US,
	CONSTANT_IPC_FEATURE_US,
	CONSTANT_BROADCAST_US,
	CONSTANT_IMAGE_MS,
	CONSTANT_TOWER_LAUNCH_US,

	/* The steps of preprocessing an image; see
	 * role/lower_frontend.h. */
	CONSTANT_PROCESSOR_MS,
	CONSTANT_BODY_NS,
	CONSTANT_PNG_NS,
	CONSTANT_JPEG_NS,
	CONSTANT_VIDEO_NS,
	CONSTANT_RESIZE_NS,
	CONSTANT_NORMALIZE_NS,
	CONSTANT_COPY_NS,
	CONSTANTS
};

/* Returns whether the constant is the time of a step of preprocessing. */
static inline bool is_preprocessing_step(enum constant_name name)
{
	return name >= CONSTANT_PROCESSOR_MS && name <= CONSTANT_COPY_NS;
}

/* The generations of NVIDIA's GPUs that a constant can be limited to. */
enum generation {
	GENERATION_AMPERE,
	GENERATION_ADA,
	GENERATION_HOPPER,
	GENERATION_BLACKWELL,
	GENERATION_SM100 /* Blackwell's data-centre chips, without its RTX ones
			  */
};

/* The YAML's words for the two enums above. Each list ends in NULL. */
extern const char *const constant_names[], *const generation_names[];

/* What a server runs on. It decides which constants apply. */
struct platform {
	int backend;	     /* an enum backend, or UNSET if unknown */
	int generation;	     /* an enum generation, or UNSET if unknown */
	const char *version; /* the backend's, or NULL for the newest */
};

/* A value, and the platforms that it applies to. */
struct constant {
	int name;		 /* an enum constant_name */
	int backend, generation; /* UNSET for any */

	/* It applies only to backend versions before this; NULL for all. */
	const char *before;

	double value;
};

struct calibration {
	const char *path; /* a file that is still to be read, or NULL */
	bool alone;	  /* the built-in constants are left out */
	ARRAY(struct constant) constants;
};

/*
 * The field table (settings/field.h) of the YAML section engine.calibration. A
 * calibration file has the same keys, except for `path`.
 */
extern const struct field calibration_fields[];

/* Reads an engine.calibration that is plain text, as its path. */
extern const struct field calibration_path;

/*
 * Checks a struct calibration, passed as `section`, once its keys are read.
 * Returns false with the error set if it has a path together with `alone` or
 * constants. `given`, the YAML mapping, is ignored.
 */
bool calibration_check(void *section, const json_t *given, struct error *error);

/*
 * Reads a calibration file, into memory that belongs to the arena. An error has
 * the file's path and line.
 */
bool calibration_read(struct calibration *calibration, const char *path,
		      struct arena *arena, struct error *error);

/* Finds the built-in file, and reads it with calibration_read(). */
bool calibration_read_builtin(struct calibration *calibration,
			      struct arena *arena, struct error *error);

/*
 * If calibration->path is set, reads that file and overwrites *calibration with
 * its contents, in context->arena. Does nothing if `calibration` is NULL or has
 * no path. Returns false with context->error set if the file is unreadable or
 * invalid.
 */
bool calibration_inline(struct calibration *calibration,
			const struct field_context *context);

/*
 * Returns the last constant of this name that applies to the platform. Returns
 * NULL if there is none, or if `calibration` is NULL.
 */
struct constant *calibration_find(const struct calibration *calibration,
				  enum constant_name name,
				  const struct platform *platform);

/*
 * Returns the enum generation of a compute capability times ten, such as 90.
 * Returns UNSET if that is UNSET, or older than Ampere.
 */
int generation_of(int64_t architecture);

#endif
