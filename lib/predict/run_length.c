#include "predict/run_length.h"

#include "score/metrics/outlook.h"
#include "score/metrics/report.h"

/* A first run has at least this many requests, and lasts this long. */
static const double first_requests = 1000, first_seconds = 10;

/*
 * Those seconds ask for no more requests than this. A rate far beyond the fleet
 * puts them all in memory at once, before the first result can show a miss.
 */
static const double first_requests_max = 200000;

/*
 * A deployment's load changes only as its requests end, so a run sees one new
 * state in each request's life. A qualifying run sees this many.
 */
static const double lives_to_qualify = 20;

/*
 * Misses come in spells, and a short run may be spared them all. So one that
 * qualifies under an SLA has this many requests, or twice as many if they come
 * in bursts. It would also see this many misses if it were at its limit.
 */
static const double requests_to_qualify = 10000, misses_to_qualify = 50;
static const double least_miss_share = 0.001;

/*
 * One spell can make every request in flight miss. A run that comes near to one
 * must be so long that its limits allow this many.
 */
static const double spells_to_qualify = 4;

/* Nor may its seed have sent less than the stated rate by over this share. */
static const double shortfall_allowed = 0.005;

/*
 * Caches are full once each worker has seen each prefix or image. A first run
 * is this many times as long as that, up to the second figure.
 */
static const double cache_fillings = 10, filling_requests_max = 50000;

/*
 * The longest run is the greater of these requests and this many times the
 * length to qualify. Only stop itself can ask for more than the third figure.
 */
static const double longest_requests = 160000, longest_factor = 4;
static const double requests_max = 2e6;

/*
 * After its workers return, a run goes on for at least this long, and for this
 * share of its time until then. Without a return it goes on for the third.
 */
static const double after_return_seconds = 60, after_return_share = 0.25;
static const double after_loss_seconds = 120;

double run_seconds_for_faults(const struct engine_spec *engine)
{
	struct health_check check = router_health_check(&engine->router);
	double seconds = 0;

	for (size_t i = 0; i < engine->faults.count; i++) {
		const struct fault_spec *fault = &engine->faults.items[i];
		double end = fault->at_seconds;

		if (fault->restart_seconds != UNSET) {
			end += fault->restart_seconds;
			end += fmax(after_return_seconds,
				    after_return_share * end);
		} else if (fault->detect_seconds != UNSET) {
			end += fault->detect_seconds + after_loss_seconds;
		} else {
			end += check.interval_seconds * (double)check.failures +
			       after_loss_seconds;
		}
		seconds = fmax(seconds, end);
	}
	return seconds;
}

bool run_can_grow(const struct traffic *traffic,
		  const struct standard *standard)
{
	return traffic_is_stationary(traffic) &&
	       traffic->load.type != LOAD_CAPACITY &&
	       standard_needs_keeping_up(standard);
}

static double usual_life_seconds(const struct traffic *traffic)
{
	const struct source *source = &traffic->source;
	double turns = (double)traffic_turns(traffic);
	double reply_seconds =
		usual_reply_seconds(traffic_mean_output(traffic));

	return turns * reply_seconds +
	       (turns - 1) * source->session.inter_turn_delay_ms / 1000;
}

/* Returns the length in which every worker meets all the shared content. */
static double cache_filling(const struct prediction *prediction)
{
	const struct source *source = &prediction->traffic->source;
	int64_t contents = 0;

	if (source->type == SOURCE_SESSION &&
	    source->session.shared_prefix_ratio > 0)
		contents = source->session.prefix_groups;
	else if (source->images)
		contents = max64(0, source->images->identity.pool);
	return (double)contents *
	       (double)engine_front(prediction->engine)->replicas;
}

/* Returns the requests that it takes to show that the limits are kept. */
static double requests_for_limits(const struct traffic *traffic,
				  const struct standard *standard,
				  double miss_share)
{
	bool bursty = traffic->load.type == LOAD_POISSON &&
		      traffic->load.burstiness < 1;

	if (miss_share == 1 && !standard_is_strict(standard))
		return 0;
	return fmax(bursty ? 2 * requests_to_qualify : requests_to_qualify,
		    misses_to_qualify / miss_share);
}

/* Rounds up to 1, 2 or 5 times a power of ten, which people can read. */
static int64_t round_length(double length)
{
	for (int64_t power = 1;; power *= 10) {
		if ((double)power >= length)
			return power;
		if ((double)(2 * power) >= length)
			return 2 * power;
		if ((double)(5 * power) >= length)
			return 5 * power;
	}
}

/* Returns a length of at least least, and of what is wanted within reason. */
static int64_t at_least(int64_t least, double wanted, double turns)
{
	if (wanted <= (double)least)
		return least;
	return max64(least, round_length(fmin(wanted, requests_max / turns)));
}

int64_t run_length_lasting(const struct traffic *traffic, double seconds,
			   double per_second)
{
	return at_least(traffic_count(traffic), seconds * per_second,
			(double)traffic_turns(traffic));
}

struct run_lengths run_lengths_of(const struct prediction *prediction,
				  const struct standard *standard)
{
	const struct traffic *traffic = prediction->traffic;
	double turns = (double)traffic_turns(traffic);
	double rate = traffic_rate(traffic);
	int64_t own = traffic_count(traffic);
	double share = standard_least_share(standard,
					    rate == UNSET ? NAN : rate * turns);
	struct run_lengths lengths = {
		.first = own,
		.to_qualify = own,
		.per_second = rate,
		.miss_share = fmax(least_miss_share, 1 - share),
		.ttft_ms = standard->sla->ttft_ms,
	};

	if (rate != UNSET) {
		double for_caches =
			fmin(cache_fillings * cache_filling(prediction),
			     filling_requests_max / turns);
		double for_rate =
			clamp(first_seconds * rate, first_requests / turns,
			      first_requests_max / turns);
		double for_faults =
			run_seconds_for_faults(prediction->engine) * rate;
		double for_limits = requests_for_limits(traffic, standard,
							lengths.miss_share) /
				    turns;
		double for_lives =
			lives_to_qualify * usual_life_seconds(traffic) * rate;

		lengths.first = at_least(
			own, fmax(for_faults, fmax(for_rate, for_caches)),
			turns);
		lengths.to_qualify =
			at_least(lengths.first,
				 floor(fmax(for_limits, for_lives)), turns);
	}
	lengths.longest =
		max64(lengths.to_qualify,
		      (int64_t)fmin(requests_max / turns,
				    fmax(longest_requests / turns,
					 longest_factor *
						 (double)lengths.to_qualify)));
	return lengths;
}

/* Returns how many of its own mean latencies a run must last. */
static double lives_needed(const struct run_lengths *lengths,
			   const json_t *metrics)
{
	double longest_ms =
		metric_get(metrics, METRIC_OF(FAMILY_TTFT, STATISTIC_MAX));
	bool near_a_spell = metrics_attainment(metrics) < 1 ||
			    (lengths->ttft_ms != UNSET &&
			     longest_ms > lengths->ttft_ms / 2);

	if (!near_a_spell)
		return lives_to_qualify;
	if (outlook_of_load(metrics).arrival_shortfall > shortfall_allowed)
		return INFINITY;
	return fmax(lives_to_qualify, spells_to_qualify / lengths->miss_share);
}

int64_t run_length_next(const struct run_lengths *lengths, int64_t count,
			const json_t *metrics, bool steady)
{
	double lives = (double)count / lengths->per_second * 1000 /
		       metric_get(metrics, METRIC_MEAN_E2E_LATENCY_MS);
	bool too_short = lives < lives_needed(lengths, metrics);

	if (count < lengths->to_qualify)
		return lengths->to_qualify;
	if (count >= lengths->longest || (steady && !too_short))
		return UNSET;
	return min64(RUN_GROWTH * count, lengths->longest);
}
