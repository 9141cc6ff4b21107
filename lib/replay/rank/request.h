/*
 * This is a request's state while it is on a rank, which is one scheduler with
 * its queue and KV cache (rank.h): its phase, its progress, the memory that it
 * holds and the times that its result will report. Whoever hands the request to
 * the rank owns it, and learns of its progress through events.
 *
 * A pass is one forward pass of the model. It is "observed" when the host reads
 * its results, and "in flight" from its launch until then.
 *
 * When prefill and decode are split, a prefill rank computes the prompt and
 * sends its KV to a decode rank. A chunk is the part of a prompt that one pass
 * computes. A request is admitted when it leaves the queue and is given KV
 * memory. Its running set (running.h) holds the requests that decode with it,
 * and a row is its place in one decode batch.
 */
#ifndef REPLAY_RANK_REQUEST_H
#define REPLAY_RANK_REQUEST_H

#include "base/alloc.h"
#include "base/heap.h"
#include "base/histogram.h"
#include "base/list.h"
#include "record/engine_rules.h"
#include "record/result.h"
#include "replay/cache/prompt.h"

/*
 * Where a request is in its life on a rank. The order matters: from
 * PHASE_PREFILLING on, a request is admitted and holds KV. Preemption sends it
 * back to PHASE_WAITING.
 */
enum phase {
	PHASE_OUTSIDE,	  /* not yet received, or ended */
	PHASE_WAITING,	  /* in the queue */
	PHASE_PREFILLING, /* with chunks of its prompt still to launch */
	PHASE_RUNNING,	  /* its last chunk is launched, so it decodes */

	/* These two occur only on a prefill rank. */
	PHASE_PREFILLED, /* its last chunk is in flight */
	PHASE_HELD,	 /* its KV is kept until a decode rank has it */

	/* These two occur only on a decode rank. */
	PHASE_RECEIVING, /* its pages are reserved, and wait for the KV */
	PHASE_ARRIVED,	 /* its KV is here, and it waits to join a batch */
	PHASES,
};

/*
 * What a rank has to tell a request's owner. The rank sets these bits in
 * request->events and lists the request in its run_log; the owner clears both.
 */
enum request_event {
	EVENT_RESERVED = 1,  /* a decode rank is ready for its KV */
	EVENT_PREFILLED = 2, /* the pass that ended its prompt was observed */
	EVENT_ENDED = 4,     /* it was completed or rejected; see its outcome */
};

/* A growing array of the times that a request was admitted. */
struct admissions {
	struct admission_record *items;
	size_t count, capacity;
};

/*
 * What a row has of one decode step under speculative decoding: the tokens that
 * are computed for it, and those that it gains. Both are 0 if it sits out.
 */
struct share {
	int16_t width, yield;
};

/*
 * A running request's entry in its running set. Only running.c and verifier.c
 * may change it. Its times are on the set's clock, which counts tokens.
 */
struct row {
	int64_t joined_at; /* what had been launched when it joined */
	int64_t ends_at;   /* when its last token will have been observed */
	/* It has had the gaps of the whole set that ended after this time. */
	int64_t shares_gaps_after;
	/* The positions that it holds, less the set's reach unless loose. */
	int64_t held;
	int64_t place; /* its order in the batch; lower is earlier */
	bool parked;   /* it gets no row in further steps */

	/* These matter only under speculative decoding; see verifier.h. */
	int16_t limit; /* on its width in the next step, while it is loose */
	struct share shares[2]; /* its own, while it is loose */
	/* The set's tokens less its own, launched and observed. */
	int64_t lost_launched, lost_observed;
	int64_t luck; /* what it has yet to gain on the set; see yields.h */
	int64_t next_held; /* after the next launch; see verifier_loose_growth()
			    */
	int64_t steps_missed; /* before it joined, and by sitting out */

	/* These are its nodes in the set's lists and heaps. */
	struct link link, own_gap, loose;
	struct heap_node finishing, riding;
};

/*
 * The images that a request keeps in vLLM's encoder cache. Only
 * replay/scheduler/vllm_images.c uses it.
 */
struct image_hold {
	/* The held images are among the prompt's runs from `from` to `to` - 1.
	 */
	size_t from, to;
	/*
	 * The number of the request's next pass to be observed, at which it
	 * lets go of the images that its chunks have passed.
	 */
	int64_t pass;
	struct link link; /* linked only while it may hold an image */
};

/* How far a request has come with its checkpoints; see checkpoints.h. */
struct checkpoint_progress {
	/*
	 * Where it left the cached tokens of other prompts, when last matched.
	 */
	int64_t junction;
	int64_t prefill_end; /* the length of its sequence at its admission */
	int64_t saved_to;    /* the end of the last chunk that was considered */
	int64_t pinned_to;   /* the end of the pinned part of its last window */
};

/*
 * What a client has been sent under a stream_interval. streamer.h explains the
 * terms, and only streamer.c may change it.
 */
struct stream_progress {
	/* While it is in a beat, these three are as of when it entered. */
	int64_t sendings; /* after that of its first token */
	int64_t sent_ns;  /* of the last sending */
	int64_t longest_gap_ns;

	int64_t second_ns;  /* when its second token was sent */
	int64_t units_left; /* until the next sending, unless it has joined */
	bool finished;

	struct beat *beat;	/* NULL if it is in none */
	int64_t shares_after;	/* the beat's sendings before it entered */
	struct link link;	/* among the beat's members */
	struct heap_node loner; /* if it has joined, and is in no beat */
};

struct request {
	struct prompt *prompt;
	/* The output tokens to generate. A scheduler may lower it to fit. */
	int64_t output_target;
	/* The length that it may reach, and for which its window is sized. */
	int64_t longest;
	/* The private memory for its sliding windows and recurrent state. */
	struct kv_amount extra;
	struct checkpoint_progress checkpoints;
	/* Only vllm_windows.c uses these: the length that extra is sized for
	 * now, and its node among those that grow. */
	int64_t window_room;
	struct heap_node growing;
	enum phase phase;
	enum outcome outcome; /* valid once it has ended */
	bool awaits_kv;	      /* a prefill rank has yet to deliver its KV */
	bool awaits_token; /* its first output token will come with that KV */
	/*
	 * It is queued, and may fit in fewer tokens of a pass's budget than one
	 * KV block holds. While any such request waits, the TensorRT-LLM
	 * scheduler keeps scanning the queue even with so little budget left.
	 */
	bool may_need_under_a_block;
	unsigned events; /* bits of enum request_event, not yet handled */

	/*
	 * outputs, kv_tokens and last_token_ns are out of date in
	 * PHASE_RUNNING, as decode steps do not update them. Use
	 * running_outputs() and running_kv_tokens() then.
	 */
	int64_t outputs;   /* the output tokens observed so far */
	int64_t kv_tokens; /* positions whose KV is computed or in flight */
	int64_t last_token_ns;

	/* These go into its result. A time is UNSET until it happens. */
	struct milestones at;
	int64_t second_token_ns;
	/*
	 * The longest time between two of its tokens; 0 before the second. It
	 * too is out of date in PHASE_RUNNING.
	 */
	int64_t longest_gap_ns;
	int64_t first_row_ns; /* when a decode rank first gave it a row */
	int64_t first_reused_tokens; /* found cached at its first admission */
	int64_t reused_tokens; /* the most found cached at any admission */
	struct admissions readmissions; /* every admission after the first */

	/* The end of the cached prefix that it locks; NULL unless admitted. */
	struct radix_node *cached;
	/*
	 * The positions that kv_grow() has allocated pages for. It matters only
	 * while it is above kv_tokens.
	 */
	int64_t reserved_tokens;
	/* The positions whose KV waits on the host while it is preempted. */
	int64_t suspended_tokens;

	/* NULL until KV offload needs it; see offload.h. */
	struct offload_progress *offload;

	struct cohort *cohort; /* the group that it decodes with, if running */
	struct row row;
	struct stream_progress stream;
	struct heap_node waiting; /* its node in the rank's queue */
	struct image_hold images;
	int64_t chunk_pass; /* the number of the pass with its latest chunk */
	/*
	 * Links it to the pass in flight that ends its prefill, or that still
	 * has a token for it after a preemption.
	 */
	struct link in_pass;
	int64_t tokens_in_flight; /* that it will get after that preemption */
	struct link in_phase;	  /* in rank->phases[phase] */
	struct link started;	  /* in the order of preemption; see paged.h */
	struct link in_events;	  /* in run_log.events, while it has any */
};

/*
 * Returns the length in tokens that a prefill of the request must reach: its
 * prompt, and any outputs that it had before it was preempted.
 */
static inline int64_t request_sequence(const struct request *request)
{
	return request->prompt->tokens + request->outputs;
}

/*
 * Returns how many positions need pages before the request can decode: its
 * sequence, and the first output token if a prefill rank is to deliver that.
 */
static inline int64_t request_reservation(const struct request *request)
{
	if (request->awaits_token && request->output_target)
		return request_sequence(request) + 1;
	return request_sequence(request);
}

/* Gives the request that holds a list link or heap node as this member. */
#define REQUEST_OF(link, member) CONTAINER_OF(link, struct request, member)

/*
 * Sets up a request that is all zeros. It takes over the caller's reference to
 * the prompt.
 */
void request_init(struct request *request, struct prompt *prompt,
		  int64_t output_tokens);

/*
 * Releases the request's prompt and its list of readmissions, but not the
 * struct. It must be on no rank.
 */
void request_release(struct request *request);

/* Records that the request was admitted with this many tokens found cached. */
void request_note_admission(struct request *request, int64_t reused_tokens,
			    int64_t now_ns);

/*
 * Appends all the request's admissions to a history, in order, marked with
 * pool, the role (aggregated, prefill or decode) of the worker that made them.
 * Call it for the prefill side and then the decode side to join the two. The
 * history must start zeroed and is never cleared here. The caller frees
 * history->items.
 */
void request_history(const struct request *request, enum role_kind pool,
		     struct admissions *history);

/*
 * Records the time of the request's next output token, and adds the gap since
 * the previous one to gaps. The caller counts the token in request->outputs.
 */
void request_note_token(struct request *request, struct histogram *gaps,
			int64_t now_ns);

#endif
