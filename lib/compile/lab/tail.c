#include "compile/lab/tail.h"

#include "base/hash.h"
#include "score/metrics/fleet_size.h"

/* A run is stopped once its distance is certain to exceed this. */
static const double far_distance = 1.5;

static double ratio_to(int64_t ns, double bound_ms)
{
	return bound_ms == UNSET ? 0 : ms_from_ns(ns) / bound_ms;
}

static double worst_ratio(const struct sla *sla,
			  const struct result_record *result)
{
	if (result->status != TERMINAL_COMPLETED)
		return INFINITY;
	return fmax(fmax(ratio_to(result->ttft_ns, sla->ttft_ms),
			 ratio_to(result->latency_ns, sla->e2e_ms)),
		    fmax(ratio_to(result->tpot_ns, sla->itl_ms),
			 ratio_to(result->longest_gap_ns, sla->max_itl_ms)));
}

static double allowed_among(const struct tail *tail, int64_t results)
{
	return (1 - tail->sla->attainment) * (double)results;
}

static bool is_far(const struct tail *tail)
{
	double allowed = allowed_among(tail, tail->expected) + 1;

	return tail->expected && (double)tail->far_misses > allowed &&
	       (double)tail->ratios.count >
		       allowed * far_distance * far_distance;
}

static void start_run(struct tail *tail)
{
	*tail = (struct tail){ .sla = tail->sla,
			       .expected = tail->expected,
			       .ratios = tail->ratios };
	tail->ratios.count = 0;
}

static enum sink_answer add_result(void *context,
				   const struct result_record *result,
				   struct error *error)
{
	struct tail *tail = context;
	const struct sla *sla = tail->sla;

	(void)error;
	if (tail->ended)
		start_run(tail);
	tail->seen++;
	if (result->status == TERMINAL_REJECTED)
		tail->rejected++;
	if (result->status == TERMINAL_FAILED)
		tail->failed++;
	if (result->first_reused_tokens > 0)
		tail->reuses = true;
	tail->fingerprint += hash_pair((uint64_t)result->ttft_ns,
				       (uint64_t)result->terminal_ns);
	if (sla->attainment == UNSET || result->status == TERMINAL_INCOMPLETE)
		return SINK_CONTINUE;

	double ratio = worst_ratio(sla, result);

	if (ratio <= 1)
		return SINK_CONTINUE;
	VECTOR_PUSH(tail->ratios, ratio);
	if (ratio > far_distance)
		tail->far_misses++;
	if (ratio_to(result->ttft_ns, sla->ttft_ms) > 1)
		tail->late_first_tokens++;
	return is_far(tail) ? SINK_STOP : SINK_CONTINUE;
}

static void end_run(void *context, const struct totals *totals)
{
	struct tail *tail = context;

	for (enum role_kind role = 0; role < ROLES; role++)
		if (fleet_is_scaled(totals) && fleet_usage(totals, role))
			tail->mean_workers[role] = fleet_mean_workers(
				totals, fleet_usage(totals, role));
	tail->ended = true;
}

struct result_sink tail_observer(struct tail *tail)
{
	return (struct result_sink){ .result = add_result,
				     .end = end_run,
				     .context = tail };
}

static int highest_first(const void *left, const void *right)
{
	double a = *(const double *)left, b = *(const double *)right;

	if (a > b)
		return -1;
	return a < b ? 1 : 0;
}

double tail_distance(struct tail *tail)
{
	double allowed = allowed_among(tail, tail->seen);
	double count = (double)tail->ratios.count;
	double excess = sqrt((count + 1) / (allowed + 1));

	if (tail->sla->attainment == UNSET)
		return 0;
	if (count <= allowed)
		return excess;
	qsort(tail->ratios.items, tail->ratios.count, sizeof(double),
	      highest_first);
	return fmin(tail->ratios.items[(size_t)allowed], excess);
}

enum cause tail_cause(const struct tail *tail)
{
	if (tail->sla->e2e_ms != UNSET)
		return CAUSE_LATENCY;
	if (2 * (size_t)tail->late_first_tokens > tail->ratios.count)
		return CAUSE_FIRST_TOKEN;
	return CAUSE_TOKEN_GAPS;
}

void tail_release(struct tail *tail)
{
	free(tail->ratios.items);
}
