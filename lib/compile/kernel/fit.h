/*
 * A file of kernel fits for one GPU, as aisim-collect writes it: a "fits" line,
 * then for each table a "table" line and the "fit" lines that it sums up.
 */
#ifndef COMPILE_KERNEL_FIT_H
#define COMPILE_KERNEL_FIT_H

#include "compile/config/dtype.h"
#include "compile/kernel/form.h"
#include "settings/field.h"

enum {
	FIT_FORMAT = 1,
	DEEPEP_NODE_GPUS = 8, /* its tables count nodes, not GPUs */
};

enum kernel_kind {
	KERNEL_GEMM,
	KERNEL_PREFILL,
	KERNEL_DECODE,
	KERNEL_ENCODER,
	KERNEL_LATENT_PREFILL,
	KERNEL_LATENT_DECODE,
	KERNEL_LATENT_PRE,
	KERNEL_LATENT_POST,
	KERNEL_CONVOLUTION_PREFILL,
	KERNEL_DELTA_PREFILL,
	KERNEL_CONVOLUTION_DECODE,
	KERNEL_DELTA_DECODE,
	KERNEL_EXPERTS,
	/* No table has these three; see kernel_stand_in(). */
	KERNEL_INDEX_PREFILL,
	KERNEL_INDEX_DECODE,
	KERNEL_SELECTIVE,
	/* From here on, collectives. */
	KERNEL_ALL_REDUCE,
	KERNEL_NCCL_ALL_REDUCE,
	KERNEL_ALL_GATHER,
	KERNEL_REDUCE_SCATTER,
	KERNEL_NCCL_ALL_TO_ALL,
	KERNEL_DEEPEP_PREFILL,
	KERNEL_DEEPEP_DECODE,
	KERNEL_ALL_TO_ALL_PREPARE,
	KERNEL_ALL_TO_ALL_DISPATCH,
	KERNEL_ALL_TO_ALL_COMBINE,
	KERNEL_KINDS,
};

extern const char *const kernel_kind_names[KERNEL_KINDS + 1];
extern const struct form *const kernel_forms[KERNEL_KINDS];

/* The kernel whose fits price this one: itself, if any table has it. */
enum kernel_kind kernel_stand_in(enum kernel_kind kind);

/* Of |predicted / measured - 1| in percent, on rows held out of the fit. */
struct fit_error {
	int64_t rows;
	double median, p90;
};

struct fit {
	int backend; /* UNSET for NCCL, which they share */
	int kind;
	int dtype;
	const char *source; /* the kernel's own name, if that splits fits */
	int64_t size; /* an encoder's head size, a collective's GPUs or UNSET */
	const char *version;
	struct fit_error error;
	const char *unsound;	     /* why it must not be used, or NULL */
	int64_t longest;	     /* of the sequences measured */
	ARRAY(const char *) layouts; /* measured with it; see fit_layout() */
	ARRAY(double) coefficients;
};

struct fit_header {
	int64_t format;
	const char *hardware;
	int64_t multiprocessors;
	const char *source; /* who measured the tables */
};

/*
 * A prediction needs few of a file's fits, so each line is parsed when it is
 * asked for.
 */
struct fit_line {
	const char *text;
	size_t number;
	bool parsed;
	struct fit *fit; /* NULL for a line of another type */
};

struct fit_file {
	const char *path;
	ARRAY(struct fit_line) lines;
};

extern const struct field fit_header_field, fit_field, fit_error_fields[];

/* Sets *is_fits to false, without an error, for a file of something else. */
bool fit_header_read(struct fit_header *header, bool *is_fits, const char *path,
		     struct arena *arena, struct error *error);

/* Of a file that starts with such a header. */
bool fit_file_read(struct fit_file *file, const char *path, struct arena *arena,
		   struct error *error);

/*
 * Whether the line has this word as a string, as any fit of that kernel or
 * backend has.
 */
bool fit_line_mentions(const struct fit_line *line, const char *word);

/* Sets line->fit, once. Errors have their place. */
bool fit_line_parse(struct fit_line *line, const struct fit_file *file,
		    struct arena *arena, struct error *error);

/*
 * What an engine picks a kernel by: the head size, or the shape of the experts.
 * "" for neither.
 */
struct layout_name {
	char text[64];
};

struct layout_name fit_layout(enum kernel_kind kind, const struct shape *shape);

#endif
