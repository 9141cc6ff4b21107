/* One scheduler with its requests: what every engine does alike. */
#ifndef ENGINE_RANK_H
#define ENGINE_RANK_H

#include "engine/encoder.h"
#include "engine/running.h"
#include "engine/scheduler.h"
#include "record/totals.h"

/* One forward pass, from its launch until it is observed. It must not move. */
struct pass {
	struct step step;
	struct link prompts; /* the requests whose prompt it ends */
};

/* What the ranks of a run report to, together. */
struct ledger {
	struct link ended; /* requests, for their owner to take back */
	struct histogram gaps;
	struct counters counters;
};

struct rank {
	const struct worker_spec *spec;
	struct ledger *ledger;
	const struct scheduler_ops *scheduler;
	void *state;
	struct encoder *encoder; /* NULL for a text model */

	struct heap waiting;
	int64_t tickets;
	int64_t prefilling; /* requests in that phase */
	struct running running;
	int64_t plans;
};

/* The spec and the ledger are borrowed. The rank must not move. */
void rank_init(struct rank *rank, const struct worker_spec *spec,
	       struct ledger *ledger);
void rank_release(struct rank *rank);

/* The request is borrowed until it shows up among the ledger's ended ones. */
void rank_receive(struct rank *rank, struct request *request, int64_t now_ns);

/* Chooses the next pass. False if there is nothing to launch. */
bool rank_plan(struct rank *rank, struct pass *pass, int64_t now_ns);

/* Takes the tokens of the oldest pass in flight, as of its end. */
void rank_observe(struct rank *rank, struct pass *pass, int64_t end_ns);

/* Ends a request that the rank has. Its tokens in flight are lost. */
void rank_end(struct rank *rank, struct request *request, enum outcome outcome);

bool rank_has_requests(const struct rank *rank);

/*
 * With only decodes of its present riders in flight: how many times, up to
 * limit, the rank would observe one and launch another with nothing else
 * changing; and the effect of doing so for decodes that ended at these times.
 */
int64_t rank_quiet_steps(const struct rank *rank, int64_t limit);
void rank_skip_steps(struct rank *rank, const int64_t *end_ns, int64_t steps);

void rank_check(struct rank *rank);

/* The rest is for schedulers. */

/* Puts a request in the queue, behind all whose priority is not above its own.
 */
void rank_enqueue(struct rank *rank, struct request *request, int64_t priority);

/* The head of the queue, or NULL. */
struct request *rank_next_waiting(const struct rank *rank);

/* Takes a request from the queue, with this much of it cached. */
void rank_admit(struct rank *rank, struct request *request,
		int64_t reused_tokens, int64_t now_ns);

/* Gives every rider a row. This comes before any chunk of the same pass. */
void rank_add_decodes(struct rank *rank, struct pass *pass);

/* After its last chunk a request is running, at this place in the batch. */
void rank_add_chunk(struct rank *rank, struct pass *pass,
		    struct request *request, int64_t tokens, int64_t place);

/* Stops a running request, for its scheduler to free and to queue again. */
void rank_preempt(struct rank *rank, struct request *request);

#endif
