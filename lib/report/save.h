/* A prediction's folder: prediction.json and requests.jsonl, both or neither.
 */
#ifndef REPORT_SAVE_H
#define REPORT_SAVE_H

#include "base/input.h"
#include "base/json.h"

struct save;

/* Makes the folder, and those above it, if need be. Returns NULL on failure. */
struct save *save_open(const char *folder, struct error *error);

void save_result(struct save *save, struct line line);

/* Both free the save. Discarding leaves things as they were before it. */
bool save_commit(struct save *save, const json_t *report, struct error *error);
void save_discard(struct save *save); /* accepts NULL */

#endif
