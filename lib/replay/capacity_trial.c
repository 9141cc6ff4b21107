#include "replay/capacity_trial.h"

#include "record/course/outages.h"

static const double usual_attainment = 0.99;

/* The most excess load that a trial may take for chance; see overload_of(). */
static const double overload_max = 0.01;

/* The share by which two fifths' mean waits may differ with no backlog. */
static const double latency_noise = 0.05;

/*
 * Misses come in bursts, so their noise is measured between batches of results
 * that are long enough to be independent.
 */
enum {
	BATCHES = 20
};

/* The request source that gives an extent's requests at some speed. */
struct pacer {
	const struct extent *extent;
	double speed;
	struct request_source source;
	struct request_record request;
};

/* The result sink that judges a trial. */
struct judge {
	const struct extent *extent;
	double speed;
	int64_t fifths_ns[FIFTHS + 1]; /* the extent's, at this speed */

	int64_t results;
	int64_t misses[LIMIT_FAILURES + 1]; /* by what each missed first */
	int64_t missed;			    /* their sum */
	int64_t batch_misses[BATCHES];
	double served_ns; /* from admission to the end, summed */
	struct fifth {
		double count, waits_ns, arrivals_ns; /* sums */
	} fifths[FIFTHS];

	struct windows windows; /* only if the engine has faults */

	bool takes_time;     /* some request has ended after it arrived */
	bool fails_outage;   /* too many have missed while a worker was down */
	bool given_up;	     /* too many have missed for the trial to pass */
	bool held_back;	     /* the client's concurrency lowered the rate */
	bool floods_encoder; /* an analytical encoder pool cannot keep up */
};

/*
 * Counts an extent's requests. Fifths are equal in count, not in time, so that
 * a lull leaves none empty; timed is how many requests they divide.
 */
static bool count_requests(struct extent *extent, int64_t timed,
			   struct error *error)
{
	struct workload_pass pass;
	struct request_source source =
		workload_pass_open(&pass, extent->workload, extent->count);
	const struct request_record *request;
	int64_t fifth = 0;
	bool ok;

	extent->requests = extent->timed = 0;
	extent->pauses_ns = 0;
	while ((ok = source.next(source.context, &request, error)) && request) {
		if (request->warmup)
			continue;
		extent->requests++;
		extent->pauses_ns += (double)max64(0, request->delay_ns);
		if (request->arrival_ns == UNSET)
			continue;
		extent->timed++;
		while (fifth < FIFTHS && extent->timed > fifth * timed / FIFTHS)
			extent->fifths_ns[fifth++] = request->arrival_ns;
		extent->fifths_ns[FIFTHS] = request->arrival_ns;
	}
	workload_pass_close(&pass);
	return ok;
}

bool extent_measure(struct extent *extent, struct error *error)
{
	if (extent->workload->can_grow)
		return count_requests(extent, extent->count, error);
	return count_requests(extent, 0, error) &&
	       count_requests(extent, extent->timed, error);
}

double extent_rps(const struct extent *extent, double speed)
{
	double requests = (double)extent->requests;

	if (extent->workload->can_grow)
		return speed * (requests / (double)extent->timed);

	int64_t span_ns =
		extent_span_ns(extent) + extent->workload->recording.tail_ns;

	return speed * requests / ms_from_ns(span_ns) * 1000;
}

static int64_t at_speed(int64_t ns, double speed)
{
	if (ns == UNSET)
		return UNSET;
	return llround(fmin((double)ns / speed, 1.1 * (double)TIME_MAX_NS));
}

static bool next_request(void *context, const struct request_record **request,
			 struct error *error)
{
	struct pacer *pacer = context;
	struct request_record *paced = &pacer->request;

	if (!pacer->source.next(pacer->source.context, request, error))
		return false;
	if (!*request)
		return true;
	*paced = **request;
	paced->arrival_ns = at_speed(paced->arrival_ns, pacer->speed);
	paced->cancel_ns = at_speed(paced->cancel_ns, pacer->speed);
	if (pacer->extent->recorded) /* as a speedup does */
		paced->delay_ns = at_speed(paced->delay_ns, pacer->speed);
	*request = paced;
	return true;
}

static bool replay(const struct extent *extent, double speed,
		   const struct simulation_options *options,
		   struct result_sink sink, struct error *error)
{
	struct workload_pass pass;
	struct pacer pacer = {
		.extent = extent,
		.speed = speed,
		.source = workload_pass_open(&pass, extent->workload,
					     extent->count),
	};
	struct request_source source = { .next = next_request,
					 .context = &pacer };
	bool ok = simulate(extent->question->engine, options, source, sink,
			   error);

	workload_pass_close(&pass);
	return ok;
}

/*
 * Adds a request's wait to the fifth in which it arrived. A trace's replies
 * vary in length with the hour, so there the wait is TTFT, not the whole
 * latency.
 */
static void note_wait(struct judge *judge, const struct result_record *result)
{
	int64_t arrival_ns = result->at.arrival_ns;
	int64_t wait_ns =
		judge->extent->recorded ? result->ttft_ns : result->latency_ns;

	for (size_t i = 0; wait_ns != UNSET && i < FIFTHS; i++) {
		if (arrival_ns < judge->fifths_ns[i] ||
		    arrival_ns > judge->fifths_ns[i + 1])
			continue;
		judge->fifths[i].count++;
		judge->fifths[i].waits_ns += (double)wait_ns;
		judge->fifths[i].arrivals_ns += (double)arrival_ns;
	}
}

static double attainment_of(const struct extent *extent)
{
	double attainment = extent->question->sla.attainment;

	return attainment == UNSET ? usual_attainment : attainment;
}

/* Returns whether the attainment is met if this many requests miss. */
static bool attains(const struct extent *extent, double missed)
{
	double requests = (double)extent->requests;

	return (requests - missed) / requests >= attainment_of(extent);
}

static enum sink_answer judge_result(void *context,
				     const struct result_record *result,
				     struct error *error)
{
	struct judge *judge = context;
	const struct extent *extent = judge->extent;
	enum bound bound = sla_first_miss(&extent->question->sla, result);
	bool met = result->status == TERMINAL_COMPLETED && bound == BOUNDS;
	int64_t position = judge->results++;

	(void)error;
	note_wait(judge, result);
	if (result->terminal_ns > result->at.arrival_ns)
		judge->takes_time = true;
	if (result->at.selected_ns != UNSET)
		judge->served_ns +=
			(double)(result->terminal_ns - result->at.selected_ns);
	if (extent->question->engine->faults.count)
		windows_add(&judge->windows, result,
			    met ? SLA_MET : SLA_MISSED);
	if (met)
		return SINK_CONTINUE;
	if (result->status == TERMINAL_COMPLETED)
		judge->misses[bound]++;
	else
		judge->misses[LIMIT_FAILURES]++;
	judge->missed++;
	judge->batch_misses[position * BATCHES / extent->requests]++;
	judge->given_up = !attains(extent, (double)judge->missed);
	return judge->given_up ? SINK_STOP : SINK_CONTINUE;
}

/*
 * Returns the share of excess load that a trial takes for chance. The rate of n
 * random arrivals is itself off by about 1 / sqrt(n), so a longer run forgives
 * less, and its answer tends to the true capacity.
 */
static double overload_of(const struct extent *extent)
{
	if (extent->recorded)
		return overload_max;
	return fmin(overload_max, 1 / sqrt((double)extent->timed));
}

static void judge_totals(void *context, const struct totals *totals)
{
	struct judge *judge = context;
	const struct overlay *overlay = totals->overlay;
	struct sla sla = judge->extent->question->sla;

	sla.attainment = attainment_of(judge->extent);

	struct window outage =
		outages_of(&totals->events, &judge->windows, &sla).worst_sums;

	/* As in a report, one request alone decides nothing. */
	judge->fails_outage = outage.missed > 1 &&
			      window_attainment(&outage) < sla.attainment;
	judge->held_back =
		totals->client.held_share > overload_of(judge->extent);
	judge->floods_encoder =
		overlay && overlay->capacity_rps != UNSET &&
		extent_rps(judge->extent, judge->speed) > overlay->capacity_rps;
}

/*
 * Returns whether the last fifth waits longer than an earlier one. Under 1% too
 * much load, waits grow by 1% of the time that passes. A generated session
 * waits at each of its turns, so they share that growth.
 */
static bool has_grown_since(const struct judge *judge, size_t fifth)
{
	const struct extent *extent = judge->extent;
	const struct fifth *early = &judge->fifths[fifth];
	const struct fifth *late = &judge->fifths[LAST_FIFTH];

	if (early->count == 0 || late->count == 0)
		return false;

	double between_ns = late->arrivals_ns / late->count -
			    early->arrivals_ns / early->count;
	double growth = overload_of(extent);

	if (!extent->recorded)
		growth *= (double)extent->timed / (double)extent->requests;
	return late->waits_ns / late->count >
	       (1 + latency_noise) * early->waits_ns / early->count +
		       growth * between_ns;
}

static int limit_of(const struct judge *judge)
{
	int worst = 0;

	for (int limit = 1; limit <= LIMIT_FAILURES; limit++)
		if (judge->misses[limit] > judge->misses[worst])
			worst = limit;
	if (judge->given_up || judge->fails_outage)
		return worst;
	if (judge->floods_encoder)
		return LIMIT_ENCODER;
	/* A trace may build its backlog by the middle, and then keep it. */
	if (judge->extent->recorded && has_grown_since(judge, FIRST_FIFTH))
		return LIMIT_BACKLOG;
	if (judge->held_back || has_grown_since(judge, MIDDLE_FIFTH))
		return LIMIT_BACKLOG;
	return LIMIT_NONE;
}

static double lifetimes_of(const struct judge *judge)
{
	const struct extent *extent = judge->extent;
	double lifetime_ns = judge->served_ns / (double)extent->requests;
	const struct faults *faults = &extent->question->engine->faults;
	double span_ns = (double)extent_span_ns(extent) / judge->speed;

	if (extent->workload->can_grow && faults->count)
		span_ns -= 1e9 * faults->items[faults->count - 1].at_seconds;
	if (!extent->recorded)
		lifetime_ns = (judge->served_ns + extent->pauses_ns) /
			      (double)extent->timed;
	return fmax(0, span_ns) / fmax(1, lifetime_ns);
}

/* Returns the standard error of the number of misses. */
static double noise_of(const struct judge *judge)
{
	double mean = (double)judge->missed / BATCHES;
	double squares = 0;

	for (size_t i = 0; i < BATCHES; i++) {
		double deviation = (double)judge->batch_misses[i] - mean;

		squares += deviation * deviation;
	}
	return sqrt(squares * BATCHES / (BATCHES - 1));
}

bool capacity_trial_judge(const struct extent *extent, double speed,
			  struct trial_outcome *outcome, struct error *error)
{
	struct simulation_options options = extent->question->options;
	struct judge judge = { .extent = extent, .speed = speed };
	struct result_sink sink = {
		.result = judge_result,
		.end = judge_totals,
		.context = &judge,
	};

	/* Only the run at the answer is drawn, or slowed down by checks. */
	options.timeline = NULL;
	options.check = false;
	for (size_t i = 0; i <= FIFTHS; i++)
		judge.fifths_ns[i] = at_speed(extent->fifths_ns[i], speed);

	bool ok = replay(extent, speed, &options, sink, error);

	windows_release(&judge.windows);
	if (!ok)
		return false;
	*outcome = (struct trial_outcome){ .limit = limit_of(&judge) };
	if (outcome->limit != LIMIT_NONE)
		return true;
	/* An analytical encoder pool limits the rate, but delays nothing. */
	if (!judge.takes_time && !extent->question->engine->encoder) {
		error_set(error,
			  "the requests take no time, so any rate passes");
		return error_hint(error, "a capacity load needs a timing whose "
					 "prefill_ms is above 0");
	}
	outcome->lifetimes = lifetimes_of(&judge);
	outcome->beyond_noise =
		attains(extent, (double)judge.missed + 2 * noise_of(&judge));
	return true;
}

bool capacity_trial_report(const struct extent *extent, double speed,
			   struct result_sink sink, struct error *error)
{
	return replay(extent, speed, &extent->question->options, sink, error);
}
