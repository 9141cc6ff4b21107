/* A request as a rank sees it. Whoever hands it to the rank owns it. */
#ifndef REPLAY_RANK_REQUEST_H
#define REPLAY_RANK_REQUEST_H

#include "base/alloc.h"
#include "base/heap.h"
#include "base/histogram.h"
#include "base/list.h"
#include "record/engine_spec.h"
#include "record/result.h"
#include "replay/cache/prompt.h"

enum phase {
	PHASE_OUTSIDE, /* not yet received, or ended */
	PHASE_WAITING,
	/* From here on it holds KV. */
	PHASE_PREFILLING, /* admitted, with chunks still to launch */
	PHASE_RUNNING,
	/* On a prefill rank. */
	PHASE_PREFILLED, /* its last chunk is in flight */
	PHASE_HELD,	 /* for the transfer */
	/* On a decode rank. */
	PHASE_RECEIVING, /* its pages are reserved */
	PHASE_ARRIVED,	 /* and filled; it waits for a row */
	PHASES,
};

/* What a rank has to tell a request's owner. */
enum request_event {
	EVENT_RESERVED = 1,  /* a decode rank is ready for its KV */
	EVENT_PREFILLED = 2, /* the pass that ended its prompt was observed */
	EVENT_ENDED = 4,
};

struct admissions {
	struct admission_record *items;
	size_t count, capacity;
};

/* Its part in the running set, which alone may change it. */
struct row {
	int64_t join_step, last_step;
	int64_t place; /* in the batch; lower is earlier */
	bool parked;
	struct link link, fresh;
	struct heap_node finishing, riding;
};

/* The runs of its prompt whose embeddings it keeps in vLLM's cache. */
struct image_hold {
	size_t from, to;
	int64_t pass; /* the next of its own, at whose end it lets go of some */
	struct link link;
};

struct request {
	struct prompt *prompt;
	int64_t output_target;
	int64_t state_tokens; /* of the pool, for its windows and state */
	enum phase phase;
	enum outcome outcome;	     /* once it has ended */
	bool awaits_kv;		     /* from a prefill rank */
	bool awaits_token;	     /* the first one, which comes with it */
	bool may_need_under_a_block; /* it waits, perhaps to compute less than a
					page */
	unsigned events;

	/* While it runs these three lag behind; see running.h. */
	int64_t outputs; /* observed */
	int64_t kv_tokens;
	int64_t last_token_ns;

	struct milestones at;
	int64_t second_token_ns;
	int64_t seated_ns; /* when it first had a row on a decode rank */
	int64_t first_reused_tokens, reused_tokens;
	struct admissions readmissions;

	struct radix_node *cached; /* the prefix that it locks */
	/* Positions that have pages, if beyond its KV. */
	int64_t reserved_tokens;

	struct cohort *cohort; /* while it runs */
	struct row row;
	struct heap_node waiting;
	struct image_hold images;
	int64_t chunk_pass; /* the number of the pass with its latest chunk */
	/* Until the pass that has its next token is observed. */
	struct link in_pass;
	struct link in_phase, started, in_news;
};

/*
 * What a prefill computes: the prompt, and any outputs from before a
 * retraction.
 */
static inline int64_t request_sequence(const struct request *request)
{
	return request->prompt->tokens + request->outputs;
}

/* The positions that need pages before it can decode. */
static inline int64_t request_reservation(const struct request *request)
{
	return request_sequence(request) +
	       (request->awaits_token && request->output_target);
}

#define REQUEST_OF(link, member) CONTAINER_OF(link, struct request, member)

/* Takes over the prompt. */
void request_init(struct request *request, struct prompt *prompt,
		  int64_t output_tokens);
void request_release(struct request *request);

void request_note_admission(struct request *request, int64_t reused_tokens,
			    int64_t now_ns);

/* Appends every admission, the only one too, to a history of several pools. */
void request_history(const struct request *request, enum role_kind pool,
		     struct admissions *history);

/* Stamps the token after its outputs, and counts the gap before it. */
void request_note_token(struct request *request, struct histogram *gaps,
			int64_t now_ns);

#endif
