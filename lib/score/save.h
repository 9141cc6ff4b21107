/*
 * This module writes the folder of aisim-score --save. One simulated run is
 * saved as a prediction, and several, or a search, as a recommendation.
 *
 * Call save_open(), then save_result() while the input is read, and then one of
 * save_prediction(), save_recommendation() and save_discard(). Files are
 * written as drafts and renamed at the end, so each is replaced whole or not at
 * all.
 *
 * A report is the JSON object with the configuration and metrics of one run,
 * simulated or benchmarked. An answer is the ranked list of reports that one
 * aisim-score command has read. A search simulates many candidate deployments
 * to find the best. A result line is the simulator's JSON for one request. A
 * candidate qualifies if it misses no limit, such as a strict SLA.
 */
#ifndef SCORE_SAVE_H
#define SCORE_SAVE_H

#include "io/input.h"
#include "score/ranking/answer.h"

struct save;

/*
 * Makes the folder and any missing parents. The name is borrowed. Returns NULL
 * on failure.
 */
struct save *save_open(const char *folder, struct error *error);

/*
 * Appends a result line to the draft of requests.jsonl. Only save_prediction()
 * keeps that file.
 */
void save_result(struct save *save, struct line line);

/*
 * Writes the metrics, warnings, error ranges and scenarios of the answer's one
 * report to prediction.json, and keeps requests.jsonl. Frees the save, even on
 * failure.
 */
bool save_prediction(struct save *save, const struct answer *answer,
		     struct error *error);

/*
 * Writes recommendation.json and recommendation.csv, and a YAML file for each
 * leader that qualifies. The answer comes from answer_of_choices(). Removes the
 * YAML files of further ranks that an earlier run left. Frees the save, even on
 * failure.
 */
bool save_recommendation(struct save *save, const struct answer *answer,
			 struct error *error);

/* Frees the save, and removes its draft and the folders that it made. */
void save_discard(struct save *save); /* accepts NULL */

#endif
