/* The metrics that AIPerf's summaries and its lines have in common. */
#ifndef SCORE_MEASURED_CLIENT_AIPERF_H
#define SCORE_MEASURED_CLIENT_AIPERF_H

#include "score/measured/client.h"

enum {
	AIPERF_LATENCIES = 4 /* those of which a request has one */
};

/* Those, and then the gaps between chunks. */
extern const struct rule aiperf_latencies[AIPERF_LATENCIES + 1];

/* Each reads the metric of this name, and gives NAN if there is none. */
bool aiperf_read_unit(const json_t *metrics, const char *name, double *ms,
		      struct error *error);
bool aiperf_read_member(const json_t *metrics, const char *name,
			const char *member, double *value, struct error *error);
bool aiperf_read_time(const json_t *metrics, const char *name,
		      const char *member, double *ms, struct error *error);

#endif
