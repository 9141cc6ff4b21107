/*
 * This module says what the loss of workers did to a run. An outage lasts from
 * the loss of a worker until no worker is down. A loss is "noticed" once the
 * router stops sending requests to the dead worker, or at once if its role has
 * no other. windows.h says when a minute is outside the SLA, and
 * docs/reference/metrics.md gives the rules.
 */
#ifndef RECORD_COURSE_OUTAGES_H
#define RECORD_COURSE_OUTAGES_H

#include "record/course/windows.h"
#include "record/totals.h"

struct outages {
	int64_t count;	 /* 0 if no worker was lost, and then all is zero */
	bool open_ended; /* a worker is still down at the last arrival */

	/*
	 * The longest time from a loss until the requests that arrive meet the
	 * SLA again. It is UNSET if the run ends before one outage is over.
	 */
	int64_t recovery_ns;

	/*
	 * The outage with the least attainment, from when it is noticed until
	 * the workers are back and their backlog is gone. The sums leave out
	 * any time in which a further loss is not yet noticed. They are all
	 * zero if no request arrived in any such stretch.
	 */
	struct time_span worst;
	struct window worst_sums;
	bool worst_is_open_ended;

	/* The end of the last such stretch, or its start if it is open-ended.
	 */
	int64_t last_phase_ns;
};

/* Returns the outages of a run, from its events and its requests' counts. */
struct outages outages_of(const struct fleet_events *events,
			  const struct windows *windows, const struct sla *sla);

#endif
