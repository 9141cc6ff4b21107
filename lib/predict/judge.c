#include "predict/judge.h"

#include "predict/lost_cause.h"
#include "predict/run_length.h"
#include "score/metrics/outlook.h"

/* The sink that watches one run for the caller and for a lost cause. */
struct watcher {
	struct result_sink observer;
	struct lost_cause lost_cause;
	bool stop_early;
	bool out_of_time; /* the run met the traffic's time limit */
	int64_t results;
};

static enum sink_answer watch_result(void *context,
				     const struct result_record *result,
				     struct error *error)
{
	struct watcher *watcher = context;
	const struct result_sink *observer = &watcher->observer;
	enum sink_answer answer = SINK_CONTINUE;

	watcher->results++;
	if (result->status == TERMINAL_INCOMPLETE)
		watcher->out_of_time = true;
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
	const struct result_sink *observer =
		&((struct watcher *)context)->observer;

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

/*
 * Makes one run, whose outcome replaces the judgement's. Sets *is_last if no
 * longer run can change it.
 */
static bool run_once(struct prediction run, const struct standard *standard,
		     bool stop_early, struct judgement *judgement,
		     bool *is_last, struct error *error)
{
	struct watcher watcher = {
		.observer = run.observer,
		.lost_cause = lost_cause_new(&run, standard),
		.stop_early = stop_early,
	};

	run.sla = standard->sla;
	run.observer = (struct result_sink){ .result = watch_result,
					     .end = watch_end,
					     .context = &watcher };
	json_decref(judgement->metrics);
	if (!predict(&run, &judgement->metrics, error))
		return false;
	judgement->replayed += watcher.results;
	if (judgement->metrics)
		judgement->verdict = verdict_of(judgement->metrics, standard);
	else
		judgement->verdict =
			verdict_of_stopped(standard, &watcher.lost_cause);
	*is_last = watcher.out_of_time || judgement->verdict.clear_miss ||
		   watcher.lost_cause.cause != CAUSE_NONE;
	return true;
}

static bool backlog_grows(const struct judgement *judgement)
{
	return outlook_of_load(judgement->metrics).backlog == BACKLOG_GROWS;
}

/* Returns the count for the next run, or UNSET if this one stands. */
static int64_t next_count(const struct run_lengths *lengths,
			  const struct traffic *traffic,
			  const struct judgement *judgement)
{
	const struct verdict *verdict = &judgement->verdict;

	/* Fixed clients are the same experiment at any length. */
	if (traffic_rate(traffic) == UNSET && verdict->cause != CAUSE_DOUBT)
		return UNSET;
	return run_length_next(lengths, judgement->count, judgement->metrics,
			       verdict->steady);
}

bool predict_and_judge(const struct prediction *prediction,
		       const struct standard *standard, bool stop_early,
		       struct judgement *judgement, struct error *error)
{
	struct traffic traffic = *prediction->traffic;
	struct prediction run = *prediction;
	bool is_last, grew_before = false;

	*judgement = (struct judgement){ .count = UNSET };
	if (!run_can_grow(&traffic, standard))
		return run_once(run, standard, stop_early, judgement, &is_last,
				error);

	struct run_lengths lengths = run_lengths_of(prediction, standard);

	run.traffic = &traffic;
	for (int64_t count = lengths.first; count != UNSET;
	     count = next_count(&lengths, &traffic, judgement)) {
		judgement->count = count;
		traffic_set_count(&traffic, count);
		if (!run_once(run, standard, stop_early, judgement, &is_last,
			      error))
			return false;
		/* A slow growth is believed when a longer run repeats it. */
		if (is_last || (grew_before && backlog_grows(judgement)))
			break;
		grew_before = backlog_grows(judgement);
	}
	return true;
}
