/* What a calibration found, for people and for further study. */
#ifndef MEASURE_FINDINGS_H
#define MEASURE_FINDINGS_H

#include "measure/study.h"

struct findings {
	struct trial before, after;

	/* With only one group there are no folds, and left_out is NULL. */
	struct trial *folds;	  /* for each group, the values without it */
	struct reading *left_out; /* for each run, under those */
};

/* Tables of the constants and the errors, and whether the fit helps. */
void findings_summarise(const struct findings *findings,
			const struct study *study, struct buffer *out);

/* CSV: a row for each measured figure, with its residuals and slopes. */
void findings_write_slopes(const struct findings *findings,
			   const struct study *study, struct buffer *out);

#endif
