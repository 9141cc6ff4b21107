/* The command that simulates a report's run again. */
#ifndef SCORE_RENDER_RERUN_H
#define SCORE_RENDER_RERUN_H

#include "io/json.h"

/* A new string for a POSIX shell, which takes none of the config for code. */
json_t *rerun_command(const json_t *report);

/* Appends a sentence for each thing that the command cannot bring along. */
void rerun_caveats(struct buffer *out, const json_t *report);

#endif
