#include "compile/estimate/operating_point.h"

static float interpolate(float a, float b, float share)
{
	return a + (b - a) * share;
}

/* Reads the replica's table at a position that may lie between two rows. */
static struct batch_times times_at(const struct replica_model *replica,
				   double position)
{
	size_t row = (size_t)position;
	const struct batch_times *a = &replica->batches[row];
	const struct batch_times *b =
		row + 1 < replica->batch_count ? a + 1 : a;
	float share = (float)(position - (double)row);

	return (struct batch_times){
		.size = interpolate(a->size, b->size, share),
		.step_ms = interpolate(a->step_ms, b->step_ms, share),
		.yield = interpolate(a->yield, b->yield, share),
		.burst_ms = interpolate(a->burst_ms, b->burst_ms, share),
		.staggered_ms =
			interpolate(a->staggered_ms, b->staggered_ms, share),
		.burst_prefill_ms = interpolate(a->burst_prefill_ms,
						b->burst_prefill_ms, share),
	};
}

double full_batch(const struct replica_model *replica)
{
	return replica->batches[replica->batch_count - 1].size;
}

double table_position(const struct replica_model *replica, double size)
{
	for (size_t row = 1; row < replica->batch_count; row++) {
		const struct batch_times *times = &replica->batches[row];

		if (times->size >= size)
			return (double)row -
			       (times->size - size) /
				       (times->size - times[-1].size);
	}
	return (double)replica->batch_count - 1;
}

/*
 * Returns the mean wait for one of some servers, as in an M/G/1 queue.
 * variation is the variance of the service time over its square. A client of a
 * closed load never waits for itself. The wait stays finite at full load, where
 * the backlog is counted apart.
 */
static double queue_ms(const struct ideal_run *run, double busy,
		       double service_ms, double variation)
{
	if (run->closed)
		busy *= 1 - 1 / run->clients;
	busy = min_of(0.9, busy);
	return service_ms * (1 + variation) * busy / (2 * (1 - busy));
}

/*
 * Returns the time of a lone prefill plus its wait for others. The wait is
 * capped, because a long queue is served in full batches.
 */
static double queued_prefill_ms(const struct ideal_run *run, double rps)
{
	const struct replica_model *prefill = run->prefill;
	double busy = rps * prefill->lone_ms / 1000 /
		      (run->prefill_ranks * prefill->stages);

	return min_of(prefill->lone_ms + queue_ms(run, busy, prefill->lone_ms,
						  prefill->prefill_variation),
		      max_of(2 * prefill->batch_ms, 3 * prefill->lone_ms));
}

/*
 * Returns the time from a request's arrival until a scheduler has it. A
 * planner's allowances stand for the queues on the way.
 */
static double queued_lead_ms(const struct ideal_run *run, double rps)
{
	double ms = run->lead_ms;

	if (run->planned)
		return ms;
	for (enum rate part = RATE_FRONTEND; part <= RATE_ENCODER; part++)
		ms += queue_ms(run, rps / run->rates[part],
			       1000 / run->rates[part], 0);
	return ms;
}

/*
 * Returns a request's mean wait to join a rank that decodes for others: half of
 * the pass that is running, and with overlapped scheduling the one that is
 * already planned.
 */
static double pass_wait_ms(const struct ideal_run *run,
			   struct batch_times times)
{
	double passes = run->decode->overlaps_scheduling ? 1.5 : 0.5;

	if (run->closed && run->clients <= run->decode_ranks)
		return 0;
	return min_of(1, times.size) * times.step_ms * passes;
}

static struct operating_point split_point(const struct ideal_run *run,
					  struct batch_times times)
{
	struct operating_point point = { .times = times };
	double rows = run->decode_ranks * times.size;
	double sending_ms = run->handoff_ms + run->transfer_ms;

	if (run->planned) {
		point.rps = usable_decode * rows * 1000 /
			    max_of(times.staggered_ms, 1e-9);
		point.ttft_ms = run->lead_ms + sending_ms +
				prefill_queueing * run->prefill->batch_ms;
		point.latency_ms = point.ttft_ms + times.staggered_ms;
		return point;
	}

	point.rps = rows * 1000 / (times.staggered_ms + times.step_ms);
	point.ttft_ms = queued_lead_ms(run, point.rps) +
			queued_prefill_ms(run, point.rps);
	sending_ms += queue_ms(run, point.rps / run->rates[RATE_TRANSFER],
			       run->transfer_ms / run->links, 0);
	sending_ms += pass_wait_ms(run, times);
	point.latency_ms = point.ttft_ms + sending_ms + times.staggered_ms;
	if (run->prefill->transfer.first_token == FIRST_TOKEN_DECODE) {
		point.ttft_ms += sending_ms + times.step_ms;
		point.latency_ms += times.step_ms;
	}
	return point;
}

/*
 * Returns the mean TTFT of a closed load on aggregated workers. Its clients
 * start with a burst. If replies differ, later requests come one by one, and
 * take single_ms. Otherwise the bursts recur, though mixed batches stagger
 * them.
 */
static double closed_ttft_ms(const struct ideal_run *run,
			     struct batch_times times, double single_ms)
{
	const struct replica_model *replica = run->decode;
	double pass_ms = min_of(times.burst_prefill_ms, replica->batch_ms);
	double burst_ttft_ms = (times.burst_prefill_ms + pass_ms) / 2;
	double first_share = min_of(1, run->clients / run->requests);
	double passes = replica->overlaps_scheduling ? 2 : 1.3;
	double later_ttft_ms = burst_ttft_ms;

	if (replica->replies_differ)
		later_ttft_ms = single_ms;
	else if (replica->mixed_batches)
		later_ttft_ms = min_of(burst_ttft_ms, pass_ms * passes);
	return first_share * burst_ttft_ms + (1 - first_share) * later_ttft_ms;
}

static struct operating_point aggregated_point(const struct ideal_run *run,
					       struct batch_times times)
{
	/*
	 * Replies of one length end together, and their clients send together.
	 */
	bool bursts = !run->decode->replies_differ &&
		      (run->closed || times.size >= full_batch(run->decode));
	double cycle_ms = bursts ? times.burst_ms : times.staggered_ms;
	double rps =
		run->decode_ranks * times.size * 1000 / max_of(cycle_ms, 1e-9);
	double lead_ms = queued_lead_ms(run, rps);
	double ttft_ms = queued_prefill_ms(run, rps) + pass_wait_ms(run, times);

	if (run->closed)
		ttft_ms = closed_ttft_ms(run, times, ttft_ms);
	return (struct operating_point){
		.times = times,
		.rps = rps,
		.ttft_ms = lead_ms + ttft_ms,
		.latency_ms = lead_ms + max_of(cycle_ms, ttft_ms),
	};
}

struct operating_point point_at(const struct ideal_run *run, double position)
{
	struct batch_times times = times_at(run->decode, position);

	if (run->split)
		return split_point(run, times);
	return aggregated_point(run, times);
}

double tpot_of(const struct ideal_run *run, const struct operating_point *point)
{
	return (point->latency_ms - point->ttft_ms) /
	       max_of(1, run->decode->output_tokens - 1);
}

/*
 * A reply that shares an aggregated rank waits for the others' prompts. Without
 * mixed batches it also waits for those that arrive meanwhile.
 */
static double longest_pass_gap(const struct ideal_run *run,
			       const struct operating_point *point)
{
	if (run->split)
		return tpot_of(run, point) * point->times.yield;

	double stall_ms = run->decode->stall_ms;
	double prefill_share = point->rps / run->decode_ranks * stall_ms / 1000;

	if (!run->decode->mixed_batches)
		stall_ms /= max_of(0.1, 1 - prefill_share);
	stall_ms *= min_of(1, point->times.size - 1);
	return max_of(tpot_of(run, point), point->times.step_ms + stall_ms);
}

/* The other passes of a streamed chunk add their mean time. */
double longest_gap_of(const struct ideal_run *run,
		      const struct operating_point *point)
{
	const struct replica_model *decode = run->decode;
	double yield = max_of(1, point->times.yield);
	double passes = decode->stream_interval;

	if (!decode->streams_by_steps)
		passes = ceil(passes / yield);
	passes = min_of(passes, (decode->output_tokens - 1) / yield);
	if (passes <= 1)
		return longest_pass_gap(run, point);
	return longest_pass_gap(run, point) +
	       (passes - 1) * yield * tpot_of(run, point);
}
