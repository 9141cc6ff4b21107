#include "replay/cluster/encoder_pool.h"

#include "base/alloc.h"
#include "record/engine_rules.h"
#include "replay/cluster/frontend.h"
#include "replay/cluster/timeline.h"

/* The consecutive images of one prompt that go to one server. */
struct part {
	struct encoding *owner;
	size_t server;	 /* its index */
	size_t from, to; /* the range of the prompt's runs */
	int64_t outputs;
	struct image_totals totals;
	int64_t ready_ns;   /* no batch takes it before this */
	struct link link;   /* in one of that server's lists */
	struct timer timer; /* while it travels */
};

struct server {
	struct link queue, batch, travelling;
	bool available;
	struct timer timer;
	int64_t busy_ns; /* the time of the present batch */
	/* When each step before a batch will have caught up. */
	int64_t received_ns, decoded_ns, processed_ns;
	int64_t sent_ns; /* when all that it has encoded will have left */
	struct step work;
};

static timer_callback start_batch, end_batch;

void encoder_pool_init(struct encoder_pool *pool,
		       const struct encoder_spec *spec, struct clock *clock)
{
	*pool = (struct encoder_pool){
		.spec = spec,
		.clock = clock,
		.available_servers = (size_t)spec->replicas,
		.encoder = encoder_new(&spec->vision),
		.servers =
			xcalloc((size_t)spec->replicas, sizeof(struct server)),
	};
	for (int64_t i = 0; i < spec->replicas; i++) {
		list_init(&pool->servers[i].queue);
		list_init(&pool->servers[i].batch);
		list_init(&pool->servers[i].travelling);
		pool->servers[i].available = true;
	}
	clock_on(clock, TIMER_ENCODE, start_batch, pool);
	clock_on(clock, TIMER_ENCODED, end_batch, pool);
}

void encoder_pool_release(struct encoder_pool *pool)
{
	encoder_free(pool->encoder);
	free(pool->servers);
}

void encoder_pool_set_available(struct encoder_pool *pool, size_t server,
				bool available)
{
	pool->available_servers -= pool->servers[server].available;
	pool->servers[server].available = available;
	pool->available_servers += available;
}

struct encoding *encoder_pool_any_on(const struct encoder_pool *pool,
				     size_t server)
{
	const struct server *at = &pool->servers[server];
	const struct link *lists[] = { &at->travelling, &at->batch,
				       &at->queue };

	for (size_t i = 0; i < COUNT_OF(lists); i++)
		if (!list_empty(lists[i]))
			return CONTAINER_OF(lists[i]->next, struct part, link)
				->owner;
	return NULL;
}

void encoder_pool_reset(struct encoder_pool *pool, size_t server)
{
	struct server *at = &pool->servers[server];

	clock_unset(pool->clock, &at->timer);
	at->received_ns = at->decoded_ns = at->processed_ns = at->sent_ns = 0;
}

size_t encoding_server(const struct encoding *encoding, size_t part)
{
	return encoding->parts[part].server;
}

static void set_server(struct encoder_pool *pool, struct server *server,
		       int64_t after_ns, enum timer_kind kind)
{
	clock_set(pool->clock, &server->timer, pool->clock->now_ns + after_ns,
		  kind, server - pool->servers);
}

static void add_images(struct encoder_pool *pool, const struct prompt *prompt,
		       size_t from, size_t to)
{
	for (; from < to; from++)
		if (prompt_run(prompt, from).content.image_tokens)
			encoder_add(pool->encoder,
				    *prompt_run(prompt, from).image);
}

static void count_work(struct step *total, const struct step *work)
{
	total->images += work->images;
	total->image_outputs += work->image_outputs;
	total->patches += work->patches;
	total->patch_pairs += work->patch_pairs;
}

static bool prepares_ahead(const struct encoder_spec *spec)
{
	return spec->preparation && spec->preparation->ahead;
}

/*
 * Books the CPU work that comes before a new part can join a batch, and returns
 * when it ends. Parts are read one at a time, so an idle server starts on the
 * first of a burst alone.
 */
static int64_t prepare(struct encoder_pool *pool, struct server *server,
		       const struct part *part)
{
	const struct clock *clock = pool->clock;
	struct preparation_times times =
		preparation_times(pool->spec->preparation, part->totals);

	server->received_ns = clock_after(clock, server->received_ns,
					  cost_whole_ns(times.receive_ms));
	if (!prepares_ahead(pool->spec))
		return server->received_ns;
	server->decoded_ns = clock_after(
		clock, max64(server->decoded_ns, server->received_ns),
		cost_whole_ns(times.decode_share_ms));

	/* A part of few images cannot use all the threads. */
	int64_t decoded_ns =
		max64(server->decoded_ns,
		      server->received_ns + cost_whole_ns(times.decode_ms));

	server->processed_ns =
		clock_after(clock, max64(server->processed_ns, decoded_ns),
			    cost_whole_ns(times.process_ms));
	return server->processed_ns;
}

static void count_run(struct image_totals *totals, struct run run)
{
	if (!run.content.image_tokens)
		return;
	totals->images++;
	totals->pixels +=
		(double)run.image->pixels * fmax(1, run.image->frames);
	totals->patches += (double)image_patches(run.image);
}

/* Gives a part the next images of a prompt, from part->from on. */
static void fill_part(struct part *part, const struct prompt *prompt,
		      size_t images)
{
	for (part->to = part->from; images; part->to++) {
		struct run run = prompt_run(prompt, part->to);

		if (run.content.image_tokens)
			images--;
		part->outputs += run.image->outputs;
		count_run(&part->totals, run);
	}
}

/* Returns the first available server from this index on, going round. */
static size_t available_from(const struct encoder_pool *pool, size_t server)
{
	size_t count = (size_t)pool->spec->replicas;

	while (!pool->servers[server % count].available)
		server++;
	return server % count;
}

/*
 * Splits a request's images evenly among the servers; the first parts get any
 * remainder. Each request starts one server later than the one before.
 */
void encoder_pool_enter(struct encoder_pool *pool, struct encoding *encoding,
			const struct prompt *prompt, int64_t position)
{
	size_t servers = pool->available_servers;
	size_t index = available_from(pool, pool->next_server);
	size_t images = (size_t)prompt->images;
	size_t run = 0;

	*encoding = (struct encoding){ .prompt = prompt, .position = position };
	pool->next_server = index + 1;
	encoding->count = encoding->queued = encoding->left =
		images < servers ? images : servers;
	encoding->parts = xcalloc(encoding->count, sizeof(struct part));
	for (size_t i = 0; i < encoding->count; i++) {
		struct part *part = &encoding->parts[i];
		struct server *server = &pool->servers[index];
		size_t share = images / servers;

		if (i < images % servers)
			share++;
		*part = (struct part){ .owner = encoding,
				       .server = index,
				       .from = run };
		fill_part(part, prompt, share);
		run = part->to;
		part->ready_ns = prepare(pool, server, part);
		list_append(&server->queue, &part->link);
		if (!timer_is_set(&server->timer))
			set_server(pool, server, 0, TIMER_ENCODE);
		index = available_from(pool, index + 1);
	}
}

void encoder_pool_count(struct encoder_pool *pool, const struct prompt *prompt)
{
	struct step work = { 0 };

	pool->tally.requests++;
	if (!prompt->images)
		return;
	pool->tally.image_requests++;
	if (pool->spec->mode == ENCODER_NATIVE)
		return;
	for (size_t i = 0; i < prompt->count; i++)
		count_run(&pool->tally.totals, prompt_run(prompt, i));
	add_images(pool, prompt, 0, prompt->count);
	encoder_run(pool->encoder, &work);
	count_work(&pool->tally.work, &work);
}

void encoder_pool_withdraw(struct encoder_pool *pool, struct encoding *encoding)
{
	if (!encoding->parts)
		return;
	for (struct part *part = encoding->parts;
	     part < encoding->parts + encoding->count; part++) {
		clock_unset(pool->clock, &part->timer);
		if (list_linked(&part->link))
			list_remove(&part->link);
	}
	if (!encoding->queued)
		pool->serving--;
	free(encoding->parts);
	*encoding = (struct encoding){ 0 };
}

/* Returns the CPU time that a server spends on its batch before the tower. */
static double preprocess_ms(const struct encoder_spec *spec,
			    const struct server *server)
{
	struct image_totals all = { 0 };
	double ms = 0;

	if (prepares_ahead(spec))
		return 0;
	list_for_each(link, &server->batch) {
		const struct part *part = CONTAINER_OF(link, struct part, link);

		all.images += part->totals.images;
		all.pixels += part->totals.pixels;
		all.patches += part->totals.patches;
		if (prices_by_image(spec->image_costs))
			ms += frontend_images_ms(spec->image_costs, 0,
						 part->owner->prompt,
						 part->from, part->to);
		else
			ms += part->totals.images * spec->preprocess_ms;
	}

	struct preparation_times times =
		preparation_times(spec->preparation, all);

	return ms + times.decode_ms + times.process_ms;
}

/* Starts on the parts that are ready, or waits for the first to be. */
static void start_batch(void *owner, struct timer *timer)
{
	struct encoder_pool *pool = owner;
	struct server *server = CONTAINER_OF(timer, struct server, timer);
	const struct encoder_spec *spec = pool->spec;
	int64_t wait_ns = 0;

	for (int64_t parts = 0;
	     parts < spec->batch_size && !list_empty(&server->queue); parts++) {
		struct part *part =
			CONTAINER_OF(server->queue.next, struct part, link);

		wait_ns = part->ready_ns - pool->clock->now_ns;
		if (wait_ns > 0)
			break;
		add_images(pool, part->owner->prompt, part->from, part->to);
		list_remove(&part->link);
		list_append(&server->batch, &part->link);
		if (--part->owner->queued == 0)
			pool->serving++;
	}
	if (list_empty(&server->batch)) {
		if (wait_ns > 0)
			set_server(pool, server, wait_ns, TIMER_ENCODE);
		return;
	}
	server->work = (struct step){ 0 };
	encoder_run(pool->encoder, &server->work);
	server->busy_ns = cost_whole_ns(preprocess_ms(spec, server)) +
			  cost_encode_ns(&spec->cost, &server->work) +
			  cost_whole_ns(spec->unload_ms *
					(double)server->work.image_outputs);
	set_server(pool, server, server->busy_ns, TIMER_ENCODED);
}

static void end_batch(void *owner, struct timer *timer)
{
	struct encoder_pool *pool = owner;
	struct server *server = CONTAINER_OF(timer, struct server, timer);

	pool->tally.busy_ns += server->busy_ns;
	count_work(&pool->tally.work, &server->work);
	if (pool->timeline)
		timeline_encoding(pool->timeline,
				  (size_t)(server - pool->servers),
				  &server->work, server->busy_ns);
	for (struct link *link; (link = list_shift(&server->batch));) {
		struct part *part = CONTAINER_OF(link, struct part, link);
		double ms = embedding_transfer_ms(pool->spec,
						  (double)part->outputs);

		if (!pool->spec->sends_in_turn)
			server->sent_ns = 0;
		server->sent_ns = clock_after(pool->clock, server->sent_ns,
					      cost_whole_ns(ms));
		list_append(&server->travelling, link);
		clock_set(pool->clock, &part->timer, server->sent_ns,
			  TIMER_EMBEDDING, part->owner->position);
	}
	if (!list_empty(&server->queue))
		set_server(pool, server, 0, TIMER_ENCODE);
}

struct encoding *encoder_pool_deliver(struct encoder_pool *pool,
				      struct timer *timer)
{
	struct part *part = CONTAINER_OF(timer, struct part, timer);
	struct encoding *encoding = part->owner;

	list_remove(&part->link);
	if (--encoding->left)
		return NULL;
	encoder_pool_withdraw(pool, encoding);
	return encoding;
}

struct overlay encoder_pool_overlay(const struct encoder_pool *pool)
{
	const struct encoder_spec *spec = pool->spec;
	const struct encoder_tally *tally = &pool->tally;
	struct overlay overlay = { .latency_ms = 0, .capacity_rps = UNSET };

	if (!tally->image_requests)
		return overlay;

	double batches =
		(double)tally->image_requests / (double)spec->batch_size;
	struct step mean = {
		.images = llround((double)tally->work.images / batches),
		.image_outputs =
			llround((double)tally->work.image_outputs / batches),
		.patches = llround((double)tally->work.patches / batches),
		.patch_pairs = tally->work.patch_pairs / batches,
	};
	struct image_totals totals = {
		.images = tally->totals.images / batches,
		.pixels = tally->totals.pixels / batches,
		.patches = tally->totals.patches / batches,
	};
	double image_share =
		(double)tally->image_requests / (double)tally->requests;
	double ms = analytical_encode_ms(spec, &mean, totals) * image_share;
	double usable = spec->rate_degradation *
			(double)(spec->replicas * spec->batch_size);

	overlay.latency_ms = ms;
	if (ms > 1e-9)
		overlay.capacity_rps = 1000 * usable / ms;
	return overlay;
}
