/*
 * A schedule is a rate of arrivals that varies with time, as users write it in
 * traffic.load.schedule: a list of points, each [seconds, arrivals a second].
 * The rate runs in a straight line from each point to the next, so two points
 * at one time make a step. The first rate holds before the first point, and the
 * last rate after the last.
 *
 * Every function but schedule_check() needs a schedule with at least one point.
 */
#ifndef RECORD_LOAD_SCHEDULE_H
#define RECORD_LOAD_SCHEDULE_H

#include "settings/field.h"

enum {
	SCHEDULE_POINTS_MAX = 20000
};

/* The two numbers of a point, as a FIELD_LIST holds them. */
struct schedule_point {
	double *items;
	size_t count;
};

struct schedule {
	struct schedule_point *items;
	size_t count; /* 0 for a load without a schedule */
};

/* Describes one struct schedule_point in a list. */
extern const struct field schedule_point_field;

/*
 * Checks that the times never fall. Otherwise sets the error, under the index
 * of the point at fault, and returns false.
 */
bool schedule_check(const struct schedule *schedule, struct error *error);

/* Returns the time of the last point. */
double schedule_end_seconds(const struct schedule *schedule);

/* Returns the highest rate of any point. */
double schedule_peak_rate(const struct schedule *schedule);

/* Returns the arrivals that are due from time 0 until a time. */
double schedule_arrivals(const struct schedule *schedule, double seconds);

/* A place in a schedule. It starts as all zeros; its members are private. */
struct schedule_cursor {
	size_t point;	 /* the next one ahead */
	double arrivals; /* those due by the point before it */
};

/*
 * Returns the time by which this many arrivals are due, which is the inverse of
 * schedule_arrivals(). If they never are, it is the time of the last point. The
 * arrivals must not fall from one call to the next with the same cursor.
 */
double schedule_seconds(const struct schedule *schedule, double arrivals,
			struct schedule_cursor *cursor);

#endif
