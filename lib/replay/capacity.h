/*
 * The capacity search answers a configuration whose traffic has a load of type
 * "capacity", which asks for a rate instead of giving one. It finds the highest
 * request rate at which a deployment meets its SLA and builds no growing
 * backlog. It replays the same requests at many speeds, each of which is a
 * trial (capacity_trial.h), and bisects to within 0.5%.
 *
 * A short run overstates a capacity, and more so for a large fleet. Synthetic
 * traffic is therefore lengthened until the rate is settled: it agrees with
 * that of a run a third as long, and chance could not lower it by more than 3%.
 * Other requests (capacity_workload.h) are played again and again, if they end
 * before the deployment has filled.
 */
#ifndef REPLAY_CAPACITY_H
#define REPLAY_CAPACITY_H

#include "record/traffic.h"
#include "replay/simulation.h"

/* What a capacity search is asked. The pointers are borrowed. */
struct capacity_question {
	const struct engine_spec *engine;
	struct simulation_options options;
	struct sla sla;
	const struct traffic *traffic;

	/*
	 * True if the requests were made from the traffic member, as by
	 * aisim-trace. If it is false, or if that traffic names a trace, they
	 * are treated as a recorded trace with a pace of its own.
	 */
	bool generated;

	/*
	 * Asks for a cheap answer, with which to compare many deployments. It
	 * comes from the shortest synthetic run that fills the deployment,
	 * whatever the traffic's stop, and tends to be a little high.
	 */
	bool rough;
};

struct capacity_search;

/*
 * Reads all the source's requests and finds the capacity. The question is
 * borrowed until the search is freed. It returns NULL and sets the error if the
 * requests lack arrival times, are out of order or all arrive at once, and
 * wherever simulate() would fail.
 */
struct capacity_search *capacity_find(const struct capacity_question *question,
				      struct request_source source,
				      struct error *error);

/*
 * Returns the question's traffic, with the length that the search used as its
 * stop. Asked again with that traffic, the search gives the same answer.
 */
struct traffic capacity_traffic(const struct capacity_search *search);

/*
 * Gives the sink one replay, at the highest speed that passed, with the answer
 * in its totals. If no speed passed, it is the replay at the slowest that was
 * tried, and the rate is UNSET. It fails if simulate() does.
 */
bool capacity_report(const struct capacity_search *search,
		     struct result_sink sink, struct error *error);

/* Frees a search. Accepts NULL. */
void capacity_free(struct capacity_search *search);

/* Finds the capacity, reports it to the sink, and frees the search. */
bool capacity_simulate(const struct capacity_question *question,
		       struct request_source source, struct result_sink sink,
		       struct error *error);

#endif
