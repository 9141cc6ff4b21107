/* The order of SGLang's waiting queue. */
#include "replay/scheduler/sglang.h"

enum {
	LPM_QUEUE_MAX = 128, /* a longer queue is left as it is */
	SHARED_PREFIX_MIN = 32,
};

struct match {
	struct request *request;
	int64_t tokens;
	bool held_back;
	size_t index;
};

int64_t sglang_priority(const struct sglang *sglang,
			const struct request *request)
{
	return sglang->rank->spec->scheduler.policy == POLICY_LOF &&
			       sglang->rank->role == ROLE_AGGREGATED
		       ? -request->output_target
		       : 0;
}

/* Such a request gains by waiting until the earlier one's prompt is cached. */
static bool has_earlier_twin(const struct match *matches, size_t index)
{
	const struct request *request = matches[index].request;

	if (request_sequence(request) < SHARED_PREFIX_MIN)
		return false;
	for (size_t i = 0; i < index; i++) {
		const struct request *earlier = matches[i].request;

		if (!matches[i].held_back &&
		    matches[i].tokens <= SHARED_PREFIX_MIN &&
		    request_sequence(earlier) >= SHARED_PREFIX_MIN &&
		    prompt_shared(earlier->prompt, request->prompt, 0,
				  SHARED_PREFIX_MIN) == SHARED_PREFIX_MIN)
			return true;
	}
	return false;
}

static int64_t worth(const struct match *match)
{
	return match->held_back ? -1
				: min64(match->tokens,
					request_sequence(match->request) - 1);
}

static int longest_first(const void *left, const void *right)
{
	const struct match *a = left;
	const struct match *b = right;
	int order = compare64(worth(b), worth(a));

	return order ? order : compare64((int64_t)a->index, (int64_t)b->index);
}

void sglang_sort_queue(struct sglang *sglang)
{
	struct rank *rank = sglang->rank;
	size_t count = rank->waiting.count;
	struct match matches[LPM_QUEUE_MAX];

	if (rank->spec->scheduler.policy != POLICY_LPM ||
	    !rank->spec->kv.prefix_caching || count > LPM_QUEUE_MAX)
		return;
	for (size_t i = 0; i < count; i++) {
		struct request *request =
			REQUEST_OF(heap_pop(&rank->waiting), waiting);
		int64_t tokens =
			radix_match(&sglang->rank->cache, request->prompt,
				    request_sequence(request))
				->end;

		matches[i] = (struct match){ request, tokens, .index = i };
		matches[i].held_back = tokens <= SHARED_PREFIX_MIN &&
				       has_earlier_twin(matches, i);
	}
	qsort(matches, count, sizeof(*matches), longest_first);
	for (size_t i = 0; i < count; i++)
		rank_enqueue(rank, matches[i].request, 0);
}
