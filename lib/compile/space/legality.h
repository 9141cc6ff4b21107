/*
 * This module decides which candidates of a search can be deployed, and gathers
 * what the estimate needs to know about those that can.
 *
 * A candidate is one concrete deployment, with its load, that a search may try.
 * It is legal if it can be deployed. A role is a group of identical workers
 * (aggregated, prefill, decode or encoder), and a replica is one of those
 * workers. A space is all the candidates of a search that have the same roles,
 * such as prefill and decode workers. A scope is the part of a deployment that
 * a setting affects (one role, the load, or everything), and a point numbers
 * one choice of a scope's settings. The estimate is a prediction of throughput
 * and latency in closed form, without simulation.
 *
 * A search may have millions of candidates, but they combine far fewer distinct
 * workers and loads, called variants. Each variant is read, checked and priced
 * once, and then kept. To price a worker is to build its replica model: the
 * table of forward-pass times that the estimate reads. It has nothing to do
 * with money.
 */
#ifndef COMPILE_SPACE_LEGALITY_H
#define COMPILE_SPACE_LEGALITY_H

#include "compile/estimate/estimate.h"
#include "compile/space/search_file.h"
#include "record/fleet.h"

/* The reasons to skip a candidate, in the order in which they are tested. */
enum skip {
	SKIP_NONE,	    /* the candidate is legal */
	SKIP_OVER_BUDGET,   /* it has more GPUs than max_candidate_gpus */
	SKIP_UNDER_MINIMUM, /* it has fewer than min_candidate_gpus */
	SKIP_SETTINGS,	    /* two of its settings conflict */
	SKIP_LAYOUT,	    /* the model does not divide over its GPUs */
	SKIP_MEMORY,	    /* the model leaves no memory for KV */
	SKIP_STARTUP,	    /* the engine would refuse its settings */
	SKIP_REQUEST,	    /* a mean request is too long for it */
	SKIPS
};

/* The word for each reason in "skipped" lines. SKIP_NONE has NULL. */
extern const char *const skip_names[SKIPS];

/*
 * A variant is one role's worker, or the load, with one choice of its own
 * settings and one of the settings that all roles share.
 */
struct variant {
	enum skip skip;	 /* SKIP_NONE unless it makes its candidates illegal */
	const char *why; /* explains the skip to a person */

	/* These members are set for a role. */
	bool repeats;	/* a limit that it leaves to the engine is listed too */
	bool throttled; /* the engine's own limit on its batch is a low one */
	struct fleet_share worker; /* the GPUs of one worker */
	int64_t replicas; /* for a candidate that does not choose its own */
	struct replica_model *replica; /* NULL unless the role is priced */

	/*
	 * KV leaves a prefill worker faster in a fleet of up to this many GPUs
	 * than in a larger one. It is 0 where the size makes no difference.
	 */
	int64_t linked_gpus;

	/*
	 * Unless this is NULL, the role has a tier of KV that another role may
	 * share, if their offload and their KV blocks agree.
	 */
	const struct offload_spec *shared_offload;
	int64_t block_size;

	/* These members are set for the load. */
	struct offered_load load;
	double think_ms; /* the mean pause between the turns of a session */
	struct sla sla;
	int router;	/* an enum router_policy */
	bool grows;	/* a run may be made longer, for a steady verdict */
	bool elastic;	/* an autoscaler changes the counts of replicas */
	bool has_slack; /* see run_has_slack() */

	/* These members are private: they key the table of variants. */
	struct hash_node node;
	int64_t scope, point, shared_point;
};

/*
 * A legality holds the variants of one space. Set search, space and cache,
 * which it borrows, and prices. Leave the other members zero.
 */
struct legality {
	const struct search_file *search;
	const struct space *space;
	struct compile_cache *cache;
	bool prices; /* whether to price each legal role, for the estimate */

	struct hash_table variants;
	struct arena arena;   /* holds the variants */
	struct arena scratch; /* is reset after each variant is read */
};

/*
 * A role plan is all of a candidate but its counts of replicas, so candidates
 * that differ only in those share one.
 */
struct role_plan {
	/* Indexed by scope. A role that the space lacks has NULL. */
	const struct variant *variants[SCOPE_ALL];
};

/* Frees the variants, but not the struct itself or what it borrows. */
void legality_release(struct legality *legality);

/*
 * Fills in a candidate's role plan, which stays valid until the next call of
 * this function on the same legality. An illegal candidate is no error. This
 * fails only for a fault of the search file, such as an unknown key or model.
 */
bool legality_role_plan(struct legality *legality,
			const struct candidate *candidate,
			struct role_plan *role_plan, struct error *error);

/*
 * Returns whether a candidate is the same deployment as another of its search,
 * and so is neither tried nor counted: as with a router ahead of one worker.
 */
bool legality_is_repeat(const struct space *space,
			const struct role_plan *role_plan,
			const struct candidate *candidate);

/*
 * Returns a variant whose skip makes the plan illegal at any size, or NULL. If
 * two roles conflict, it is one that stands for both.
 */
const struct variant *legality_fault(const struct role_plan *role_plan);

/*
 * Returns whether two variants of one scope make the same fleets legal, and
 * give the others the same reason, whatever they are combined with.
 */
bool legality_treats_alike(const struct variant *a, const struct variant *b);

/* Returns the bill of a candidate whose role plan has no fault. */
struct fleet_bill legality_bill(const struct legality *legality,
				const struct role_plan *role_plan,
				const struct candidate *candidate);

/*
 * Returns the reason to skip a candidate, given its role plan, or SKIP_NONE. A
 * skip sets *why to an explanation, which lasts as long as the role plan.
 */
enum skip legality_check(const struct legality *legality,
			 const struct role_plan *role_plan,
			 const struct candidate *candidate, const char **why);

/*
 * Returns the input of estimate_of() for a candidate. The candidate must be
 * legal, and its role plan must come from a legality whose prices member is
 * true.
 */
struct proposal legality_proposal(const struct role_plan *role_plan,
				  const struct candidate *candidate);

/*
 * Returns a new configuration for a candidate, which is valid as a prediction.
 * It is space_config(), with backend_version narrowed to the candidate's
 * backend where the search gives a version for each, and with the acceptance of
 * drafts restated by drafts_restate().
 */
json_t *legality_config(const struct space *space,
			const struct candidate *candidate);

#endif
