/* A calibration file whose values are rewritten in place, comments and all. */
#ifndef COLLECT_CALIBRATE_YAML_PATCH_H
#define COLLECT_CALIBRATE_YAML_PATCH_H

#include "base/alloc.h"
#include "compile/config/calibration.h"

struct gap {
	size_t start, end;
};

/* YAML, with the place of each entry's value. All zeros is empty. */
struct yaml_patch {
	struct buffer text;
	VECTOR(struct gap) gaps;
};

/* Also reads its entries. Release it even after a failure. */
bool yaml_patch_read(struct yaml_patch *patch, struct calibration *calibration,
		     const char *path, struct arena *arena,
		     struct error *error);

/* Appends the text, with a value for each entry. */
void yaml_patch_fill(const struct yaml_patch *patch, const double *values,
		     struct buffer *out);

void yaml_patch_release(struct yaml_patch *patch);

#endif
