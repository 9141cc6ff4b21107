/*
 * These functions each fill in one part of a decision (decision.h), whose
 * choice must be set. decision_make() calls them in this order, since each may
 * read the parts before it. The answer is the one that it was given.
 */
#ifndef SCORE_DECISION_PARTS_H
#define SCORE_DECISION_PARTS_H

#include "score/decision/decision.h"

/* Sets the outcomes and the levers. */
void decide_effects(struct decision *decision, const struct answer *answer);

/* Sets the headroom. */
void decide_headroom(struct decision *decision, const struct answer *answer);

/* Sets the sentence and the reasons. */
void decide_case(struct decision *decision, const struct answer *answer);

/* Sets the risks. */
void decide_risks(struct decision *decision, const struct answer *answer);

/* Sets the runs to measure. */
void decide_measurements(struct decision *decision,
			 const struct answer *answer);

/* Returns the best other fleet that a search found to qualify, or NULL. */
const json_t *decision_runner_up(const struct decision *decision,
				 const struct answer *answer);

/*
 * Returns the fleet that misses a limit and comes next to the choice in GPUs or
 * cost, from below. Returns NULL if there is none, or under any other target.
 * A fleet that fails only a scenario does not count.
 */
const json_t *decision_cheaper_miss(const struct decision *decision,
				    const struct answer *answer);

/* Returns the first of the decision's fleets of this kind, or NULL. */
const struct beside *decision_beside(const struct decision *decision,
				     enum beside_kind kind);

/* Returns whether the answer was ranked by least GPUs or least cost. */
bool answer_seeks_least(const struct answer *answer);

#endif
