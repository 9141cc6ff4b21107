/* How an SGLang decode rank takes requests in. */
#include "engine/sglang.h"

enum {
	RESERVED_DECODE_TOKENS = 512, /* kept free for each active request */
	SMALL_BATCH =
		32 /* up to here, twice as many again may be on their way */
};

/* A lone request needs no margin, or a small cache would serve nobody. */
static bool try_reserve(struct sglang *sglang, struct request *request,
			int64_t now_ns)
{
	struct rank *rank = sglang->rank;
	int64_t active = rank_admitted(rank);
	int64_t slots = sglang->max_running *
			(sglang->max_running <= SMALL_BATCH ? 3 : 1);

	if (active >= slots)
		return false;

	struct radix_node *prefix = kv_match(rank, request);
	int64_t whole = request_reservation(request);
	int64_t margin = active ? RESERVED_DECODE_TOKENS * (active + 1) : 0;

	if (kv_need(rank, request, prefix, whole) + margin > kv_available(rank))
		return false;
	kv_admit(rank, request, prefix, whole, now_ns);
	rank_expect(rank, request);
	return true;
}

void sglang_reserve(struct sglang *sglang, int64_t now_ns)
{
	struct request *request;

	do
		request = rank_next_waiting(sglang->rank);
	while (request && try_reserve(sglang, request, now_ns));
}

void sglang_add_arrivals(struct sglang *sglang, struct pass *pass,
			 int64_t now_ns)
{
	struct rank *rank = sglang->rank;

	for (struct request *request;
	     rank->running->count < sglang->max_batch &&
	     rank->counts[PHASE_RUNNING] < sglang->max_running &&
	     (request = rank_first_in(rank, PHASE_ARRIVED));)
		rank_add_arrival(rank, pass, request, ++sglang->last_place,
				 now_ns);
}
