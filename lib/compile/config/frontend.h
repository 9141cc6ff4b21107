/*
 * A frontend is the CPU work that a request passes through before an engine's
 * scheduler, such as decoding and resizing its images. It is modelled as a list
 * of stages, each a pool of workers with a service time.
 *
 * A role's YAML either has the stages under `frontend`, or names a table of
 * measurements under `host_profile` (see host_table.h and host_profile.h). This
 * header has both sections, and the description of what was measured. All
 * measurements are of SGLang, by `aisim-collect host`.
 */
#ifndef COMPILE_CONFIG_FRONTEND_H
#define COMPILE_CONFIG_FRONTEND_H

#include "record/engine_spec.h"
#include "record/traffic.h"

/* Which of SGLang's two frontends a server runs. */
enum frontend_kind {
	FRONTEND_PYTHON,
	FRONTEND_RUST
};

/* How preprocessed images travel from the frontend to the scheduler. */
enum feature_transport {
	TRANSPORT_INLINE, /* inside the request's message */
	TRANSPORT_SHM	  /* through shared memory */
};

/* The host_profile path that means the table that comes with aisim. */
#define BUILTIN_HOST "builtin"

/* The YAML's words for the two enums above. Each list ends in NULL. */
extern const char *const frontend_names[], *const transport_names[];

/* The server's settings and the request that some stages were timed with. */
struct measured_for {
	const char *model;
	int frontend;	       /* an enum frontend_kind */
	int feature_transport; /* an enum feature_transport */

	/* The request has `count` images, each of this size in pixels. */
	int64_t height, width, count;

	int encoding; /* an index into image_encoding_names */

	/* The processor's pixel budget; UNSET for the checkpoint's own. */
	int64_t min_pixels, max_pixels;
};

/* The CPU, and the versions of software, that were measured. */
struct host_environment {
	const char *cpu, *sglang_version, *python;
};

/* One measurement: the stages' times for one size and number of images. */
struct host_row {
	struct stages stages;

	/* It may be NULL for stages that were written by hand. */
	struct measured_for *measured_for;

	/* See host_row_digest(). It is NULL unless the row is from a table. */
	const char *digest;
};

struct host_rows {
	struct host_row *items;
	size_t count;
};

/* A role's `frontend` section. It has either `own` or `rows`, never both. */
struct frontend_config {
	struct host_row own;   /* the stages of every request */
	struct host_rows rows; /* these price each request by its images */

	bool interpolate; /* the rows also price images that none matches */
	bool builtin;	  /* the rows are from the built-in table */
	struct host_environment *environment; /* may be NULL */
};

/* A role's `host_profile` section: where to look its frontend up. */
struct host_profile {
	const char *path; /* a host table's, or BUILTIN_HOST */
	int frontend;	  /* an enum frontend_kind; UNSET means Python */
	bool interpolate;
};

/* The keys of the structs above. */
extern const struct field measured_for_fields[], environment_fields[],
	frontend_config_fields[], host_profile_fields[];

/* Reads a host_profile that is plain text, as its path. */
extern const struct field host_profile_path;

/*
 * Checks that the struct frontend_config `section` has either stages or rows,
 * and that all its rows have the same pools of workers. `given` may be NULL.
 */
bool frontend_config_check(void *section, const json_t *given,
			   struct error *error);

/* These start the two sections' rows in the field table of a struct `owner`. */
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

/* Returns the environment as a new JSON object, which the caller owns. */
json_t *environment_write(const struct host_environment *environment);

/*
 * Returns the frontend's rows, or else its own stages as a single row. The
 * result is never empty, and points into the frontend.
 */
struct host_rows frontend_rows(struct frontend_config *frontend);

/* Returns the transport that SGLang uses with this frontend and tensor size. */
enum feature_transport transport_of(enum frontend_kind frontend,
				    int64_t tensor);

/*
 * Returns the settings that a measurement must have to hold for this worker and
 * traffic. The images' height, width and count are left 0.
 */
struct measured_for measured_for_traffic(const char *model,
					 enum frontend_kind frontend,
					 int64_t tensor,
					 const struct traffic *traffic);

/* Returns `base` with the height, width and count of one kind of image. */
struct measured_for measured_for_kind(struct measured_for base,
				      const struct image_kind *kind);

/* Returns the name of the first member in which the two differ, or NULL. */
const char *measured_for_difference(const struct measured_for *a,
				    const struct measured_for *b);

/*
 * Returns the name of the first member in which the two differ, other than
 * height, width and count. Returns NULL if there is none.
 */
const char *measured_for_other_setting(const struct measured_for *a,
				       const struct measured_for *b);

/* Appends text such as "1 png image of 1024x768 for MODEL (python, shm)". */
void measured_for_describe(struct buffer *out,
			   const struct measured_for *measured);

#endif
