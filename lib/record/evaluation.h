/*
 * This is the evaluation section of a configuration, which says how a run is
 * judged: the SLA that each request should meet, and the price of GPUs. The SLA
 * is a set of bounds on latency. The section travels from command to command in
 * the spec, the JSON line that describes one prediction. aisim-score uses it
 * for cost and for goodput (the throughput of the requests that meet the SLA),
 * and aisim-replay to search for the highest load that meets the SLA.
 */
#ifndef RECORD_EVALUATION_H
#define RECORD_EVALUATION_H

#include "record/result.h"
#include "settings/field.h"

/*
 * Upper bounds on a request's latency. A request exactly at a bound meets it.
 * Any member may be UNSET (-1), and e2e_ms is never set together with ttft_ms
 * or itl_ms.
 */
struct sla {
	double ttft_ms;	   /* from arrival to the first token */
	double itl_ms;	   /* the mean gap between the request's tokens */
	double max_itl_ms; /* the longest gap between them */
	double e2e_ms;	   /* from arrival to the last token */
	double attainment; /* the share of requests that must meet the bounds */
};

/* Names one of the bounds of a struct sla. */
enum bound {
	BOUND_TTFT,
	BOUND_ITL,
	BOUND_E2E,
	BOUND_MAX_ITL,
	BOUNDS
};

struct prices {
	/* One price for any GPU, or a price for each name of hardware. */
	struct amounts gpu_hour;
};

struct evaluation {
	struct sla sla;
	struct prices *cost; /* NULL if no prices were given */
};

/* The keys of a struct evaluation; see settings/field.h. */
extern const struct field evaluation_fields[];

/* The field that reads and checks a struct sla outside any evaluation. */
extern const struct field sla_field;

/*
 * Returns the price of one GPU of the named hardware for an hour, or UNSET if
 * none is given.
 */
double evaluation_price(const struct evaluation *evaluation,
			const char *hardware);

/* Returns whether the SLA has any bound. */
bool sla_is_set(const struct sla *sla);

/* Returns whether two SLAs have the same bounds, whatever their attainment. */
bool sla_same_bounds(const struct sla *a, const struct sla *b);

/*
 * Checks that a result has the figures that the SLA bounds. One that was
 * written by hand, or by an earlier release, may lack its longest gap. Then
 * this sets the error and returns false.
 */
bool sla_check_result(const struct sla *sla, const struct result_record *result,
		      struct error *error);

/*
 * Returns whether a completed request meets every bound, and so counts towards
 * goodput. itl_ms and max_itl_ms are waived below two tokens. A request with no
 * token can meet e2e_ms, but fails an SLA without it. The result must pass
 * sla_check_result().
 */
bool sla_is_met(const struct sla *sla, const struct result_record *result);

/*
 * Returns the bound that a completed request misses, or BOUNDS if it meets the
 * SLA. Of several, it is the first of e2e_ms, ttft_ms, itl_ms and max_itl_ms.
 */
enum bound sla_first_miss(const struct sla *sla,
			  const struct result_record *result);

/* How a request of any status counts towards attainment. */
enum sla_outcome {
	SLA_MET,
	SLA_MISSED,
	SLA_PENDING /* it counts neither way */
};

/* A tally of the requests that missed the SLA. It starts as all zeros. */
struct misses {
	int64_t count;

	/* By the bound missed first. The last is for those never served. */
	int64_t by_bound[BOUNDS + 1];
};

/*
 * Returns how a result counts, and tallies it if it has missed. A request that
 * does not complete has missed, unless the time limit cut it off while it could
 * still meet every bound, or came before it.
 */
enum sla_outcome misses_add(struct misses *misses, const struct sla *sla,
			    const struct result_record *result);

/* Returns the bound missed most, or BOUNDS if most were never served. */
enum bound misses_commonest(const struct misses *misses);

/* Returns the SLA's limit for one bound in milliseconds, or UNSET. */
double sla_bound_ms(const struct sla *sla, enum bound bound);

/*
 * Fills in what each enum bound limits of a result, with UNSET for what it
 * lacks. Returns false instead unless the request completed with a token.
 */
bool bounded_latencies(const struct result_record *result,
		       double latency_ms[static BOUNDS]);

#endif
