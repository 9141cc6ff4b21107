/* What the probe prints, and how that becomes a row of a host table. */
#ifndef COLLECT_HOST_PROBE_OUTPUT_H
#define COLLECT_HOST_PROBE_OUTPUT_H

#include "compile/config/frontend.h"

struct probe_output {
	int frontend;
	int64_t workers;
	double send_ms, receive_ms;
	struct host_environment environment;
	struct measured_for *measured_for; /* NULL if it does not say */
	struct stages stages;		   /* that it comes to */
};

/* The recording is the arena's. Errors name keys from the file's root. */
bool probe_output_lower(struct probe_output *recording, const json_t *file,
			struct arena *arena, struct error *error);

#endif
