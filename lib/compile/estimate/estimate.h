/*
 * The estimate predicts a deployment's throughput and mean latencies in closed
 * form, without simulating requests. "aisim-compile --emit estimate" prints it,
 * and a search uses it to choose the candidates that are worth a replay.
 *
 * Each part of the deployment allows some request rate. The estimate finds the
 * lowest of these and the load's, and the decode batch that goes with it.
 */
#ifndef COMPILE_ESTIMATE_ESTIMATE_H
#define COMPILE_ESTIMATE_ESTIMATE_H

#include "compile/estimate/replica_model.h"
#include "record/goal.h"

/*
 * The deployment and the load to estimate. The arrays are indexed by enum
 * role_kind. There must be aggregated workers, or both prefill and decode
 * workers.
 */
struct proposal {
	/* Each model is borrowed, and is NULL for a role that is absent. */
	const struct replica_model *replica_models[ROLES];
	double replicas[ROLES];
	struct offered_load load;
	double think_ms; /* a client's pause between its requests */
	struct sla sla;	 /* limits the rate of a capacity load */
};

/* The question that an estimate answers. */
enum estimate_mode {
	/*
	 * Match the roles' rates under a steady load, as a capacity planner
	 * does: with AIConfigurator's allowances for headroom and queueing.
	 */
	ESTIMATE_RATE_MATCHED,

	/*
	 * Match rates, and also hold prefill workers to the rate that their
	 * TTFT allows once the allowance for queueing is added.
	 */
	ESTIMATE_TTFT_BOUNDED,

	/*
	 * Predict what a replay would report: there are no allowances, and the
	 * run starts empty and ends after its last request.
	 */
	ESTIMATE_AS_REPLAYED,
};

/* The things that can limit the request rate. */
enum rate {
	RATE_LOAD, /* the clients send no more */
	RATE_FRONTEND,
	RATE_ENCODER,
	RATE_PREFILL,
	RATE_TTFT_BOUND, /* only with ESTIMATE_TTFT_BOUNDED */
	RATE_TRANSFER,
	RATE_DECODE, /* decode workers, or aggregated ones */
	RATES
};

struct estimate {
	/*
	 * The requests per second that each part allows. It is INFINITY for a
	 * part that sets no limit, and always for RATE_LOAD.
	 */
	double rates[RATES];
	enum rate bottleneck;
	double rps;		 /* the requests served per second */
	double ttft_ms, tpot_ms; /* means, without wait_ms */

	/* The queueing that is added to TTFT by load beyond the served rate. */
	double wait_ms;

	/*
	 * The clients of a closed load, or else the mean requests in service.
	 */
	double concurrency;

	/*
	 * For each language role that is present, a max_sequences above which
	 * the results would not change. A search need not try higher ones.
	 */
	double sequences[ROLES];

	/* What a goal judges. The latencies here include wait_ms. */
	struct figures figures;
};

/* Fills in the estimate. It allocates nothing, and cannot fail. */
void estimate_of(struct estimate *estimate, const struct proposal *proposal,
		 enum estimate_mode mode);

#endif
