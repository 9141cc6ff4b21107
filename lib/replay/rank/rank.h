/*
 * A rank is one scheduler with its own waiting queue, KV cache and running
 * requests. A worker (replay/cluster/worker.h) has one rank, or several under
 * data-parallel attention. This module does what all engines do alike, and
 * leaves each engine's decisions to a scheduler (scheduler.h).
 *
 * The worker drives a rank in a loop. rank_receive() hands it new requests.
 * rank_plan() chooses the batch of the next pass, which is one forward pass of
 * the model. The worker prices and launches that pass, and at its end calls
 * rank_observe(): the host reads the results, so tokens are emitted, requests
 * finish and memory is freed. A pass is "in flight" from its launch until it is
 * observed, and the next one may be planned meanwhile.
 *
 * A row is one request's place in a decode batch. A rider is a running request
 * that gets a row in every decode pass of its cohort; see running.h.
 *
 * A worker's role is what it does for a request: prefill, decode, or both
 * (aggregated). When prefill and decode are split, a prefill rank computes the
 * prompt and sends its KV to a decode rank. A chunk is the part of a prompt
 * that one pass computes. A cohort is a group of requests that decode together,
 * and its running set is the struct that tracks them. A request's owner is
 * whoever handed it to the rank; phases and events are listed in request.h.
 */
#ifndef REPLAY_RANK_RANK_H
#define REPLAY_RANK_RANK_H

#include "record/totals.h"
#include "replay/rank/encoder.h"
#include "replay/rank/running.h"
#include "replay/rank/scheduler.h"

/*
 * A cohort is a group of requests that decode together, as a micro-batch does
 * under pipeline parallelism. A rank has one for each pipeline stage, so
 * usually just one. A request stays in the cohort of the pass that ended its
 * prompt.
 */
struct cohort {
	struct running running;
	/*
	 * Requests that were preempted while the cohort's pass in flight was
	 * computing a token for them, and that will still get that token.
	 */
	struct link preempted_in_flight;
	int64_t pass;	 /* the number of the pass last planned for it */
	int64_t drafted; /* the drafts that its last pass made for each row */
};

/*
 * One forward pass on one rank, from its planning until it is observed. The
 * worker owns it, and must not move it meanwhile, as requests link to it.
 */
struct pass {
	struct step step; /* the sums from which it is priced */
	struct cohort *cohort;
	int64_t number; /* counts the rank's plans, from 1 */
	int64_t riders; /* decode rows of requests that were running already */
	/* What rank_set_drafts() and rank_skip_draft_loop() have said. */
	bool drafts_set, skips_draft_loop;
	struct link prompts; /* the requests whose prefill it completes */
};

/* What all the ranks of a run report to. They share one. */
struct run_log {
	/* The requests with events that their owner has yet to handle. */
	struct link events;
	struct histogram gaps; /* the times between a request's tokens, in ns */
	/* Those between its passes, where a stream_interval hides them. */
	struct histogram unseen_gaps;
	struct counters counters;
	struct verify_counts verifies;
};

/*
 * Counts that a worker keeps for its ranks, for schedulers that prefill only at
 * intervals. All the ranks of a worker must agree on them.
 */
struct pass_history {
	/* The passes launched since the worker last had no work. */
	int64_t since_idle;
	/*
	 * The iterations of the worker's loop, with or without a launch, since
	 * any rank launched prompt tokens. It is very large if at some point
	 * since then the worker had no pass in flight.
	 */
	int64_t since_prefill;
};

struct rank {
	const struct worker_spec *spec;
	enum role_kind role;
	struct run_log *log;
	const struct pass_history *history;
	const struct scheduler_ops *scheduler;
	void *state;		  /* the scheduler's own, from its create() */
	struct encoder *encoder;  /* NULL if the worker encodes no images */
	struct yields *yields;	  /* NULL without speculative decoding */
	struct radix_cache cache; /* the KV pool; see kv.h */
	struct offload *offload;  /* NULL without KV offload; see offload.h */

	/* The requests in each phase, in the order in which they entered it. */
	struct link phases[PHASES];
	int64_t counts[PHASES]; /* the lengths of those lists */
	struct heap
		waiting;  /* the queue: by priority, then first in first out */
	int64_t enqueued; /* how many times a request has joined the queue */
	/* How many requests have request->may_need_under_a_block set. */
	int64_t may_need_under_a_block;

	struct cohort *cohorts; /* one for each pipeline stage */
	/* The running set of the cohort that is being planned, or last was. */
	struct running *running;
	int64_t planned;  /* the number of the pass last planned */
	int64_t observed; /* the number of the pass last observed */
	/* When it will have taken in its requests' pixels or embeddings. */
	int64_t held_until_ns;
};

/*
 * Sets up an empty rank. All that the arguments point to must outlive it, and
 * the rank must not move.
 */
void rank_init(struct rank *rank, const struct worker_spec *spec,
	       const struct scheduler_ops *scheduler, enum role_kind role,
	       struct run_log *log, const struct pass_history *history);

/* Frees the rank's own memory. Its requests remain their owners' to free. */
void rank_release(struct rank *rank);

/*
 * Hands a new request to the scheduler, which queues it, or rejects it with
 * EVENT_ENDED. The rank borrows the request until that event, or until
 * rank_withdraw().
 */
void rank_receive(struct rank *rank, struct request *request, int64_t now_ns);

/*
 * Takes a request out of the rank, whatever its phase, and frees its KV. Its
 * tokens in flight are lost, and it gets no event.
 */
void rank_withdraw(struct rank *rank, struct request *request);

/*
 * Tells a decode rank that the KV of a request in PHASE_RECEIVING has arrived.
 * If the first token came with the KV, it is emitted now, and may end the
 * request.
 */
void rank_take_delivery(struct rank *rank, struct request *request,
			int64_t now_ns);

/*
 * Has the scheduler choose the next pass of the cohort with this index, and
 * allocate its KV. Overwrites *pass. Returns false if the pass is empty.
 */
bool rank_plan(struct rank *rank, struct pass *pass, size_t cohort,
	       int64_t now_ns);

/*
 * Lets the scheduler add to a pass that rank_plan() has just planned, under
 * speculative decoding, if no rank of the worker has prompt tokens in it.
 * Returns false if the pass is still empty.
 */
bool rank_plan_without_prefill(struct rank *rank, struct pass *pass);

/*
 * Reads the results of a pass, which must be the oldest in flight. Its tokens
 * are stamped with end_ns, and requests that have all their tokens end.
 */
void rank_observe(struct rank *rank, struct pass *pass, int64_t end_ns);

/*
 * Returns whether any request is queued or needs another pass. Requests that
 * only wait for a KV transfer do not count.
 */
bool rank_has_work(const struct rank *rank);

/*
 * Returns how many quiet steps lie ahead, up to limit; it may say fewer. In a
 * quiet step the rank observes one decode pass and launches another with the
 * same rows, and no request is admitted, finished or preempted. Call it only
 * when every pass in flight is a decode of the present riders.
 */
int64_t rank_quiet_steps(const struct rank *rank, int64_t limit);

/* Sets the rows, tokens and keys that the riders would have in a new pass. */
static inline void rank_describe_decodes(const struct rank *rank,
					 struct step *step)
{
	const struct running *running = rank->running;

	if (running->verifier) {
		verifier_describe(running, step);
		return;
	}
	step->decode_rows = step->sampled_rows = running->riders;
	step->decode_keys = running->keys + running->riders;
}

/*
 * Takes this many quiet steps at once, with the same effect as observing and
 * planning each. end_ns holds the end time of each pass that is observed.
 */
void rank_skip_steps(struct rank *rank, const int64_t *end_ns, int64_t steps);

/* Recounts all that the rank and its scheduler track; aborts on a mismatch. */
void rank_check(struct rank *rank);

/* Only schedulers call the functions below. */

/*
 * Puts a request in the waiting queue. A lower priority is served sooner, and
 * among equal priorities the request goes last.
 */
void rank_enqueue(struct rank *rank, struct request *request, int64_t priority);

/*
 * Puts a request at the head of the waiting queue, and of the list of
 * PHASE_WAITING. No other request may have been given a negative priority.
 */
void rank_enqueue_first(struct rank *rank, struct request *request);

/* Returns the head of the waiting queue, which stays there; NULL if empty. */
struct request *rank_next_waiting(const struct rank *rank);

/* Returns the request that has been in a phase longest, or NULL if none is. */
struct request *rank_first_in(const struct rank *rank, enum phase phase);

/*
 * Returns whether the rank must encode a prompt's images. It is false for a
 * text prompt, and where separate encoder servers have done the work.
 */
static inline bool rank_encodes(const struct rank *rank,
				const struct prompt *prompt)
{
	return prompt->images && rank->encoder;
}

/*
 * Returns the model's maximum context length in tokens, or INT64_MAX if there
 * is no limit.
 */
static inline int64_t rank_context(const struct rank *rank)
{
	if (rank->spec->context_length == UNSET)
		return INT64_MAX;
	return rank->spec->context_length;
}

/* Returns how many requests are admitted, which is to say that they hold KV. */
int64_t rank_admitted(const struct rank *rank);

/*
 * Moves a request from the queue to PHASE_PREFILLING, to compute what follows
 * its hit (kv_hit() in kv.h). The caller has locked the prefix, and allocates
 * the pages.
 */
void rank_admit(struct rank *rank, struct request *request,
		struct radix_node *prefix, int64_t now_ns);

/*
 * Makes a request that a decode rank has just admitted wait for its KV
 * transfer, and raises EVENT_RESERVED. If its KV came earlier, it waits only
 * for a row, in PHASE_ARRIVED.
 */
void rank_expect(struct rank *rank, struct request *request);

/*
 * Under speculative decoding (pricing/speculation.h), a pass verifies the
 * drafts that its cohort's last pass made, and makes as many as the schedule
 * gives for its own requests. This makes it verify and make this many instead,
 * and lifts the limits of rank_limit_row(). Call it before testing what fits.
 * It does nothing without speculative decoding.
 */
void rank_set_drafts(struct rank *rank, struct pass *pass, int64_t drafts);

/* Has a pass priced without the drafter's passes after its first. */
static inline void rank_skip_draft_loop(struct pass *pass)
{
	pass->skips_draft_loop = true;
}

/* Returns the tokens that a rider has in the pass that is being planned. */
static inline int64_t rank_row_width(const struct rank *rank)
{
	return rank->yields ? rank->running->verifier->width : 1;
}

/*
 * Gives a rider at most this many tokens in the pass that is being planned,
 * under speculative decoding. With 0 it sits the pass out, which not all may
 * do. Call it before testing what fits. A later call replaces the limit.
 */
static inline void rank_limit_row(struct rank *rank, struct request *request,
				  int64_t tokens)
{
	verifier_limit(rank->running, request, tokens);
}

/*
 * Returns the most positions that a request ever holds for drafts beyond its
 * prompt and its output target. It is 0 without speculative decoding.
 */
int64_t rank_draft_margin(const struct rank *rank);

/*
 * Gives every rider a row in the pass. Call it before anything else is added to
 * the pass. The caller allocates the pages for the new tokens.
 */
void rank_add_decodes(struct rank *rank, struct pass *pass);

/*
 * Adds one chunk of a request's prefill to the pass; tokens is the chunk's
 * length. With its last chunk the request joins the running set, where place
 * orders it among the rows, lowest first. On a prefill rank it goes to
 * PHASE_PREFILLED instead.
 */
void rank_add_chunk(struct rank *rank, struct pass *pass,
		    struct request *request, int64_t tokens, int64_t place);

/*
 * Gives a request in PHASE_ARRIVED its first row on a decode rank, which
 * computes the last token of its sequence. The request joins the running set,
 * where place orders it among the rows, lowest first. The row is as wide as a
 * rider's, but yields one token.
 */
void rank_add_arrival(struct rank *rank, struct pass *pass,
		      struct request *request, int64_t place, int64_t now_ns);

/*
 * Stops a request that is prefilling or running, and counts a preemption. The
 * caller then frees its KV and queues it again. If a pass in flight is
 * computing tokens for it, keeps_token says whether they are still
 * emitted, as in vLLM, or lost, as in SGLang.
 */
void rank_preempt(struct rank *rank, struct request *request, bool keeps_token);

#endif
