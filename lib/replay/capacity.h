/*
 * The capacity search answers a configuration whose traffic has a load of type
 * "capacity", which asks for a rate instead of giving one. It finds the highest
 * request rate at which a deployment meets its SLA and builds no growing
 * backlog. It replays the same requests at many speeds, each of which is a
 * trial (capacity_trial.h), and bisects to within 0.5%.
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
};

/*
 * Reads all the source's requests and searches for the capacity. The sink gets
 * the results of one replay only, at the highest speed that passed, and its
 * totals hold the rate that was found. If no speed passes, the sink gets the
 * replay at the slowest speed that was tried, and the rate is UNSET.
 *
 * It fails if the requests lack arrival times, are out of order or all arrive
 * at once, and wherever simulate() would.
 */
bool capacity_simulate(const struct capacity_question *question,
		       struct request_source source, struct result_sink sink,
		       struct error *error);

#endif
