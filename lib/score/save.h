/* The folder of aisim-score --save. A file is replaced whole or not at all. */
#ifndef SCORE_SAVE_H
#define SCORE_SAVE_H

#include "io/input.h"
#include "score/ranking/answer.h"

struct save;

/* Makes the folder and its parents. Returns NULL on failure. */
struct save *save_open(const char *folder, struct error *error);

/* A result of the only run. Once there is more than that, they are not kept. */
void save_result(struct save *save, struct line line);

/* Each frees the save. Discarding also removes the folders that it made. */
bool save_prediction(struct save *save, const json_t *report,
		     struct error *error);
bool save_recommendation(struct save *save, const struct answer *answer,
			 struct error *error);
void save_discard(struct save *save); /* accepts NULL */

#endif
