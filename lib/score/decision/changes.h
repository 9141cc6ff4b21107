/*
 * This module says in words what a scenario changes. A scenario is a named set
 * of changes to a configuration, such as longer prompts or a lost node.
 */
#ifndef SCORE_DECISION_CHANGES_H
#define SCORE_DECISION_CHANGES_H

#include "io/json.h"

/*
 * Appends a phrase for what the report of a scenario's run changes in `config`,
 * the configuration as it is: "prompts x 1.3; a node is lost at 60 s, for
 * 300 s". A factor counts from that of `config`. Any key but those of faults
 * and of the traffic's scale is given as the user would set it.
 */
void changes_describe(struct buffer *out, const json_t *run,
		      const json_t *config);

/* Appends that phrase for an array of faults. Returns false if it is empty. */
bool changes_describe_faults(struct buffer *out, const json_t *faults);

#endif
