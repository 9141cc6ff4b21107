/*
 * A streamer times what clients receive from an engine whose stream_interval is
 * above 1. Such an engine sends a reply's first token at once, and the rest in
 * sendings: several tokens together, which the metrics call a chunk. A sending
 * is due after each interval, and at the reply's end. The interval counts
 * tokens, or on some engines decode steps. Here either is called a unit.
 *
 * Each running set (running.h) has its own streamer, whose clock counts the
 * units that the set's steps have given a request. Requests that get a sending
 * from the same step are due together from then on, so they form one beat, and
 * a step costs the same for any number of requests.
 */
#ifndef REPLAY_RANK_STREAMER_H
#define REPLAY_RANK_STREAMER_H

#include "replay/rank/request.h"

struct streamer;

/*
 * Returns a streamer for an interval above 1. It adds a gap for each token but
 * a reply's first to gaps, which is borrowed: 0 within a sending, and otherwise
 * the nanoseconds since the last one.
 */
struct streamer *streamer_new(int64_t interval, bool counts_steps,
			      struct histogram *gaps);

/* Accepts NULL. Requests that have not left are not touched. */
void streamer_free(struct streamer *streamer);

/*
 * Gives a request that has not joined the tokens of one pass, at least one.
 * Call it before they are counted in request->outputs.
 */
void streamer_give(struct streamer *streamer, struct request *request,
		   int64_t tokens, int64_t now_ns);

/* From now on the request, which has a token, gains from each observed step. */
void streamer_join(struct streamer *streamer, struct request *request);

/* Undoes streamer_join(), if it was called. Unsent tokens stay unsent. */
void streamer_leave(struct streamer *streamer, struct request *request);

/*
 * Gives a joined request this many tokens less than the others get of the next
 * step. A negative number gives it more. sits_out is whether it has no row.
 */
void streamer_fall_behind(struct streamer *streamer, struct request *request,
			  int64_t tokens, bool sits_out);

/* Gives each joined request this many tokens from a step that ends now. */
void streamer_observe(struct streamer *streamer, int64_t tokens,
		      int64_t now_ns);

/*
 * Sends the rest of a reply that has ended for any reason, and is not joined.
 * The request's second_token_ns and longest_gap_ns become the client's. A
 * second call changes nothing.
 */
void streamer_finish(struct streamer *streamer, struct request *request);

#endif
