/* A prediction file, read once and then replayed under many calibrations. */
#ifndef COLLECT_CALIBRATE_PREDICTION_H
#define COLLECT_CALIBRATE_PREDICTION_H

#include "compile/config/config.h"
#include "compile/forward/compile_cache.h"

enum figure {
	FIGURE_TTFT,
	FIGURE_TPOT,
	FIGURE_THROUGHPUT,
	FIGURES
};

extern const struct figure_name {
	const char *title;
	const char *column; /* in a table of runs */
	const char *metric; /* in a report */
} figure_names[FIGURES];

/* Of a replay or a benchmark. What it does not know is NAN. */
struct reading {
	double figures[FIGURES];
	double requests;		    /* that completed */
	double input_tokens, output_tokens; /* of a mean one */
	double gpus;
};

/* From a report's metrics. NULL gives a reading that knows nothing. */
struct reading reading_of(const json_t *metrics);

/* What calibration can do to one role. */
struct exposure {
	struct platform platform;
	bool feels[CONSTANTS];
};

struct prediction {
	const char *path;
	struct config config;
	struct exposure roles[ROLES];
	size_t role_count;
};

/*
 * Compiles the file without its own engine.calibration, and refuses one that no
 * constant would change. Its memory is the catalog's. Errors have their place.
 */
bool prediction_read(struct prediction *prediction, const char *path,
		     struct compile_cache *cache, json_t *notes,
		     struct error *error);

/* Whether this entry of the calibration can change its figures. */
bool prediction_feels(const struct prediction *prediction,
		      const struct calibration *calibration,
		      const struct constant *entry);

/*
 * Gives the figures that the whole pipeline would. It fails, with a reading
 * that knows nothing, if a request is rejected or none completes.
 */
bool prediction_replay(const struct prediction *prediction,
		       struct calibration *calibration,
		       struct compile_cache *cache, struct reading *reading,
		       struct error *error);

#endif
