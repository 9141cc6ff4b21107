#include "predict/judge.h"

#include "predict/lost_cause.h"
#include "predict/run_length.h"
#include "score/metrics/outlook.h"

/* A doubt under a closed load gets at least this many longer runs. */
static const int confirmations = 2;

/* The sink that watches one run for the caller and for a lost cause. */
struct watcher {
	struct result_sink observer;
	struct lost_cause lost_cause;
	bool stop_early;
	int64_t results;
	struct client_counts client;
};

static enum sink_answer watch_result(void *context,
				     const struct result_record *result,
				     struct error *error)
{
	struct watcher *watcher = context;
	const struct result_sink *observer = &watcher->observer;
	enum sink_answer answer = SINK_CONTINUE;

	watcher->results++;
	if (observer->result)
		answer = observer->result(observer->context, result, error);
	lost_cause_add(&watcher->lost_cause, result);
	if (answer == SINK_CONTINUE && watcher->stop_early &&
	    watcher->lost_cause.cause != CAUSE_NONE)
		return SINK_STOP;
	return answer;
}

static void watch_end(void *context, const struct totals *totals)
{
	struct watcher *watcher = context;
	const struct result_sink *observer = &watcher->observer;

	watcher->client = totals->client;
	if (observer->end)
		observer->end(observer->context, totals);
}

static struct verdict verdict_of_stopped(const struct standard *standard,
					 const struct lost_cause *lost_cause)
{
	struct verdict verdict = {
		.target = (enum target)standard->goal->target,
		.standing = STANDING_MISSES,
		.score = NAN,
		.miss = lost_cause_miss(lost_cause),
		.cause = lost_cause->cause,
		.clear_miss = true,
		.goodput_rps = NAN,
	};

	if (verdict.cause == CAUSE_NONE)
		verdict.cause = CAUSE_OTHER;
	return verdict;
}

/* Makes a run of judgement->count, whose outcome replaces the judgement's. */
static bool run_once(const struct prediction *prediction,
		     const struct standard *standard, bool stop_early,
		     struct judgement *judgement, struct error *error)
{
	struct traffic traffic = *prediction->traffic;
	struct prediction run = *prediction;
	struct watcher watcher = { .observer = prediction->observer,
				   .stop_early = stop_early };

	if (judgement->count != UNSET)
		traffic_set_count(&traffic, judgement->count);
	run.traffic = &traffic;
	run.sla = standard->sla;
	run.observer = (struct result_sink){ .result = watch_result,
					     .end = watch_end,
					     .context = &watcher };
	watcher.lost_cause = lost_cause_new(&run, standard);
	json_decref(judgement->metrics);
	if (!predict(&run, &judgement->metrics, error))
		return false;
	judgement->replayed += watcher.results;
	judgement->range_class =
		range_class_of(judgement->metrics, &watcher.client);
	if (judgement->metrics)
		judgement->verdict = verdict_of(judgement->metrics, standard);
	else
		judgement->verdict =
			verdict_of_stopped(standard, &watcher.lost_cause);
	/* So the outcome does not depend on stop_early. */
	if (watcher.lost_cause.cause != CAUSE_NONE)
		judgement->verdict.clear_miss = true;
	return true;
}

static bool backlog_grows(const struct judgement *judgement)
{
	return outlook_of_load(judgement->metrics).backlog == BACKLOG_GROWS;
}

static bool met_time_limit(const struct prediction *prediction,
			   const struct judgement *judgement)
{
	int64_t requests =
		judgement->count * traffic_turns(prediction->traffic);
	double reached =
		metric_get(judgement->metrics, METRIC_NUM_REQUESTS) -
		metric_get(judgement->metrics, METRIC_INCOMPLETE_REQUESTS);

	return reached < (double)requests;
}

/*
 * The requests that are lost before a router notices a fault are as many in a
 * run of any length. Short runs would buy workers only to lessen their share.
 */
static bool misses_by_lost_requests(const struct prediction *prediction,
				    const struct judgement *judgement)
{
	return prediction->engine->faults.count &&
	       judgement->verdict.cause == CAUSE_UNSERVED;
}

/*
 * With brief, a run grows beyond the length to qualify only if it passes, or
 * misses by requests that a fault lost.
 */
static bool grow_open_run(const struct prediction *prediction,
			  const struct standard *standard, bool stop_early,
			  bool brief, struct judgement *judgement,
			  struct error *error)
{
	struct run_lengths lengths = run_lengths_of(prediction, standard);

	while (!judgement->verdict.clear_miss &&
	       !met_time_limit(prediction, judgement)) {
		int64_t count = run_length_next(&lengths, judgement->count,
						judgement->metrics,
						judgement->verdict.steady);
		bool grew = backlog_grows(judgement);

		if (count == UNSET)
			return true;
		if (brief && judgement->count >= lengths.to_qualify &&
		    judgement->verdict.standing != STANDING_QUALIFIES &&
		    !misses_by_lost_requests(prediction, judgement)) {
			judgement->in_doubt = true;
			return true;
		}
		judgement->count = count;
		if (!run_once(prediction, standard, stop_early, judgement,
			      error))
			return false;
		/* A slow growth is believed when a longer run repeats it. */
		if (grew && backlog_grows(judgement))
			return true;
	}
	return true;
}

static bool passes_in_doubt(const struct prediction *prediction,
			    const struct judgement *judgement)
{
	const struct verdict *verdict = &judgement->verdict;

	return (verdict->standing == STANDING_QUALIFIES ||
		verdict->cause == CAUSE_DOUBT) &&
	       !verdict->steady && !met_time_limit(prediction, judgement);
}

/*
 * A closed load's throughput depends on its length, so candidates are scored at
 * the length that was asked for. Longer runs only test a pass that is in doubt,
 * and the last replaces the judgement unless both qualify.
 */
static bool confirm_closed_run(const struct prediction *prediction,
			       const struct standard *standard, bool stop_early,
			       struct judgement *judgement, struct error *error)
{
	struct judgement longer = *judgement;
	bool ok = true;

	json_incref(longer.metrics);
	for (int i = 0; ok && passes_in_doubt(prediction, &longer); i++) {
		if (i >= confirmations &&
		    metric_get(longer.metrics, METRIC_NUM_REQUESTS) >=
			    LONG_CLOSED_RUN)
			break;
		longer.count *= RUN_GROWTH;
		ok = run_once(prediction, standard, stop_early, &longer, error);
	}
	judgement->replayed = longer.replayed;
	if (ok && longer.verdict.standing == STANDING_QUALIFIES &&
	    judgement->verdict.standing == STANDING_QUALIFIES) {
		json_decref(longer.metrics);
		return true;
	}
	json_decref(judgement->metrics);
	*judgement = longer;
	return ok;
}

bool predict_once(const struct prediction *prediction,
		  const struct standard *standard, bool stop_early,
		  struct judgement *judgement, struct error *error)
{
	*judgement = (struct judgement){ .count = UNSET };
	return run_once(prediction, standard, stop_early, judgement, error);
}

/*
 * Repeats a generated run that has ended before its faults did. Only a run can
 * tell the pace of a closed load.
 */
static bool cover_faults(const struct prediction *prediction,
			 const struct standard *standard, bool stop_early,
			 struct judgement *judgement, struct error *error)
{
	const struct traffic *traffic = prediction->traffic;
	double seconds = run_seconds_for_faults(prediction->engine);

	if (seconds == 0 || !traffic_is_stationary(traffic) ||
	    traffic->load.type == LOAD_CAPACITY)
		return true;
	while (judgement->metrics) {
		int64_t count = judgement->count == UNSET
					? traffic_count(traffic)
					: judgement->count;
		double per_second = traffic_rate(traffic);

		if (per_second == UNSET)
			per_second = metric_get(judgement->metrics,
						METRIC_REQUEST_THROUGHPUT_RPS) /
				     (double)traffic_turns(traffic);
		if (isnan(per_second) ||
		    run_length_lasting(traffic, seconds, per_second) <= count)
			break;
		judgement->count =
			run_length_lasting(traffic, seconds, per_second);
		if (!run_once(prediction, standard, stop_early, judgement,
			      error))
			return false;
	}
	return true;
}

bool predict_screen(const struct prediction *prediction,
		    const struct standard *standard, bool stop_early,
		    struct judgement *judgement, struct error *error)
{
	*judgement = (struct judgement){ .count = UNSET };
	if (run_can_grow(prediction->traffic, standard))
		judgement->count = run_lengths_of(prediction, standard).first;
	if (!run_once(prediction, standard, stop_early, judgement, error) ||
	    !cover_faults(prediction, standard, stop_early, judgement, error))
		return false;
	judgement->first_e2e_ms = judgement->verdict.figures.e2e_ms;
	judgement->unconfirmed =
		run_can_grow(prediction->traffic, standard) &&
		traffic_offered_rps(prediction->traffic) == UNSET &&
		passes_in_doubt(prediction, judgement);
	return true;
}

static bool run_until_steady(const struct prediction *prediction,
			     const struct standard *standard, bool stop_early,
			     bool brief, struct judgement *judgement,
			     struct error *error)
{
	if (!predict_screen(prediction, standard, stop_early, judgement, error))
		return false;
	if (judgement->unconfirmed) {
		judgement->unconfirmed = false;
		return confirm_closed_run(prediction, standard, stop_early,
					  judgement, error);
	}
	if (!run_can_grow(prediction->traffic, standard) ||
	    traffic_offered_rps(prediction->traffic) == UNSET)
		return true;
	return grow_open_run(prediction, standard, stop_early, brief, judgement,
			     error);
}

bool predict_and_judge(const struct prediction *prediction,
		       const struct standard *standard, bool stop_early,
		       struct judgement *judgement, struct error *error)
{
	return run_until_steady(prediction, standard, stop_early, false,
				judgement, error);
}

bool predict_briefly(const struct prediction *prediction,
		     const struct standard *standard, bool stop_early,
		     struct judgement *judgement, struct error *error)
{
	return run_until_steady(prediction, standard, stop_early, true,
				judgement, error);
}
