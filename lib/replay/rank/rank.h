/* One scheduler with its requests: what every engine does alike. */
#ifndef REPLAY_RANK_RANK_H
#define REPLAY_RANK_RANK_H

#include "record/totals.h"
#include "replay/rank/encoder.h"
#include "replay/rank/running.h"
#include "replay/rank/scheduler.h"

/*
 * Requests that decode together. A rank has one for each pipeline stage, and a
 * request stays in the cohort of the pass that ended its prompt.
 */
struct cohort {
	struct running running;
	struct link strays; /* preempted, with a token in its pass in flight */
	int64_t pass;	    /* the number of its latest */
};

/* One forward pass, from its launch until it is observed. It must not move. */
struct pass {
	struct step step;
	struct cohort *cohort;
	int64_t number;
	int64_t riders;	     /* the decode rows of its cohort */
	struct link prompts; /* the requests that join the cohort with it */
};

/* What the ranks of a run report to, together. */
struct run_log {
	struct link events; /* requests that have some */
	struct histogram gaps;
	struct counters counters;
};

/* The iterations of a worker, which all its ranks count alike. */
struct pass_history {
	int64_t since_idle, since_prefill;
};

struct rank {
	const struct worker_spec *spec;
	enum role_kind role;
	struct run_log *log;
	const struct pass_history *history;
	const struct scheduler_ops *scheduler;
	void *state;
	struct encoder *encoder; /* NULL without a tower */
	struct radix_cache cache;

	/* The requests in each phase, in the order in which they entered it. */
	struct link phases[PHASES];
	int64_t counts[PHASES];
	struct heap waiting;
	int64_t tickets;
	int64_t may_need_under_a_block; /* of those that wait; see struct
					   request */

	struct cohort *cohorts;
	struct running *running;   /* of the latest pass's cohort */
	int64_t planned, observed; /* numbers of passes */
};

/* The pointers are borrowed. The rank must not move. */
void rank_init(struct rank *rank, const struct worker_spec *spec,
	       const struct scheduler_ops *scheduler, enum role_kind role,
	       struct run_log *log, const struct pass_history *history);
void rank_release(struct rank *rank);

/* The request is borrowed until it has EVENT_ENDED, or is withdrawn. */
void rank_receive(struct rank *rank, struct request *request, int64_t now_ns);

/* Takes a request out, whatever its phase. Its tokens in flight are lost. */
void rank_withdraw(struct rank *rank, struct request *request);

/* The KV that a request had EVENT_RESERVED for is here. */
void rank_take_delivery(struct rank *rank, struct request *request,
			int64_t now_ns);

/* Chooses a cohort's next pass. False if there is nothing to launch. */
bool rank_plan(struct rank *rank, struct pass *pass, size_t cohort,
	       int64_t now_ns);

/* Takes the tokens of the oldest pass in flight, as of its end. */
void rank_observe(struct rank *rank, struct pass *pass, int64_t end_ns);

/* Whether it has requests that wait for it, and not for a transfer. */
bool rank_has_work(const struct rank *rank);

/*
 * With only decodes of its present riders in flight: how many times, up to
 * limit, the rank would observe one and launch another with nothing else
 * changing; and the effect of doing so for decodes that ended at these times.
 */
int64_t rank_quiet_steps(const struct rank *rank, int64_t limit);
void rank_skip_steps(struct rank *rank, const int64_t *end_ns, int64_t steps);

void rank_check(struct rank *rank);

/* The rest is for schedulers. */

/*
 * Puts a request in the queue, behind all whose priority is not above its own.
 */
void rank_enqueue(struct rank *rank, struct request *request, int64_t priority);

/* Puts it at the head of both the queue and the list of its phase. */
void rank_enqueue_first(struct rank *rank, struct request *request);

/* The head of the queue, or NULL. */
struct request *rank_next_waiting(const struct rank *rank);

/* The request that entered a phase first, or NULL. */
struct request *rank_first_in(const struct rank *rank, enum phase phase);

/* False for text, and where an encoder pool has done the work. */
static inline bool rank_encodes(const struct rank *rank,
				const struct prompt *prompt)
{
	return prompt->images && rank->encoder;
}

/* The most tokens that a sequence may have, whatever the cache holds. */
static inline int64_t rank_context(const struct rank *rank)
{
	return rank->spec->context_length == UNSET ? INT64_MAX
						   : rank->spec->context_length;
}

/* All that hold KV. */
int64_t rank_admitted(const struct rank *rank);

/* Takes a request from the queue, to prefill what follows a locked prefix. */
void rank_admit(struct rank *rank, struct request *request,
		struct radix_node *prefix, int64_t now_ns);

/*
 * Makes an admitted request wait for its KV, or, if that has come before, for a
 * row.
 */
void rank_expect(struct rank *rank, struct request *request);

/* Gives every rider a row. This comes before all else that a pass gets. */
void rank_add_decodes(struct rank *rank, struct pass *pass);

/* After its last chunk a request is running, at this place in the batch. */
void rank_add_chunk(struct rank *rank, struct pass *pass,
		    struct request *request, int64_t tokens, int64_t place);

/*
 * So is one whose KV has arrived, after a row for the last token of its
 * sequence.
 */
void rank_add_arrival(struct rank *rank, struct pass *pass,
		      struct request *request, int64_t place, int64_t now_ns);

/*
 * Stops a request that prefills or runs, for its scheduler to free and to queue
 * again. A token in flight is either lost, or emitted while it waits.
 */
void rank_preempt(struct rank *rank, struct request *request, bool keeps_token);

#endif
