/* A deployment's rate and latencies, in closed form. */
#ifndef COMPILE_ESTIMATE_ESTIMATE_H
#define COMPILE_ESTIMATE_ESTIMATE_H

#include "compile/estimate/replica_model.h"
#include "record/goal.h"

struct proposal {
	const struct replica_model
		*replica_models[ROLES]; /* NULL if it lacks one */
	double replicas[ROLES];
	struct offered_load load;
	double think_ms;
	struct sla sla; /* which a capacity load is held to */
};

enum outlook {
	/*
	 * Rate matching for a steady load, with a planner's allowances; the
	 * second adds the TTFT bound.
	 */
	OUTLOOK_MATCHED,
	OUTLOOK_BOUNDED,
	/*
	 * What a replay would report: no allowances, and a run that starts
	 * empty and ends.
	 */
	OUTLOOK_REPLAYED,
};

enum rate {
	RATE_LOAD,
	RATE_FRONTEND,
	RATE_ENCODER,
	RATE_PREFILL,
	RATE_TTFT_BOUND,
	RATE_TRANSFER,
	RATE_DECODE, /* or that of aggregated workers */
	RATES
};

struct estimate {
	double rates[RATES]; /* that each part allows, or INFINITY */
	enum rate bottleneck;
	double rps, ttft_ms, tpot_ms;
	double wait_ms; /* that load beyond the rate adds to TTFT */
	double concurrency;
	double sequences[ROLES]; /* a higher max_sequences changes nothing */
	struct figures figures;	 /* whose latencies include the wait */
};

/* A pure function. The proposal has aggregated workers, or both other roles. */
void estimate_of(struct estimate *estimate, const struct proposal *proposal,
		 enum outlook outlook);

#endif
