/*
 * This module finds the peaks of a workload, and copies the requests around
 * each. One peak is the few minutes with the most prompt tokens. The few with
 * the most output tokens are a second, if they lie elsewhere. Only the requests
 * are looked at, so the peaks do not depend on what served them.
 *
 * A task is a single request, a session of turns, or an agent's play, and is
 * copied whole or not at all. Tasks without a time, which are sent when a
 * client is free, load a fleet evenly: the first few thousand stand for all.
 */
#ifndef REPLAY_SCALING_PEAKS_H
#define REPLAY_SCALING_PEAKS_H

#include "record/course/windows.h"
#include "replay/scaling/request_spool.h"

enum {
	PEAKS_MAX = 2
};

struct load_peak {
	/*
	 * The warm-up, the peak's requests, and enough of those before and
	 * after it to build up and keep up its load (request_spool.h). Their
	 * times are moved back to start near 0.
	 */
	struct request_spool excerpt;
	int64_t excerpt_requests; /* without the warm-up */

	struct time_span busiest; /* the peak itself, on the excerpt's clock */
	int64_t busiest_requests;
};

struct peaks {
	struct load_peak items[PEAKS_MAX];
	size_t count;
};

/* It sums a workload's tokens over time, in fixed memory. */
struct load_tally;

/*
 * Returns an empty tally. With plays_are_untimed, plays start when they may,
 * whatever their times. What comes after limit_ns, the last instant of the run,
 * is left out, unless that is UNSET.
 */
struct load_tally *load_tally_new(bool plays_are_untimed, int64_t limit_ns);

/* Frees a tally. */
void load_tally_free(struct load_tally *tally);

/* Counts the workload's next request. */
void load_tally_add(struct load_tally *tally,
		    const struct request_record *request);

/*
 * Sets *peaks to at least one peak. requests holds all that were counted. The
 * looser the SLA's bounds, the longer an overload takes to show, and so the
 * longer the excerpts. It fails only if the spool does. Release the peaks even
 * then.
 */
bool peaks_find(struct peaks *peaks, const struct load_tally *tally,
		struct request_spool *requests, const struct sla *sla,
		struct error *error);

/* Frees the excerpts, but not the struct. */
void peaks_release(struct peaks *peaks);

#endif
