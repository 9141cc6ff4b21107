/* A frontend's stages, what they were measured for, and where to find them. */
#ifndef COMPILE_CONFIG_FRONTEND_H
#define COMPILE_CONFIG_FRONTEND_H

#include "record/engine_spec.h"
#include "record/traffic.h"

enum frontend_kind {
	FRONTEND_PYTHON,
	FRONTEND_RUST
};
enum feature_transport {
	TRANSPORT_INLINE,
	TRANSPORT_SHM
};

#define BUILTIN_HOST "builtin"

extern const char *const frontend_names[], *const transport_names[];

struct measured_for {
	const char *model;
	int frontend, feature_transport;
	int64_t height, width, count;
	int encoding;
	int64_t min_pixels, max_pixels; /* UNSET for the checkpoint's own */
};

struct host_environment {
	const char *cpu, *sglang_version, *python;
};

struct host_row {
	struct stages stages;
	struct measured_for *measured_for;
	const char *digest; /* NULL unless it is from a table */
};

struct host_rows {
	struct host_row *items;
	size_t count;
};

struct frontend_config {
	/*
	 * Either the stages of every request, or rows that price each by its
	 * images.
	 */
	struct host_row own;
	struct host_rows rows;
	bool interpolate, builtin;
	struct host_environment *environment; /* may be NULL */
};

struct host_profile {
	const char *path;
	int frontend;
	bool interpolate;
};

extern const struct field measured_for_fields[], environment_fields[],
	frontend_config_fields[], host_profile_fields[];
bool frontend_config_check(void *section, const json_t *given,
			   struct error *error);

/* The rows of a worker's and an encoder's table. */
#define FRONTEND_FIELD(owner)                           \
	FIELD(OPTIONAL, owner, frontend),               \
		.fields = frontend_config_fields,       \
		.size = sizeof(struct frontend_config), \
		.check = frontend_config_check
#define HOST_PROFILE_FIELD(owner)                    \
	FIELD(OPTIONAL, owner, host_profile),        \
		.fields = host_profile_fields,       \
		.size = sizeof(struct host_profile), \
		.scalar = &host_profile_path
extern const struct field host_profile_path;

/* As a new value. */
json_t *environment_write(const struct host_environment *environment);

/* Its rows, or the one that is its own. */
struct host_rows frontend_rows(struct frontend_config *frontend);

/* How SGLang takes features to the scheduler of a worker of this size. */
enum feature_transport transport_of(enum frontend_kind frontend,
				    int64_t tensor);

/* What such a worker needs measured, but for the images' shape. */
struct measured_for measured_for_traffic(const char *model,
					 enum frontend_kind frontend,
					 int64_t tensor,
					 const struct traffic *traffic);

/* The same with the shape of one kind. */
struct measured_for measured_for_kind(struct measured_for base,
				      const struct image_kind *kind);

/* The first key at which two differ, or NULL. */
const char *measured_for_difference(const struct measured_for *a,
				    const struct measured_for *b);

/* The same, with the images' size and number left out. */
const char *measured_for_other_setting(const struct measured_for *a,
				       const struct measured_for *b);

/* "1 png image of 1024x768 for MODEL (python, shm)" */
void measured_for_describe(struct buffer *out,
			   const struct measured_for *measured);

#endif
