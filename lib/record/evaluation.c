#include "record/evaluation.h"

#include <string.h>

static const struct field sla_fields[] = {
	{ FIELD(REAL, sla, ttft_ms), .above_min = true,
	  .help = "Bound on a request's time to first token." },
	{ FIELD(REAL, sla, itl_ms), .above_min = true,
	  .help = "Bound on a request's mean time between tokens, its TPOT." },
	{ FIELD(REAL, sla, max_itl_ms), .above_min = true,
	  .help = "Bound on a request's longest gap between two tokens." },
	{ FIELD(REAL, sla, e2e_ms), .above_min = true,
	  .help = "Bound on a request's whole latency, in place of "
		  "`ttft_ms` and `itl_ms`." },
	{ FIELD(REAL, sla, attainment), .above_min = true, .max = 1,
	  .help = "The share of requests that must meet the bounds, for a run "
		  "to qualify. A `capacity` load takes 0.99 if it is not "
		  "given." },
	{ .key = NULL },
};

static bool check_sla(void *section, const json_t *given, struct error *error)
{
	const struct sla *sla = section;

	(void)given;
	if (sla->attainment != UNSET && !sla_is_set(sla)) {
		error_key(error, "attainment", "has no bound to attain");
		return error_hint(error,
				  "add ttft_ms, itl_ms, max_itl_ms or e2e_ms");
	}
	if (sla->e2e_ms == UNSET ||
	    (sla->ttft_ms == UNSET && sla->itl_ms == UNSET))
		return true;
	error_key(error, "e2e_ms", "does not go with ttft_ms or itl_ms");
	return error_hint(error, "bound either the whole latency or its parts");
}

const struct field sla_field = { .key = "sla",
				 .type = FIELD_SECTION,
				 .fields = sla_fields,
				 .check = check_sla };

static const struct field price_fields[] = {
	{ FIELD(AMOUNTS, prices, gpu_hour), .required = true, .above_min = true,
	  .help = "The price of a GPU for an hour, or one for each name of "
		  "`hardware`." },
	{ .key = NULL },
};

const struct field evaluation_fields[] = {
	{ FIELD(SECTION, evaluation, sla), .fields = sla_fields,
	  .check = check_sla,
	  .help = "A request that meets every bound counts towards goodput." },
	{ FIELD(OPTIONAL, evaluation, cost), .fields = price_fields,
	  .size = sizeof(struct prices), .help = "Adds costs to the report." },
	{ .key = NULL },
};

double evaluation_price(const struct evaluation *evaluation,
			const char *hardware)
{
	for (size_t i = 0;
	     evaluation->cost && i < evaluation->cost->gpu_hour.count; i++) {
		const struct amount *price =
			&evaluation->cost->gpu_hour.items[i];

		if (!price->name || strcmp(price->name, hardware) == 0)
			return price->value;
	}
	return UNSET;
}

bool sla_is_set(const struct sla *sla)
{
	return sla->ttft_ms != UNSET || sla->itl_ms != UNSET ||
	       sla->max_itl_ms != UNSET || sla->e2e_ms != UNSET;
}

bool sla_same_bounds(const struct sla *a, const struct sla *b)
{
	return a->ttft_ms == b->ttft_ms && a->itl_ms == b->itl_ms &&
	       a->max_itl_ms == b->max_itl_ms && a->e2e_ms == b->e2e_ms;
}

bool sla_check_result(const struct sla *sla, const struct result_record *result,
		      struct error *error)
{
	if (sla->max_itl_ms == UNSET || result->longest_gap_ns != UNSET ||
	    result->status != TERMINAL_COMPLETED || result->output_length < 2)
		return true;
	error_key(error, "max_itl_ms",
		  "the SLA bounds the longest gap between tokens, which this "
		  "result lacks");
	return error_hint(error, "replay the run again with this release, or "
				 "leave that bound out");
}

/*
 * Returns whether total_ns / parts meets a bound. It compares whole
 * nanoseconds, so that rounding cannot fail a value that is exactly at the
 * bound.
 */
static bool within(int64_t total_ns, int64_t parts, double bound_ms)
{
	return bound_ms == UNSET ||
	       divide_up(total_ns, parts) <= ns_from_ms(bound_ms);
}

enum bound sla_first_miss(const struct sla *sla,
			  const struct result_record *result)
{
	const struct milestones *at = &result->at;
	int64_t gaps = result->output_length - 1;
	int64_t end_ns = gaps < 0 ? result->terminal_ns : result->last_token_ns;

	if (!within(end_ns - at->arrival_ns, 1, sla->e2e_ms))
		return BOUND_E2E;
	if (gaps < 0 && sla->e2e_ms == UNSET && sla_is_set(sla))
		return BOUND_TTFT;
	if (gaps < 0)
		return BOUNDS;
	if (!within(at->first_token_ns - at->arrival_ns, 1, sla->ttft_ms))
		return BOUND_TTFT;
	if (gaps && !within(end_ns - at->first_token_ns, gaps, sla->itl_ms))
		return BOUND_ITL;
	if (gaps && !within(result->longest_gap_ns, 1, sla->max_itl_ms))
		return BOUND_MAX_ITL;
	return BOUNDS;
}

bool sla_is_met(const struct sla *sla, const struct result_record *result)
{
	return sla_first_miss(sla, result) == BOUNDS;
}

/* Returns the bound that a request cut off can no longer meet, or BOUNDS. */
static enum bound first_miss_so_far(const struct sla *sla,
				    const struct result_record *result)
{
	const struct milestones *at = &result->at;
	int64_t now_ns = result->terminal_ns;
	int64_t gaps = result->requested_output_length - 1;
	bool started = at->first_token_ns != UNSET;

	if (!within(now_ns - at->arrival_ns, 1, sla->e2e_ms))
		return BOUND_E2E;
	if (!within((started ? at->first_token_ns : now_ns) - at->arrival_ns, 1,
		    sla->ttft_ms))
		return BOUND_TTFT;
	if (!started || gaps < 1)
		return BOUNDS;
	if (!within(now_ns - at->first_token_ns, gaps, sla->itl_ms))
		return BOUND_ITL;
	if (!within(max64(result->longest_gap_ns,
			  now_ns - result->last_token_ns),
		    1, sla->max_itl_ms))
		return BOUND_MAX_ITL;
	return BOUNDS;
}

/* Sets *missed to the bound missed first, or to BOUNDS if there is none. */
static enum sla_outcome judge(const struct sla *sla,
			      const struct result_record *result,
			      enum bound *missed)
{
	*missed = BOUNDS;
	if (result->status == TERMINAL_COMPLETED) {
		*missed = sla_first_miss(sla, result);
		return *missed == BOUNDS ? SLA_MET : SLA_MISSED;
	}
	if (result->status != TERMINAL_INCOMPLETE)
		return SLA_MISSED;
	if (result->at.arrival_ns != UNSET && result->terminal_ns != UNSET)
		*missed = first_miss_so_far(sla, result);
	return *missed == BOUNDS ? SLA_PENDING : SLA_MISSED;
}

enum sla_outcome misses_add(struct misses *misses, const struct sla *sla,
			    const struct result_record *result)
{
	enum bound missed;
	enum sla_outcome outcome = judge(sla, result, &missed);

	if (outcome == SLA_MISSED) {
		misses->count++;
		misses->by_bound[missed]++;
	}
	return outcome;
}

enum bound misses_commonest(const struct misses *misses)
{
	enum bound commonest = BOUNDS;

	for (enum bound bound = 0; bound < BOUNDS; bound++)
		if (misses->by_bound[bound] > misses->by_bound[commonest])
			commonest = bound;
	return commonest;
}

double sla_bound_ms(const struct sla *sla, enum bound bound)
{
	const double bounds_ms[BOUNDS] = {
		[BOUND_TTFT] = sla->ttft_ms,
		[BOUND_ITL] = sla->itl_ms,
		[BOUND_E2E] = sla->e2e_ms,
		[BOUND_MAX_ITL] = sla->max_itl_ms,
	};

	return bounds_ms[bound];
}

bool bounded_latencies(const struct result_record *result,
		       double latency_ms[static BOUNDS])
{
	const struct milestones *at = &result->at;
	int64_t gaps = result->output_length - 1;

	if (result->status != TERMINAL_COMPLETED || gaps < 0)
		return false;
	latency_ms[BOUND_TTFT] =
		ms_from_ns(at->first_token_ns - at->arrival_ns);
	latency_ms[BOUND_E2E] =
		ms_from_ns(result->last_token_ns - at->arrival_ns);
	latency_ms[BOUND_ITL] = UNSET;
	latency_ms[BOUND_MAX_ITL] = UNSET;
	if (gaps > 0)
		latency_ms[BOUND_ITL] =
			ms_from_ns(result->last_token_ns - at->first_token_ns) /
			(double)gaps;
	if (result->longest_gap_ns != UNSET)
		latency_ms[BOUND_MAX_ITL] = ms_from_ns(result->longest_gap_ns);
	return true;
}
