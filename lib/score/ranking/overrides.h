/* What --target and --sla put over the runs' own goals. */
#ifndef SCORE_RANKING_OVERRIDES_H
#define SCORE_RANKING_OVERRIDES_H

#include "record/goal.h"
#include "settings/cli.h"

struct overrides {
	int target;  /* UNSET to take theirs */
	json_t *sla; /* keys of evaluation.sla */
	int strict;  /* UNSET unless it was given */
};

/* The settings are KEY=VALUE. Release the wishes even after a failure. */
bool overrides_read(struct overrides *overrides, int target,
		    const struct settings *sla, struct error *error);
void overrides_release(struct overrides *overrides);

/* The wished target, else the one that the reports agree on, else UNSET. */
bool overrides_target(int *target, const struct overrides *overrides,
		      const json_t *reports, struct error *error);

/* Reads a report's goal, with that target in place of its own. */
bool overrides_goal(struct goal *goal, const struct overrides *overrides,
		    int target, const json_t *report, struct arena *arena,
		    struct error *error);

/* Reads a spec's or a report's evaluation, with the wished bounds over it. */
bool overrides_evaluation(struct evaluation *evaluation,
			  const struct overrides *overrides,
			  const json_t *record, struct arena *arena,
			  struct error *error);

/*
 * Writes that SLA into a spec, so that its report has the bounds by which the
 * good requests were counted. Refuses to change that of a capacity.
 */
bool overrides_amend_spec(const struct overrides *overrides,
			  const struct sla *sla, json_t *spec,
			  struct error *error);

#endif
