/*
 * This module lets held reports share their equal parts. A report is the JSON
 * object with the configuration and metrics of one run. The candidates of a
 * search differ in few sections of their configuration, and the rest would be a
 * third of each one's memory.
 */
#ifndef SCORE_SHARING_H
#define SCORE_SHARING_H

#include "io/json.h"

/*
 * Replaces each section of a report's config and provenance by an equal one
 * that is in the pool, or else adds it there. The pool starts as an empty JSON
 * object. Nothing may change those sections afterwards.
 */
void report_share_sections(json_t *report, json_t *pool);

#endif
