#include "io/progress.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

enum {
	TICKS_PER_CLOCK_READ = 1024
};

struct progress progress_start(const char *label)
{
	if (!isatty(STDERR_FILENO))
		return (struct progress){ 0 };
	return (struct progress){ .label = label, .due = time(NULL) + 2 };
}

void progress_tick(struct progress *progress)
{
	if (++progress->count % TICKS_PER_CLOCK_READ == 0)
		progress_show(progress);
}

void progress_show(struct progress *progress)
{
	if (!progress->label || time(NULL) < progress->due)
		return;
	fprintf(stderr, "\r%s: %" PRId64, progress->label, progress->count);
	/* The terminal is told not to wrap, so that a long line is cut. */
	if (progress->detail)
		fprintf(stderr, "\033[?7l%s\033[K\033[?7h", progress->detail);
	progress->due = time(NULL) + 1;
	progress->shown = true;
}

void progress_clear(struct progress *progress)
{
	if (progress->shown)
		fputs("\r\033[K", stderr);
	progress->shown = false;
}
