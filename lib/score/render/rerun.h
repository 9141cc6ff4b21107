/*
 * This module writes the shell command that simulates a report's run again.
 * Markdown and HTML pages end with it, so that a reader can check their
 * figures.
 *
 * A report is the JSON object with the configuration and metrics of one run,
 * simulated or benchmarked.
 */
#ifndef SCORE_RENDER_RERUN_H
#define SCORE_RENDER_RERUN_H

#include "io/json.h"

/*
 * Returns a new JSON string: a pipeline for a POSIX shell, with the report's
 * whole configuration in a here-document. The shell expands and runs nothing
 * that the configuration holds.
 */
json_t *rerun_command(const json_t *report);

/*
 * Appends a space and a sentence for each reason why the command alone may not
 * repeat the run, such as a trace file that it needs. There may be none.
 */
void rerun_caveats(struct buffer *out, const json_t *report);

#endif
