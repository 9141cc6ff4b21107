#include "replay/rank/running.h"

#include "base/invariant.h"

void running_init(struct running *running, int64_t block_size, bool parks,
		  struct histogram *gaps)
{
	*running = (struct running){
		.block_size = block_size,
		.page_ends = xcalloc((size_t)block_size, sizeof(int64_t)),
		.parks = parks,
		.gaps = gaps,
	};
	list_init(&running->rows);
	list_init(&running->own_gaps);
}

void running_release(struct running *running)
{
	free(running->verifier);
	streamer_free(running->streamer);
	free(running->page_ends);
	free(running->peaks.items);
}

int64_t running_outputs(const struct running *running,
			const struct request *request)
{
	return request->outputs - request->row.lost_observed +
	       max64(0, running->observed - request->row.joined_at);
}

int64_t running_held(const struct running *running,
		     const struct request *request)
{
	const struct row *row = &request->row;

	if (row->parked || list_linked(&row->loose))
		return row->held;
	return row->held + running->reach;
}

int64_t running_in_flight(const struct running *running,
			  const struct request *request)
{
	return running->launched - running->observed -
	       (request->row.lost_launched - request->row.lost_observed);
}

int64_t running_tokens_in(const struct running *running, int64_t steps)
{
	if (!running->verifier)
		return steps;

	const int32_t *totals = verifier_totals(running->verifier);

	return totals[steps] - totals[0];
}

int64_t running_steps_until(const struct running *running, int64_t tokens)
{
	if (!running->verifier || tokens <= 0)
		return tokens;

	const int32_t *totals = verifier_totals(running->verifier);
	int64_t low = 1;
	int64_t high = min64(tokens, SPECULATION_STEPS_MAX);

	if (totals[high] - totals[0] < tokens)
		return high;
	while (low < high) {
		int64_t middle = (low + high) / 2;

		if (totals[middle] - totals[0] < tokens)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static int64_t owed_by(const struct running *running,
		       const struct request *request)
{
	return request->output_target - running_outputs(running, request);
}

void running_count_pages(struct running *running, const struct request *request,
			 int sign)
{
	int64_t size = running->block_size;
	int64_t entry = remainder_of(-request->row.held, size);

	running->in_step += sign;
	running->page_ends[entry < 0 ? entry + size : entry] += sign;
}

/* Adds a request to the sums over riders if sign is 1, or removes it if -1. */
static void count_rider(struct running *running, const struct request *request,
			int sign)
{
	running->riders += sign;
	running->keys += sign * running_kv_tokens(running, request);
	if (!list_linked(&request->row.loose))
		running_count_pages(running, request, sign);
}

/*
 * Adds a request to the sums over all rows if sign is 1, or removes it if -1.
 */
static void count_row(struct running *running, const struct request *request,
		      int sign)
{
	running->count += sign;
	running->owed += sign * owed_by(running, request);
	if (request->output_target > OWED_CAP)
		running->long_rows += sign;
}

/*
 * Returns the key with which a row enters the heaps. Luck will move its end, so
 * unless that is near, this is where it is likely to settle.
 */
static int64_t likely_end(const struct row *row)
{
	int64_t end = row->ends_at + row->lost_launched - row->luck;

	return min64(end, row->ends_at) > row->joined_at + 1 ? end
							     : row->ends_at;
}

void running_join(struct running *running, struct request *request,
		  int64_t place)
{
	struct row *row = &request->row;

	*row = (struct row){
		.joined_at = running->launched,
		/* The chunk itself gives one token. */
		.ends_at =
			running->launched +
			max64(0, request->output_target - request->outputs - 1),
		.shares_gaps_after = INT64_MAX,
		.held = request->kv_tokens - running->reach,
		.place = place,
	};
	list_append(&running->rows, &row->link);
	count_row(running, request, 1);
	if (running->verifier)
		verifier_join(running, request);
	count_rider(running, request, 1);
	if (!running->parks)
		return;
	/* If the chunk gives its last token, no step needs to be in flight. */
	heap_set(&running->riding, &row->riding,
		 row->ends_at > row->joined_at ? likely_end(row)
					       : running->observed,
		 0);
}

bool running_start(struct running *running, struct request *request,
		   int64_t now_ns)
{
	struct row *row = &request->row;

	INVARIANT(running->observed == row->joined_at);
	if (request->output_target > 0) {
		if (running->streamer)
			streamer_give(running->streamer, request, 1, now_ns);
		request_note_token(request, running->gaps, now_ns);
		request->outputs++;
		running->owed--;
	}
	if (row->ends_at == row->joined_at)
		return false;
	heap_set(&running->finishing, &row->finishing, likely_end(row),
		 row->place);
	list_append(&running->own_gaps, &row->own_gap);
	if (running->streamer)
		streamer_join(running->streamer, request);
	return true;
}

static inline void park(struct running *running, struct request *request)
{
	count_rider(running, request, -1);
	request->kv_tokens = running_kv_tokens(running, request);
	request->row.held = running_held(running, request);
	request->row.parked = true;
	if (running->verifier)
		running->verifier->loose_growth = UNSET;
	heap_remove(&running->riding, &request->row.riding);
}

void running_leave_shared_gaps(struct running *running, struct request *request)
{
	struct row *row = &request->row;

	if (list_linked(&row->own_gap))
		list_remove(&row->own_gap);
	if (row->shares_gaps_after == INT64_MAX)
		return;
	request->last_token_ns = running->observed_ns;
	request->longest_gap_ns =
		max64(request->longest_gap_ns,
		      peak_gaps_after(&running->peaks, row->shares_gaps_after));
	row->shares_gaps_after = INT64_MAX;
}

void running_remove(struct running *running, struct request *request)
{
	struct row *row = &request->row;
	int64_t outputs = min64(running_outputs(running, request),
				request->output_target);

	if (!row->parked)
		park(running, request);
	count_row(running, request, -1);
	if (running->verifier)
		verifier_leave(running, request, outputs - request->outputs);
	if (running->streamer)
		streamer_leave(running->streamer, request);
	request->outputs = outputs;
	request->reserved_tokens = max64(request->reserved_tokens, row->held);
	running_leave_shared_gaps(running, request);
	heap_remove(&running->finishing, &row->finishing);
	list_remove(&row->link);
}

void running_fall_behind(struct running *running, struct request *request,
			 int64_t tokens)
{
	struct row *row = &request->row;
	bool rides = heap_holds(&row->riding);

	row->lost_observed += tokens;
	row->ends_at += tokens;
	running->owed += tokens;

	int64_t soonest = min64(row->ends_at, row->finishing.key);

	if (rides)
		soonest = min64(soonest, row->riding.key);

	bool moves_on = row->luck || row->lost_launched != row->lost_observed;

	/* Luck moves its end in most steps, so the heaps learn of that late. */
	if (moves_on && soonest > running->launched + 1)
		return;
	if (row->finishing.key != row->ends_at)
		heap_set(&running->finishing, &row->finishing, row->ends_at,
			 row->place);
	if (rides && row->riding.key != row->ends_at &&
	    !verifier_sits_out(running->verifier, row))
		heap_set(&running->riding, &row->riding, row->ends_at, 0);
}

void running_move(struct running *running, struct request *request,
		  int64_t place)
{
	struct row *row = &request->row;

	row->place = place;
	if (heap_holds(&row->finishing))
		heap_set(&running->finishing, &row->finishing, row->ends_at,
			 place);
}

void running_park(struct running *running)
{
	int64_t sure = min64(running->launched, running->observed + 1);

	for (struct heap_node *node;
	     (node = heap_pop_until(&running->riding, sure));)
		park(running, REQUEST_OF(node, row.riding));
}

/* Returns the KV that the riders in step need for this many more positions. */
static inline int64_t growth_by(const struct running *running,
				int64_t positions)
{
	int64_t size = running->block_size;

	if (size == 1)
		return positions * running->in_step;
	if (positions == 1)
		return running->page_ends[remainder_of(running->reach, size)] *
		       size;

	int64_t pages = 0;
	int64_t entry = remainder_of(running->reach, size);

	for (int64_t left = remainder_of(positions, size); left > 0; left--) {
		pages += running->page_ends[entry];
		entry = entry + 1 == size ? 0 : entry + 1;
	}
	/* Every rider also needs one page for each whole page of positions. */
	return pages * size + round_down(positions, size) * running->in_step;
}

int64_t running_growth(const struct running *running, int64_t steps)
{
	if (!running->verifier)
		return growth_by(running, steps);
	if (!steps)
		return 0;
	return growth_by(running,
			 verifier_reach(running, steps) - running->reach) +
	       verifier_loose_growth(running);
}

void running_launch(struct running *running, int64_t steps)
{
	if (running->verifier) {
		verifier_launch(running, steps);
		return;
	}
	running->reach = running->launched += steps;
	running->keys += steps * running->riders;
}

/* Keeps the longest gap that the started requests shared up to a time. */
static void note_shared_gap(struct running *running, int64_t step,
			    int64_t gap_ns)
{
	const struct request *oldest = running_request(running->rows.next);

	peak_gaps_add(&running->peaks,
		      (struct peak_gap){ .step = step, .ns = gap_ns },
		      &oldest->row.joined_at);
}

/* Gives a token, at the end of the next step, to each whose gap is its own. */
static int64_t end_own_gaps(struct running *running, int64_t end_ns)
{
	int64_t rows = 0;

	for (struct link *link; (link = list_shift(&running->own_gaps));
	     rows++) {
		struct request *request = REQUEST_OF(link, row.own_gap);

		request_note_token(request, running->gaps, end_ns);
		request->row.shares_gaps_after = running->observed + 1;
	}
	return rows;
}

void running_observe(struct running *running, const int64_t *end_ns,
		     int64_t steps)
{
	int64_t rows = (int64_t)running->finishing.count;
	int64_t tokens = steps;
	int64_t sitters = 0;
	struct link sat_out;

	if (running->verifier) {
		list_init(&sat_out);
		tokens = verifier_observe(running, steps, &sat_out, &sitters);
	}

	/* The rows whose previous token came from the previous step. */
	int64_t steady_rows = rows - sitters - end_own_gaps(running, end_ns[0]);

	while (sitters--)
		list_append(&running->own_gaps, list_shift(&sat_out));
	if (steady_rows) {
		int64_t gap_ns = end_ns[0] - running->observed_ns;

		histogram_add(running->gaps, gap_ns, steady_rows);
		note_shared_gap(running, running->observed + 1, gap_ns);
	}
	/* No request joins or leaves among these steps, so one gap will do. */
	if (rows && steps > 1) {
		int64_t longest_ns = histogram_add_gaps(running->gaps, end_ns,
							(size_t)steps, rows);

		note_shared_gap(running, running->observed + tokens,
				longest_ns);
	}
	if (running->streamer)
		for (int64_t step = 0; step < steps; step++)
			streamer_observe(running->streamer, tokens / steps,
					 end_ns[step]);
	running->observed += tokens;
	running->observed_ns = end_ns[steps - 1];
	running->owed -= tokens * rows;
	running->row_steps += rows * steps;
}

struct request *running_next_finished(const struct running *running)
{
	struct heap_node *first = running->finishing.first;

	if (!first || first->key > running->observed)
		return NULL;
	return REQUEST_OF(first, row.finishing);
}

int64_t running_quiet_steps(const struct running *running)
{
	struct heap_node *first = running->finishing.first;

	if (!first)
		return 0;

	/* A set that parks does so one token before a request's end. */
	int64_t tokens =
		first->key - running->observed - (running->parks ? 2 : 1);

	if (running->verifier)
		return verifier_steps_within(running, tokens);
	return tokens;
}

static int64_t recount_owed(const struct running *running, int64_t cap)
{
	int64_t owed = 0;

	list_for_each(link, &running->rows)
		owed += min64(owed_by(running, running_request(link)), cap);
	return owed;
}

int64_t running_owed(const struct running *running)
{
	if (running->long_rows)
		return recount_owed(running, OWED_CAP);
	return running->owed;
}

void running_check(const struct running *running, int64_t margin)
{
	struct running sums = { 0 };
	int64_t growth = 0;

	list_for_each(link, &running->rows) {
		const struct request *request = running_request(link);
		int64_t kv_tokens = running_kv_tokens(running, request);
		int64_t held = running_held(running, request);

		INVARIANT(request->phase == PHASE_RUNNING);
		INVARIANT(heap_holds(&request->row.finishing) !=
			  list_linked(&request->in_pass));
		INVARIANT(owed_by(running, request) > 0 ||
			  request->output_target == 0);
		INVARIANT(kv_tokens <= held);
		INVARIANT(held <= request->prompt->tokens +
					  max64(request->output_target, 1) +
					  margin);
		sums.count++;
		if (request->row.parked)
			continue;
		sums.riders++;
		sums.keys += kv_tokens;
		if (list_linked(&request->row.loose))
			continue;
		sums.in_step++;
		if (held % running->block_size == 0)
			growth += running->block_size;
	}
	INVARIANT(sums.count == running->count);
	INVARIANT(sums.riders == running->riders);
	INVARIANT(sums.keys == running->keys);
	INVARIANT(sums.in_step == running->in_step);
	INVARIANT(growth == growth_by(running, 1));
	INVARIANT(recount_owed(running, INT64_MAX) == running->owed);
	INVARIANT(recount_owed(running, OWED_CAP) == running_owed(running));
}
