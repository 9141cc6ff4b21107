/* A count on standard error, shown on a terminal after a second of work. */
#ifndef IO_PROGRESS_H
#define IO_PROGRESS_H

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

struct progress {
	const char *label; /* NULL shows nothing */
	int64_t count;
	time_t due;
	bool shown;
};

struct progress progress_start(const char *label);
void progress_tick(struct progress *progress);

/* Ticks look at the clock only now and then, so slow ones need this too. */
void progress_show(struct progress *progress);

/* Wipes the line. */
void progress_clear(struct progress *progress);

#endif
