/*
 * This module writes the text of recommendation.json and recommendation.csv,
 * which aisim-score --save makes from a ranking. They list the candidate
 * deployments, best first, in the layout that AISimulate uses for its own
 * recommendation. save.c puts the text into files.
 *
 * A report is the JSON object with the configuration and metrics of one run,
 * simulated or benchmarked. An answer is the ranked list of reports that one
 * aisim-score command has read.
 */
#ifndef SCORE_RECOMMENDATION_H
#define SCORE_RECOMMENDATION_H

#include "score/ranking/answer.h"

/*
 * The path of a candidate's YAML, within the folder of --save. It is a printf
 * format that takes the candidate's rank, from 1.
 */
#define RECOMMENDATION_FOLDER "recommendations"
#define RECOMMENDATION_FILE RECOMMENDATION_FOLDER "/%04zu.yaml"

/* The best candidate that holds at the slow end of its range, at any rank. */
#define ROBUST_FILE "robust.yaml"

/*
 * Appends recommendation.json, with a candidate for each report of the answer.
 * saved is how many of the best have a YAML file; only those get its path.
 */
void recommendation_write_json(struct buffer *out, const struct answer *answer,
			       size_t saved);

/*
 * Sets an object's "scenarios" to a list of the outcomes of one of the answer's
 * reports under them. The first report's list also has the fleets that were
 * sized anew. Sets nothing if the list would be empty.
 */
void recommendation_put_scenarios(json_t *object, const json_t *report,
				  const struct answer *answer);

/*
 * Appends recommendation.csv, with a row of metrics for each report of the
 * answer. saved is how many of the best have a YAML file to name.
 */
void recommendation_write_csv(struct buffer *out, const struct answer *answer,
			      size_t saved);

#endif
