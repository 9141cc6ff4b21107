/*
 * This module rewrites the values of a calibration file, and leaves the rest of
 * its text as it was, comments included. aisim-collect calibrate --from uses it
 * to give users their own file back with newly fitted values.
 *
 * A calibration file is YAML with a list of entries. Each entry gives a value
 * to one of the constants that correct predicted timings. This module only
 * makes the new text; it writes no file.
 */
#ifndef COLLECT_CALIBRATE_YAML_PATCH_H
#define COLLECT_CALIBRATE_YAML_PATCH_H

#include "base/alloc.h"
#include "compile/config/calibration.h"

/* The bytes of one value in the text: from start up to, but without, end. */
struct value_span {
	size_t start, end;
};

/* A file's text, and where each entry's value is in it. All zeros is empty. */
struct yaml_patch {
	struct buffer text;
	VECTOR(struct value_span) spans;
};

/*
 * Reads a file into an empty patch, and its entries into the calibration, whose
 * memory is the arena's. Refuses standard input, a file without entries, and a
 * value behind an anchor, alias or tag. Release the patch even after a failure.
 */
bool yaml_patch_read(struct yaml_patch *patch, struct calibration *calibration,
		     const char *path, struct arena *arena,
		     struct error *error);

/* Appends the file's text, with values[i] as the value of entry i. */
void yaml_patch_fill(const struct yaml_patch *patch, const double *values,
		     struct buffer *out);

void yaml_patch_release(struct yaml_patch *patch);

#endif
