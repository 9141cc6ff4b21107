/*
 * This module chooses which positions of its knobs (scheduler limits, the
 * router and the like) a fleet is replayed with. A fleet is one number of
 * workers of one kind, and a trial is one replay. Tuning starts at the usual
 * positions, and turns one knob at a time from the best trial so far:
 *
 * - A glance turns only the knobs that might change the throughput greatly.
 * - A survey turns every knob, in coarse steps.
 * - A polish tries every position, and then combinations of the good ones.
 * - Settling runs the best of the trials that are in doubt at full length.
 *
 * These are the depths of tuning. A fleet's trials depend on no other fleet, so
 * every shard (a part of a search, run on its own) would tune it alike.
 * Only a fleet that cannot win is cut short by what others did (bar_rival()).
 */
#ifndef COMPILE_SEARCH_TUNING_H
#define COMPILE_SEARCH_TUNING_H

#include "compile/search/bar.h"
#include "compile/search/family.h"

/* A request to tune a fleet. */
struct task {
	struct fleet *fleet;
	enum depth depth;
	bool until_it_qualifies; /* it may end then, short of that depth */
};

struct tuner {
	const struct bar *bar; /* says which of two trials is better */
	struct arena *arena;   /* gets the new trials */
	struct error *error;

	/* The new trials. The caller runs them, and empties and frees this. */
	struct trial_batch batch;
};

/*
 * Adds a fleet's next trials to it and to the batch. They must be run before
 * the fleet is used again. If it needs no more, this adds none, and the fleet
 * is no longer busy. Fails only for a fault of the search file.
 */
bool tuning_step(struct tuner *tuner, struct fleet *fleet);

/* Returns whether a fleet has yet to be tuned as deeply as was asked. */
static inline bool fleet_is_busy(const struct fleet *fleet)
{
	return fleet->depth < fleet->wanted;
}

/* Returns the fleet's best trial, the earliest of equals, or NULL for none. */
const struct trial *fleet_best(const struct fleet *fleet,
			       const struct bar *bar);

/*
 * Returns whether a fleet could only tie on price with many others, and is too
 * slow for any knobs to make it the first of them. Its tuning then ends.
 */
bool fleet_is_outclassed(const struct fleet *fleet, const struct bar *bar);

#endif
