/*
 * A running set holds the requests that decode together on a rank (rank.h). It
 * is built so that simulating a decode step costs the same for any number of
 * requests. A step gives each request the same number of tokens: one, or more
 * under speculative decoding (verifier.h). So the set only keeps sums, and a
 * clock that counts those tokens. It works out a request's outputs and KV
 * length from when it joined, and writes them back when the request leaves.
 *
 * A step is first launched and later observed, when the host reads its results.
 * With an overlapping scheduler, the next step is launched in between. A row is
 * one request's place in a step's batch, and a rider is a request that gets a
 * row in each step that is launched.
 *
 * A request joins as the last chunk of its prompt is launched, so it may ride
 * in the next step before running_start() says that the chunk was observed. It
 * rides until it is removed, or parked: taken out of further steps because its
 * last token is in flight. If it is not parked, a step launched before that
 * token is observed holds a ghost row for it, which costs time and KV and
 * yields nothing.
 *
 * A rank is one scheduler with its own queue and KV cache; a worker (one
 * replica of the engine) has several only under data-parallel attention. A
 * chunk is the part of a prompt that one forward pass computes. A request is
 * "started" once running_start() has been called for it.
 */
#ifndef REPLAY_RANK_RUNNING_H
#define REPLAY_RANK_RUNNING_H

#include "replay/rank/peak_gaps.h"
#include "replay/rank/streamer.h"
#include "replay/rank/verifier.h"

/* Callers may read the members up to streamer, and change none. */
struct running {
	struct link rows; /* every request, in the order of joining */
	int64_t count;	  /* the length of that list */
	int64_t riders;	  /* the requests that are not parked */
	int64_t keys;	  /* the sum of the riders' KV lengths, in tokens */
	/* The clock: the tokens that the steps so far give a request. */
	int64_t launched, observed;
	int64_t row_steps; /* the started requests, summed over those steps */
	struct verifier *verifier; /* NULL without speculative decoding */
	/* NULL if every step's tokens are sent. The set frees it. */
	struct streamer *streamer;

	/* The rest is private to running.c and verifier.c. */
	int64_t observed_ns; /* when the last observed step ended */
	int64_t owed;	     /* the outputs still to be observed, uncapped */
	int64_t long_rows; /* requests whose output target is above OWED_CAP */
	int64_t block_size;
	/*
	 * The time up to which the riders hold KV. Without speculative decoding
	 * it equals launched, and every rider is in step with it.
	 */
	int64_t reach;
	int64_t in_step; /* the riders that are not loose */
	/*
	 * Entry i counts those whose last page is full whenever reach %
	 * block_size is i, so that their next position needs a new one.
	 */
	int64_t *page_ends;
	struct heap finishing; /* started requests, by end and place */
	struct heap riding;    /* the riders by their end, if the set parks */
	bool parks;
	/*
	 * The started requests that got no token from the last step observed.
	 * Their next token gap differs from that of the others.
	 */
	struct link own_gaps;
	struct histogram *gaps;
	struct peak_gaps peaks; /* of the gaps that the other requests share */
};

/*
 * The most output tokens that SGLang reserves memory for in one request: its
 * CLIP_MAX_NEW_TOKENS.
 */
enum {
	OWED_CAP = 4096
};

/*
 * Sets up an empty set, which must not move. block_size is the tokens in one KV
 * page. Unless parks is true, running_park() does nothing. The nanoseconds
 * between tokens are added to gaps, which is borrowed.
 */
void running_init(struct running *running, int64_t block_size, bool parks,
		  struct histogram *gaps);

/* Frees the set's own memory, and leaves its requests alone. */
void running_release(struct running *running);

/*
 * Adds a request whose last prompt chunk is being launched, as a rider. place
 * orders it in the batch, lowest first.
 */
void running_join(struct running *running, struct request *request,
		  int64_t place);

/*
 * Emits the token that a request's last prompt chunk yields, once that pass is
 * observed. Returns false if the request needs no more, and should be removed.
 */
bool running_start(struct running *running, struct request *request,
		   int64_t now_ns);

/*
 * Removes a request, and brings its outputs, kv_tokens, reserved_tokens,
 * last_token_ns and longest_gap_ns up to date.
 */
void running_remove(struct running *running, struct request *request);

/* Gives a request a new place in the order of the batch. */
void running_move(struct running *running, struct request *request,
		  int64_t place);

/*
 * Parks each rider whose last token is surely in flight, which is to say even
 * if no draft is accepted. Call it before a launch.
 */
void running_park(struct running *running);

/*
 * Returns the tokens that the next steps will give each rider. Under
 * speculative decoding, steps is at most SPECULATION_STEPS_MAX here and below.
 */
int64_t running_tokens_in(const struct running *running, int64_t steps);

/*
 * Returns the fewest steps that will give each rider this many tokens, or fewer
 * if that is above SPECULATION_STEPS_MAX.
 */
int64_t running_steps_until(const struct running *running, int64_t tokens);

/*
 * Returns the KV that the riders must allocate to take this many more steps, in
 * tokens. It is a multiple of the block size.
 */
int64_t running_growth(const struct running *running, int64_t steps);

/* Launches this many steps, which add their tokens to each rider's KV. */
void running_launch(struct running *running, int64_t steps);

/*
 * Observes the oldest steps in flight, at least one, and gives each started
 * request their tokens. end_ns holds their end times. Only the last of the
 * steps may finish a request. A set with both a verifier and a streamer
 * observes one step at a time.
 */
void running_observe(struct running *running, const int64_t *end_ns,
		     int64_t steps);

/*
 * Returns the first request, in batch order, whose last token has been
 * observed, or NULL. The caller removes it before asking again.
 */
struct request *running_next_finished(const struct running *running);

/*
 * Returns how many times a step can be observed and another launched before any
 * request finishes or is parked. Zero or less means none.
 */
int64_t running_quiet_steps(const struct running *running);

/*
 * Returns the output tokens still to be observed, summed over the set's
 * requests, each of which counts for at most OWED_CAP.
 */
int64_t running_owed(const struct running *running);

/* Returns how many output tokens of a running request have been observed. */
int64_t running_outputs(const struct running *running,
			const struct request *request);

/*
 * Returns a running request's KV length in tokens, counting the steps that are
 * launched and not yet observed.
 */
static inline int64_t running_kv_tokens(const struct running *running,
					const struct request *request)
{
	if (request->row.parked)
		return request->kv_tokens;
	return request->kv_tokens + running->launched - request->row.joined_at -
	       request->row.lost_launched;
}

/*
 * Returns the positions for which a running request holds KV: its KV length,
 * and under speculative decoding the room for its drafts.
 */
int64_t running_held(const struct running *running,
		     const struct request *request);

/*
 * Returns the output tokens that the steps in flight will give a started
 * request, even beyond its output target.
 */
int64_t running_in_flight(const struct running *running,
			  const struct request *request);

/*
 * Recounts the set's sums from its requests, and aborts on a mismatch. margin
 * is the most positions that a request may hold beyond its prompt and reply.
 */
void running_check(const struct running *running, int64_t margin);

/* Returns the request that a link of running->rows belongs to. */
static inline struct request *running_request(const struct link *link)
{
	return REQUEST_OF(link, row.link);
}

/* Only verifier.c calls the functions below. */

/* Adds a rider to those in step if sign is 1, or removes it if -1. */
void running_count_pages(struct running *running, const struct request *request,
			 int sign);

/*
 * Gives a started request this many tokens less than the others get of the step
 * being observed. A negative number gives it more. Call it for each loose
 * row, even with 0.
 */
void running_fall_behind(struct running *running, struct request *request,
			 int64_t tokens);

/*
 * Brings a request's last_token_ns and longest_gap_ns up to date, as it stops
 * getting its tokens with the others. It is then in no list by row.own_gap.
 */
void running_leave_shared_gaps(struct running *running,
			       struct request *request);

#endif
