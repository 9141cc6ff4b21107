#include "replay/capacity.h"

#include "replay/capacity_trial.h"

static const double slowest = 0.00025;

/* A bisection ends when the failing speed is within this of the passing one. */
static const double fine_width = 1.005, rough_width = 1.03;

/* A rate is settled if neither length nor chance moves it by more than this. */
static const double length_tolerance = 1.02, chance_tolerance = 1.03;

/*
 * Lengths of runs in lifetimes (struct trial_outcome): below the first a pass
 * proves nothing, and from the second on the rate is near its final value.
 */
static const double lifetimes_min = 10, lifetimes_settling = 40;

/* Lengths of runs in requests. */
enum {
	ROUGH_REQUESTS = 2000,	   /* the first run */
	SETTLING_REQUESTS = 10000, /* the least to compare a longer run with */
	TRUSTED_REQUESTS = 5000,   /* of a workload that cannot grow */
	PATIENT_REQUESTS = 500000, /* a run this long is not repeated longer */
	MOST_REQUESTS = 4000000,   /* nor is this one, even if it is short */
	GROWTH = 3,		   /* from one run to the next */
};

/* The speeds that are known to pass and to fail; 0 and infinity at first. */
struct bracket {
	double passes, fails;
	int limit;	  /* what fails at the failing speed */
	double lifetimes; /* of the run at the passing speed */
};

struct capacity_search {
	struct capacity_workload workload;
	struct extent extent;	/* the latest that was tried */
	struct bracket bracket; /* of that extent */
	bool settled;
};

/* The sink that adds the answer to the totals on their way to another sink. */
struct reporter {
	struct result_sink sink;
	struct capacity answer;
};

/* Returns whether a speed passed only in a run that is too short to tell. */
static bool is_too_short(const struct bracket *bracket)
{
	return bracket->passes > 0 && bracket->lifetimes < lifetimes_min;
}

/* Returns the fastest speed that passed, or else the slowest that was tried. */
static double best_speed(const struct bracket *bracket)
{
	return bracket->passes > 0 ? bracket->passes : bracket->fails;
}

/* Keeps few digits, so that the answer can be typed as a load. */
static double typable(double speed)
{
	return number_shortened(speed, 4);
}

/*
 * Brackets the capacity of count requests, sessions or laps, until fails is at
 * most width times passes, or the run proves too short. It steps away from the
 * last answer by a growing factor until one trial has passed and one has
 * failed, and then bisects.
 */
static bool bisect(struct capacity_search *search, int64_t count, double factor,
		   double width, struct error *error)
{
	struct extent *extent = &search->extent;
	struct bracket *bracket = &search->bracket;
	double speed = best_speed(bracket);

	extent->count = count;
	if (!extent_measure(extent, error))
		return false;
	if (extent_span_ns(extent) <= 0) {
		error_set(error, "the requests all arrive at once, so they "
				 "have no rate to scale");
		return error_hint(error, "a capacity load needs many requests, "
					 "with their times");
	}

	/* Any slower, and the run would outlast the simulated clock. */
	double least =
		typable(fmax(slowest, 2 * (double)extent->fifths_ns[FIFTHS] /
					      (double)TIME_MAX_NS));

	*bracket = (struct bracket){ .fails = INFINITY };
	while (bracket->fails > bracket->passes * width &&
	       bracket->fails > least && !is_too_short(bracket)) {
		struct trial_outcome outcome;

		speed = typable(fmax(least, speed));
		if (!capacity_trial_judge(extent, speed, &outcome, error))
			return false;
		if (outcome.limit == LIMIT_NONE) {
			bracket->passes = speed;
			bracket->lifetimes = outcome.lifetimes;
		} else {
			bracket->fails = speed;
			bracket->limit = outcome.limit;
		}
		if (bracket->passes == 0)
			speed /= factor;
		else if (bracket->fails == INFINITY)
			speed *= factor;
		else
			speed = sqrt(bracket->passes * bracket->fails);
		factor = fmin(4, factor * factor);
	}
	return true;
}

/* Returns the count of requests or sessions that makes so many requests. */
static int64_t count_for(const struct capacity_search *search, double requests)
{
	const struct source *source = &search->extent.question->traffic->source;

	if (source->type == SOURCE_SESSION)
		requests /= (double)source->session.turns;
	return (int64_t)number_shortened(fmax(100, requests), 2);
}

/* Finds the rough capacity, in the shortest run that fills the deployment. */
static bool find_roughly(struct capacity_search *search, struct error *error)
{
	const struct extent *extent = &search->extent;

	if (!bisect(search, count_for(search, ROUGH_REQUESTS), 4, rough_width,
		    error))
		return false;
	while (is_too_short(&search->bracket) &&
	       extent->requests < MOST_REQUESTS) {
		/* The last speed may have passed only for want of requests. */
		if (!bisect(search, GROWTH * extent->count, 1.1, rough_width,
			    error))
			return false;
	}
	return true;
}

/* Sets settled, given the speed that passed in the run before the latest. */
static bool check_settled(struct capacity_search *search, double earlier,
			  struct error *error)
{
	double latest = search->bracket.passes;
	struct trial_outcome outcome;

	search->settled = fmax(earlier, latest) <=
			  fmin(earlier, latest) * length_tolerance;
	if (!search->settled || latest == 0)
		return true;
	if (!capacity_trial_judge(&search->extent, latest / chance_tolerance,
				  &outcome, error))
		return false;
	search->settled = outcome.beyond_noise;
	return true;
}

/* Lengthens a rough run until its rate is settled, or patience runs out. */
static bool settle(struct capacity_search *search, struct error *error)
{
	const struct extent *extent = &search->extent;
	const struct bracket *bracket = &search->bracket;
	double requests = SETTLING_REQUESTS;

	if (bracket->passes > 0)
		requests = fmax(requests, (double)extent->requests *
						  lifetimes_settling /
						  bracket->lifetimes);
	if (!bisect(search, count_for(search, requests), 1.02, fine_width,
		    error))
		return false;
	do {
		double earlier = bracket->passes;

		if (!bisect(search, GROWTH * extent->count, 1.004, fine_width,
			    error) ||
		    !check_settled(search, earlier, error))
			return false;
	} while (!search->settled && extent->requests < PATIENT_REQUESTS);
	return true;
}

/*
 * The traffic's own length comes last, and only if it is the longest. The steps
 * before do not depend on it, so a spec that holds the length that was used
 * gives the same answer again.
 */
static bool find_by_growing(struct capacity_search *search, struct error *error)
{
	const struct capacity_question *question = search->extent.question;
	int64_t least = traffic_count(question->traffic);

	if (!find_roughly(search, error))
		return false;
	if (question->rough) {
		search->settled = true;
		return true;
	}
	if (!is_too_short(&search->bracket) && !settle(search, error))
		return false;
	return least <= search->extent.count ||
	       bisect(search, least, 1.004, fine_width, error);
}

/*
 * Repeats kept requests that end too soon. The laps are a multiple of five, so
 * that the fifths which a trial compares hold the same requests.
 */
static bool find_by_repeating(struct capacity_search *search,
			      struct error *error)
{
	const struct extent *extent = &search->extent;
	const struct bracket *bracket = &search->bracket;
	bool rough = extent->question->rough;
	double width = rough ? rough_width : fine_width;
	double lifetimes = rough ? lifetimes_min : lifetimes_settling;
	int64_t requests = rough ? ROUGH_REQUESTS : TRUSTED_REQUESTS;

	if (!bisect(search, 1, 2, width, error))
		return false;

	int64_t most = capacity_workload_laps(&search->workload, MOST_REQUESTS);
	int64_t laps = FIFTHS * divide_up(requests, FIFTHS * extent->requests);

	while (bracket->passes > 0 && bracket->lifetimes < lifetimes &&
	       extent->count < most) {
		if (!bisect(search, min64(laps, most), 1.1, width, error))
			return false;
		laps *= GROWTH;
	}
	search->settled = extent->requests >= TRUSTED_REQUESTS;
	return true;
}

static bool find(struct capacity_search *search, struct error *error)
{
	if (search->workload.can_grow)
		return find_by_growing(search, error);
	return find_by_repeating(search, error);
}

struct capacity_search *capacity_find(const struct capacity_question *question,
				      struct request_source source,
				      struct error *error)
{
	struct capacity_search *search = xcalloc(1, sizeof(*search));
	bool recorded = !question->generated ||
			question->traffic->source.type == SOURCE_TRACE;

	search->extent = (struct extent){
		.question = question,
		.workload = &search->workload,
		.recorded = recorded,
	};
	search->bracket.passes = 1; /* where the first bisection starts */
	if (capacity_workload_read(&search->workload,
				   question->generated ? question->traffic
						       : NULL,
				   recorded, source, error) &&
	    find(search, error))
		return search;
	capacity_free(search);
	return NULL;
}

struct traffic capacity_traffic(const struct capacity_search *search)
{
	const struct traffic *traffic = search->extent.question->traffic;

	if (!search->workload.can_grow)
		return *traffic;
	return traffic_of_length(traffic, search->extent.count);
}

static struct capacity answer_of(const struct capacity_search *search)
{
	const struct bracket *bracket = &search->bracket;
	struct capacity answer = {
		.rps = UNSET,
		.speedup = UNSET,
		.laps = UNSET,
		.limit = bracket->limit,
	};

	if (!search->workload.can_grow && search->extent.count > 1)
		answer.laps = search->extent.count;
	if (is_too_short(bracket)) {
		answer.limit = LIMIT_RUN_LENGTH;
	} else if (bracket->passes > 0) {
		answer.rps = extent_rps(&search->extent, bracket->passes);
		answer.unsettled = !search->settled;
		if (search->extent.recorded)
			answer.speedup = bracket->passes;
	}
	return answer;
}

static enum sink_answer forward_result(void *context,
				       const struct result_record *result,
				       struct error *error)
{
	const struct reporter *reporter = context;

	return reporter->sink.result(reporter->sink.context, result, error);
}

static void forward_end(void *context, const struct totals *totals)
{
	struct reporter *reporter = context;
	struct totals answered = *totals;

	answered.capacity = &reporter->answer;
	if (reporter->sink.end)
		reporter->sink.end(reporter->sink.context, &answered);
}

bool capacity_report(const struct capacity_search *search,
		     struct result_sink sink, struct error *error)
{
	struct reporter reporter = { .sink = sink,
				     .answer = answer_of(search) };
	struct result_sink forward = {
		.result = forward_result,
		.end = forward_end,
		.context = &reporter,
	};

	return capacity_trial_report(
		&search->extent, best_speed(&search->bracket), forward, error);
}

void capacity_free(struct capacity_search *search)
{
	if (!search)
		return;
	capacity_workload_release(&search->workload);
	free(search);
}

bool capacity_simulate(const struct capacity_question *question,
		       struct request_source source, struct result_sink sink,
		       struct error *error)
{
	struct capacity_search *search = capacity_find(question, source, error);
	bool ok = search && capacity_report(search, sink, error);

	capacity_free(search);
	return ok;
}
