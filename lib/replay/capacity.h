/*
 * The capacity search answers a load of type "capacity". It finds the highest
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
	 * The requests were made from this traffic, as by aisim-trace. If not,
	 * they are treated as a recorded trace with a pace of its own.
	 */
	bool generated;
};

/*
 * Reads all the source's requests and searches for the capacity. The sink gets
 * only the run at the answer, and that run's totals hold the capacity. If no
 * speed passes, the sink gets the slowest that was tried, and the rate is
 * UNSET.
 *
 * It fails if the requests lack arrival times, are out of order or all arrive
 * at once, and wherever simulate() would.
 */
bool capacity_simulate(const struct capacity_question *question,
		       struct request_source source, struct result_sink sink,
		       struct error *error);

#endif
