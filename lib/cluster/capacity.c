#include "cluster/capacity.h"

#include "base/output.h"
#include "record/stream.h"

enum {
	PREVIEW_REQUESTS =
		2000 /* find the neighbourhood, before all find the answer */
};

enum {
	FIRST_FIFTH,
	MIDDLE_FIFTH = 2,
	LAST_FIFTH = 4,
	FIFTHS
};

static const double usual_attainment = 0.99;
static const double precision = 1.005;
static const double slowest = 0.00025, fastest = 1e9;

/*
 * A backlog grows if the last fifth of the requests wait longer than an earlier
 * fifth, by 1% of the time between them: as they do under 1% too much load.
 */
static const double overload = 0.01;
static const double latency_noise = 0.05;

/* The start of the spool. */
struct extent {
	int64_t lines, requests; /* the second leaves out the warm-up */
	int64_t timed;		 /* those that have an arrival of their own */
	int64_t first_arrival_ns, last_arrival_ns;
	int64_t fifths_ns[FIFTHS]; /* when each begins to arrive */
};

struct finder {
	const struct capacity_question *question;
	struct output *spool;
	struct extent preview, whole;
	struct result_sink sink;
	struct capacity answer;
	struct error *error;
};

struct trial {
	const struct finder *finder;
	const struct extent *extent;
	double speed;
	struct timeline *timeline; /* only the run at the answer is drawn */
	struct stream *stream;
	int64_t lines;
	struct request_record request;

	int64_t misses[LIMIT_NONE], missed;
	struct fifth {
		double count, waits_ns, arrivals_ns; /* sums */
	} fifths[FIFTHS];
	bool given_up;
};

static bool is_recorded(const struct capacity_question *question)
{
	return !question->generated ||
	       question->traffic->source.type == SOURCE_TRACE;
}

static bool is_timed(const struct request_record *request)
{
	return !request->warmup && request->arrival_ns != UNSET;
}

static bool spool(struct finder *finder, struct request_source source)
{
	struct extent *whole = &finder->whole;
	const struct request_record *request;

	while (source.next(source.context, &request, finder->error)) {
		if (!request)
			return output_check(finder->spool, finder->error);
		if (!request->warmup && !request->session_id.length &&
		    request->arrival_ns < max64(0, whole->last_arrival_ns)) {
			error_key(finder->error, "arrival_ms",
				  "is missing or out of order, and a capacity "
				  "load scales the arrivals");
			source.locate(source.context, finder->error);
			return false;
		}
		if (!finder->preview.lines &&
		    whole->requests >= PREVIEW_REQUESTS &&
		    request->arrival_ns != UNSET)
			finder->preview = *whole;
		flat_write(output_buffer(finder->spool), &request_table,
			   request);
		output_lines_done(finder->spool);
		whole->lines++;
		whole->requests += !request->warmup;
		if (is_timed(request) && !whole->timed++)
			whole->first_arrival_ns = request->arrival_ns;
		whole->last_arrival_ns =
			max64(whole->last_arrival_ns, request->arrival_ns);
	}
	return false;
}

/* By count, not by time, so that a lull in a trace leaves none of them empty.
 */
static bool find_fifths(const struct finder *finder, struct extent *extent)
{
	struct input *input = output_reopen(finder->spool, finder->error);

	if (!input)
		return false;

	struct stream *stream = stream_from_input(input);
	const struct record *record;
	int64_t timed = 0;
	int64_t fifth = 0;
	bool ok = true;

	while (fifth < FIFTHS &&
	       (ok = stream_next(stream, &record, finder->error)) && record) {
		timed += is_timed(&record->request);
		while (fifth < FIFTHS && timed > fifth * extent->timed / FIFTHS)
			extent->fifths_ns[fifth++] = record->request.arrival_ns;
	}
	stream_close(stream);
	input_close(input);
	return ok;
}

static void hasten(int64_t *ns, double speed)
{
	if (*ns != UNSET)
		*ns = llround(
			fmin((double)*ns / speed, 1.1 * (double)TIME_MAX_NS));
}

static bool next_request(void *context, const struct request_record **request,
			 struct error *error)
{
	struct trial *trial = context;
	const struct record *record = NULL;

	*request = NULL;
	if (trial->lines++ < trial->extent->lines &&
	    !stream_next(trial->stream, &record, error))
		return false;
	if (!record)
		return true;
	trial->request = record->request;
	hasten(&trial->request.arrival_ns, trial->speed);
	hasten(&trial->request.cancel_ns, trial->speed);
	if (is_recorded(trial->finder->question)) /* as a speedup does */
		hasten(&trial->request.delay_ns, trial->speed);
	*request = &trial->request;
	return true;
}

static void locate_nowhere(void *context, struct error *error)
{
	(void)context;
	(void)error;
}

static bool replay_at(struct trial *trial, struct result_sink sink)
{
	const struct finder *finder = trial->finder;
	struct simulation_options options = finder->question->options;
	struct input *input = output_reopen(finder->spool, finder->error);

	if (!input)
		return false;
	trial->stream = stream_from_input(input);
	options.timeline = trial->timeline;

	bool ok = simulate(
		finder->question->engine, &options,
		(struct request_source){ next_request, locate_nowhere, trial },
		sink, finder->error);

	stream_close(trial->stream);
	input_close(input);
	return ok;
}

/* A trace's replies vary with the hour, so only its queueing is compared. */
static void note_wait(struct trial *trial, const struct result_record *result)
{
	const struct extent *extent = trial->extent;
	int64_t wait_ns = is_recorded(trial->finder->question)
				  ? result->ttft_ns
				  : result->latency_ns;

	for (size_t i = 0; wait_ns != UNSET && i < FIFTHS; i++) {
		int64_t from_ns = extent->fifths_ns[i];
		int64_t to_ns = i == LAST_FIFTH ? extent->last_arrival_ns
						: extent->fifths_ns[i + 1];

		hasten(&from_ns, trial->speed);
		hasten(&to_ns, trial->speed);
		if (result->at.arrival_ns < from_ns ||
		    result->at.arrival_ns > to_ns)
			continue;
		trial->fifths[i].count++;
		trial->fifths[i].waits_ns += (double)wait_ns;
		trial->fifths[i].arrivals_ns += (double)result->at.arrival_ns;
	}
}

static bool judge_result(void *context, const struct result_record *result,
			 struct error *error)
{
	struct trial *trial = context;
	const struct sla *sla = &trial->finder->question->sla;
	double attainment =
		sla->attainment == UNSET ? usual_attainment : sla->attainment;
	enum bound bound = sla_first_miss(sla, result);

	(void)error;
	note_wait(trial, result);
	if (result->status == TERMINAL_COMPLETED && bound == BOUNDS)
		return true;
	trial->misses[result->status == TERMINAL_COMPLETED ? bound
							   : LIMIT_FAILURES]++;
	trial->given_up = (double)(trial->extent->requests - ++trial->missed) /
				  (double)trial->extent->requests <
			  attainment;
	return !trial->given_up;
}

static void ignore_end(void *context, const struct totals *totals)
{
	(void)context;
	(void)totals;
}

static bool has_grown(const struct fifth *early, const struct fifth *late)
{
	if (early->count == 0 || late->count == 0)
		return false;

	double between_ns = late->arrivals_ns / late->count -
			    early->arrivals_ns / early->count;

	return late->waits_ns / late->count >
	       (1 + latency_noise) * early->waits_ns / early->count +
		       overload * between_ns;
}

static int limit_of(const struct trial *trial)
{
	int worst = 0;

	for (int limit = 1; limit <= LIMIT_FAILURES; limit++)
		worst = trial->misses[limit] > trial->misses[worst] ? limit
								    : worst;
	if (trial->given_up)
		return worst;

	const struct fifth *last = &trial->fifths[LAST_FIFTH];

	/* A trace may have built its backlog by the middle, and only keep it.
	 */
	return has_grown(&trial->fifths[MIDDLE_FIFTH], last) ||
			       (is_recorded(trial->finder->question) &&
				has_grown(&trial->fifths[FIRST_FIFTH], last))
		       ? LIMIT_BACKLOG
		       : LIMIT_NONE;
}

/* The speeds that are known to pass and to fail; 0 and infinity at first. */
struct bracket {
	double passes, fails;
	int limit;
};

/*
 * Sessions offer their full load only once the first have ended. If that is not
 * before the middle fifth, any overload could pass.
 */
static double fastest_for(const struct finder *finder,
			  const struct extent *extent)
{
	const struct source *source = &finder->question->traffic->source;

	if (is_recorded(finder->question) || source->type != SOURCE_SESSION ||
	    source->session.inter_turn_delay_ms == 0)
		return fastest;

	double idle_ms = source->session.inter_turn_delay_ms *
			 (double)(source->session.turns - 1);

	return number_shortened(
		fmax(2 * slowest,
		     fmin(fastest, ms_from_ns(extent->fifths_ns[MIDDLE_FIFTH]) /
					   idle_ms)),
		4);
}

/* Steps away from a speed by a growing factor until the answer is passed, then
 * halves. */
static bool narrow(struct finder *finder, const struct extent *extent,
		   struct bracket *bracket, double speed, double factor,
		   double width)
{
	double most = fastest_for(finder, extent);

	speed = fmin(speed, most);
	*bracket = (struct bracket){ 0, INFINITY, LIMIT_NONE };
	while (bracket->fails > bracket->passes * width &&
	       bracket->fails > slowest && bracket->passes < most) {
		struct trial trial = { finder, extent, speed };

		if (!replay_at(&trial,
			       (struct result_sink){ judge_result, ignore_end,
						     &trial }) &&
		    !trial.given_up)
			return false;
		if (limit_of(&trial) == LIMIT_NONE)
			bracket->passes = speed;
		else
			*bracket = (struct bracket){ bracket->passes, speed,
						     limit_of(&trial) };
		if (bracket->passes > 0 && bracket->fails < INFINITY)
			speed = sqrt(bracket->passes * bracket->fails);
		else
			speed = bracket->passes > 0 ? speed * factor
						    : speed / factor;
		/* Few digits, so that the answer can be typed as a load. */
		speed = number_shortened(fmax(slowest, fmin(speed, most)), 4);
		factor = fmin(4, factor * factor);
	}
	return true;
}

static bool forward_result(void *context, const struct result_record *result,
			   struct error *error)
{
	const struct finder *finder = context;

	return finder->sink.result(finder->sink.context, result, error);
}

static void forward_end(void *context, const struct totals *totals)
{
	struct finder *finder = context;
	struct totals answered = *totals;

	answered.capacity = &finder->answer;
	finder->sink.end(finder->sink.context, &answered);
}

static struct capacity answer_of(const struct finder *finder,
				 const struct bracket *bracket)
{
	const struct source *source = &finder->question->traffic->source;
	double speed = bracket->passes;

	if (speed == 0)
		return (struct capacity){ UNSET, UNSET, bracket->limit };
	if (is_recorded(finder->question))
		return (struct capacity){
			speed * (double)finder->whole.requests /
				ms_from_ns(finder->whole.last_arrival_ns -
					   finder->whole.first_arrival_ns) *
				1000,
			speed, bracket->limit
		};
	return (struct capacity){
		speed * (double)(source->type == SOURCE_SESSION
					 ? source->session.turns
					 : 1),
		UNSET, bracket->limit
	};
}

static bool find(struct finder *finder)
{
	struct bracket bracket = { 1 };
	bool previews = finder->preview.lines && !is_recorded(finder->question);

	if (finder->whole.last_arrival_ns <= finder->whole.first_arrival_ns) {
		error_set(finder->error, "the requests all arrive at once, so "
					 "they have no rate to scale");
		return error_hint(finder->error, "a capacity load needs many "
						 "requests, with their times");
	}
	if ((previews &&
	     (!find_fifths(finder, &finder->preview) ||
	      !narrow(finder, &finder->preview, &bracket, 1, 4, 1.05))) ||
	    !find_fifths(finder, &finder->whole) ||
	    !narrow(finder, &finder->whole, &bracket,
		    bracket.passes > 0 ? bracket.passes : bracket.fails,
		    previews ? 1.04 : 2, precision))
		return false;
	finder->answer = answer_of(finder, &bracket);
	return replay_at(
		&(struct trial){ finder, &finder->whole,
				 bracket.passes > 0 ? bracket.passes
						    : bracket.fails,
				 finder->question->options.timeline },
		(struct result_sink){ forward_result, forward_end, finder });
}

bool capacity_simulate(const struct capacity_question *question,
		       struct request_source source, struct result_sink sink,
		       struct error *error)
{
	struct finder finder = { question, output_open_temporary(error),
				 .sink = sink, .error = error };
	bool ok = finder.spool && spool(&finder, source) && find(&finder);

	output_discard(finder.spool);
	return ok;
}
