/* A ranking's candidates, in the layout of AISimulate's recommendation. */
#ifndef SCORE_RECOMMENDATION_H
#define SCORE_RECOMMENDATION_H

#include "score/ranking/answer.h"

/* Where a candidate's configuration is saved. Takes a rank, from 1. */
#define RECOMMENDATION_FOLDER "recommendations"
#define RECOMMENDATION_FILE RECOMMENDATION_FOLDER "/%04zu.yaml"

/* Each lists every report, and names such a file for the first saved ones. */
void recommendation_write_json(struct buffer *out, const struct answer *answer,
			       size_t saved);
void recommendation_write_csv(struct buffer *out, const struct answer *answer,
			      size_t saved);

#endif
