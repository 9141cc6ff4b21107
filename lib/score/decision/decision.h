/*
 * This module turns ranked reports into advice: what to buy, why, what could go
 * wrong, and what to measure before spending money. It supplies the figures and
 * the sentences, and lib/score/render lays them out.
 *
 * A report is the JSON object with the configuration and metrics of one run. A
 * fleet (record/fleet.h) is the GPUs and workers that a run deploys. The choice
 * is the run that the advice is about: the first of a search, or a lone
 * prediction. A scenario is a named change to a run, such as a lost node. A
 * lever is a scenario that the user could choose, such as fp8 weights.
 *
 * Each text is plain, and may quote the user, so it must be escaped for markup.
 * A text is NULL, and a figure NAN, if there is nothing to say. A sentence has
 * its capital and its full stop; a phrase has neither.
 */
#ifndef SCORE_DECISION_DECISION_H
#define SCORE_DECISION_DECISION_H

#include "score/ranking/answer.h"

/* Why a fleet stands beside the choice. */
enum beside_kind {
	BESIDE_CHOICE,
	BESIDE_COMPARED, /* a file of optimization.compare, such as today's */
	BESIDE_UNPROTECTED, /* the best if no scenario had to be survived */
	BESIDE_ROBUST,	    /* the best that holds on slower servers too */
};

/* One fleet of those that are shown side by side. */
struct beside {
	enum beside_kind kind;
	const json_t *report;
	const char *name;    /* a title, such as "Proposed" or "today.yaml" */
	const char *fleet;   /* such as "vLLM, 4 x TP2 on H200" */
	const char *verdict; /* a phrase: "meets the SLA", or what it misses */
};

/* How far reality may differ before the choice misses its limits. */
struct headroom {
	double load_percent;	   /* more load that it takes */
	double slower_percent;	   /* by which the real server may be slower */
	const char *load, *slower; /* each figure as a sentence */
	const char
		*robust; /* a sentence on what holds across the error range */
};

/* An effect is what becomes of the choice under one scenario. */
struct effect {
	const char *scenario; /* its name */
	const char *change;   /* a phrase with the keys that it sets */
	const char *caveat;   /* a sentence on what is not predicted */
	bool required;	      /* constraints.survive names it */

	/* The run of the choice under it; NULL if the input lacks that run. */
	const json_t *report;
	bool holds;	     /* that run meets every limit */
	const char *verdict; /* a phrase: "meets the SLA", or what it misses */

	/* The run of the best fleet under it, sized anew; NULL if none holds.
	 */
	const json_t *best;
	bool changes_choice; /* that is another fleet, or there is none */
	double gpus_saved;   /* by that fleet; negative if it needs more */
	double cost_saved;   /* likewise, in the price of an hour */
	const char *advice;  /* a phrase, such as "needs 12 GPUs: vLLM, ..." */
};

/* A run on real GPUs whose result could change the decision. */
struct real_run {
	const char *title;  /* a phrase that names the run */
	const char *reason; /* sentences on why it is in doubt */
	const char *server; /* shell commands that start the servers */
	const char *client; /* shell commands that benchmark them */
	const char *flips;  /* sentences with the figure that would change it */
};

struct decision {
	const json_t *choice; /* the nearest miss, if nothing qualifies */
	bool qualifies;
	const char *sentence;	      /* the decision in one sentence */
	VECTOR(const char *) reasons; /* sentences on why it is the choice */
	VECTOR(const char *)
	risks; /* and on what could go wrong, worst first */

	/* The choice, and then its rivals; empty if it has none. */
	VECTOR(struct beside) fleets;
	struct headroom headroom;

	/*
	 * The run that levers save GPUs against: the choice, or a prediction's
	 * layout sized anew for its load. NULL if neither qualifies.
	 */
	const json_t *right_size;

	VECTOR(struct effect) outcomes; /* of all scenarios but the levers */
	VECTOR(struct effect) levers;	/* the most GPUs saved first */
	VECTOR(struct real_run)
	to_measure; /* at most three, the most telling first */

	struct arena arena; /* holds the texts */
};

/*
 * Fills in the decision for an answer from answer_of_choices(), whose reports
 * it borrows. Returns false if there is nothing to decide, as for a comparison,
 * a sweep, or a prediction without scenarios, faults or an autoscaler. Release
 * the decision either way.
 */
bool decision_make(struct decision *decision, const struct answer *answer);

void decision_release(struct decision *decision);

#endif
