/*
 * A verifier is the part of a running set (running.h) that exists only under
 * speculative decoding. It knows what each step verifies and yields, and how
 * far ahead of their tokens the riders hold KV. Only running.c calls it, but
 * for the three functions at the end, which rank.c calls.
 *
 * Most riders are "in step": they get the same share of every step, and the
 * positions that they hold all grow with running->reach. The others are
 * "loose", and are visited one by one in each step. A rider is loose when it
 * joins, until its luck (yields.h) is spent, and after a scheduler limits it.
 */
#ifndef REPLAY_RANK_VERIFIER_H
#define REPLAY_RANK_VERIFIER_H

#include "replay/rank/request.h"
#include "replay/rank/yields.h"

struct running;

/* How one engine's rows hold KV for their drafts. */
struct spare_rule {
	bool overlaps; /* a step is launched while the one before is in flight
			*/
	bool from_observed; /* see scheduler_ops.spares_from_observed */
};

struct verifier {
	struct yields *yields;
	struct spare_rule rule;
	struct verify_counts *counts;

	/* The drafts that the next steps verify, and their rows' width. */
	int64_t drafts, width;
	int64_t phase;	  /* of the next step, in the cycle of yields */
	int64_t joins;	  /* how many requests have joined the set */
	int64_t restarts; /* how many new phases it has taken */
	bool phase_used;  /* a step has been launched since it took the last */

	int64_t launched, observed; /* steps so far */
	/* What a rider in step got of the last two, by their number's parity.
	 */
	struct share shares[2];
	struct link loose;
	bool has_limits; /* verifier_limit() has been called for the next step
			  */
	/* The last verifier_loose_growth(), or UNSET after any change. */
	int64_t loose_growth;
};

/*
 * Makes an empty set speculate. yields and counts are borrowed. counts grows
 * as steps are observed.
 */
void verifier_attach(struct running *running, struct yields *yields,
		     struct spare_rule rule, struct verify_counts *counts);

/* Takes in a request that has just joined the set, as a loose rider. */
void verifier_join(struct running *running, struct request *request);

/*
 * Lets go of a request that leaves the set, once its outputs are up to date.
 * gained is how many of them its steps gave it.
 */
void verifier_leave(struct running *running, struct request *request,
		    int64_t gained);

/* Returns the running totals of the next steps' yields; see yields_from(). */
static inline const int32_t *verifier_totals(const struct verifier *verifier)
{
	return yields_from(verifier->yields, verifier->drafts, verifier->phase);
}

/* Returns what running->reach will be once this many more steps are launched.
 */
int64_t verifier_reach(const struct running *running, int64_t steps);

/*
 * Returns the tokens of KV that the loose riders allocate for the next step,
 * and brings their next_held up to date.
 */
int64_t verifier_loose_growth(const struct running *running);

/* Does the work of running_launch(). Loose riders allow only one step. */
void verifier_launch(struct running *running, int64_t steps);

/*
 * Accounts for this many steps that are being observed, and returns the tokens
 * that they give a rider in step. Those who sat the step out move to sat_out,
 * by their row.own_gap, and *sitters gets their number.
 */
int64_t verifier_observe(struct running *running, int64_t steps,
			 struct link *sat_out, int64_t *sitters);

/*
 * Returns how many steps can be observed, those in flight first, without
 * yielding more than this many tokens. It is 0 while any rider is loose.
 */
int64_t verifier_steps_within(const struct running *running, int64_t tokens);

/* Returns whether a loose row has no part in the last step in flight. */
static inline bool verifier_sits_out(const struct verifier *verifier,
				     const struct row *row)
{
	return verifier->launched > verifier->observed &&
	       !row->shares[(verifier->launched - 1) & 1].width;
}

/* Sets the drafts that the next steps verify, and lifts every row's limit. */
void verifier_set_drafts(struct running *running, int64_t drafts);

/* Limits a rider to this many tokens in the next step, perhaps to none. */
void verifier_limit(struct running *running, struct request *request,
		    int64_t tokens);

/* Sets the rows, tokens and keys that the next step has for the riders. */
void verifier_describe(const struct running *running, struct step *step);

#endif
