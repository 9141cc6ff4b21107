#include "trace/import/batches.h"

#include "base/number.h"

enum {
	BLOCK_REQUESTS = 4096,
	BATCHES = 8 /* each costs a pass over a log that has no order at all */
};

struct block {
	size_t start, end;
	int64_t earliest_ns, latest_ns;
};

void batches_add(struct batches *batches, int64_t arrival_ns, size_t start,
		 size_t end)
{
	if (batches->requests++ % BLOCK_REQUESTS == 0) {
		struct block fresh = { .start = start,
				       .earliest_ns = INT64_MAX };

		VECTOR_PUSH(batches->blocks, fresh);
		VECTOR_PUSH(batches->samples, arrival_ns);
	}

	struct block *block = &batches->blocks.items[batches->blocks.count - 1];

	block->end = end;
	block->earliest_ns = min64(block->earliest_ns, arrival_ns);
	block->latest_ns = max64(block->latest_ns, arrival_ns);
}

static int by_value(const void *left, const void *right)
{
	return compare64(*(const int64_t *)left, *(const int64_t *)right);
}

bool batches_next(struct batches *batches, struct window *window)
{
	int64_t *samples = batches->samples.items;
	size_t count = batches->samples.count;
	size_t first = batches->next_sample;
	size_t next = first + count / BATCHES + 1;

	if (first >= count)
		return false;
	if (!first)
		qsort(samples, count, sizeof(*samples), by_value);
	window->from_ns = first ? samples[first] : INT64_MIN;
	window->until_ns = next < count ? samples[next] : INT64_MAX;
	batches->next_sample = next;
	return true;
}

bool batches_find_block(const struct batches *batches,
			const struct window *window, size_t *block,
			size_t *start, size_t *end)
{
	while (*block < batches->blocks.count) {
		const struct block *found = &batches->blocks.items[(*block)++];

		if (found->latest_ns < window->from_ns ||
		    found->earliest_ns >= window->until_ns)
			continue;
		*start = found->start;
		*end = found->end;
		return true;
	}
	return false;
}

void batches_release(struct batches *batches)
{
	free(batches->blocks.items);
	free(batches->samples.items);
}
