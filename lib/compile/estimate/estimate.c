/*
 * Everything follows from the batch on a rank that decodes. Rate and latency
 * both rise with it, so it is the largest that neither the load nor another
 * role forbids.
 */
#include "compile/estimate/estimate.h"

/* AIConfigurator's allowances. */
static const double usable_prefill = 0.9, usable_decode = 0.92,
		    usable_encoder = 0.9;
static const double prefill_queueing = 1.8;

enum {
	BISECTIONS = 14
};

/* A run in which every request is the mean one. */
struct ideal_run {
	const struct proposal *proposal;
	/* That prefill, and that decode; the same if they are aggregated. */
	const struct replica_model *front, *back;
	double front_ranks, back_ranks;
	bool replayed, split, closed;
	double clients, requests;
	double ceiling_rps; /* of all but the decoding */
	double lead_ms;	    /* before the prefill */
};

/* The steady state at one batch. */
struct operating_point {
	struct batch_times times;
	double rps, ttft_ms, latency_ms;
};

static double least(double a, double b)
{
	return a < b ? a : b;
}

static double most(double a, double b)
{
	return a > b ? a : b;
}

static float between(float a, float b, float share)
{
	return a + (b - a) * share;
}

/* The place counts the rows of the station's table, and may lie between two. */
static struct batch_times times_at(const struct replica_model *replica,
				   double place)
{
	size_t row = (size_t)place;
	const struct batch_times *a = &replica->batches[row];
	const struct batch_times *b = a + (row + 1 < replica->batch_count);
	float share = (float)(place - (double)row);

	return (struct batch_times){ between(a->size, b->size, share),
				     between(a->decode, b->decode, share),
				     between(a->wave, b->wave, share),
				     between(a->trickle, b->trickle, share),
				     between(a->wave_prefill, b->wave_prefill,
					     share) };
}

static double full_batch(const struct replica_model *replica)
{
	return replica->batches[replica->batch_count - 1].size;
}

static double place_of(const struct replica_model *replica, double size)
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
 * A lone prefill, and the wait for others as in an M/D/1 queue, up to a full
 * pass.
 */
static double queued_prefill_ms(const struct ideal_run *run, double rps)
{
	const struct replica_model *front = run->front;
	double busy = least(0.9, rps * front->lone_ms / 1000 /
					 (run->front_ranks * front->stages));

	return least(front->lone_ms * (1 + busy / (2 * (1 - busy))),
		     most(2 * front->batch_ms, 3 * front->lone_ms));
}

static struct operating_point split_point(const struct ideal_run *run,
					  struct batch_times times)
{
	double held_ms = times.trickle + (run->replayed ? times.decode : 0);
	struct operating_point point = { times,
					 (run->replayed ? 1 : usable_decode) *
						 run->back_ranks * times.size *
						 1000 / most(held_ms, 1e-9) };

	point.ttft_ms =
		run->lead_ms + run->front->transfer_ms +
		(run->replayed ? queued_prefill_ms(run, point.rps) +
					 1.5 * times.decode
			       : prefill_queueing * run->front->batch_ms);
	point.latency_ms = point.ttft_ms + times.trickle;
	return point;
}

/*
 * Clients that start together stay in waves. Mixed passes stagger them after
 * the first.
 */
static struct operating_point joint_point(const struct ideal_run *run,
					  struct batch_times times)
{
	const struct replica_model *replica = run->back;
	double cycle_ms = run->closed || times.size >= full_batch(replica)
				  ? times.wave
				  : times.trickle;
	struct operating_point point = { times, run->back_ranks * times.size *
							1000 /
							most(cycle_ms, 1e-9) };
	double pass_ms = least(times.wave_prefill, replica->batch_ms);
	double in_wave_ms = (times.wave_prefill + pass_ms) / 2;
	double first_share =
		replica->mixes ? least(1, run->clients / run->requests) : 1;
	double staggered_ms =
		least(in_wave_ms, pass_ms * (replica->looks_ahead ? 2 : 1.3));
	double behind_decode_ms = least(1, times.size) * times.decode *
				  (replica->looks_ahead ? 1.5 : 0.5);
	double ttft_ms = run->closed ? first_share * in_wave_ms +
					       (1 - first_share) * staggered_ms
				     : queued_prefill_ms(run, point.rps) +
					       behind_decode_ms;

	point.ttft_ms = run->lead_ms + ttft_ms;
	point.latency_ms = run->lead_ms + most(cycle_ms, ttft_ms);
	return point;
}

static struct operating_point point_at(const struct ideal_run *run,
				       double place)
{
	return (run->split ? split_point
			   : joint_point)(run, times_at(run->back, place));
}

static double tpot_of(const struct ideal_run *run,
		      const struct operating_point *point)
{
	return (point->latency_ms - point->ttft_ms) /
	       most(1, run->back->output_tokens - 1);
}

static bool exceeds(double value, double limit)
{
	return limit != UNSET && value > limit;
}

/* Of an open load, whose client may hold requests back. */
static double sent_rps(const struct ideal_run *run,
		       const struct operating_point *point)
{
	const struct proposal *proposal = run->proposal;

	return least(proposal->load.rps,
		     proposal->load.clients_max * 1000 /
			     (point->latency_ms + proposal->think_ms));
}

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
	/* The SLA is for nearly every request, and these are means. */
	return exceeds(2 * point->ttft_ms, proposal->sla.ttft_ms) ||
	       exceeds(1.2 * tpot_of(run, point), proposal->sla.itl_ms) ||
	       exceeds(1.2 * point->latency_ms, proposal->sla.e2e_ms);
}

/* Sets *limit to what keeps the batch from being larger. */
static struct operating_point settle(const struct ideal_run *run,
				     enum rate ceiling, enum rate *limit)
{
	double low = 0;
	double high = (double)run->back->batch_count - 1;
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
	above.rps = least(above.rps, run->ceiling_rps);
	*limit = is_beyond_load(run, &above) ? RATE_LOAD : ceiling;
	if (*limit != RATE_LOAD)
		point.rps = run->ceiling_rps;
	else if (run->closed)
		point.rps = least(above.rps, run->clients * 1000 /
						     (point.latency_ms +
						      run->proposal->think_ms));
	else if (run->proposal->load.type != LOAD_CAPACITY)
		point.rps = sent_rps(run, &point);
	return point;
}

static void match_rates(struct ideal_run *run, double *rates,
			enum outlook outlook)
{
	const struct proposal *proposal = run->proposal;
	const struct replica_model *front = run->front;
	const struct replica_model *encoder =
		proposal->replica_models[ROLE_ENCODER];

	for (size_t i = 0; i < RATES; i++)
		rates[i] = INFINITY;
	run->lead_ms = front->frontend_ms;
	rates[RATE_FRONTEND] =
		front->frontend_rps * run->front_ranks / front->ranks;
	if (encoder) {
		double usable = encoder->usable != UNSET ? encoder->usable
				: run->replayed		 ? 1
							 : usable_encoder;

		rates[RATE_ENCODER] = usable *
				      proposal->replicas[ROLE_ENCODER] *
				      encoder->batch * 1000 / encoder->batch_ms;
		run->lead_ms += encoder->lone_ms + encoder->transfer_ms;
	}
	if (!run->split)
		return;

	double batch = run->front_ranks * front->batch * 1000;
	/*
	 * SGLang's rows are held through the transfer, so too few leave its
	 * GPUs idle.
	 */
	double idle_ms = run->replayed && front->holds_rows &&
					 front->max_sequences < 2 * front->batch
				 ? front->batch * front->transfer_ms
				 : 0;

	rates[RATE_PREFILL] = (run->replayed ? 1 : usable_prefill) * batch *
			      front->stages / (front->batch_ms + idle_ms);
	rates[RATE_TRANSFER] = least(run->front_ranks, run->back_ranks) * 1000 /
			       front->transfer_ms;
	if (outlook == OUTLOOK_BOUNDED)
		rates[RATE_TTFT_BOUND] =
			batch / (prefill_queueing * front->batch_ms);
}

/* From the run's first arrival to its last token. */
static double duration_ms(const struct ideal_run *run,
			  const struct operating_point *point,
			  double decode_rps)
{
	double reply_ms = point->latency_ms - point->ttft_ms;
	double fed_ms = run->requests * 1000 / run->ceiling_rps + reply_ms;

	if (!run->closed && point->rps < decode_rps)
		return run->requests * 1000 / point->rps + reply_ms;

	double together = run->back_ranks * full_batch(run->back);
	double served = run->closed ? least(run->clients, together) : together;
	double waves = floor(run->requests / served);
	double rest = run->requests - waves * served;
	double cycle_ms = served < together
				  ? point->latency_ms + run->proposal->think_ms
				  : together * 1000 / decode_rps;
	double last_ms =
		rest > 0
			? least(cycle_ms,
				point_at(run,
					 place_of(run->back,
						  ceil(rest / run->back_ranks)))
					.latency_ms)
			: 0;

	return most(fed_ms, waves * cycle_ms + last_ms +
				    (rest > 0 ? rest : served) * 1000 /
					    run->ceiling_rps);
}

/* The backlog of an open load, half-way through the run or at its cap. */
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

	return most(0, least(midway_ms, capped_ms));
}

static double closed_wait_ms(const struct ideal_run *run,
			     const struct operating_point *point,
			     enum rate limit)
{
	double spare_ms = run->clients * 1000 / point->rps - point->latency_ms -
			  run->proposal->think_ms;
	double steady_ms = limit == RATE_LOAD ? 0 : most(0, spare_ms);

	if (!run->replayed)
		return steady_ms;

	/* The first wave finds the system empty, but comes all at once. */
	double first_share = least(1, run->clients / run->requests);
	double first_ms =
		most(steady_ms, run->clients * 1000 / run->ceiling_rps);

	return (1 - first_share) * steady_ms + first_share * first_ms / 2;
}

static void fill_figures(struct estimate *estimate, const struct ideal_run *run,
			 const struct operating_point *point)
{
	const struct proposal *proposal = run->proposal;
	struct figures *figures = &estimate->figures;

	*figures = (struct figures){
		.tokens_per_second = estimate->rps * run->back->output_tokens,
		.tokens_per_user =
			1000 /
			(run->back->mixes
				 ? (point->times.decode + estimate->tpot_ms) / 2
				 : point->times.decode),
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
		figures->cost_per_hour +=
			replica->price == UNSET
				? NAN
				: proposal->replicas[role] * replica->price;
	}
	figures->paid_gpus = figures->gpus;
}

static struct ideal_run run_of(const struct proposal *proposal,
			       enum outlook outlook)
{
	const struct offered_load *load = &proposal->load;
	bool split = !proposal->replica_models[ROLE_AGGREGATED];
	enum role_kind front = split ? ROLE_PREFILL : ROLE_AGGREGATED;
	enum role_kind back = split ? ROLE_DECODE : ROLE_AGGREGATED;
	struct ideal_run run = {
		.proposal = proposal,
		.front = proposal->replica_models[front],
		.back = proposal->replica_models[back],
		.replayed = outlook == OUTLOOK_REPLAYED,
		.split = split,
		.closed = load->type == LOAD_CONCURRENCY ||
			  load->type == LOAD_KV_FRACTION,
		.clients = load->clients,
	};

	run.front_ranks = proposal->replicas[front] * run.front->ranks;
	run.back_ranks = proposal->replicas[back] * run.back->ranks;
	if (load->type == LOAD_KV_FRACTION)
		run.clients = (double)kv_fraction_clients(
			load->kv_fraction,
			run.back->kv_tokens * proposal->replicas[back],
			run.back->prompt_tokens, run.back->output_tokens);
	run.requests =
		most(1, load->requests *
				(load->requests_per_client ? run.clients : 1));
	if (run.replayed)
		run.clients = least(run.clients, run.requests);
	return run;
}

/* Of all but the load and the decoding. */
static enum rate lowest_rate(const double *rates)
{
	enum rate lowest = RATE_FRONTEND;

	for (enum rate rate = RATE_ENCODER; rate < RATE_DECODE; rate++)
		if (rates[rate] < rates[lowest])
			lowest = rate;
	return lowest;
}

static void fill_sequences(struct estimate *estimate,
			   const struct ideal_run *run,
			   const struct operating_point *point)
{
	double each = ceil(run->clients / run->back_ranks);
	double wanted = run->closed ? least(run->clients, 1.25 * each)
				    : 3 * point->times.size + 8;

	if (run->split)
		estimate->sequences[ROLE_PREFILL] = 2 * run->front->batch + 1;
	estimate->sequences[run->split ? ROLE_DECODE : ROLE_AGGREGATED] =
		least(1.5 * run->back->kv_requests, wanted);
}

void estimate_of(struct estimate *estimate, const struct proposal *proposal,
		 enum outlook outlook)
{
	struct ideal_run run = run_of(proposal, outlook);
	double *rates = estimate->rates;

	match_rates(&run, rates, outlook);

	enum rate ceiling = lowest_rate(rates);

	run.ceiling_rps = rates[ceiling];
	rates[RATE_DECODE] =
		point_at(&run, (double)run.back->batch_count - 1).rps;

	struct operating_point point =
		settle(&run, ceiling, &estimate->bottleneck);

	estimate->rps = point.rps;
	if (run.replayed && proposal->load.type != LOAD_CAPACITY)
		estimate->rps = run.requests * 1000 /
				duration_ms(&run, &point, rates[RATE_DECODE]);
	estimate->ttft_ms = point.ttft_ms;
	estimate->tpot_ms = tpot_of(&run, &point);
	estimate->wait_ms =
		run.closed ? closed_wait_ms(&run, &point, estimate->bottleneck)
			   : open_wait_ms(&run, &point);
	estimate->concurrency =
		run.closed ? run.clients : point.rps * point.latency_ms / 1000;
	fill_sequences(estimate, &run, &point);
	fill_figures(estimate, &run, &point);
}
