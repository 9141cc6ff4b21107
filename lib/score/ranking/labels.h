/* Names each report by the settings in which it differs from the others. */
#ifndef SCORE_RANKING_LABELS_H
#define SCORE_RANKING_LABELS_H

#include "io/json.h"

/*
 * Sets each label: the run's given_label, or a measured run's file name, and
 * then the settings in which it differs from others of that name, or of none.
 */
void reports_label(json_t *reports);

/* The same for a mapping of arrays, but for what differs only between them. */
void reports_label_groups(json_t *groups);

#endif
