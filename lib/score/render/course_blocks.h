/*
 * A run's course is how its load, its fleet and its latency change over time.
 * A report has one under faults, an autoscaler, a schedule or a timed trace.
 * This module lays courses out as the blocks of a page (blocks.h).
 *
 * The body of a "course" block has the report's "over_time"
 * (docs/reference/stream.md), and its "sla" if it has one.
 */
#ifndef SCORE_RENDER_COURSE_BLOCKS_H
#define SCORE_RENDER_COURSE_BLOCKS_H

#include "score/decision/decision.h"
#include "score/render/blocks.h"

/* Returns whether a run lost a worker or had an autoscaler. */
bool course_is_eventful(const json_t *report);

/*
 * Adds what a run's faults and its autoscaler did, and its course. title may be
 * NULL. A report without a course adds nothing.
 */
void course_add(struct blocks *blocks, const json_t *report, const char *title);

/*
 * Adds the courses of the choice under those scenarios that lose workers or
 * scale them. If there are none, it adds the choice's own.
 */
void course_add_of_decision(struct blocks *blocks,
			    const struct decision *decision);

#endif
