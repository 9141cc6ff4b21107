#include "record/evaluation.h"

static const struct field sla_fields[] = {
	{ FIELD(REAL, sla, ttft_ms), .above_min = true,
	  .help = "Bound on a request's time to first token." },
	{ FIELD(REAL, sla, itl_ms), .above_min = true,
	  .help = "Bound on a request's mean time between tokens, its TPOT." },
	{ FIELD(REAL, sla, e2e_ms), .above_min = true,
	  .help = "Bound on a request's whole latency, in place of the other "
		  "two." },
	{ "attainment", FIELD_REFUSED,
	  .help = "a required share of good requests belongs to a search" },
	{ .key = NULL },
};

static bool check_sla(void *section, const json_t *given, struct error *error)
{
	const struct sla *sla = section;

	(void)given;
	if (sla->e2e_ms == UNSET ||
	    (sla->ttft_ms == UNSET && sla->itl_ms == UNSET))
		return true;
	error_key(error, "e2e_ms", "does not go with ttft_ms or itl_ms");
	return error_hint(error, "bound either the whole latency or its parts");
}

const struct field evaluation_fields[] = {
	{ FIELD(SECTION, evaluation, sla), .fields = sla_fields,
	  .check = check_sla,
	  .help = "A request that meets every bound counts towards goodput." },
	{ "cost", FIELD_REFUSED, .help = "GPU prices are not modelled" },
	{ .key = NULL },
};

bool sla_is_set(const struct sla *sla)
{
	return sla->ttft_ms != UNSET || sla->itl_ms != UNSET ||
	       sla->e2e_ms != UNSET;
}

/* In whole nanoseconds, so that a value at its bound passes. */
static bool within(int64_t total_ns, int64_t parts, double bound_ms)
{
	return bound_ms == UNSET ||
	       divide_up(total_ns, parts) <= ns_from_ms(bound_ms);
}

bool sla_is_met(const struct sla *sla, const struct result_record *result)
{
	const struct milestones *at = &result->at;
	int64_t gaps = result->output_length - 1;

	if (gaps < 0)
		return sla->e2e_ms != UNSET &&
		       within(result->terminal_ns - at->arrival_ns, 1,
			      sla->e2e_ms);
	return within(at->first_token_ns - at->arrival_ns, 1, sla->ttft_ms) &&
	       within(result->last_token_ns - at->arrival_ns, 1, sla->e2e_ms) &&
	       (gaps == 0 || within(result->last_token_ns - at->first_token_ns,
				    gaps, sla->itl_ms));
}
