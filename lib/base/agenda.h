/*
 * An agenda is a priority queue for a simulation's pending events. An object
 * joins it through a struct appointment that it embeds. The earliest time comes
 * first, and among equal times the lowest order. No two appointments may have
 * both the same.
 *
 * Unlike a heap (heap.h), it keeps its keys together in an array. That is
 * quicker when they come in no particular order, and when taking one out is
 * mostly followed by putting one in.
 */
#ifndef BASE_AGENDA_H
#define BASE_AGENDA_H

#include <stdbool.h>
#include <stdint.h>

#include "base/alloc.h"

/* All zeros is an appointment in no agenda. It must not move while in one. */
struct appointment {
	size_t place; /* 1 more than the index of its entry, or 0 */
};

struct agenda_entry {
	int64_t at_ns, order; /* neither is negative */
	struct appointment *appointment;
};

/* All zeros is an empty agenda. Its members are private. */
struct agenda {
	VECTOR(struct agenda_entry) entries; /* a binary heap */
	bool first_is_taken; /* so the next new entry can use its place */
};

/* Adds an appointment with this time and order, or moves it there. */
void agenda_set(struct agenda *agenda, struct appointment *appointment,
		int64_t at_ns, int64_t order);

/* Removes an appointment. It does nothing to one that is in no agenda. */
void agenda_remove(struct agenda *agenda, struct appointment *appointment);

/* Fills the place of a first entry that was taken. agenda_first() calls it. */
void agenda_close_up(struct agenda *agenda);

/* Returns the first entry, valid until the next change, or NULL if empty. */
static inline const struct agenda_entry *agenda_first(struct agenda *agenda)
{
	if (agenda->first_is_taken)
		agenda_close_up(agenda);
	return agenda->entries.count ? agenda->entries.items : NULL;
}

/* Removes and returns the first entry. The agenda must not be empty. */
static inline struct agenda_entry agenda_take(struct agenda *agenda)
{
	struct agenda_entry first = *agenda_first(agenda);

	first.appointment->place = 0;
	agenda->first_is_taken = true;
	return first;
}

/* Frees the agenda's memory, but not the struct or any appointment. */
void agenda_release(struct agenda *agenda);

#endif
