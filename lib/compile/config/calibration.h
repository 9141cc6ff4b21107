/*
 * Constants that carry the times of single kernels to those of a running
 * server. Each belongs to a backend, its older versions or a GPU generation.
 */
#ifndef COMPILE_CONFIG_CALIBRATION_H
#define COMPILE_CONFIG_CALIBRATION_H

#include "settings/field.h"

enum constant_name {
	/* Factors, which are 1 unless given. */
	CONSTANT_ARITHMETIC,
	CONSTANT_GEMM,
	CONSTANT_GEMM_EXCESS,
	CONSTANT_EXPERTS,
	CONSTANT_EXPERTS_EXCESS,
	CONSTANT_SHARED_EXCESS,
	CONSTANT_COLLECTIVE,
	CONSTANT_COLLECTIVE_EXCESS,
	CONSTANT_PREFILL_ATTENTION,
	CONSTANT_DECODE_ATTENTION,
	CONSTANT_ELEMENTWISE,
	CONSTANT_TOWER,
	FACTORS,
	/* The host's times, which are 0 unless given. */
	CONSTANT_PASS_MS = FACTORS,
	CONSTANT_ROW_US,
	CONSTANT_LAUNCH_US,
	CONSTANT_REQUEST_MS,
	CONSTANT_TOKEN_US,
	CONSTANT_HANDOFF_MS,
	CONSTANT_PREPROCESS_US,
	CONSTANT_FEATURE_US,
	CONSTANT_IPC_FEATURE_US,
	CONSTANT_BROADCAST_US,
	CONSTANT_IMAGE_MS,
	CONSTANTS
};

enum generation {
	GENERATION_AMPERE,
	GENERATION_ADA,
	GENERATION_HOPPER,
	GENERATION_BLACKWELL
};

extern const char *const constant_names[], *const generation_names[];

/* What a constant is chosen by. Each may be unknown: UNSET, or NULL. */
struct platform {
	int backend, generation;
	const char *version;
};

struct constant {
	int name;
	int backend, generation; /* UNSET for any */
	const char *before;	 /* a version; NULL for any */
	double value;
};

struct calibration {
	const char *path; /* NULL once its file has been read */
	bool alone;	  /* without the built-in constants */
	ARRAY(struct constant) constants;
};

/* For engine.calibration. A file has the same keys, but for the path. */
extern const struct field calibration_fields[], calibration_path;
bool calibration_check(void *section, const json_t *given, struct error *error);

/* The memory is the arena's, and errors have their place. */
bool calibration_read(struct calibration *calibration, const char *path,
		      struct arena *arena, struct error *error);
bool calibration_read_builtin(struct calibration *calibration,
			      struct arena *arena, struct error *error);

/* Replaces its path, if it has one, with what the file says. Accepts NULL. */
bool calibration_inline(struct calibration *calibration,
			const struct field_context *context);

/* The last constant of this name that applies, or NULL. Accepts NULL. */
struct constant *calibration_find(const struct calibration *calibration,
				  enum constant_name name,
				  const struct platform *platform);

/* For a compute capability times ten, which may be UNSET; so may the result. */
int generation_of(int64_t architecture);

#endif
