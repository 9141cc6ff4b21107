/* aisim-collect calibrate: predictions and benchmarks in, constants out. */
#ifndef COLLECT_CALIBRATE_CALIBRATE_H
#define COLLECT_CALIBRATE_CALIBRATE_H

#include "settings/cli.h"

#define CALIBRATE_ROUNDS 8 /* by default */

/* Any text may be NULL. */
struct calibrate_options {
	const char *const *paths; /* each prediction, then its results */
	size_t path_count;
	const char *table_path;
	struct settings names; /* of the constants to fit */
	const char *from_path;
	const char *rounds, *jobs;
	bool skip_failed;
	const char *output_path, *folds_folder, *slopes_path;
};

/*
 * Replaces no file until all are written. The summary is for people. Neither
 * depends on the number of jobs.
 */
bool calibrate(const struct calibrate_options *options, struct buffer *summary,
	       json_t *notes, struct error *error);

#endif
