/* Independent tasks, shared among forked processes. */
#ifndef COLLECT_CALIBRATE_PROCESS_POOL_H
#define COLLECT_CALIBRATE_PROCESS_POOL_H

#include "base/error.h"
#include "io/progress.h"

enum {
	ANSWER_BYTES_MAX = 256
};

struct tasks {
	size_t count;
	size_t answer_size;

	/* Runs in a child, so all that it changes but the answer is lost. */
	void (*answer)(void *context, size_t index, void *answer);
	void *context;
};

/*
 * Fills in an array of the answers, and ticks for each. Neighbouring tasks
 * mostly go to the same process. Fails only if a process cannot start, or dies.
 */
bool crew_run(const struct tasks *tasks, size_t processes, void *answers,
	      struct progress *progress, struct error *error);

/* How many can work at once on this machine. */
size_t crew_cores(void);

#endif
