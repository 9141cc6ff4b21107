#include "base/agenda.h"

/* The orders' comparison is carried into the times', to need no branch. */
static bool precedes(const struct agenda_entry *a, const struct agenda_entry *b)
{
	return (uint64_t)a->at_ns < (uint64_t)b->at_ns + (a->order < b->order);
}

/* The helpers are inline so that an entry stays in registers. */
static inline void put(struct agenda_entry *entries, size_t index,
		       struct agenda_entry entry)
{
	entries[index] = entry;
	entry.appointment->place = index + 1;
}

static inline void sift_up(struct agenda *agenda, size_t index,
			   struct agenda_entry entry)
{
	struct agenda_entry *entries = agenda->entries.items;
	/* Nothing may rise into the place of a first entry that was taken. */
	size_t top = agenda->first_is_taken ? 2 : 0;

	for (; index > top && precedes(&entry, &entries[(index - 1) / 2]);
	     index = (index - 1) / 2)
		put(entries, index, entries[(index - 1) / 2]);
	put(entries, index, entry);
}

static inline void sift_down(struct agenda *agenda, size_t index,
			     struct agenda_entry entry)
{
	struct agenda_entry *entries = agenda->entries.items;
	size_t count = agenda->entries.count;

	for (size_t child; (child = 2 * index + 1) < count; index = child) {
		size_t sibling = child + (child + 1 < count);

		child += precedes(&entries[sibling], &entries[child]);
		if (!precedes(&entries[child], &entry))
			break;
		put(entries, index, entries[child]);
	}
	put(entries, index, entry);
}

/* Puts an entry in place of the one at this index, and restores the order. */
static inline void replace(struct agenda *agenda, size_t index,
			   struct agenda_entry entry)
{
	if (precedes(&entry, &agenda->entries.items[index]))
		sift_up(agenda, index, entry);
	else
		sift_down(agenda, index, entry);
}

void agenda_set(struct agenda *agenda, struct appointment *appointment,
		int64_t at_ns, int64_t order)
{
	struct agenda_entry entry = { .at_ns = at_ns,
				      .order = order,
				      .appointment = appointment };

	if (appointment->place) {
		replace(agenda, appointment->place - 1, entry);
	} else if (agenda->first_is_taken) {
		agenda->first_is_taken = false;
		sift_down(agenda, 0, entry);
	} else {
		VECTOR_RESERVE(agenda->entries, agenda->entries.count + 1);
		sift_up(agenda, agenda->entries.count++, entry);
	}
}

void agenda_remove(struct agenda *agenda, struct appointment *appointment)
{
	if (!appointment->place)
		return;

	struct agenda_entry last =
		agenda->entries.items[--agenda->entries.count];

	if (last.appointment != appointment)
		replace(agenda, appointment->place - 1, last);
	appointment->place = 0;
}

void agenda_close_up(struct agenda *agenda)
{
	agenda->first_is_taken = false;
	if (--agenda->entries.count)
		sift_down(agenda, 0,
			  agenda->entries.items[agenda->entries.count]);
}

void agenda_release(struct agenda *agenda)
{
	free(agenda->entries.items);
}
