/*
 * This header holds the units, limits and small arithmetic that every layer
 * uses. Simulated time is an int64_t of nanoseconds inside the programs, and a
 * double of milliseconds in records and reports.
 */
#ifndef BASE_NUMBER_H
#define BASE_NUMBER_H

#include <math.h>
#include <stddef.h>
#include <stdint.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Given a pointer to a member of a struct, gives a pointer to the struct. */
#define CONTAINER_OF(pointer, type, member) \
	((type *)(void *)((char *)(pointer)-offsetof(type, member)))

/* UNSET marks an absent count, time or setting, as those are never negative. */
#define UNSET (-1)

#define MIB INT64_C(1048576)
#define GIB (1024 * MIB)
#define NS_PER_MS INT64_C(1000000)
#define NS_PER_SECOND (1000 * NS_PER_MS)
#define MS_PER_HOUR 3.6e6

/*
 * The latest simulated time, 126 years. The sum of two such times in
 * nanoseconds still fits in 63 bits.
 */
#define TIME_MAX_MS INT64_C(4000000000000)
#define TIME_MAX_NS (TIME_MAX_MS * NS_PER_MS)

/*
 * The most tokens in a prompt or a reply. The square of this fits in 63 bits,
 * with room to add up many such squares.
 */
#define TOKENS_MAX 100000000

static inline int64_t min64(int64_t a, int64_t b)
{
	return a < b ? a : b;
}

static inline int64_t max64(int64_t a, int64_t b)
{
	return a > b ? a : b;
}

/* Returns -1, 0 or 1 as a is below, equal to or above b, for qsort(). */
static inline int compare64(int64_t a, int64_t b)
{
	return (a > b) - (a < b);
}

/* Divides and rounds up. The value must not be negative. */
static inline int64_t divide_up(int64_t value, int64_t unit)
{
	return (value + unit - 1) / unit;
}

/*
 * Returns value % unit, for a unit above 0. Page sizes are nearly always powers
 * of two, for which this spares a slow division.
 */
static inline int64_t remainder_of(int64_t value, int64_t unit)
{
	if (value >= 0 && !(unit & (unit - 1)))
		return value & (unit - 1);
	return value % unit;
}

/* Rounds a value that is not negative down to a multiple of unit. */
static inline int64_t round_down(int64_t value, int64_t unit)
{
	return value - remainder_of(value, unit);
}

/* Rounds a value that is not negative up to a multiple of unit. */
static inline int64_t round_up(int64_t value, int64_t unit)
{
	return round_down(value + unit - 1, unit);
}

/*
 * Returns the index of a percentile among count sorted samples, for a percent
 * from 0 to 100. That is (count - 1) * percent / 100, with halves rounded up,
 * and without overflow.
 */
static inline int64_t percentile_index(int64_t count, int64_t percent)
{
	int64_t last = count - 1;

	return last / 100 * percent + (last % 100 * percent + 50) / 100;
}

/*
 * Rounds a value to this many significant digits, so that its shortest exact
 * form in JSON has no more.
 */
double number_shortened(double value, int digits);

/* The text of a number, in a struct so that it can be returned by value. */
struct grouped {
	char text[48];
};

/*
 * Formats a number for people, as in "1,234.50", with this many decimal places
 * and whatever the locale. From 1e18 up, it uses an exponent instead.
 */
struct grouped number_grouped(double value, int places);

/*
 * Rounds a value from 0 to 2^63 to the nearest integer, halves up. This is
 * llround() without the cost of a library call.
 */
static inline int64_t round_whole(double value)
{
	/* A whole half would round up the double just below 0.5 as well. */
	return (int64_t)(value + 0x1.fffffffffffffp-2);
}

/*
 * Returns the larger of two values that are not NaN. This is fmax() without the
 * cost of a library call.
 */
static inline double max_real(double a, double b)
{
	return a > b ? a : b;
}

/* Likewise, this is fmin(). */
static inline double min_real(double a, double b)
{
	return a < b ? a : b;
}

/*
 * Limits a value, which must not be NaN, to between low and high. This is
 * fmin() and fmax() without the cost of library calls.
 */
static inline double clamp(double value, double low, double high)
{
	if (value < low)
		return low;
	return value > high ? high : value;
}

/*
 * Converts from 0 to TIME_MAX_MS milliseconds to the nearest nanosecond. Whole
 * milliseconds convert exactly.
 */
static inline int64_t ns_from_ms(double ms)
{
	int64_t whole = (int64_t)ms;

	return whole * NS_PER_MS + round_whole((ms - (double)whole) * 1e6);
}

static inline double ms_from_ns(int64_t ns)
{
	return (double)ns / 1e6;
}

#endif
