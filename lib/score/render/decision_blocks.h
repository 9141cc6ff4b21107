/*
 * This module lays a decision (score/decision/decision.h) out as the blocks of
 * a page (blocks.h). Each function adds its own sections, and adds nothing if
 * the decision has nothing to say there. On a terminal, the tables of scenarios
 * become lines of text.
 */
#ifndef SCORE_RENDER_DECISION_BLOCKS_H
#define SCORE_RENDER_DECISION_BLOCKS_H

#include "score/decision/decision.h"
#include "score/render/blocks.h"

/* Adds why the choice is the choice, and what could go wrong. */
void decision_add_summary(struct blocks *blocks,
			  const struct decision *decision);

/* Adds the choice beside its rivals, such as today's fleet. */
void decision_add_fleets(struct blocks *blocks,
			 const struct decision *decision);

/* Adds how much more load, and how much slower a server, the choice bears. */
void decision_add_headroom(struct blocks *blocks,
			   const struct decision *decision);

/* Adds each scenario's outcome, and then the levers. */
void decision_add_scenarios(struct blocks *blocks,
			    const struct decision *decision);

/* Adds the real runs to make first, with their commands. */
void decision_add_measurements(struct blocks *blocks,
			       const struct decision *decision);

#endif
