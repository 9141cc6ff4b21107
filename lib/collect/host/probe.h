/* Runs a program that may fail in any way, and leaves nothing of it behind. */
#ifndef COLLECT_HOST_PROBE_H
#define COLLECT_HOST_PROBE_H

#include "base/buffer.h"
#include "base/error.h"

/*
 * Appends the program's standard output to printed; its standard error is ours.
 * It gets a session and a TMPDIR of its own. However it ends, that session's
 * processes are stopped, and that folder and their shared memory are removed. A
 * signal to stop is held back until then.
 */
bool probe_run(char *const *argv, double timeout_seconds,
	       struct buffer *printed, struct error *error);

#endif
