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
	list_init(&running->just_started);
}

void running_release(struct running *running)
{
	free(running->page_ends);
	free(running->peaks.items);
}

int64_t running_outputs(const struct running *running,
			const struct request *request)
{
	return request->outputs +
	       max64(0, running->observed - request->row.join_step);
}

int64_t running_kv_tokens(const struct running *running,
			  const struct request *request)
{
	if (request->row.parked)
		return request->kv_tokens;
	return request->kv_tokens + running->launched - request->row.join_step;
}

static int64_t owed_by(const struct running *running,
		       const struct request *request)
{
	return request->output_target - running_outputs(running, request);
}

/* Returns the entry of running->page_ends that counts this rider. */
static int64_t page_end_of(const struct running *running,
			   const struct request *request)
{
	if (running->block_size == 1)
		return 0;

	int64_t room = round_up(request->kv_tokens, running->block_size) -
		       request->kv_tokens;

	return (request->row.join_step + room) % running->block_size;
}

/* Adds a request to the sums over riders if sign is 1, or removes it if -1. */
static void count_rider(struct running *running, const struct request *request,
			int sign)
{
	running->riders += sign;
	running->keys += sign * running_kv_tokens(running, request);
	running->page_ends[page_end_of(running, request)] += sign;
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

void running_join(struct running *running, struct request *request,
		  int64_t place)
{
	struct row *row = &request->row;

	*row = (struct row){
		.join_step = running->launched,
		/* The chunk itself gives one token. */
		.last_step =
			running->launched +
			max64(0, request->output_target - request->outputs - 1),
		.place = place,
	};
	list_append(&running->rows, &row->link);
	count_row(running, request, 1);
	count_rider(running, request, 1);
	if (running->parks)
		heap_set(&running->riding, &row->riding, row->last_step, 0);
}

bool running_start(struct running *running, struct request *request,
		   int64_t now_ns)
{
	struct row *row = &request->row;

	INVARIANT(running->observed == row->join_step);
	if (request->output_target > 0) {
		request_note_token(request, running->gaps, now_ns);
		request->outputs++;
		running->owed--;
	}
	if (row->last_step == row->join_step)
		return false;
	heap_set(&running->finishing, &row->finishing, row->last_step,
		 row->place);
	list_append(&running->just_started, &row->just_started);
	return true;
}

static void park(struct running *running, struct request *request)
{
	count_rider(running, request, -1);
	request->kv_tokens = running_kv_tokens(running, request);
	request->row.parked = true;
	heap_remove(&running->riding, &request->row.riding);
}

void running_remove(struct running *running, struct request *request)
{
	struct row *row = &request->row;

	if (!row->parked)
		park(running, request);
	count_row(running, request, -1);
	request->outputs = running_outputs(running, request);
	if (running->observed > row->join_step)
		request->last_token_ns = running->observed_ns;
	/*
	 * The gap that its first step ended is its own, and is noted already.
	 */
	request->longest_gap_ns =
		max64(request->longest_gap_ns,
		      peak_gaps_after(&running->peaks, row->join_step + 1));
	heap_remove(&running->finishing, &row->finishing);
	if (list_linked(&row->just_started))
		list_remove(&row->just_started);
	list_remove(&row->link);
}

void running_move(struct running *running, struct request *request,
		  int64_t place)
{
	struct row *row = &request->row;

	row->place = place;
	if (heap_holds(&row->finishing))
		heap_set(&running->finishing, &row->finishing, row->last_step,
			 place);
}

void running_park(struct running *running)
{
	for (struct heap_node *node;
	     (node = heap_pop_until(&running->riding, running->launched));)
		park(running, REQUEST_OF(node, row.riding));
}

int64_t running_growth(const struct running *running, int64_t steps)
{
	int64_t size = running->block_size;

	if (size == 1)
		return steps * running->riders;
	if (steps == 1)
		return running->page_ends[running->launched % size] * size;

	/* Every rider needs one page in each whole round of size steps. */
	int64_t pages = steps / size * running->riders;
	int64_t step = running->launched % size;

	for (int64_t left = steps % size; left > 0; left--) {
		pages += running->page_ends[step];
		step = step + 1 == size ? 0 : step + 1;
	}
	return pages * size;
}

void running_launch(struct running *running, int64_t steps)
{
	running->launched += steps;
	running->keys += steps * running->riders;
}

/* Keeps the longest gap that the started requests shared up to a step. */
static void note_shared_gap(struct running *running, int64_t step,
			    int64_t gap_ns)
{
	const struct request *oldest = running_request(running->rows.next);

	peak_gaps_add(&running->peaks,
		      (struct peak_gap){ .step = step, .ns = gap_ns },
		      oldest->row.join_step);
}

void running_observe(struct running *running, const int64_t *end_ns,
		     int64_t steps)
{
	int64_t rows = (int64_t)running->finishing.count;
	/* The rows whose previous token came from the previous step. */
	int64_t steady_rows = rows;

	for (struct link *link; (link = list_shift(&running->just_started));
	     steady_rows--)
		request_note_token(REQUEST_OF(link, row.just_started),
				   running->gaps, end_ns[0]);
	if (steady_rows) {
		int64_t gap_ns = end_ns[0] - running->observed_ns;

		histogram_add(running->gaps, gap_ns, steady_rows);
		note_shared_gap(running, running->observed + 1, gap_ns);
	}
	/* No request joins or leaves among these steps, so one gap will do. */
	if (rows && steps > 1) {
		int64_t longest_ns = histogram_add_gaps(running->gaps, end_ns,
							(size_t)steps, rows);

		note_shared_gap(running, running->observed + steps, longest_ns);
	}
	running->observed += steps;
	running->observed_ns = end_ns[steps - 1];
	running->owed -= steps * rows;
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

	int64_t steps = first->key - running->observed - 1;

	if (running->parks)
		return min64(steps, first->key - running->launched);
	return steps;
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

void running_check(const struct running *running)
{
	struct running sums = { 0 };
	int64_t growth = 0;

	list_for_each(link, &running->rows) {
		const struct request *request = running_request(link);
		int64_t kv_tokens = running_kv_tokens(running, request);

		INVARIANT(request->phase == PHASE_RUNNING);
		INVARIANT(heap_holds(&request->row.finishing) !=
			  list_linked(&request->in_pass));
		INVARIANT(owed_by(running, request) > 0 ||
			  request->output_target == 0);
		INVARIANT(kv_tokens <=
			  request->prompt->tokens +
				  max64(request->output_target, 1));
		sums.count++;
		if (request->row.parked)
			continue;
		sums.riders++;
		sums.keys += kv_tokens;
		if (kv_tokens % running->block_size == 0)
			growth += running->block_size;
	}
	INVARIANT(sums.count == running->count);
	INVARIANT(sums.riders == running->riders);
	INVARIANT(sums.keys == running->keys);
	INVARIANT(growth == running_growth(running, 1));
	INVARIANT(recount_owed(running, INT64_MAX) == running->owed);
	INVARIANT(recount_owed(running, OWED_CAP) == running_owed(running));
}
