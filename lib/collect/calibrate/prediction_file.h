/*
 * A prediction file is the YAML that describes one benchmarked deployment and
 * its traffic. Calibration reads each file once, and then replays it under many
 * sets of constants. This module does both, and works out which constants can
 * change a file's figures, so that no replay is spent on the others.
 *
 * A constant is a factor or a time, such as pass_ms, that corrects the
 * simulator's predicted timings. An entry of a calibration gives one constant a
 * value within a scope, such as one backend. To replay a file is to simulate
 * it. A role is one kind of worker, such as prefill or decode.
 */
#ifndef COLLECT_CALIBRATE_PREDICTION_FILE_H
#define COLLECT_CALIBRATE_PREDICTION_FILE_H

#include "collect/calibrate/reading.h"
#include "compile/config/config.h"
#include "compile/forward/compile_cache.h"
#include "trace/import/import.h"

/* How calibration bears on one role: one kind of worker, such as prefill. */
struct role_sensitivity {
	/* Decides which entries of a calibration apply to the role. */
	struct platform platform;

	/* By enum constant_name: whether the constant may change its times. */
	bool affected_by[CONSTANTS];
};

struct prediction_file {
	const char *path;
	struct config config;

	/* The traffic's recorded trace. The caller loads it, and owns it. */
	const struct import *trace;

	/* Roles with fixed, polynomial or roofline timing are not listed. */
	struct role_sensitivity roles[ROLES];
	size_t role_count;

	int64_t worker_gpus; /* those of one worker of the last role listed */
};

/*
 * Reads and compiles the file at path. The file's own engine.calibration is
 * ignored, and the JSON array notes gains a remark that says so. Refuses a
 * search over deployments, a load that searches for the highest sustainable
 * rate, and a deployment that no constant would change. The memory belongs to
 * the cache. An error has its file and line.
 */
bool prediction_file_read(struct prediction_file *file, const char *path,
			  struct compile_cache *cache, json_t *notes,
			  struct error *error);

/*
 * Returns whether an entry of the calibration may change the file's figures:
 * whether it is the entry that counts for a role which its constant affects.
 */
bool prediction_file_depends_on(const struct prediction_file *file,
				const struct calibration *calibration,
				const struct constant *entry);

/*
 * Compiles and replays the file under a calibration, and sets the reading to
 * what the whole pipeline would report. Fails if a request is rejected or none
 * completes. Threads may replay one file at once, if each has its own cache.
 */
bool prediction_file_replay(const struct prediction_file *file,
			    struct calibration *calibration,
			    struct compile_cache *cache,
			    struct reading *reading, struct error *error);

#endif
