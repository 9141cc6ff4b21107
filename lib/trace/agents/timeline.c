#include "trace/agents/timeline.h"

#include "base/hash.h"
#include "base/heap.h"
#include "base/invariant.h"

enum {
	/*
	 * A request waits for at most this many that ran side by side, the last
	 * to end. Waiting for all could take a quadratic number of entries.
	 */
	SIDE_BY_SIDE_MAX = 32
};

/* A request in its agent's order. */
struct step {
	struct agent_request *item;
	struct heap_node running;
};

/* The requests of one agent, by their start. */
struct steps {
	struct step *items;
	size_t count;
};

/* The start of a prompt, and the last request to end that had it. */
struct prefix {
	struct hash_node node;
	const struct agent_request *item;
};

/* What one agent's requests have done by some moment of the recording. */
struct past {
	VECTOR(const struct step *) ended; /* by their end */
	const struct step *newest;	   /* the last of those to start */
	size_t most_ids; /* in a prompt of those, the last to end aside */

	/* The prefixes of the first few that ended. They are added on demand.
	 */
	size_t remembered;
	struct hash_table prefixes;
	struct arena nodes;
};

static void add_wait(struct agent_request *waiter,
		     const struct agent_request *awaited, enum trigger on,
		     int64_t delay_ns, struct arena *arena)
{
	struct request_record *request = &waiter->request;
	size_t count = request->after.count;

	/* The list doubles whenever its length is 0 or a power of two. */
	if (!(count & (count - 1))) {
		struct dependency_record *grown = arena_alloc(
			arena, (count ? 2 * count : 1) * sizeof(*grown));

		for (size_t i = 0; i < count; i++)
			grown[i] = request->after.items[i];
		request->after.items = grown;
	}
	request->after.items[request->after.count++] =
		(struct dependency_record){ .id = awaited->request.request_id,
					    .on = (int)on,
					    .delay_ns = delay_ns };
}

static void follow(struct agent_request *later,
		   const struct agent_request *earlier, struct arena *arena)
{
	if (earlier->end_ns <= later->start_ns)
		add_wait(later, earlier, TRIGGER_COMPLETION,
			 later->start_ns - earlier->end_ns, arena);
	else
		add_wait(later, earlier, TRIGGER_DISPATCH,
			 later->start_ns - earlier->start_ns, arena);
}

static const struct agent_request *last_ended(const struct past *past)
{
	return past->ended.items[past->ended.count - 1]->item;
}

static void add_ended(struct past *past, const struct step *step)
{
	if (past->newest &&
	    last_ended(past)->request.hash_ids.count > past->most_ids)
		past->most_ids = last_ended(past)->request.hash_ids.count;
	VECTOR_PUSH(past->ended, step);
	if (!past->newest || step > past->newest)
		past->newest = step;
}

static size_t shared_length(struct id_list a, struct id_list b)
{
	size_t length = 0;

	if (a.items == b.items)
		return a.count < b.count ? a.count : b.count;
	while (length < a.count && length < b.count &&
	       a.items[length] == b.items[length])
		length++;
	return length;
}

static void remember_prefixes(struct past *past,
			      const struct agent_request *item)
{
	struct id_list ids = item->request.hash_ids;
	uint64_t hash = 0;

	for (size_t i = 0; i < ids.count; i++) {
		hash = hash_pair(hash + 1, ids.items[i]);

		struct hash_node *node = hash_first(&past->prefixes, hash);

		if (!node) {
			struct prefix *prefix =
				arena_alloc(&past->nodes, sizeof(*prefix));

			node = &prefix->node;
			hash_insert(&past->prefixes, node, hash);
		}
		CONTAINER_OF(node, struct prefix, node)->item = item;
	}
}

/* Returns the ended request that shares the longest prefix, or NULL. */
static const struct agent_request *most_alike(struct past *past,
					      struct id_list ids)
{
	size_t shared = shared_length(last_ended(past)->request.hash_ids, ids);
	const struct agent_request *found = NULL;
	uint64_t hash = 0;

	/* In a growing conversation, no earlier prompt is long enough to win.
	 */
	if (shared && shared >= past->most_ids)
		return last_ended(past);
	while (past->remembered < past->ended.count)
		remember_prefixes(past,
				  past->ended.items[past->remembered++]->item);
	for (size_t i = 0; i < ids.count; i++) {
		hash = hash_pair(hash + 1, ids.items[i]);

		struct hash_node *node = hash_first(&past->prefixes, hash);

		if (!node)
			break;
		found = CONTAINER_OF(node, struct prefix, node)->item;
	}
	return found;
}

/* Makes a request wait for its agent's ended requests. There must be one. */
static void follow_past(struct agent_request *item, struct past *past,
			enum continuation continuation, struct arena *arena)
{
	size_t count = past->ended.count;
	const struct agent_request *continued = last_ended(past);

	INVARIANT(continued);
	if (continuation == CONTINUES_PREFIX && item->request.hash_ids.count)
		continued = most_alike(past, item->request.hash_ids);
	if (continued)
		follow(item, continued, arena);
	for (size_t back = 1; back <= count && back <= SIDE_BY_SIDE_MAX;
	     back++) {
		const struct step *step = past->ended.items[count - back];

		/* The newest has waited for this one, and all before it. */
		if (step != past->newest &&
		    step->item->end_ns <= past->newest->item->start_ns)
			break;
		if (step->item != continued)
			add_wait(item, step->item, TRIGGER_COMPLETION, 0,
				 arena);
	}
}

/* origin is the parent's request that started the agent, and may be NULL. */
static void link_agent(struct steps steps, const struct agent_request *origin,
		       enum continuation continuation, struct arena *arena)
{
	struct past past = { 0 };
	struct heap running = { 0 };

	for (size_t i = 0; i < steps.count; i++) {
		struct agent_request *item = steps.items[i].item;
		struct heap_node *node;

		while ((node = heap_pop_until(&running, item->start_ns)))
			add_ended(&past,
				  CONTAINER_OF(node, struct step, running));
		if (past.newest)
			follow_past(item, &past, continuation, arena);
		else if (origin)
			follow(item, origin, arena);
		heap_set(&running, &steps.items[i].running, item->end_ns,
			 (int64_t)i);
	}
	free(past.ended.items);
	hash_release(&past.prefixes);
	arena_release(&past.nodes);
}

/* Returns how many of the steps start before the moment. */
static size_t count_before(struct steps steps, int64_t moment_ns)
{
	size_t low = 0, high = steps.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (steps.items[middle].item->start_ns < moment_ns)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/*
 * Makes a subagent's parent wait for it, and returns the parent's request that
 * started it, or NULL if the parent had sent none by then.
 */
static const struct agent_request *link_parent(const struct agent *agent,
					       struct steps own,
					       struct steps parents,
					       struct arena *arena)
{
	const struct agent_request *last = own.items[0].item;
	int64_t start_ns = last->start_ns;

	if (agent->start_ns != UNSET)
		start_ns = min64(start_ns, agent->start_ns);
	for (size_t i = 1; i < own.count; i++)
		if (own.items[i].item->end_ns >= last->end_ns)
			last = own.items[i].item;

	size_t sent = count_before(parents, start_ns + 1);
	size_t next = count_before(parents, max64(last->end_ns, agent->end_ns));

	if (next < sent)
		next = sent;
	if (!agent->detached && next < parents.count)
		follow(parents.items[next].item, last, arena);
	return sent ? parents.items[sent - 1].item : NULL;
}

static int by_agent_and_start(const void *left, const void *right)
{
	const struct agent_request *a = ((const struct step *)left)->item;
	const struct agent_request *b = ((const struct step *)right)->item;

	if (a->agent != b->agent)
		return compare64((int64_t)a->agent, (int64_t)b->agent);
	if (a->start_ns != b->start_ns)
		return compare64(a->start_ns, b->start_ns);
	return compare64((int64_t)a->position, (int64_t)b->position);
}

void timeline_link(struct agent_trace *trace, const struct agents *agents,
		   enum continuation continuation)
{
	size_t count = trace->requests.count;
	struct step *all = xcalloc(count, sizeof(*all));
	struct steps *of_agent = xcalloc(agents->count, sizeof(*of_agent));

	for (size_t i = 0; i < count; i++)
		all[i].item = &trace->requests.items[i];
	qsort(all, count, sizeof(*all), by_agent_and_start);
	for (size_t i = 0; i < count; i++) {
		struct steps *steps = &of_agent[all[i].item->agent];

		if (!steps->count++)
			steps->items = &all[i];
	}
	for (size_t i = 0; i < agents->count; i++) {
		const struct agent *agent = &agents->items[i];
		const struct agent_request *origin = NULL;

		if (agent->parent != UNSET && of_agent[i].count)
			origin = link_parent(agent, of_agent[i],
					     of_agent[agent->parent],
					     trace->arena);
		link_agent(of_agent[i], origin, continuation, trace->arena);
	}
	free(of_agent);
	free(all);
}
