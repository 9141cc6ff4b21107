/* Units, limits and small arithmetic that every layer uses. */
#ifndef BASE_NUMBER_H
#define BASE_NUMBER_H

#include <math.h>
#include <stddef.h>
#include <stdint.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* The struct whose member a pointer points at. */
#define CONTAINER_OF(pointer, type, member) \
	((type *)(void *)((char *)(pointer)-offsetof(type, member)))

/* Marks an absent count, time or setting, as those are never negative. */
#define UNSET (-1)

#define MIB INT64_C(1048576)
#define GIB (1024 * MIB)
#define NS_PER_MS INT64_C(1000000)
#define NS_PER_SECOND (1000 * NS_PER_MS)
#define MS_PER_HOUR 3.6e6

/* 126 years. The sum of two such times still fits in 63 bits. */
#define TIME_MAX_MS INT64_C(4000000000000)
#define TIME_MAX_NS (TIME_MAX_MS * NS_PER_MS)

/* The longest prompt or reply. Its square fits in 63 bits with room to sum. */
#define TOKENS_MAX 100000000

static inline int64_t min64(int64_t a, int64_t b)
{
	return a < b ? a : b;
}

static inline int64_t max64(int64_t a, int64_t b)
{
	return a > b ? a : b;
}

/* Negative, zero or positive, as qsort() wants it. */
static inline int compare64(int64_t a, int64_t b)
{
	return (a > b) - (a < b);
}

static inline int64_t divide_up(int64_t value, int64_t unit)
{
	return (value + unit - 1) / unit;
}

static inline int64_t round_down(int64_t value, int64_t unit)
{
	return unit == 1 ? value : value - value % unit;
}

static inline int64_t round_up(int64_t value, int64_t unit)
{
	return round_down(value + unit - 1, unit);
}

/* Among count sorted samples: (count - 1) percent / 100, halves up. */
static inline int64_t percentile_index(int64_t count, int64_t percent)
{
	int64_t last = count - 1;

	return last / 100 * percent + (last % 100 * percent + 50) / 100;
}

/* Rounded to this many significant digits, so that it prints in no more. */
double number_shortened(double value, int digits);

struct grouped {
	char text[48];
};

/* For people: thousands are separated, and places follow the point. */
struct grouped number_grouped(double value, int places);

/* As llround(), which is a call, for a value from 0 to 2^63. */
static inline int64_t round_whole(double value)
{
	int64_t whole = (int64_t)value;

	return whole + (value - (double)whole >= 0.5);
}

/* As fmin() and fmax(), which are calls, for a value that is a number. */
static inline double clamp(double value, double low, double high)
{
	return value < low ? low : value > high ? high : value;
}

/* ms is from 0 to TIME_MAX_MS. Whole milliseconds convert exactly. */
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
