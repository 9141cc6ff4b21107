/* What a calibration found, for people and for further study. */
#ifndef COLLECT_CALIBRATE_FIT_SUMMARY_H
#define COLLECT_CALIBRATE_FIT_SUMMARY_H

#include "collect/calibrate/study.h"

struct fit_summary {
	struct trial before, after;

	/* With only one group there are no folds, and left_out is NULL. */
	struct trial *folds;	  /* for each group, the values without it */
	struct reading *left_out; /* for each run, under those */
};

/* Tables of the constants and the errors, and whether the fit helps. */
void fit_summary_write(const struct fit_summary *summary,
		       const struct study *study, struct buffer *out);

/* CSV: a row for each measured figure, with its residuals and slopes. */
void fit_summary_write_slopes(const struct fit_summary *summary,
			      const struct study *study, struct buffer *out);

#endif
