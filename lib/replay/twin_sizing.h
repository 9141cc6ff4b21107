/*
 * This module finds the smallest fixed fleet that serves a workload's peaks
 * (scaling/peaks.h), by replaying them on fleets of several sizes. How many
 * workers the autoscaler started plays no part, so its overshoot cannot inflate
 * the answer.
 *
 * A fleet serves a peak if it meets the SLA there, which is the set of latency
 * bounds that a share of the requests must meet. Without an SLA, it must meet
 * the autoscaler's own targets: the planner's latencies, or the mean of each of
 * an HPA's metrics. Misses that the largest fleet has too are forgiven.
 *
 * The peaks may not show all that a fleet must bear: a sharper burst can lie
 * elsewhere, and a slight overload takes long to build a backlog. A fleet that
 * then fails the whole run is enlarged, by replaying all of that.
 */
#ifndef REPLAY_TWIN_SIZING_H
#define REPLAY_TWIN_SIZING_H

#include "replay/scaling/fixed_engine.h"
#include "replay/scaling/peaks.h"
#include "replay/simulation.h"

/*
 * Sets *size. Each role that the engine's autoscaler scales gets from 1 to its
 * max_replicas workers, and the others keep their number. Of the options, only
 * the slots and the check apply. It fails only if a replay does.
 */
bool size_for_peaks(struct fleet_size *size, const struct engine_spec *engine,
		    const struct simulation_options *options,
		    const struct sla *sla, struct peaks *peaks,
		    struct error *error);

/*
 * Returns whether a whole run, by its counts, holds the SLA: enough of its
 * requests meet it, and it is never outside it for over two minutes on end.
 */
bool run_holds_sla(const struct windows *windows, const struct sla *sla);

/*
 * Raises *size, which size_for_peaks() set, to the least at which all these
 * requests hold the SLA when no worker is lost. The SLA must be set. The size
 * stays if most requests miss even on the largest fleet. It fails only if a
 * replay does.
 */
bool size_for_run(struct fleet_size *size, const struct engine_spec *engine,
		  const struct simulation_options *options,
		  const struct sla *sla, struct request_spool *requests,
		  struct error *error);

#endif
