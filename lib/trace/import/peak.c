#include "trace/import/peak.h"

#include "base/number.h"
#include "io/spool.h"

enum {
	BATCH_ARRIVALS = 1 << 20
};

struct arrival {
	int64_t ns, tokens;
};

/* Arrivals are sorted in batches, which peak_find() merges. */
struct peak_finder {
	VECTOR(struct arrival) batch; /* the one that is being filled */
	struct spool batches;	      /* only the last may be short */
};

/* A batch that is being merged, and its earliest arrival not yet taken. */
struct head {
	struct spool_cursor cursor;
	struct arrival arrival;
};

struct merge {
	VECTOR(struct head) heads;
};

/* The arrivals of one window are queue.items from first on. */
struct window {
	VECTOR(struct arrival) queue;
	size_t first;
	int64_t tokens;
};

struct peak_finder *peak_finder_new(void)
{
	return xcalloc(1, sizeof(struct peak_finder));
}

void peak_finder_free(struct peak_finder *finder)
{
	if (!finder)
		return;
	free(finder->batch.items);
	spool_release(&finder->batches);
	free(finder);
}

static int by_time(const void *left, const void *right)
{
	return compare64(((const struct arrival *)left)->ns,
			 ((const struct arrival *)right)->ns);
}

static void close_batch(struct peak_finder *finder)
{
	if (!finder->batch.count)
		return;
	qsort(finder->batch.items, finder->batch.count, sizeof(struct arrival),
	      by_time);
	spool_write(&finder->batches, finder->batch.items,
		    finder->batch.count * sizeof(struct arrival));
	finder->batch.count = 0;
}

void peak_finder_add(struct peak_finder *finder, int64_t arrival_ns,
		     int64_t tokens)
{
	struct arrival arrival = { .ns = arrival_ns, .tokens = tokens };

	VECTOR_PUSH(finder->batch, arrival);
	if (finder->batch.count == BATCH_ARRIVALS)
		close_batch(finder);
}

/* Moves a head on, or removes it at the end of its batch. */
static void advance(struct merge *merge, struct head *head)
{
	if (spool_read(&head->cursor, &head->arrival, sizeof(head->arrival)))
		return;
	buffer_release(&head->cursor.fetched);
	*head = merge->heads.items[--merge->heads.count];
}

static void merge_start(struct merge *merge, struct spool *batches)
{
	size_t step = BATCH_ARRIVALS * sizeof(struct arrival);
	size_t size = spool_size(batches);

	for (size_t at = 0; at < size; at += step) {
		struct head head = {
			.cursor = { .spool = batches,
				    .at = at,
				    .end = at + step < size ? at + step
							    : size },
		};

		VECTOR_PUSH(merge->heads, head);
		advance(merge, &merge->heads.items[merge->heads.count - 1]);
	}
}

static struct arrival take_earliest(struct merge *merge)
{
	struct head *earliest = merge->heads.items;

	for (size_t i = 1; i < merge->heads.count; i++)
		if (merge->heads.items[i].arrival.ns < earliest->arrival.ns)
			earliest = &merge->heads.items[i];

	struct arrival arrival = earliest->arrival;

	advance(merge, earliest);
	return arrival;
}

/* Makes the window end with this arrival, and start as early as it can. */
static void slide(struct window *window, struct arrival arrival,
		  int64_t length_ns)
{
	VECTOR_PUSH(window->queue, arrival);
	window->tokens += arrival.tokens;

	struct arrival *items = window->queue.items;

	while (arrival.ns - items[window->first].ns >= max64(1, length_ns))
		window->tokens -= items[window->first++].tokens;
	if (2 * window->first > window->queue.count) {
		window->queue.count -= window->first;
		memmove(items, items + window->first,
			window->queue.count * sizeof(*items));
		window->first = 0;
	}
}

bool peak_find(struct peak_finder *finder, int64_t length_ns, struct peak *peak,
	       struct error *error)
{
	struct merge merge = { 0 };
	struct window window = { 0 };

	*peak = (struct peak){ 0 };
	close_batch(finder);
	merge_start(&merge, &finder->batches);
	while (merge.heads.count) {
		slide(&window, take_earliest(&merge), length_ns);
		if (window.tokens <= peak->tokens && peak->requests)
			continue;
		peak->start_ns = window.queue.items[window.first].ns;
		peak->requests = (int64_t)(window.queue.count - window.first);
		peak->tokens = window.tokens;
	}
	free(merge.heads.items);
	free(window.queue.items);
	return spool_check(&finder->batches, error);
}
