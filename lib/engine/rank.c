#include "engine/rank.h"

#include "base/invariant.h"

static const struct scheduler_ops *const schedulers[] = {
	[BACKEND_SGLANG] = &sglang_scheduler,
};

void rank_init(struct rank *rank, const struct worker_spec *spec,
	       struct ledger *ledger)
{
	INVARIANT((size_t)spec->backend < COUNT_OF(schedulers) &&
		  schedulers[spec->backend]);
	*rank = (struct rank){
		.spec = spec,
		.ledger = ledger,
		.scheduler = schedulers[spec->backend],
		.encoder = spec->vision ? encoder_new(spec->vision) : NULL,
	};
	running_init(&rank->running, spec->kv.block_size,
		     spec->scheduler.skip_finishing_rows, &ledger->gaps);
	rank->state = rank->scheduler->create(rank);
}

void rank_release(struct rank *rank)
{
	rank->scheduler->destroy(rank->state);
	running_release(&rank->running);
	encoder_free(rank->encoder);
}

void rank_receive(struct rank *rank, struct request *request, int64_t now_ns)
{
	request->at.received_ns = now_ns;
	if (!rank->scheduler->accept(rank->state, request))
		list_append(&rank->ledger->ended, &request->ended);
}

void rank_enqueue(struct rank *rank, struct request *request, int64_t priority)
{
	request->phase = PHASE_WAITING;
	heap_set(&rank->waiting, &request->waiting, priority, rank->tickets++);
}

struct request *rank_next_waiting(const struct rank *rank)
{
	struct heap_node *first = rank->waiting.first;

	return first ? CONTAINER_OF(first, struct request, waiting) : NULL;
}

void rank_admit(struct rank *rank, struct request *request,
		int64_t reused_tokens, int64_t now_ns)
{
	heap_remove(&rank->waiting, &request->waiting);
	request->phase = PHASE_PREFILLING;
	request->kv_tokens = reused_tokens;
	rank->prefilling++;
	request_note_admission(request, reused_tokens, now_ns);
}

void rank_add_decodes(struct rank *rank, struct pass *pass)
{
	running_launch(&rank->running, 1);
	pass->step.decode_rows = pass->step.sampled_rows = rank->running.riders;
	pass->step.decode_keys = rank->running.keys;
}

void rank_add_chunk(struct rank *rank, struct pass *pass,
		    struct request *request, int64_t tokens, int64_t place)
{
	int64_t from = request->kv_tokens;

	request->kv_tokens += tokens;
	step_add_chunk(&pass->step, from, tokens);
	if (request->prompt->has_images)
		rank->ledger->counters.embedding_hits += encoder_look_up(
			rank->encoder, request->prompt, from, from + tokens);
	if (request->kv_tokens < request_sequence(request))
		return;
	pass->step.sampled_rows++;
	list_append(&pass->prompts, &request->in_pass);
	rank->prefilling--;
	request->phase = PHASE_RUNNING;
	request->prompt_plan = rank->plans;
	running_join(&rank->running, request, place);
}

bool rank_plan(struct rank *rank, struct pass *pass, int64_t now_ns)
{
	pass->step = (struct step){ 0 };
	list_init(&pass->prompts);
	rank->plans++;
	running_park(&rank->running);
	rank->scheduler->plan(rank->state, pass, now_ns);
	if (rank->encoder && pass->step.prompt_tokens)
		encoder_run(rank->encoder, &pass->step);
	return pass->step.prompt_tokens || pass->step.decode_rows;
}

static void stop_running(struct rank *rank, struct request *request)
{
	running_remove(&rank->running, request);
	if (list_linked(&request->in_pass))
		list_remove(&request->in_pass);
}

void rank_preempt(struct rank *rank, struct request *request)
{
	stop_running(rank, request);
	rank->ledger->counters.preemptions++;
}

void rank_end(struct rank *rank, struct request *request, enum outcome outcome)
{
	if (request->phase == PHASE_WAITING) {
		heap_remove(&rank->waiting, &request->waiting);
	} else {
		if (request->phase == PHASE_RUNNING)
			stop_running(rank, request);
		else
			rank->prefilling--;
		rank->scheduler->release(rank->state, request);
	}
	request->phase = PHASE_OUTSIDE;
	request->outcome = outcome;
	list_append(&rank->ledger->ended, &request->ended);
}

static void count_pass(struct counters *counters, const struct step *step)
{
	counters->prefill_passes += step->prompt_tokens > 0;
	counters->decode_passes += !step->prompt_tokens && step->decode_rows;
	counters->prefill_tokens += step->prompt_tokens;
	counters->decode_rows += step->decode_rows;
	counters->images_encoded += step->images;
}

void rank_observe(struct rank *rank, struct pass *pass, int64_t end_ns)
{
	count_pass(&rank->ledger->counters, &pass->step);
	if (pass->step.decode_rows)
		running_observe(&rank->running, &end_ns, 1);
	for (struct link *link; (link = list_shift(&pass->prompts));) {
		struct request *request =
			CONTAINER_OF(link, struct request, in_pass);

		if (request->at.prefill_complete_ns == UNSET)
			request->at.prefill_complete_ns = end_ns;
		if (running_start(&rank->running, request, end_ns))
			rank->scheduler->prompt_observed(rank->state, request);
		else
			rank_end(rank, request, OUTCOME_COMPLETED);
	}
	for (struct request *request;
	     (request = running_next_finished(&rank->running));)
		rank_end(rank, request, OUTCOME_COMPLETED);
}

bool rank_has_requests(const struct rank *rank)
{
	return rank->waiting.count || rank->prefilling || rank->running.count;
}

int64_t rank_quiet_steps(const struct rank *rank, int64_t limit)
{
	int64_t steps = min64(limit, running_quiet_steps(&rank->running));

	return steps > 0 ? rank->scheduler->quiet_steps(rank->state, steps) : 0;
}

void rank_skip_steps(struct rank *rank, const int64_t *end_ns, int64_t steps)
{
	rank->scheduler->skip_steps(rank->state, steps);
	running_launch(&rank->running, steps);
	running_observe(&rank->running, end_ns, steps);
	rank->ledger->counters.decode_passes += steps;
	rank->ledger->counters.decode_rows += steps * rank->running.riders;
}

void rank_check(struct rank *rank)
{
	running_check(&rank->running);
	rank->scheduler->check(rank->state);
	if (rank->encoder)
		encoder_check(rank->encoder);
}
