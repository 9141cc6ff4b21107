#include "replay/rank/rank.h"

#include "base/invariant.h"
#include "replay/rank/kv.h"
#include "replay/rank/offload_state.h"

static void start_speculating(struct rank *rank)
{
	const struct speculation_spec *speculation = rank->spec->speculation;
	struct spare_rule rule = {
		.overlaps = rank->spec->host_loop,
		.from_observed = rank->scheduler->spares_from_observed,
	};

	rank->yields = yields_new(speculation);
	rank->cache.needs_next_token = speculation->shortens_match;
	for (int64_t i = 0; i < rank->spec->pipeline; i++) {
		rank->cohorts[i].drafted = speculation->drafts;
		verifier_attach(&rank->cohorts[i].running, rank->yields, rule,
				&rank->log->verifies);
	}
}

/* Returns where the gaps between the passes that give tokens are counted. */
static struct histogram *pass_gaps(const struct rank *rank)
{
	if (rank->spec->stream_interval > 1)
		return &rank->log->unseen_gaps;
	return &rank->log->gaps;
}

static void start_running(struct rank *rank, struct running *running,
			  bool parks)
{
	const struct worker_spec *spec = rank->spec;

	running_init(running, spec->kv.block_size, parks, pass_gaps(rank));
	if (spec->stream_interval > 1)
		running->streamer =
			streamer_new(spec->stream_interval,
				     worker_scheduling(spec)->streams_by_steps,
				     &rank->log->gaps);
}

void rank_init(struct rank *rank, const struct worker_spec *spec,
	       const struct scheduler_ops *scheduler, enum role_kind role,
	       struct run_log *log, const struct pass_history *history)
{
	/*
	 * Only when passes overlap can a request's last token be in flight
	 * while the next pass is planned.
	 */
	bool parks = spec->host_loop && (!scheduler->keeps_finished_rows ||
					 spec->scheduler.skip_finishing_rows);

	*rank = (struct rank){
		.spec = spec,
		.role = role,
		.log = log,
		.history = history,
		.scheduler = scheduler,
		.encoder = spec->vision ? encoder_new(spec->vision) : NULL,
		.cohorts =
			xcalloc((size_t)spec->pipeline, sizeof(struct cohort)),
	};
	radix_init(&rank->cache, &spec->kv, scheduler->eviction);
	for (size_t phase = 0; phase < PHASES; phase++)
		list_init(&rank->phases[phase]);
	for (int64_t i = 0; i < spec->pipeline; i++) {
		start_running(rank, &rank->cohorts[i].running, parks);
		list_init(&rank->cohorts[i].preempted_in_flight);
	}
	if (spec->speculation)
		start_speculating(rank);
	rank->running = &rank->cohorts->running;
	rank->state = scheduler->create(rank);
}

void rank_release(struct rank *rank)
{
	rank->scheduler->destroy(rank->state);
	for (int64_t i = 0; i < rank->spec->pipeline; i++)
		running_release(&rank->cohorts[i].running);
	free(rank->cohorts);
	yields_free(rank->yields);
	radix_release(&rank->cache);
	encoder_free(rank->encoder);
}

/*
 * Returns whether the cache could leave less than a block of this prompt to
 * compute. The private run at a prompt's end is never found in the cache,
 * unless its own request has been preempted or a log says that it was.
 */
static bool may_leave_under_a_block(const struct rank *rank,
				    const struct prompt *prompt)
{
	int64_t most =
		max64(prompt_named_tokens(prompt), prompt->cached_tokens);

	return prompt->was_preempted ||
	       prompt->tokens - most < rank->spec->kv.block_size;
}

static void set_phase(struct rank *rank, struct request *request,
		      enum phase phase)
{
	if (request->phase != PHASE_OUTSIDE) {
		list_remove(&request->in_phase);
		rank->counts[request->phase]--;
	}
	request->phase = phase;
	if (request->may_need_under_a_block)
		rank->may_need_under_a_block--;
	request->may_need_under_a_block =
		phase == PHASE_WAITING &&
		may_leave_under_a_block(rank, request->prompt);
	if (request->may_need_under_a_block)
		rank->may_need_under_a_block++;
	if (phase != PHASE_OUTSIDE) {
		list_append(&rank->phases[phase], &request->in_phase);
		rank->counts[phase]++;
	}
}

static void raise_event(struct rank *rank, struct request *request,
			enum request_event events)
{
	if (!request->events)
		list_append(&rank->log->events, &request->in_events);
	request->events |= events;
}

void rank_receive(struct rank *rank, struct request *request, int64_t now_ns)
{
	request->at.received_ns = now_ns;
	if (!rank->scheduler->accept(rank->state, request))
		raise_event(rank, request, EVENT_ENDED);
}

void rank_enqueue(struct rank *rank, struct request *request, int64_t priority)
{
	set_phase(rank, request, PHASE_WAITING);
	heap_set(&rank->waiting, &request->waiting, priority, rank->enqueued++);
}

void rank_enqueue_first(struct rank *rank, struct request *request)
{
	/* This priority is lower than any that an earlier call gave. */
	rank_enqueue(rank, request, -1 - rank->enqueued);
	list_remove(&request->in_phase);
	list_prepend(&rank->phases[PHASE_WAITING], &request->in_phase);
}

struct request *rank_next_waiting(const struct rank *rank)
{
	struct heap_node *first = rank->waiting.first;

	return first ? REQUEST_OF(first, waiting) : NULL;
}

struct request *rank_first_in(const struct rank *rank, enum phase phase)
{
	if (!rank->counts[phase])
		return NULL;
	return REQUEST_OF(rank->phases[phase].next, in_phase);
}

int64_t rank_admitted(const struct rank *rank)
{
	int64_t count = 0;

	for (size_t phase = PHASE_PREFILLING; phase < PHASES; phase++)
		count += rank->counts[phase];
	return count;
}

bool rank_has_work(const struct rank *rank)
{
	return rank->counts[PHASE_RUNNING] || rank->counts[PHASE_WAITING] ||
	       rank->counts[PHASE_PREFILLING] || rank->counts[PHASE_ARRIVED];
}

void rank_admit(struct rank *rank, struct request *request,
		struct radix_node *prefix, int64_t now_ns)
{
	heap_remove(&rank->waiting, &request->waiting);
	set_phase(rank, request, PHASE_PREFILLING);
	request->cached = prefix;
	request->kv_tokens = kv_hit(rank, request->prompt, prefix->end);
	request_note_admission(request, request->kv_tokens, now_ns);
}

void rank_expect(struct rank *rank, struct request *request)
{
	set_phase(rank, request,
		  request->awaits_kv ? PHASE_RECEIVING : PHASE_ARRIVED);
	if (request->awaits_kv)
		raise_event(rank, request, EVENT_RESERVED);
}

void rank_set_drafts(struct rank *rank, struct pass *pass, int64_t drafts)
{
	if (!rank->yields)
		return;
	verifier_set_drafts(rank->running, drafts);
	pass->drafts_set = true;
}

int64_t rank_draft_margin(const struct rank *rank)
{
	const struct speculation_spec *speculation = rank->spec->speculation;

	if (!speculation)
		return 0;

	int64_t unread = speculation->verify_tokens;

	if (rank->spec->host_loop)
		unread *= 2;
	if (rank->scheduler->spares_from_observed)
		return max64(unread, speculation->spare_slots);
	return unread + speculation->spare_slots;
}

void rank_add_decodes(struct rank *rank, struct pass *pass)
{
	rank_describe_decodes(rank, &pass->step);
	INVARIANT(pass->step.decode_rows);
	pass->riders = rank->running->riders;
	running_launch(rank->running, 1);
}

/*
 * Records that the pass computes the last token of the request's sequence, and
 * so samples an output token for it.
 */
static void end_prompt(struct rank *rank, struct pass *pass,
		       struct request *request, int64_t place)
{
	pass->step.sampled_rows++;
	list_append(&pass->prompts, &request->in_pass);
	if (rank->role == ROLE_PREFILL) {
		set_phase(rank, request, PHASE_PREFILLED);
		return;
	}
	set_phase(rank, request, PHASE_RUNNING);
	request->cohort = pass->cohort;
	running_join(rank->running, request, place);
}

void rank_add_chunk(struct rank *rank, struct pass *pass,
		    struct request *request, int64_t tokens, int64_t place)
{
	step_add_chunk(&pass->step, request->kv_tokens, tokens);
	request->kv_tokens += tokens;
	request->chunk_pass = pass->number;
	if (request->kv_tokens == request_sequence(request))
		end_prompt(rank, pass, request, place);
}

void rank_add_arrival(struct rank *rank, struct pass *pass,
		      struct request *request, int64_t place, int64_t now_ns)
{
	if (request->first_row_ns == UNSET)
		request->first_row_ns = now_ns;
	request->kv_tokens = request_sequence(request);
	request->chunk_pass = pass->number;
	pass->step.decode_rows++;
	pass->step.decode_keys += request->kv_tokens;
	pass->step.draft_tokens += rank_row_width(rank) - 1;
	pass->step.sampled_drafts = pass->step.draft_tokens;
	end_prompt(rank, pass, request, place);
}

/* Settles the drafts that a planned pass makes. */
static void plan_drafts(struct rank *rank, struct pass *pass)
{
	struct cohort *cohort = pass->cohort;
	struct step *step = &pass->step;

	if (!step_tokens(step))
		return;
	if (pass->drafts_set)
		cohort->drafted = rank->running->verifier->drafts;
	else
		cohort->drafted =
			speculation_drafts(rank->spec->speculation,
					   step->decode_rows + step->chunks);
	step->next_drafts = cohort->drafted;
	if (pass->skips_draft_loop)
		step->next_drafts = min64(step->next_drafts, 1);
}

bool rank_plan(struct rank *rank, struct pass *pass, size_t cohort,
	       int64_t now_ns)
{
	*pass = (struct pass){ .cohort = &rank->cohorts[cohort],
			       .number = ++rank->planned };
	list_init(&pass->prompts);
	pass->cohort->pass = pass->number;
	rank->running = &pass->cohort->running;
	running_park(rank->running);
	if (rank->yields)
		verifier_set_drafts(rank->running, pass->cohort->drafted);
	rank->scheduler->plan(rank->state, pass, now_ns);
	if (rank->yields)
		plan_drafts(rank, pass);
	if (rank->encoder)
		encoder_run(rank->encoder, &pass->step);
	return pass->step.prompt_tokens || pass->step.decode_rows;
}

bool rank_plan_without_prefill(struct rank *rank, struct pass *pass)
{
	if (rank->scheduler->plan_without_prefill) {
		rank->scheduler->plan_without_prefill(rank->state, pass);
		plan_drafts(rank, pass);
	}
	return pass->step.decode_rows > 0;
}

/* Takes a request out of its running set, and out of any pass in flight. */
static void stop(struct request *request)
{
	if (request->phase == PHASE_RUNNING)
		running_remove(&request->cohort->running, request);
	if (list_linked(&request->in_pass))
		list_remove(&request->in_pass);
}

/* Returns the output tokens that passes in flight will give a request. */
static int64_t tokens_in_flight(const struct request *request)
{
	if (request->phase != PHASE_RUNNING)
		return 0;
	if (list_linked(&request->in_pass))
		return 1;
	return running_in_flight(&request->cohort->running, request);
}

void rank_preempt(struct rank *rank, struct request *request, bool keeps_token)
{
	struct cohort *cohort = request->cohort;

	request->tokens_in_flight = tokens_in_flight(request);
	stop(request);
	radix_index_private(&rank->cache, request->cached, request->prompt);
	if (keeps_token && request->tokens_in_flight)
		list_append(&cohort->preempted_in_flight, &request->in_pass);
	rank->log->counters.preemptions++;
}

void rank_withdraw(struct rank *rank, struct request *request)
{
	stop(request);
	if (request->offload)
		offload_withdraw(rank, request);
	if (request->phase == PHASE_WAITING)
		heap_remove(&rank->waiting, &request->waiting);
	else if (request->phase != PHASE_OUTSIDE)
		rank->scheduler->release(rank->state, request);
	if (rank->running->streamer)
		streamer_finish(rank->running->streamer, request);
	set_phase(rank, request, PHASE_OUTSIDE);
}

static void complete(struct rank *rank, struct request *request)
{
	rank_withdraw(rank, request);
	request->outcome = OUTCOME_COMPLETED;
	raise_event(rank, request, EVENT_ENDED);
}

/*
 * Completes a request that is in no running set, if it has all its outputs, and
 * returns whether it goes on. First it gets up to this many more outputs.
 */
static bool emit(struct rank *rank, struct request *request, int64_t tokens,
		 int64_t now_ns)
{
	if (tokens && rank->running->streamer)
		streamer_give(rank->running->streamer, request, tokens, now_ns);
	for (; tokens && request->outputs < request->output_target; tokens--) {
		request_note_token(request, pass_gaps(rank), now_ns);
		request->outputs++;
	}
	if (request->outputs < request->output_target)
		return true;
	complete(rank, request);
	return false;
}

void rank_take_delivery(struct rank *rank, struct request *request,
			int64_t now_ns)
{
	int64_t tokens = request->awaits_token ? 1 : 0;

	INVARIANT(request->phase == PHASE_RECEIVING);
	request->awaits_kv = request->awaits_token = false;
	request->kv_tokens = request->prompt->tokens;
	if (emit(rank, request, tokens, now_ns))
		rank_expect(rank, request);
}

static void count_pass(struct counters *counters, const struct step *step)
{
	if (step->prompt_tokens)
		counters->prefill_passes++;
	else if (step->decode_rows)
		counters->decode_passes++;
	counters->prefill_tokens += step->prompt_tokens;
	counters->decode_rows += step->decode_rows;
	counters->images_encoded += step->images;
}

/* Stamps and reports a request's first prefill; one after preemption is not. */
static void note_prefill(struct rank *rank, struct request *request,
			 int64_t end_ns)
{
	if (request->at.prefill_complete_ns != UNSET)
		return;
	request->at.prefill_complete_ns = end_ns;
	raise_event(rank, request, EVENT_PREFILLED);
}

/* Handles a request whose prefill ended in the pass that is being observed. */
static void observe_prompt(struct rank *rank, struct request *request,
			   int64_t end_ns)
{
	note_prefill(rank, request, end_ns);
	if (rank->role == ROLE_PREFILL) {
		set_phase(rank, request, PHASE_HELD);
	} else if (!running_start(&request->cohort->running, request, end_ns)) {
		complete(rank, request);
		return;
	}
	if (rank->scheduler->prompt_observed)
		rank->scheduler->prompt_observed(rank->state, request);
}

void rank_observe(struct rank *rank, struct pass *pass, int64_t end_ns)
{
	struct running *running = &pass->cohort->running;

	rank->observed = pass->number;
	count_pass(&rank->log->counters, &pass->step);
	if (pass->riders)
		running_observe(running, &end_ns, 1);
	for (struct link *link; (link = list_shift(&pass->prompts));)
		observe_prompt(rank, REQUEST_OF(link, in_pass), end_ns);
	for (struct link *link;
	     (link = list_shift(&pass->cohort->preempted_in_flight));) {
		struct request *request = REQUEST_OF(link, in_pass);

		note_prefill(rank, request, end_ns);
		emit(rank, request, request->tokens_in_flight, end_ns);
	}
	for (struct request *request;
	     (request = running_next_finished(running));)
		complete(rank, request);
	if (pass->step.prompt_tokens && rank->scheduler->prefill_observed)
		rank->scheduler->prefill_observed(rank->state);
}

int64_t rank_quiet_steps(const struct rank *rank, int64_t limit)
{
	int64_t steps = min64(limit, running_quiet_steps(rank->running));

	if (steps <= 0 || rank->counts[PHASE_PREFILLING])
		return 0;
	steps = rank->scheduler->quiet_steps(rank->state, steps);
	if (rank->offload)
		steps = offload_quiet_steps(rank, steps);
	/*
	 * Too few steps is safe, and halving is cheaper than an exact answer.
	 */
	while (steps && !kv_decodes_fit(rank, steps))
		steps /= 2;
	return steps;
}

void rank_skip_steps(struct rank *rank, const int64_t *end_ns, int64_t steps)
{
	rank->scheduler->skip_steps(rank->state, steps);

	/* A streamer must know what each step yields, if steps differ. */
	bool singly = rank->running->streamer && rank->running->verifier;
	int64_t stride = singly ? 1 : steps;

	for (int64_t step = 0; step < steps; step += stride) {
		running_launch(rank->running, stride);
		running_observe(rank->running, end_ns + step, stride);
	}
	rank->log->counters.decode_passes += steps;
	rank->log->counters.decode_rows += steps * rank->running->riders;
}

void rank_check(struct rank *rank)
{
	int64_t running = 0;

	for (int64_t i = 0; i < rank->spec->pipeline; i++) {
		running_check(&rank->cohorts[i].running,
			      rank_draft_margin(rank));
		running += rank->cohorts[i].running.count;
	}
	INVARIANT(running == rank->counts[PHASE_RUNNING]);
	INVARIANT((int64_t)rank->waiting.count == rank->counts[PHASE_WAITING]);
	kv_check(rank);
	rank->scheduler->check(rank->state);
}
