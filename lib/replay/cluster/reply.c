#include "replay/cluster/reply.h"

#include "replay/cluster/job.h"
#include "replay/cluster/worker.h"

static struct clock *clock_of(const struct visit *visit)
{
	return visit->worker->context->clock;
}

/* Returns how long work of this length takes when all the loops share it. */
static double shared_ns(const struct intake *intake, double ms)
{
	return ms * 1e6 / (double)intake->api_servers;
}

void reply_expect(const struct visit *visit)
{
	const struct intake *intake = visit->worker->spec->intake;
	struct event_loop *loop = &visit->worker->frontend.loop;

	if (!intake)
		return;

	double now_ns = (double)clock_of(visit)->now_ns;
	double work_ns = shared_ns(intake, intake->accept_ms);

	loop->accepted_ns = max_real(loop->accepted_ns, now_ns) + work_ns;
	loop->accepting_ns += work_ns;
}

static int64_t row_steps_of(const struct worker *worker)
{
	int64_t row_steps = 0;

	for (size_t i = 0; i < worker->rank_count; i++)
		for (int64_t cohort = 0; cohort < worker->spec->pipeline;
		     cohort++)
			row_steps += worker->ranks[i]
					     .cohorts[cohort]
					     .running.row_steps;
	return row_steps;
}

/* Returns when the loop will have done its work up to these row steps. */
static double streamed_ns_by(const struct worker *worker, int64_t row_steps)
{
	const struct intake *intake = worker->spec->intake;
	const struct event_loop *loop = &worker->frontend.loop;
	double streaming_ms =
		intake->stream_ms * (double)(row_steps - loop->row_steps);

	return max_real(loop->streamed_ns, (double)loop->counted_ns) +
	       loop->accepting_ns + shared_ns(intake, streaming_ms);
}

/*
 * Gives the loop the work that has come since the last count. No stretch of
 * steps spans the beginning or end of a reply, so the ranks are up to date.
 */
static void count_work(struct worker *worker, int64_t now_ns)
{
	struct event_loop *loop = &worker->frontend.loop;
	int64_t row_steps = row_steps_of(worker);

	loop->streamed_ns = streamed_ns_by(worker, row_steps);
	loop->accepting_ns = 0;
	loop->counted_ns = now_ns;
	loop->row_steps = row_steps;
}

double reply_lag_ns(const struct worker *worker, int64_t at_ns)
{
	if (!worker->spec->intake)
		return 0;

	double done_ns = max_real(worker->frontend.loop.accepted_ns,
				  streamed_ns_by(worker, row_steps_of(worker)));

	return max_real(0, done_ns - (double)at_ns);
}

/* Returns when the client gets a token that is made now. */
static int64_t sent_ns(const struct visit *visit)
{
	struct worker *worker = visit->worker;
	const struct event_loop *loop = &worker->frontend.loop;
	int64_t now_ns = clock_of(visit)->now_ns;
	int64_t images_ns = frontend_loop_free_ns(&worker->frontend, now_ns);

	if (!worker->spec->intake)
		return images_ns;
	if (now_ns > loop->counted_ns)
		count_work(worker, now_ns);

	double text_ns = max_real(loop->accepted_ns, loop->streamed_ns);

	return max64(images_ns,
		     round_whole(min_real(text_ns, 1.1 * (double)TIME_MAX_NS)));
}

void reply_begin(struct visit *visit)
{
	if (visit->job->handoff)
		return;
	visit->first_sent_ns = sent_ns(visit);
}

bool reply_hold_end(struct visit *visit)
{
	if (visit->job->handoff || !visit->request.outputs)
		return false;

	int64_t end_ns = sent_ns(visit);

	if (end_ns == clock_of(visit)->now_ns)
		return false;
	visit->end_held = true;
	clock_set(clock_of(visit), &visit->reply_timer, end_ns, TIMER_REPLY,
		  visit->job->position);
	return true;
}

/* Keeps the other times of a reply true to those of its two ends. */
static void move_ends(struct request *request, int64_t first_ns,
		      int64_t last_ns)
{
	int64_t gaps = request->outputs - 1;
	int64_t span_ns = last_ns - first_ns;

	request->at.first_token_ns = gaps ? first_ns : last_ns;
	request->last_token_ns = last_ns;
	if (!gaps)
		return;
	request->second_token_ns =
		gaps == 1 ? last_ns : max64(request->second_token_ns, first_ns);

	/* Under a stream_interval, the span is shared among fewer waits. */
	int64_t waits =
		request->stream.sendings ? request->stream.sendings : gaps;

	request->longest_gap_ns =
		min64(max64(request->longest_gap_ns, divide_up(span_ns, waits)),
		      span_ns);
}

void reply_close(struct visit *visit)
{
	struct request *request = &visit->request;
	bool first_held = request->outputs &&
			  visit->first_sent_ns > request->at.first_token_ns;

	if (!first_held && !visit->end_held)
		return;

	int64_t now_ns = clock_of(visit)->now_ns;
	int64_t first_ns = max64(request->at.first_token_ns,
				 min64(visit->first_sent_ns, now_ns));

	clock_unset(clock_of(visit), &visit->reply_timer);
	if (request->outcome == OUTCOME_CANCELED)
		return;
	move_ends(request, first_ns,
		  visit->end_held ? now_ns
				  : max64(request->last_token_ns, first_ns));
}
