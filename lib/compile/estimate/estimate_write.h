/*
 * This module presents the closed-form estimate of a deployment, for
 * "aisim-compile --emit estimate": as a JSON record for programs, and as a row
 * of a text table for people.
 */
#ifndef COMPILE_ESTIMATE_ESTIMATE_WRITE_H
#define COMPILE_ESTIMATE_ESTIMATE_WRITE_H

#include "compile/estimate/estimate.h"
#include "io/text_table.h"

/*
 * Estimates the proposal (a deployment and its load) by calling estimate_of()
 * with the mode, and returns a new "estimate" record that the caller frees with
 * json_decref(). The label names the deployment among those of a search. If it
 * is "", it is left out of the record.
 */
json_t *estimate_line(const struct proposal *proposal, enum estimate_mode mode,
		      const char *label);

/*
 * Adds to the table one row that shows line, a record from estimate_line(). If
 * the table is empty, this adds the heading first.
 */
void estimate_add_row(struct text_table *table, const json_t *line);

#endif
