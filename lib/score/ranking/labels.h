/*
 * This module gives each report a short label, such as "tensor=2 replicas=4",
 * made of the settings in which its run differs from the others. Tables show
 * the label in place of the whole configuration. A search's candidate goes by
 * its fleet instead, as in "vLLM, 4 x TP2 on H200, 64 clients".
 *
 * A report is the JSON object with the configuration and metrics of one run,
 * simulated or benchmarked. A group is the runs that a comparison shows side by
 * side, such as those with the same load.
 */
#ifndef SCORE_RANKING_LABELS_H
#define SCORE_RANKING_LABELS_H

#include "io/json.h"

/*
 * Sets the "label" of each report in an array. A label starts with the run's
 * name, if it has one: that from --label, or else a measured run's file name.
 * Then come the settings that differ among the runs of that name, or among
 * those without one. A candidate's name is its fleet, with the model and the
 * load if candidates differ in them. A label that would be empty is "MODEL on
 * HARDWARE".
 */
void reports_label(json_t *reports);

/*
 * Labels reports as reports_label() does, given an object that maps each
 * group's name to an array of reports. A setting that differs only from one
 * group to another stays out of the labels.
 */
void reports_label_groups(json_t *groups);

#endif
