/*
 * What vLLM and TensorRT-LLM have in common: every running request decodes in
 * every pass, a budget of tokens is spent after that, and memory is made by
 * preempting the request that started last.
 */
#ifndef REPLAY_SCHEDULER_PAGED_H
#define REPLAY_SCHEDULER_PAGED_H

#include "replay/rank/kv.h"

struct paged {
	struct rank *rank;
	struct link started; /* those that prefill or run, in that order */
	int64_t places;

	/* Of the pass that is being planned. */
	struct pass *pass;
	int64_t now_ns;
	int64_t budget;
	bool preempted;
};

void paged_init(struct paged *paged, struct rank *rank);

/* The contract of scheduler_ops.accept. */
bool paged_accept(struct paged *paged, struct request *request);

void paged_open(struct paged *paged, struct pass *pass, int64_t now_ns);

/* The victim keeps its outputs and its cached blocks, and heads the queue. */
void paged_preempt_last(struct paged *paged);

/* Takes the riders' blocks for this many steps, and returns their tokens. */
int64_t paged_take_decodes(struct paged *paged, int64_t steps);

/* The same for one step, whose rows it adds to the pass. */
int64_t paged_add_decodes(struct paged *paged);

/* Gives rows to up to this many requests whose KV has arrived. */
void paged_add_arrivals(struct paged *paged, int64_t rows);

/* Whether its prompt may be cut to fit the budget. */
bool paged_may_chunk(const struct paged *paged, const struct request *request);

/* Admits a request with pages for this many positions. */
void paged_admit(struct paged *paged, struct request *request,
		 struct radix_node *prefix, int64_t positions);

/* The request must have the pages. */
void paged_add_chunk(struct paged *paged, struct request *request,
		     int64_t tokens);

/* Caches what the request has computed, and frees the rest. */
void paged_release(struct paged *paged, struct request *request);

#endif
