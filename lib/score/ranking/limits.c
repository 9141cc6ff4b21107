#include "score/ranking/limits.h"

#include "score/metrics/outlook.h"
#include "score/metrics/report.h"

/*
 * No run of random arrivals can show that not one request will ever miss. So
 * this share counts as serving all that is offered, and an attainment above the
 * second is in no doubt once that much is sure.
 */
static const double all_offered = 0.99, surest_attainment = 0.999;

/* A rate that was typed with a few digits may be this much too high. */
static const double rate_rounding = 1.001;

/* A backlog that gains this many seconds in a second is no passing spell. */
static const double clear_growth = 0.2;

/* A trace that takes much longer to serve than to send is a batch of work. */
static const double paced_share = 0.75;

enum side {
	AT_MOST,
	AT_LEAST
};

/* One figure of a run, and the limit that it is held to. */
struct check {
	const char *name;
	double value;	       /* NAN without samples, which misses any limit */
	struct interval range; /* in a far longer run; all zeros if exact */
	enum side side;
	double limit; /* UNSET for none */
	enum cause cause;
};

/* Allows for rounding, as the means are sums of rounded samples. */
static bool is_within(double value, const struct check *check)
{
	if (check->side == AT_MOST)
		return value <= check->limit * (1 + 1e-12);
	return value >= check->limit * (1 - 1e-12);
}

static double miss_ratio(const struct check *check)
{
	if (isnan(check->value) || check->value == 0)
		return INFINITY;
	if (check->side == AT_MOST)
		return check->value / check->limit;
	return check->limit / check->value;
}

static void add_miss(struct findings *findings, json_t *miss, double ratio,
		     enum cause cause)
{
	json_array_append_new(findings->misses, miss);
	findings->miss = fmax(findings->miss, ratio);
	if (findings->cause == CAUSE_NONE)
		findings->cause = cause;
}

void findings_add(struct findings *findings, const char *name,
		  const char *reason, double ratio, enum cause cause)
{
	add_miss(findings,
		 json_pack("{s:s, s:n, s:s*}", "metric", name, "value",
			   "reason", reason),
		 ratio, cause);
}

void findings_release(struct findings *findings)
{
	json_decref(findings->misses);
	json_decref(findings->doubt);
}

static json_t *describe_doubt(const struct check *check)
{
	if (check->range.high >= TIME_MAX_MS)
		return json_sprintf(
			"the run is too short to tell %s from a limit of %.6g",
			check->name, check->limit);
	return json_sprintf(
		"%s may be from %.4g to %.4g in a longer run, against "
		"a limit of %.6g",
		check->name, check->range.low, check->range.high, check->limit);
}

static void hold_to(struct findings *findings, struct check check)
{
	const char *side_key = check.side == AT_MOST ? "at_most" : "at_least";
	bool in_doubt = is_within(check.range.low, &check) !=
			is_within(check.range.high, &check);

	if (check.limit == UNSET)
		return;
	if (in_doubt && !findings->doubt)
		findings->doubt = describe_doubt(&check);
	if (is_within(check.value, &check))
		return;
	add_miss(findings,
		 json_pack("{s:s, s:o, s:f}", "metric", check.name, "value",
			   json_finite_or_null(check.value), side_key,
			   check.limit),
		 miss_ratio(&check), check.cause);
	if (!in_doubt)
		findings->clear_miss = true;
}

enum cause cause_of_bound(enum bound bound)
{
	static const enum cause causes[BOUNDS + 1] = {
		[BOUND_TTFT] = CAUSE_FIRST_TOKEN,
		[BOUND_ITL] = CAUSE_TOKEN_GAPS,
		[BOUND_E2E] = CAUSE_LATENCY,
		[BOUND_MAX_ITL] = CAUSE_TOKEN_GAPS,
		[BOUNDS] = CAUSE_UNSERVED,
	};

	return causes[bound];
}

bool standard_is_strict(const struct standard *standard)
{
	return standard->goal->strict_sla ||
	       target_seeks_least((enum target)standard->goal->target);
}

bool standard_has_limits(const struct standard *standard)
{
	return standard_is_strict(standard) ||
	       standard->sla->attainment != UNSET ||
	       standard->goal->constraints.min_goodput_rps != UNSET;
}

bool standard_needs_keeping_up(const struct standard *standard)
{
	return standard->goal->target != TARGET_THROUGHPUT ||
	       standard_has_limits(standard) ||
	       standard->goal->constraints.survive.count;
}

/* Returns the share of an offered rate that min_goodput_rps asks for. */
static double goodput_share(const struct standard *standard, double offered_rps)
{
	double share =
		standard->goal->constraints.min_goodput_rps / offered_rps;

	if (share <= rate_rounding)
		return fmin(share, all_offered);
	return share;
}

double standard_least_share(const struct standard *standard, double offered_rps)
{
	return fmax(0, fmax(standard->sla->attainment,
			    goodput_share(standard, offered_rps)));
}

static bool keeps_the_offered_pace(const json_t *metrics)
{
	struct load_outlook load = outlook_of_load(metrics);

	if (isnan(load.offered_rps) || load.backlog != BACKLOG_BOUNDED)
		return false;
	return load.generated ||
	       metric_get(metrics, METRIC_REQUEST_THROUGHPUT_RPS) >=
		       paced_share * load.offered_rps;
}

double sustained_goodput_rps(const json_t *metrics)
{
	if (keeps_the_offered_pace(metrics))
		return metrics_attainment(metrics) *
		       outlook_of_load(metrics).offered_rps;
	return metric_get(metrics, METRIC_GOODPUT_REQUEST_THROUGHPUT_RPS);
}

double metrics_whole_share(const json_t *metrics)
{
	return 1 - (metric_get(metrics, METRIC_REJECTED_REQUESTS) +
		    metric_get(metrics, METRIC_SHORTENED_REQUESTS)) /
			   metric_get(metrics, METRIC_NUM_REQUESTS);
}

static void hold_means(struct findings *findings, const json_t *metrics,
		       const struct sla *sla)
{
	static const enum bound order[BOUNDS] = { BOUND_TTFT, BOUND_ITL,
						  BOUND_MAX_ITL, BOUND_E2E };

	for (size_t i = 0; i < BOUNDS; i++) {
		enum metric metric = metric_of_bound(order[i]);
		struct check check = {
			.name = metric_key(metric),
			.value = metric_get(metrics, metric),
			.side = AT_MOST,
			.limit = sla_bound_ms(sla, order[i]),
			.cause = cause_of_bound(order[i]),
		};

		check.range = outlook_range(metrics, check.name, check.value);
		hold_to(findings, check);
	}
}

static struct check attainment_check(const json_t *metrics, double limit)
{
	struct check check = {
		.name = "sla_attainment",
		.value = metrics_attainment(metrics),
		.side = AT_LEAST,
		.limit = limit,
		.cause = cause_of_bound(outlook_of_load(metrics).most_missed),
	};

	check.range = outlook_range(metrics, check.name, check.value);
	if (check.range.low >= surest_attainment)
		check.range.low = check.value;
	if (limit > surest_attainment && !is_within(check.value, &check))
		check.range.high = check.value;
	return check;
}

static void hold_goodput(struct findings *findings, const json_t *metrics,
			 const struct standard *standard)
{
	struct load_outlook load = outlook_of_load(metrics);
	struct check share = attainment_check(metrics, UNSET);
	struct check check = {
		.name = metric_key(METRIC_GOODPUT_REQUEST_THROUGHPUT_RPS),
		.value = sustained_goodput_rps(metrics),
		.side = AT_LEAST,
		.limit = standard->goal->constraints.min_goodput_rps,
		.cause = share.value < 1 ? share.cause : CAUSE_OTHER,
	};

	if (check.limit == UNSET)
		return;
	if (keeps_the_offered_pace(metrics)) {
		check.name = "sustained_goodput_rps";
		check.limit = goodput_share(standard, load.offered_rps) *
			      load.offered_rps;
		check.range.low = share.range.low * load.offered_rps;
		check.range.high = share.range.high * load.offered_rps;
	} else if (load.generated && !isnan(load.offered_rps)) {
		/* A longer run may yet show that it keeps up. */
		check.range.low = check.value;
		check.range.high =
			fmax(check.value, share.range.high * load.offered_rps *
						  rate_rounding);
	}
	hold_to(findings, check);
}

/*
 * Clients that wait for each reply only slow down to a saturated pool's pace.
 * The rates are then right, and the latencies are not.
 */
static bool needs_only_rates(const struct standard *standard)
{
	enum target target = (enum target)standard->goal->target;

	return !standard_has_limits(standard) &&
	       (target == TARGET_THROUGHPUT_PER_GPU ||
		target == TARGET_COST_PER_TOKEN ||
		target == TARGET_ENERGY_PER_TOKEN);
}

static void hold_backlog(struct findings *findings, const json_t *metrics,
			 const struct standard *standard)
{
	struct load_outlook load = outlook_of_load(metrics);
	const char *reason = "the backlog grows";

	if (load.backlog != BACKLOG_GROWS ||
	    !standard_needs_keeping_up(standard) ||
	    (isnan(load.offered_rps) && needs_only_rates(standard)))
		return;
	if (load.pool_saturated)
		reason = "the encoder pool cannot keep up";
	findings_add(findings, "backlog", reason,
		     1 + fmax(0, load.backlog_growth), CAUSE_BACKLOG);
	if (load.pool_saturated || load.backlog_growth >= clear_growth)
		findings->clear_miss = true;
}

/*
 * Holds one figure of the worst outage to a limit. An outage that never ends
 * goes on in a longer run, where the run's own range for the figure applies.
 */
static void hold_outage_to(struct findings *findings, const json_t *metrics,
			   struct check check)
{
	const json_t *outage = metric_get_json(metrics, METRIC_OUTAGE);
	char name[64];

	check.value = json_number_at(outage, check.name);
	if (json_is_true(json_at(outage, "open_ended")))
		check.range = outlook_range(metrics, check.name, check.value);
	snprintf(name, sizeof(name), "outage_%s", check.name);
	check.name = name;
	hold_to(findings, check);
}

/* A run can be made so long that no outage moves its figures. */
static void hold_outage(struct findings *findings, const json_t *metrics,
			const struct standard *standard)
{
	const json_t *outage = metric_get_json(metrics, METRIC_OUTAGE);
	struct load_outlook load = outlook_of_load(metrics);
	double least_share =
		fmin(1, standard_least_share(standard, load.offered_rps));

	if (!outage)
		return;
	for (enum bound bound = 0;
	     standard_is_strict(standard) && bound < BOUNDS; bound++)
		hold_outage_to(
			findings, metrics,
			(struct check){
				.name = metric_key(metric_of_bound(bound)),
				.side = AT_MOST,
				.limit = sla_bound_ms(standard->sla, bound),
				.cause = cause_of_bound(bound),
			});
	/* As in a minute, one request alone decides nothing. */
	if (least_share > 0 && json_number_at(outage, "missed_requests") > 1)
		hold_outage_to(
			findings, metrics,
			(struct check){
				.name = "sla_attainment",
				.side = AT_LEAST,
				.limit = least_share,
				.cause = cause_of_bound(load.most_missed),
			});
	/* Means and throughputs are blind to requests that get no reply. */
	if (least_share == 0 && standard_needs_keeping_up(standard) &&
	    json_number_at(outage, "failed_requests") > 1)
		hold_outage_to(findings, metrics,
			       (struct check){
				       .name = "share_served",
				       .side = AT_LEAST,
				       .limit = all_offered,
				       .cause = CAUSE_UNSERVED,
			       });
}

struct findings limits_check(const json_t *metrics,
			     const struct standard *standard)
{
	struct findings findings = { .misses = json_array() };
	struct check whole = {
		.name = "share_served_whole",
		.value = metrics_whole_share(metrics),
		.side = AT_LEAST,
		.limit = standard->least_whole_share,
		.cause = CAUSE_UNSERVED,
	};
	struct check capacity = {
		.name = metric_key(METRIC_CAPACITY_RPS),
		.value = metric_get(metrics, METRIC_CAPACITY_RPS),
		.side = AT_LEAST,
		.limit = 0,
		.cause = CAUSE_OTHER,
	};

	if (standard_is_strict(standard))
		hold_means(&findings, metrics, standard->sla);
	hold_to(&findings,
		attainment_check(metrics, standard->sla->attainment));
	hold_goodput(&findings, metrics, standard);
	hold_backlog(&findings, metrics, standard);
	hold_outage(&findings, metrics, standard);
	/* Without this, turning long requests away would pass for speed. */
	if (whole.value < whole.limit)
		hold_to(&findings, whole);
	if (metric_get_json(metrics, METRIC_CAPACITY_LIMIT))
		hold_to(&findings, capacity);
	if (findings.clear_miss) {
		json_decref(findings.doubt);
		findings.doubt = NULL;
	}
	return findings;
}
