/*
 * Everything follows from the size of the batch on a rank that decodes. The
 * rate and the latency both rise with it, so the steady state is the largest
 * batch that neither the load nor another role forbids. Bisection finds it.
 */
#include "compile/estimate/estimate.h"

/*
 * These are AIConfigurator's allowances: the share of each role's rate that a
 * plan counts on, and the factor by which queueing lengthens a prefill.
 */
static const double usable_prefill = 0.9, usable_decode = 0.92,
		    usable_encoder = 0.9;
static const double prefill_queueing = 1.8;

enum {
	BISECTIONS = 14
};

/* A run in which every request is the mean one. */
struct ideal_run {
	const struct proposal *proposal;

	/* With aggregated workers, the two models are the same one. */
	const struct replica_model *prefill, *decode;
	double prefill_ranks, decode_ranks; /* of all the replicas */

	bool replayed; /* the mode is ESTIMATE_AS_REPLAYED */
	bool split;    /* prefill and decode have workers of their own */
	bool closed;   /* each client sends when its last request has ended */
	double clients, requests;
	double ceiling_rps; /* the lowest rate of any part but decoding */
	double lead_ms; /* in the encoder pool and frontend, before prefill */
};

/* The steady state of the deployment at one size of the decode batch. */
struct operating_point {
	struct batch_times times;
	double rps, ttft_ms, latency_ms;
};

static double min_of(double a, double b)
{
	return a < b ? a : b;
}

static double max_of(double a, double b)
{
	return a > b ? a : b;
}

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
		.burst_ms = interpolate(a->burst_ms, b->burst_ms, share),
		.staggered_ms =
			interpolate(a->staggered_ms, b->staggered_ms, share),
		.burst_prefill_ms = interpolate(a->burst_prefill_ms,
						b->burst_prefill_ms, share),
	};
}

static double full_batch(const struct replica_model *replica)
{
	return replica->batches[replica->batch_count - 1].size;
}

/* Returns the position, for times_at(), at which the batch has this size. */
static double table_position(const struct replica_model *replica, double size)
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
 * Returns the time of a lone prefill plus its wait for others, as in an M/D/1
 * queue. The wait is capped, because a long queue is served in full batches.
 */
static double queued_prefill_ms(const struct ideal_run *run, double rps)
{
	const struct replica_model *prefill = run->prefill;
	double busy =
		min_of(0.9, rps * prefill->lone_ms / 1000 /
				    (run->prefill_ranks * prefill->stages));

	return min_of(prefill->lone_ms * (1 + busy / (2 * (1 - busy))),
		      max_of(2 * prefill->batch_ms, 3 * prefill->lone_ms));
}

static struct operating_point split_point(const struct ideal_run *run,
					  struct batch_times times)
{
	struct operating_point point = { .times = times,
					 .ttft_ms = run->lead_ms +
						    run->prefill->transfer_ms };
	double held_ms = times.staggered_ms; /* a request holds its row */
	double usable_share = usable_decode;

	if (run->replayed) {
		held_ms = times.staggered_ms + times.step_ms;
		usable_share = 1;
	}
	point.rps = usable_share * run->decode_ranks * times.size * 1000 /
		    max_of(held_ms, 1e-9);
	/*
	 * In a replay the KV arrives during a decode pass, on average half-way
	 * through, and the next pass gives the first token.
	 */
	if (run->replayed)
		point.ttft_ms +=
			queued_prefill_ms(run, point.rps) + 1.5 * times.step_ms;
	else
		point.ttft_ms += prefill_queueing * run->prefill->batch_ms;
	point.latency_ms = point.ttft_ms + times.staggered_ms;
	return point;
}

/*
 * Returns the mean TTFT of a closed load on aggregated workers. Clients that
 * start together keep arriving in bursts, unless mixed batches stagger them
 * after the first.
 */
static double closed_ttft_ms(const struct ideal_run *run,
			     struct batch_times times)
{
	const struct replica_model *replica = run->decode;
	double pass_ms = min_of(times.burst_prefill_ms, replica->batch_ms);
	double burst_ttft_ms = (times.burst_prefill_ms + pass_ms) / 2;

	if (!replica->mixed_batches)
		return burst_ttft_ms;

	double first_share = min_of(1, run->clients / run->requests);
	double passes = replica->overlaps_scheduling ? 2 : 1.3;
	double later_ttft_ms = min_of(burst_ttft_ms, pass_ms * passes);

	return first_share * burst_ttft_ms + (1 - first_share) * later_ttft_ms;
}

/*
 * Returns the mean TTFT of an open load on aggregated workers. A prompt waits
 * for half of the decode pass that is running, and with overlapped scheduling
 * for the one that is already planned.
 */
static double open_ttft_ms(const struct ideal_run *run,
			   struct batch_times times, double rps)
{
	double passes = run->decode->overlaps_scheduling ? 1.5 : 0.5;

	return queued_prefill_ms(run, rps) +
	       min_of(1, times.size) * times.step_ms * passes;
}

static struct operating_point aggregated_point(const struct ideal_run *run,
					       struct batch_times times)
{
	bool bursts = run->closed || times.size >= full_batch(run->decode);
	double cycle_ms = bursts ? times.burst_ms : times.staggered_ms;
	double rps =
		run->decode_ranks * times.size * 1000 / max_of(cycle_ms, 1e-9);
	double ttft_ms;

	if (run->closed)
		ttft_ms = closed_ttft_ms(run, times);
	else
		ttft_ms = open_ttft_ms(run, times, rps);
	return (struct operating_point){
		.times = times,
		.rps = rps,
		.ttft_ms = run->lead_ms + ttft_ms,
		.latency_ms = run->lead_ms + max_of(cycle_ms, ttft_ms),
	};
}

static struct operating_point point_at(const struct ideal_run *run,
				       double position)
{
	struct batch_times times = times_at(run->decode, position);

	if (run->split)
		return split_point(run, times);
	return aggregated_point(run, times);
}

static double tpot_of(const struct ideal_run *run,
		      const struct operating_point *point)
{
	return (point->latency_ms - point->ttft_ms) /
	       max_of(1, run->decode->output_tokens - 1);
}

/*
 * A reply that shares an aggregated rank waits for the others' prompts. Without
 * mixed batches it also waits for those that arrive meanwhile.
 */
static double longest_gap_of(const struct ideal_run *run,
			     const struct operating_point *point)
{
	if (run->split)
		return tpot_of(run, point);

	double stall_ms = run->decode->stall_ms;
	double prefill_share = point->rps / run->decode_ranks * stall_ms / 1000;

	if (!run->decode->mixed_batches)
		stall_ms /= max_of(0.1, 1 - prefill_share);
	stall_ms *= min_of(1, point->times.size - 1);
	return max_of(tpot_of(run, point), point->times.step_ms + stall_ms);
}

static bool exceeds(double value, double limit)
{
	return limit != UNSET && value > limit;
}

/* Returns the rate of an open load, once its cap on concurrency is applied. */
static double sent_rps(const struct ideal_run *run,
		       const struct operating_point *point)
{
	const struct proposal *proposal = run->proposal;

	return min_of(proposal->load.rps,
		      proposal->load.clients_max * 1000 /
			      (point->latency_ms + proposal->think_ms));
}

/*
 * Returns whether the point needs more load than the clients offer, or, for a
 * capacity load, whether it breaks the SLA.
 */
static bool is_beyond_load(const struct ideal_run *run,
			   const struct operating_point *point)
{
	const struct proposal *proposal = run->proposal;

	if (run->closed)
		return point->rps * (point->latency_ms + proposal->think_ms) /
			       1000 >
		       run->clients * (1 + 1e-6);
	if (proposal->load.type != LOAD_CAPACITY)
		return point->rps > sent_rps(run, point);
	/*
	 * The SLA must hold for nearly every request, so means need a margin.
	 */
	return exceeds(2 * point->ttft_ms, proposal->sla.ttft_ms) ||
	       exceeds(1.2 * tpot_of(run, point), proposal->sla.itl_ms) ||
	       exceeds(1.2 * longest_gap_of(run, point),
		       proposal->sla.max_itl_ms) ||
	       exceeds(1.2 * point->latency_ms, proposal->sla.e2e_ms);
}

/*
 * Returns the point with the largest batch that the load and the other parts
 * allow, and sets *limit to what keeps it from being larger. The ceiling is the
 * part that run->ceiling_rps comes from.
 */
static struct operating_point find_steady_state(const struct ideal_run *run,
						enum rate ceiling,
						enum rate *limit)
{
	double low = 0;
	double high = (double)run->decode->batch_count - 1;
	struct operating_point above = point_at(run, high);

	*limit = RATE_DECODE;
	if (above.rps <= run->ceiling_rps && !is_beyond_load(run, &above))
		return above;
	for (int i = 0; i < BISECTIONS; i++) {
		struct operating_point middle = point_at(run, (low + high) / 2);

		if (middle.rps > run->ceiling_rps ||
		    is_beyond_load(run, &middle)) {
			above = middle;
			high = (low + high) / 2;
		} else {
			low = (low + high) / 2;
		}
	}

	struct operating_point point = point_at(run, low);

	/* A rate that sets the limit is known exactly. */
	above.rps = min_of(above.rps, run->ceiling_rps);
	*limit = is_beyond_load(run, &above) ? RATE_LOAD : ceiling;
	if (*limit != RATE_LOAD)
		point.rps = run->ceiling_rps;
	else if (run->closed)
		point.rps =
			min_of(above.rps, run->clients * 1000 /
						  (point.latency_ms +
						   run->proposal->think_ms));
	else if (run->proposal->load.type != LOAD_CAPACITY)
		point.rps = sent_rps(run, &point);
	return point;
}

/*
 * Fills in the rate that each part but decoding allows, and sets run->lead_ms.
 */
static void match_rates(struct ideal_run *run, double *rates,
			enum estimate_mode mode)
{
	const struct proposal *proposal = run->proposal;
	const struct replica_model *prefill = run->prefill;
	const struct replica_model *encoder =
		proposal->replica_models[ROLE_ENCODER];

	for (size_t i = 0; i < RATES; i++)
		rates[i] = INFINITY;
	run->lead_ms = prefill->frontend_ms;
	rates[RATE_FRONTEND] =
		prefill->frontend_rps * run->prefill_ranks / prefill->ranks;
	if (encoder) {
		double usable_share = encoder->usable_share;

		if (usable_share == UNSET)
			usable_share = run->replayed ? 1 : usable_encoder;
		rates[RATE_ENCODER] = usable_share *
				      proposal->replicas[ROLE_ENCODER] *
				      encoder->batch * 1000 / encoder->batch_ms;
		run->lead_ms += encoder->lone_ms + encoder->transfer_ms;
	}
	if (!run->split)
		return;

	double batch = run->prefill_ranks * prefill->batch * 1000;
	double usable_share = run->replayed ? 1 : usable_prefill;
	double idle_ms = 0;

	/*
	 * Where a request keeps its row through the transfer, a rank without
	 * rows for a second batch leaves its GPUs idle meanwhile.
	 */
	if (run->replayed && prefill->transfer_holds_row &&
	    prefill->max_sequences < 2 * prefill->batch)
		idle_ms = prefill->batch * prefill->transfer_ms;
	rates[RATE_PREFILL] = usable_share * batch * prefill->stages /
			      (prefill->batch_ms + idle_ms);
	rates[RATE_TRANSFER] = min_of(run->prefill_ranks, run->decode_ranks) *
			       1000 / prefill->transfer_ms;
	if (mode == ESTIMATE_TTFT_BOUNDED)
		rates[RATE_TTFT_BOUND] =
			batch / (prefill_queueing * prefill->batch_ms);
}

/* Returns the time from the run's first arrival to its last token. */
static double duration_ms(const struct ideal_run *run,
			  const struct operating_point *point,
			  double decode_rps)
{
	double reply_ms = point->latency_ms - point->ttft_ms;
	double fed_ms = run->requests * 1000 / run->ceiling_rps + reply_ms;

	if (!run->closed && point->rps < decode_rps)
		return run->requests * 1000 / point->rps + reply_ms;

	double together = run->decode_ranks * full_batch(run->decode);
	double served = run->closed ? min_of(run->clients, together) : together;
	double rounds = floor(run->requests / served);
	double rest = run->requests - rounds * served;
	double cycle_ms = together * 1000 / decode_rps;
	double last_ms = 0; /* of a last round that is not full */
	double last_requests = served;

	if (served < together)
		cycle_ms = point->latency_ms + run->proposal->think_ms;
	if (rest > 0) {
		double position = table_position(
			run->decode, ceil(rest / run->decode_ranks));

		last_ms = min_of(cycle_ms, point_at(run, position).latency_ms);
		last_requests = rest;
	}
	return max_of(fed_ms, rounds * cycle_ms + last_ms +
				      last_requests * 1000 / run->ceiling_rps);
}

/*
 * Returns the mean wait in an open load's backlog: that half-way through the
 * run, or less if the cap on concurrency stops the backlog from growing.
 */
static double open_wait_ms(const struct ideal_run *run,
			   const struct operating_point *point)
{
	const struct offered_load *load = &run->proposal->load;

	if (load->type == LOAD_CAPACITY)
		return 0;

	double midway_ms =
		run->requests / 2 * (1000 / point->rps - 1000 / load->rps);
	double capped_ms = load->clients_max * 1000 / point->rps -
			   point->latency_ms - run->proposal->think_ms;

	return max_of(0, min_of(midway_ms, capped_ms));
}

/* Returns the mean wait of the clients for which the deployment has no room. */
static double closed_wait_ms(const struct ideal_run *run,
			     const struct operating_point *point,
			     enum rate limit)
{
	double spare_ms = run->clients * 1000 / point->rps - point->latency_ms -
			  run->proposal->think_ms;
	double steady_ms = limit == RATE_LOAD ? 0 : max_of(0, spare_ms);

	if (!run->replayed)
		return steady_ms;

	/* The first burst finds the system empty, but comes all at once. */
	double first_share = min_of(1, run->clients / run->requests);
	double first_ms =
		max_of(steady_ms, run->clients * 1000 / run->ceiling_rps);

	return (1 - first_share) * steady_ms + first_share * first_ms / 2;
}

static void fill_figures(struct estimate *estimate, const struct ideal_run *run,
			 const struct operating_point *point)
{
	const struct proposal *proposal = run->proposal;
	struct figures *figures = &estimate->figures;
	double token_gap_ms = point->times.step_ms;

	if (run->decode->mixed_batches)
		token_gap_ms = (point->times.step_ms + estimate->tpot_ms) / 2;
	*figures = (struct figures){
		.tokens_per_second = estimate->rps * run->decode->output_tokens,
		.tokens_per_user = 1000 / token_gap_ms,
		.ttft_ms = estimate->ttft_ms + estimate->wait_ms,
		.e2e_ms = point->latency_ms + estimate->wait_ms,
	};
	figures->good_tokens_per_second = figures->tokens_per_second;
	for (size_t role = 0; role < ROLES; role++) {
		const struct replica_model *replica =
			proposal->replica_models[role];

		if (!replica)
			continue;
		figures->gpus += proposal->replicas[role] * replica->gpus;
		if (replica->price == UNSET)
			figures->cost_per_hour = NAN;
		else
			figures->cost_per_hour +=
				proposal->replicas[role] * replica->price;
	}
	figures->paid_gpus = figures->gpus;
}

static struct ideal_run run_of(const struct proposal *proposal,
			       enum estimate_mode mode)
{
	const struct offered_load *load = &proposal->load;
	bool split = !proposal->replica_models[ROLE_AGGREGATED];
	enum role_kind prefill = split ? ROLE_PREFILL : ROLE_AGGREGATED;
	enum role_kind decode = split ? ROLE_DECODE : ROLE_AGGREGATED;
	struct ideal_run run = {
		.proposal = proposal,
		.prefill = proposal->replica_models[prefill],
		.decode = proposal->replica_models[decode],
		.replayed = mode == ESTIMATE_AS_REPLAYED,
		.split = split,
		.closed = load->type == LOAD_CONCURRENCY ||
			  load->type == LOAD_KV_FRACTION,
		.clients = load->clients,
	};

	run.prefill_ranks = proposal->replicas[prefill] * run.prefill->ranks;
	run.decode_ranks = proposal->replicas[decode] * run.decode->ranks;
	if (load->type == LOAD_KV_FRACTION)
		run.clients = (double)kv_fraction_clients(
			load->kv_fraction,
			run.decode->kv_tokens * proposal->replicas[decode],
			run.decode->prompt_tokens, run.decode->output_tokens);
	run.requests = load->requests;
	if (load->requests_per_client)
		run.requests *= run.clients;
	run.requests = max_of(1, run.requests);
	if (run.replayed)
		run.clients = min_of(run.clients, run.requests);
	return run;
}

/* Returns the part with the lowest rate, apart from the load and decoding. */
static enum rate lowest_rate(const double *rates)
{
	enum rate lowest = RATE_FRONTEND;

	for (enum rate rate = RATE_ENCODER; rate < RATE_DECODE; rate++)
		if (rates[rate] < rates[lowest])
			lowest = rate;
	return lowest;
}

/* Sets estimate->sequences, with room for the batch to vary about its mean. */
static void fill_sequences(struct estimate *estimate,
			   const struct ideal_run *run,
			   const struct operating_point *point)
{
	double each = ceil(run->clients / run->decode_ranks);
	double wanted = 3 * point->times.size + 8;

	if (run->closed)
		wanted = min_of(run->clients, 1.25 * each);
	if (run->split)
		estimate->sequences[ROLE_PREFILL] = 2 * run->prefill->batch + 1;
	estimate->sequences[run->split ? ROLE_DECODE : ROLE_AGGREGATED] =
		min_of(1.5 * run->decode->kv_requests, wanted);
}

void estimate_of(struct estimate *estimate, const struct proposal *proposal,
		 enum estimate_mode mode)
{
	struct ideal_run run = run_of(proposal, mode);
	double *rates = estimate->rates;

	match_rates(&run, rates, mode);

	enum rate ceiling = lowest_rate(rates);

	run.ceiling_rps = rates[ceiling];
	rates[RATE_DECODE] =
		point_at(&run, (double)run.decode->batch_count - 1).rps;

	struct operating_point point =
		find_steady_state(&run, ceiling, &estimate->bottleneck);

	estimate->rps = point.rps;
	if (run.replayed && proposal->load.type != LOAD_CAPACITY)
		estimate->rps = run.requests * 1000 /
				duration_ms(&run, &point, rates[RATE_DECODE]);
	estimate->ttft_ms = point.ttft_ms;
	estimate->tpot_ms = tpot_of(&run, &point);
	estimate->longest_gap_ms = longest_gap_of(&run, &point);
	if (run.closed) {
		estimate->wait_ms =
			closed_wait_ms(&run, &point, estimate->bottleneck);
		estimate->concurrency = run.clients;
	} else {
		estimate->wait_ms = open_wait_ms(&run, &point);
		estimate->concurrency = point.rps * point.latency_ms / 1000;
	}
	fill_sequences(estimate, &run, &point);
	fill_figures(estimate, &run, &point);
}
