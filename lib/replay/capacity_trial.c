#include "replay/capacity_trial.h"

#include "record/stream.h"

/* A preview of this many requests finds the rough answer cheaply. */
enum {
	PREVIEW_REQUESTS = 2000
};

static const double usual_attainment = 0.99;

/*
 * A backlog grows if the last fifth of the requests wait longer than an earlier
 * fifth, by 1% of the time between them: as they do under 1% too much load.
 */
static const double overload = 0.01;
static const double latency_noise = 0.05;

struct capacity_trial {
	const struct spool *spool;
	const struct extent *extent;
	double speed;
	struct timeline *timeline; /* only the run at the answer is drawn */
	struct stream *stream;
	int64_t lines;
	struct request_record request;

	int64_t misses[LIMIT_NONE]; /* by the limit that each missed first */
	int64_t missed;		    /* their sum */
	struct fifth {
		double count, waits_ns, arrivals_ns; /* sums */
	} fifths[FIFTHS];
	bool given_up; /* too many have missed for the trial to pass */
};

static bool is_timed(const struct request_record *request)
{
	return !request->warmup && request->arrival_ns != UNSET;
}

static bool copy_requests(struct spool *spool, struct request_source source,
			  struct error *error)
{
	struct extent *whole = &spool->whole;
	const struct request_record *request;

	while (source.next(source.context, &request, error)) {
		if (!request)
			return output_check(spool->file, error);
		if (!request->warmup && !request->session_id.length &&
		    request->arrival_ns < max64(0, whole->last_arrival_ns)) {
			error_key(error, "arrival_ms",
				  "is missing or out of order, and a capacity "
				  "load scales the arrivals");
			return request_source_blame(&source, error);
		}
		if (!spool->preview.lines &&
		    whole->requests >= PREVIEW_REQUESTS &&
		    request->arrival_ns != UNSET)
			spool->preview = *whole;
		flat_write(output_buffer(spool->file), &request_table, request);
		output_lines_done(spool->file);
		whole->lines++;
		if (!request->warmup)
			whole->requests++;
		if (is_timed(request)) {
			if (!whole->timed)
				whole->first_arrival_ns = request->arrival_ns;
			whole->timed++;
		}
		whole->last_arrival_ns =
			max64(whole->last_arrival_ns, request->arrival_ns);
	}
	return false;
}

bool spool_fill(struct spool *spool, const struct capacity_question *question,
		struct request_source source, struct error *error)
{
	*spool = (struct spool){
		.question = question,
		.file = output_open_temporary(error),
		.recorded = !question->generated ||
			    question->traffic->source.type == SOURCE_TRACE,
	};
	return spool->file && copy_requests(spool, source, error);
}

void spool_release(struct spool *spool)
{
	output_discard(spool->file);
}

/* Fifths are equal in count, not in time, so a lull leaves none empty. */
bool spool_find_fifths(const struct spool *spool, struct extent *extent,
		       struct error *error)
{
	struct stream *stream = stream_reopen(spool->file, error);
	const struct record *record;
	int64_t timed = 0;
	int64_t fifth = 0;
	bool ok = stream != NULL;

	while (ok && fifth < FIFTHS &&
	       (ok = stream_next(stream, &record, error)) && record) {
		if (is_timed(&record->request))
			timed++;
		while (fifth < FIFTHS && timed > fifth * extent->timed / FIFTHS)
			extent->fifths_ns[fifth++] = record->request.arrival_ns;
	}
	stream_close(stream);
	return ok;
}

static void scale_time(int64_t *ns, double speed)
{
	if (*ns != UNSET)
		*ns = llround(
			fmin((double)*ns / speed, 1.1 * (double)TIME_MAX_NS));
}

static bool next_request(void *context, const struct request_record **request,
			 struct error *error)
{
	struct capacity_trial *trial = context;
	const struct record *record = NULL;

	*request = NULL;
	if (trial->lines++ < trial->extent->lines &&
	    !stream_next(trial->stream, &record, error))
		return false;
	if (!record)
		return true;
	trial->request = record->request;
	scale_time(&trial->request.arrival_ns, trial->speed);
	scale_time(&trial->request.cancel_ns, trial->speed);
	if (trial->spool->recorded) /* as a speedup does */
		scale_time(&trial->request.delay_ns, trial->speed);
	*request = &trial->request;
	return true;
}

static bool replay(struct capacity_trial *trial, struct result_sink sink,
		   struct error *error)
{
	const struct capacity_question *question = trial->spool->question;
	struct simulation_options options = question->options;
	struct request_source source = { .next = next_request,
					 .context = trial };

	options.timeline = trial->timeline;
	trial->stream = stream_reopen(trial->spool->file, error);

	bool ok = trial->stream &&
		  simulate(question->engine, &options, source, sink, error);

	stream_close(trial->stream);
	return ok;
}

/*
 * Adds a request's wait to the fifth in which it arrived. A trace's replies
 * vary in length with the hour, so there the wait is TTFT, not the whole
 * latency.
 */
static void note_wait(struct capacity_trial *trial,
		      const struct result_record *result)
{
	const struct extent *extent = trial->extent;
	int64_t wait_ns =
		trial->spool->recorded ? result->ttft_ns : result->latency_ns;

	for (size_t i = 0; wait_ns != UNSET && i < FIFTHS; i++) {
		int64_t from_ns = extent->fifths_ns[i];
		int64_t to_ns = i == LAST_FIFTH ? extent->last_arrival_ns
						: extent->fifths_ns[i + 1];

		scale_time(&from_ns, trial->speed);
		scale_time(&to_ns, trial->speed);
		if (result->at.arrival_ns < from_ns ||
		    result->at.arrival_ns > to_ns)
			continue;
		trial->fifths[i].count++;
		trial->fifths[i].waits_ns += (double)wait_ns;
		trial->fifths[i].arrivals_ns += (double)result->at.arrival_ns;
	}
}

static enum sink_answer judge_result(void *context,
				     const struct result_record *result,
				     struct error *error)
{
	struct capacity_trial *trial = context;
	const struct sla *sla = &trial->spool->question->sla;
	double attainment =
		sla->attainment == UNSET ? usual_attainment : sla->attainment;
	enum bound bound = sla_first_miss(sla, result);

	(void)error;
	note_wait(trial, result);
	if (result->status == TERMINAL_COMPLETED && bound == BOUNDS)
		return SINK_CONTINUE;
	if (result->status == TERMINAL_COMPLETED)
		trial->misses[bound]++;
	else
		trial->misses[LIMIT_FAILURES]++;
	trial->missed++;

	double requests = (double)trial->extent->requests;
	double best_attainment = (requests - (double)trial->missed) / requests;

	trial->given_up = best_attainment < attainment;
	return trial->given_up ? SINK_STOP : SINK_CONTINUE;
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

/* Returns what a finished trial failed on, or LIMIT_NONE if it passed. */
static int limit_of(const struct capacity_trial *trial)
{
	int worst = 0;

	for (int limit = 1; limit <= LIMIT_FAILURES; limit++)
		if (trial->misses[limit] > trial->misses[worst])
			worst = limit;
	if (trial->given_up)
		return worst;

	const struct fifth *last = &trial->fifths[LAST_FIFTH];

	/* A trace may build its backlog by the middle, and then keep it. */
	if (trial->spool->recorded &&
	    has_grown(&trial->fifths[FIRST_FIFTH], last))
		return LIMIT_BACKLOG;
	if (has_grown(&trial->fifths[MIDDLE_FIFTH], last))
		return LIMIT_BACKLOG;
	return LIMIT_NONE;
}

bool capacity_trial_judge(const struct spool *spool,
			  const struct extent *extent, double speed, int *limit,
			  struct error *error)
{
	struct capacity_trial trial = {
		.spool = spool,
		.extent = extent,
		.speed = speed,
	};
	struct result_sink sink = { .result = judge_result, .context = &trial };

	if (!replay(&trial, sink, error))
		return false;
	*limit = limit_of(&trial);
	return true;
}

bool capacity_trial_report(const struct spool *spool, double speed,
			   struct result_sink sink, struct error *error)
{
	struct capacity_trial trial = {
		.spool = spool,
		.extent = &spool->whole,
		.speed = speed,
		.timeline = spool->question->options.timeline,
	};

	return replay(&trial, sink, error);
}
