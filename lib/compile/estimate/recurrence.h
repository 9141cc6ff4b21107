/*
 * A recurrence says how much of a workload's prompts has been seen before, how
 * long ago and how often. From it the estimate tells what a deployment's prefix
 * caches supply: a cache forgets what was seen too long ago, and a router that
 * ignores the caches may send a request to one that never saw it.
 */
#ifndef COMPILE_ESTIMATE_RECURRENCE_H
#define COMPILE_ESTIMATE_RECURRENCE_H

enum {
	RECURRENCE_OCTAVES = 24
};

/* All zeros means that nothing recurs. */
struct recurrence {
	/* What recurs in the mean request, in tokens or in images. */
	double amount;

	/*
	 * These each divide up the amount. Element n is the part that was last
	 * seen 2^n requests ago, or that 2^n earlier requests had. A count in
	 * between is shared by its two neighbours.
	 */
	double by_distance[RECURRENCE_OCTAVES];
	double by_uses[RECURRENCE_OCTAVES];
};

/*
 * Adds an amount that `uses` earlier requests had, the last of them `distance`
 * requests ago. Both counts are at least 1.
 */
void recurrence_add(struct recurrence *recurrence, double amount,
		    double distance, double uses);

/*
 * Adds content that comes round every `period` requests of a run of `requests`.
 * amount is the mean for a request, including those that are the first to have
 * their content, and so find nothing.
 */
void recurrence_add_cycle(struct recurrence *recurrence, double amount,
			  double period, double requests);

/*
 * Returns the amount that the mean request finds cached. The caches remember
 * the last `remembered` requests, and a request goes to any one of `caches` of
 * them, which is 1 if the router finds the right one.
 */
double recurrence_found(const struct recurrence *recurrence, double remembered,
			double caches);

#endif
