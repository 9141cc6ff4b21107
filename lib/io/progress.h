/*
 * This module shows a running count of work done, such as "label: 2048", on
 * standard error. It shows only on a terminal, and only after a second or two
 * of work, so quick runs and logs stay clean.
 */
#ifndef IO_PROGRESS_H
#define IO_PROGRESS_H

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

/* All zeros is a counter that shows nothing. */
struct progress {
	const char *label; /* NULL shows nothing */
	int64_t count;
	const char *detail; /* follows the count; borrowed, and may be NULL */

	/* The earliest time at which the line may be drawn again. */
	time_t due;

	/* Whether the line is on the screen. */
	bool shown;
};

/* Returns a counter at 0. The label is borrowed. */
struct progress progress_start(const char *label);

/*
 * Adds one to the count. To stay cheap, it tries to draw the line only on every
 * 1,024th call.
 */
void progress_tick(struct progress *progress);

/*
 * Draws the line, at most once a second. Call it after progress_tick() where
 * each unit of work is slow.
 */
void progress_show(struct progress *progress);

/* Erases the line if it is shown. Call it before printing anything else. */
void progress_clear(struct progress *progress);

#endif
