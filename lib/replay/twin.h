/*
 * This module sets an autoscaled run beside its twin: the same requests on a
 * fixed fleet, the smallest that meets their SLA (twin_sizing.h). The twin
 * suffers the same faults. Its results are summed up and never written.
 *
 * The requests are read once, and wait in a temporary file for the twin, so
 * memory does not grow with the length of the run.
 */
#ifndef REPLAY_TWIN_H
#define REPLAY_TWIN_H

#include "replay/simulation.h"

/*
 * Does what simulate() does. If the engine has an autoscaler that asks for the
 * comparison, the totals that the sink gets have a fixed_fleet too. The SLA,
 * the bounds on latency that the twin is sized and judged by, may be unset.
 *
 * Besides simulate()'s reasons, it fails if the temporary file does.
 */
bool simulate_with_twin(const struct engine_spec *engine,
			const struct simulation_options *options,
			const struct sla *sla, struct request_source source,
			struct result_sink sink, struct error *error);

#endif
