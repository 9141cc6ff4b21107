/* The highest rate at which requests meet an SLA, with no growing backlog. */
#ifndef REPLAY_CAPACITY_H
#define REPLAY_CAPACITY_H

#include "record/traffic.h"
#include "replay/simulation.h"

struct capacity_question {
	const struct engine_spec *engine;
	struct simulation_options options;
	struct sla sla;
	const struct traffic *traffic;
	bool generated; /* the requests are those that the traffic describes */
};

/*
 * Spools the requests, replays them at many speeds, and gives the sink the run
 * at the answer, whose totals have the capacity.
 */
bool capacity_simulate(const struct capacity_question *question,
		       struct request_source source, struct result_sink sink,
		       struct error *error);

#endif
