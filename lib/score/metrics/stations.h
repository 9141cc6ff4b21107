/*
 * This module weighs the parts of a deployment that a request passes through,
 * its stations, and finds the one that limits a run. That is the first step of
 * docs/internals/judging.md; bottleneck.c takes the second, and words both.
 *
 * A report is the JSON object with the configuration and metrics of one run. A
 * profile (pricing/profile.h) says what the run's workers spent their time on.
 */
#ifndef SCORE_METRICS_STATIONS_H
#define SCORE_METRICS_STATIONS_H

#include "pricing/profile.h"
#include "score/metrics/metric.h"

/* A station sets the pace of all the others from this use of it up. */
#define STATION_SATURATED 0.85

/* Workers that turn requests away for this share of the time are full. */
#define STATION_OFTEN 0.4

/* From this attainment up, no bound of the SLA limits a run. */
#define ALL_SERVED 0.99

/* The stations of a request's way. Of equal ones, the first is named. */
enum station {
	AT_WORKERS, /* the aggregated or the decode workers */
	AT_PREFILL, /* the prefill workers */
	AT_FRONTEND,
	AT_STREAMING, /* the API server's event loop */
	AT_ENCODER,
	AT_HOST_LINK,
	AT_KV_TRANSFER,
	AT_HANDOFF, /* the fixed part of the way to a decode worker */
	STATIONS
};

/* A figure that a run lacks counts as 0. */
struct station_load {
	double use;    /* the share of what it can carry; 1 at its cap */
	double share;  /* of the latency that matters */
	double saving; /* of its own time, with twice its best resource */
};

/* What a run shows about its stations. It borrows all that it points to. */
struct evidence {
	const json_t *report, *config, *metrics;
	const struct profile *profile;
	bool split;	     /* into prefill and decode workers */
	const char *latency; /* what the shares are of, in words */
	struct station_load stations[STATIONS];
};

/* Weighs the stations of a report that has its config and metrics. */
struct evidence evidence_of(const json_t *report,
			    const struct profile *profile);

/* Returns one of the run's metrics, or 0 if it lacks that. */
double evidence_metric(const struct evidence *evidence, enum metric which);

/* Returns the profile of AT_WORKERS or AT_PREFILL, or NULL if there is none. */
const struct role_profile *evidence_profile(const struct evidence *evidence,
					    enum station station);

/* Returns the fullest station, from first on. */
enum station station_most_used(const struct evidence *evidence,
			       enum station first);

/* Returns the station whose relief would help the run most. */
enum station station_limiting(const struct evidence *evidence);

/*
 * Returns the resource that saves the most, from first on, but for left_out,
 * which may be RESOURCES for none.
 */
enum resource profile_best_resource(const struct role_profile *profile,
				    enum resource first,
				    enum resource left_out);

/* Returns whether a profile, or NULL, knows what any of a pass's time goes to.
 */
bool profile_knows_hardware(const struct role_profile *profile);

#endif
