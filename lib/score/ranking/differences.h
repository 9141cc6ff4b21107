/*
 * This module finds the settings in which some runs differ, and gives each a
 * short name. It leaves out those that merely follow from another choice, as a
 * block size follows from the backend. labels.c builds labels from them.
 *
 * A report is the JSON object with the configuration and metrics of one run. A
 * path names a setting with dots, as in "router.policy".
 */
#ifndef SCORE_RANKING_DIFFERENCES_H
#define SCORE_RANKING_DIFFERENCES_H

#include "io/json.h"

/* One run's configuration, without its nesting. */
struct flat_config {
	json_t *report;	  /* borrowed */
	json_t *settings; /* maps each path to its JSON value */
};

/* Flattens a report's configuration. The caller releases the settings. */
struct flat_config flat_config_of(json_t *report);

/* Appends the value of a setting as a label has it: JSON, but for a string. */
void setting_write(struct buffer *out, const json_t *value);

/* Adds each path at which the entries differ to a set, a JSON object's keys. */
void differences_find(json_t *set, const struct flat_config *entries,
		      size_t count);

/* Sets the value of each path in the set to a name that no other has. */
void differences_name(json_t *paths);

#endif
