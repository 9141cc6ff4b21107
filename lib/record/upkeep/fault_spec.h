/*
 * This header describes the part of an engine spec (record/engine_spec.h) that
 * says which workers are lost during a run, and how their loss is noticed. A
 * worker is one replica of a role. Replay knows no nodes: aisim-compile turns
 * the loss of a node into one fault for each worker on it.
 */
#ifndef RECORD_UPKEEP_FAULT_SPEC_H
#define RECORD_UPKEEP_FAULT_SPEC_H

#include "base/number.h"
#include "record/upkeep/role_kind.h"
#include "settings/field.h"

enum {
	FAULTS_MAX = 65536, /* in one spec */
	RETRIES_MAX = 100,  /* of one request */
};

/* The longest time, in seconds, that a fault or an autoscaler may name. */
#define UPKEEP_SECONDS_MAX 1e7

/* Converts from 0 to UPKEEP_SECONDS_MAX seconds to the nearest nanosecond. */
static inline int64_t ns_from_seconds(double seconds)
{
	return ns_from_ms(1000 * seconds);
}

/* Kubernetes's defaults for a readiness probe. */
#define HEALTH_CHECK_SECONDS 10
#define HEALTH_CHECK_FAILURES 3

/*
 * The loss of one worker, with its queue and its caches. A fault does nothing
 * to a worker that is not up at that time: one that is still lost, or that an
 * autoscaler has removed or not yet added.
 */
struct fault_spec {
	double at_seconds; /* on the clock of the requests' arrivals */
	int role;	   /* an enum role_kind */
	int64_t replica;   /* from 0 */

	/*
	 * Both count from at_seconds. Until the loss is detected, the router
	 * goes on sending requests to the worker; if detect_seconds is UNSET,
	 * its health checks decide when that is. After restart_seconds the
	 * worker serves again, with empty caches; if that is UNSET, never.
	 */
	double detect_seconds, restart_seconds;
};

/* A run's faults. Their at_seconds never fall. */
struct faults {
	struct fault_spec *items;
	size_t count;
};

/*
 * The router checks each worker at every multiple of interval_seconds, and
 * stops using one that has failed this many checks in a row.
 */
struct health_check {
	double interval_seconds;
	int64_t failures;
};

/* Describes one struct fault_spec in a list. */
extern const struct field fault_spec_field;

/* The keys of a struct health_check, in a spec and in the user's YAML. */
extern const struct field health_check_fields[];

#endif
