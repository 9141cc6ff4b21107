/* A deployment's rate and latencies, in closed form. */
#ifndef SEARCH_ESTIMATE_H
#define SEARCH_ESTIMATE_H

#include "record/goal.h"
#include "search/station.h"

struct proposal {
	const struct station
		*stations[ROLES]; /* NULL for a role that it lacks */
	double replicas[ROLES];
	struct offered_load load;
	double think_ms;
	struct sla sla; /* which a capacity load is held to */
};

enum outlook {
	/* Rate matching for a steady load, with a planner's allowances; the
	 * second adds the TTFT bound. */
	OUTLOOK_MATCHED,
	OUTLOOK_BOUNDED,
	/* What a replay would report: no allowances, and a run that starts
	 * empty and ends. */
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
	double rates[RATES]; /* requests a second that each part allows;
				INFINITY if it is not there */
	enum rate bottleneck;
	double rps, ttft_ms, tpot_ms;
	double wait_ms; /* that load beyond the rate adds before the first token
			 */
	double concurrency;
	double sequences[ROLES]; /* a limit on a rank's rows above this changes
				    nothing */
	struct figures figures;	 /* whose latencies include the wait */
};

void estimate_of(struct estimate *estimate, const struct proposal *proposal,
		 enum outlook outlook);

#endif
