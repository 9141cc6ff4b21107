/*
 * This module finds the moment of a run at which losing a worker hurts most:
 * the start of its traffic's peak.
 */
#ifndef COMPILE_SCENARIO_PEAK_TIME_H
#define COMPILE_SCENARIO_PEAK_TIME_H

#include "compile/forward/compile_cache.h"
#include "record/traffic.h"

/*
 * Sets *seconds to that moment, on the clock of the requests' arrivals. For a
 * recorded trace it is the start of the minute with the most tokens, or of the
 * busiest tenth of a trace under ten minutes. Under a schedule it is when the
 * rate is first at its highest. Under a steady rate it is a third of the way
 * through, when the queues and caches have filled.
 *
 * It is UNSET if requests do not arrive at times of their own, as in a closed
 * loop or under a capacity load. The function fails only if the trace cannot be
 * read, which it does once for each cache.
 */
bool peak_time(double *seconds, const struct traffic *traffic,
	       struct compile_cache *cache, struct error *error);

#endif
