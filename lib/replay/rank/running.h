/*
 * The requests that decode, kept so that a step costs the same whatever their
 * number. A step gives every rider one token, so the set counts steps and sums,
 * and works out a request's outputs and KV from the step at which it joined.
 * They are written back to the request when it leaves.
 *
 * A request joins as its last chunk is launched, and may ride in the next step
 * before running_start() says that the chunk was observed. It rides until it is
 * removed or parked, so a step launched before its last token is observed holds
 * a ghost row for it.
 */
#ifndef REPLAY_RANK_RUNNING_H
#define REPLAY_RANK_RUNNING_H

#include "replay/rank/request.h"

struct running {
	struct link rows;
	int64_t count;
	int64_t riders; /* rows that are not parked */
	int64_t keys;	/* the riders' KV tokens */
	int64_t launched, observed;

	/* The rest is the set's own. */
	int64_t observed_ns;
	int64_t owed;	   /* outputs still to be observed */
	int64_t long_rows; /* whose target is above OWED_CAP */
	int64_t block_size;
	/* Riders by the step, mod block_size, that fills their page. */
	int64_t *page_ends;
	struct heap finishing; /* started rows, by last step */
	struct heap riding; /* riders, by last step, if they are to be parked */
	bool parks;
	struct link fresh; /* started since the last observed step */
	struct histogram *gaps;
};

/* No request counts for more in running_owed(). */
enum {
	OWED_CAP = 4096
};

/* With parks, running_park() has effect. Token gaps are added to gaps. */
void running_init(struct running *running, int64_t block_size, bool parks,
		  struct histogram *gaps);
void running_release(struct running *running);

void running_join(struct running *running, struct request *request,
		  int64_t place);

/*
 * Observes the token of its last chunk. False if that leaves nothing to decode.
 */
bool running_start(struct running *running, struct request *request,
		   int64_t now_ns);

void running_remove(struct running *running, struct request *request);
void running_move(struct running *running, struct request *request,
		  int64_t place);

/* Requests whose last token is in flight stop riding. */
void running_park(struct running *running);

/* The KV tokens, in whole pages, that this many more steps would take. */
int64_t running_growth(const struct running *running, int64_t steps);

void running_launch(struct running *running, int64_t steps);

/*
 * Observes steps that ended at these times. Only the last may finish a request,
 * and running_next_finished() then gives those, in batch order, for removal.
 */
void running_observe(struct running *running, const int64_t *end_ns,
		     int64_t steps);
struct request *running_next_finished(const struct running *running);

/*
 * How many times a step can be observed and another launched with no row
 * changing.
 */
int64_t running_quiet_steps(const struct running *running);

/* The outputs that the rows still owe, each counted up to OWED_CAP. */
int64_t running_owed(const struct running *running);

int64_t running_outputs(const struct running *running,
			const struct request *request);
int64_t running_kv_tokens(const struct running *running,
			  const struct request *request);

void running_check(const struct running *running);

static inline struct request *running_request(const struct link *link)
{
	return REQUEST_OF(link, row.link);
}

#endif
