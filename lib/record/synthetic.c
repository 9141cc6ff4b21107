#include "record/synthetic.h"

#include <inttypes.h>

#include "base/alloc.h"
#include "base/deck.h"
#include "base/random.h"
#include "record/scaler.h"

/* What is drawn at random. Each has a stream of its own. */
enum draw {
	DRAW_INPUT,
	DRAW_OUTPUT,
	DRAW_IMAGES,
	DRAW_GROUP,
	DRAW_ARRIVAL,
	DRAWS
};

/* One size of one kind of request. */
struct slot {
	struct image_record image; /* without an id */
	int64_t count;
	int64_t pool_size; /* UNSET if each image is unique */
	int64_t drawn;	   /* from its pool; see pool_of() */
};

/* The prompts' or the replies' lengths in one phase: warm-up or measured. */
struct lengths {
	const struct length *length;
	struct deck deck; /* empty in a phase too long to be dealt from one */
};

struct synthetic {
	const struct traffic *traffic;
	struct random random[DRAWS];
	struct lengths inputs, outputs;
	double gap_scale; /* on each random gap between arrivals */

	/* The latest request, and the memory that it points to. */
	struct request_record request;
	VECTOR(struct image_record) images;
	uint64_t prefix_id;
	char session_id[24];
	struct scaler scaler; /* used only if the traffic has a scale */

	/* A single request counts as a session of one turn. */
	int64_t sessions;      /* begun so far, with those of the warm-up */
	int64_t sessions_left; /* to begin in this phase: warm-up or measured */
	int64_t turns_left;    /* in the latest session */
	double elapsed_gaps;   /* the next arrival, in units of the mean gap */

	/* These are used only under a schedule. */
	struct schedule_cursor cursor;
	double scheduled_ms; /* the latest arrival */
	int64_t pinned_gaps; /* those of pin_gaps()'s series still to draw */

	const struct image_kind *kinds;
	size_t kind_count;
	VECTOR(struct slot) slots; /* those of all the kinds, in order */
	size_t *first_slots;	   /* of each kind, and then their count */
	uint64_t pool_ids;	   /* the ids set aside for each pool */
};

/* Returns the variance of the logarithms of a lognormal's values. */
static double log_variance(const struct lognormal *lognormal)
{
	double spread = lognormal->std / lognormal->mean;

	return log1p(spread * spread);
}

static int64_t whole_tokens(double tokens)
{
	return llround(fmax(1, fmin(tokens, TOKENS_MAX)));
}

static void begin_lengths(struct lengths *lengths, const struct length *length,
			  int64_t requests)
{
	lengths->length = length;
	if (requests > DECK_MAX)
		return;
	/* Half a token beyond each end rounds to that end. */
	if (length->uniform.count)
		deck_fill_uniform(&lengths->deck, requests,
				  (double)length->uniform.items[0] - 0.5,
				  (double)length->uniform.items[1] + 0.5);
	else if (length->lognormal)
		deck_fill_lognormal(&lengths->deck, requests,
				    length->lognormal->mean,
				    sqrt(log_variance(length->lognormal)));
}

static int64_t draw_length(struct lengths *lengths, struct random *random)
{
	const struct length *length = lengths->length;

	if (lengths->deck.left > 0)
		return whole_tokens(deck_deal(&lengths->deck, random));
	if (length->uniform.count)
		return random_between(random, length->uniform.items[0],
				      length->uniform.items[1]);
	if (!length->lognormal)
		return length->fixed;

	double variance = log_variance(length->lognormal);

	return whole_tokens(
		length->lognormal->mean *
		exp(sqrt(variance) * random_normal(random) - variance / 2));
}

/* Picks a kind of image, with a chance in proportion to its weight. */
static const struct image_kind *draw_kind(struct synthetic *generator)
{
	const struct image_kind *kind = generator->kinds;
	const struct image_kind *last = kind + generator->kind_count - 1;
	double total = 0;

	for (const struct image_kind *each = kind; each <= last; each++)
		total += each->weight;

	double point = total * random_unit(&generator->random[DRAW_IMAGES]);

	while (kind < last && point >= kind->weight)
		point -= kind++->weight;
	return kind;
}

/* Slots of one size share a pool, which has the index of the first of them. */
static size_t pool_of(const struct synthetic *generator,
		      const struct slot *slot)
{
	const struct image_record *image = &slot->image;

	for (size_t i = 0;; i++) {
		const struct slot *other = &generator->slots.items[i];

		if (other->image.width == image->width &&
		    other->image.height == image->height &&
		    other->image.frames == image->frames &&
		    other->image.seconds == image->seconds &&
		    other->pool_size == slot->pool_size)
			return i;
	}
}

static void draw_slot(struct synthetic *generator, const struct slot *slot)
{
	struct image_record image = slot->image;
	size_t pool = slot->pool_size == UNSET ? 0 : pool_of(generator, slot);

	for (int64_t i = 0; i < slot->count; i++) {
		if (slot->pool_size != UNSET) {
			int64_t member = generator->slots.items[pool].drawn++ %
					 slot->pool_size;

			image.id.value =
				pool * generator->pool_ids + (uint64_t)member;
			image.id.set = true;
		}
		VECTOR_PUSH(generator->images, image);
	}
}

static void draw_images(struct synthetic *generator)
{
	struct request_record *request = &generator->request;
	const size_t *first =
		&generator
			 ->first_slots[draw_kind(generator) - generator->kinds];

	generator->images.count = 0;
	for (size_t i = first[0]; i < first[1]; i++)
		draw_slot(generator, &generator->slots.items[i]);
	request->images.items = generator->images.items;
	request->images.count = generator->images.count;
	request->images_at = UNSET;
	request->add_template = false;
	if (request->images.count)
		traffic_place_images(&generator->traffic->source, request);
}

static void list_slots(struct synthetic *generator)
{
	generator->first_slots =
		xcalloc(generator->kind_count + 1, sizeof(size_t));
	for (size_t i = 0; i < generator->kind_count; i++) {
		const struct image_kind *kind = &generator->kinds[i];

		for (size_t k = 0; k < image_kind_sizes(kind); k++) {
			struct image_size size = image_kind_size(kind, k);
			struct slot slot = {
				.image = image_size_record(&size),
				.count = size.count,
				.pool_size = traffic_image_pool(
					generator->traffic, kind, k),
			};

			if (slot.pool_size > (int64_t)generator->pool_ids)
				generator->pool_ids = (uint64_t)slot.pool_size;
			VECTOR_PUSH(generator->slots, slot);
		}
		generator->first_slots[i + 1] = generator->slots.count;
	}
}

/* One hash id names the whole prefix, however long it is. */
static void set_prefix(struct synthetic *generator, int64_t id, int64_t tokens)
{
	struct request_record *request = &generator->request;

	generator->prefix_id = (uint64_t)id;
	if (tokens > 0) {
		request->hash_ids =
			(struct id_list){ .items = &generator->prefix_id,
					  .count = 1 };
		request->block_size = tokens;
	} else {
		request->hash_ids = (struct id_list){ 0 };
		request->block_size = UNSET;
	}
}

static void draw_lengths(struct synthetic *generator)
{
	struct request_record *request = &generator->request;

	request->input_tokens =
		draw_length(&generator->inputs, &generator->random[DRAW_INPUT]);
	request->output_tokens = draw_length(&generator->outputs,
					     &generator->random[DRAW_OUTPUT]);
}

static void make_single(struct synthetic *generator)
{
	const struct source *source = &generator->traffic->source;

	set_prefix(generator, 0, source->cached_prefix_tokens);
	draw_lengths(generator);
	if (generator->kind_count)
		draw_images(generator);
}

static void make_first_turn(struct synthetic *generator)
{
	const struct source *source = &generator->traffic->source;
	const struct session_shape *shape = &source->session;
	struct request_record *request = &generator->request;
	int length =
		snprintf(generator->session_id, sizeof(generator->session_id),
			 "\"%" PRId64 "\"", generator->sessions);
	int64_t group = random_between(&generator->random[DRAW_GROUP], 1,
				       max64(1, shape->prefix_groups));
	double mean_tokens = length_mean(&source->new_input_tokens_per_turn);

	request->session_id = (struct label){ .json = generator->session_id,
					      .length = (size_t)length };
	request->delay_ns = UNSET;
	request->extends = false;
	set_prefix(generator, group,
		   llrint(shape->shared_prefix_ratio * mean_tokens));
	draw_lengths(generator);
	generator->turns_left = shape->turns - 1;
}

static void make_later_turn(struct synthetic *generator)
{
	const struct source *source = &generator->traffic->source;
	struct request_record *request = &generator->request;

	request->arrival_ns = UNSET;
	request->delay_ns = ns_from_ms(source->session.inter_turn_delay_ms);
	request->extends = true;
	set_prefix(generator, 0, 0);
	draw_lengths(generator);
	generator->turns_left--;
}

/*
 * Returns the factor that makes the next gaps of a Poisson load average exactly
 * 1. It draws them from a copy of their stream.
 */
static double gap_scale(const struct synthetic *generator, int64_t gaps)
{
	const struct load *load = &generator->traffic->load;
	struct random random = generator->random[DRAW_ARRIVAL];
	double sum = 0;

	if (load->type != LOAD_POISSON)
		return 1;
	for (int64_t i = 0; i < gaps; i++)
		sum += random_gamma(&random, load->burstiness);
	/* A few very bursty gaps can all be as good as 0. */
	if (sum < 1e-9)
		return 1;
	return (double)gaps / sum;
}

/*
 * Makes each long series of gaps take exactly its expected time, so that a
 * schedule's last request comes before its end.
 */
static void pin_gaps(struct synthetic *generator)
{
	const int64_t series = 1 << 16;

	if (generator->pinned_gaps == 0) {
		generator->pinned_gaps = generator->sessions_left < 2 * series
						 ? generator->sessions_left
						 : series;
		generator->gap_scale =
			gap_scale(generator, generator->pinned_gaps);
	}
	generator->pinned_gaps--;
}

/* A schedule stretches time, so that a mean gap is one arrival at its rate. */
static double next_arrival_ms(struct synthetic *generator)
{
	const struct traffic *traffic = generator->traffic;

	if (!traffic->load.schedule.count)
		return generator->elapsed_gaps * 1000 / traffic_rate(traffic);
	pin_gaps(generator);

	double ms = 1000 * traffic_scheduled_seconds(traffic,
						     generator->elapsed_gaps,
						     &generator->cursor);

	/* Rounding must not put two close arrivals out of order. */
	generator->scheduled_ms = fmax(generator->scheduled_ms, ms);
	return generator->scheduled_ms;
}

/* Times the request, and draws the gap to the next. The first is at 0. */
static bool set_arrival(struct synthetic *generator, struct error *error)
{
	const struct load *load = &generator->traffic->load;
	double ms = next_arrival_ms(generator);

	if (ms > (double)TIME_MAX_MS) {
		error_key(error, "traffic.load",
			  "arrivals run past %" PRId64 " ms", TIME_MAX_MS);
		return error_hint(error,
				  "raise the rate, or send fewer requests");
	}
	generator->request.arrival_ns = ns_from_ms(ms);
	if (load->type == LOAD_CONSTANT_RATE)
		generator->elapsed_gaps += 1;
	else
		generator->elapsed_gaps +=
			generator->gap_scale *
			random_gamma(&generator->random[DRAW_ARRIVAL],
				     load->burstiness);
	return true;
}

static bool begin_session(struct synthetic *generator, struct error *error)
{
	const struct traffic *traffic = generator->traffic;
	bool timed = !generator->request.warmup &&
		     traffic->load.type != LOAD_CONCURRENCY;

	if (timed && !set_arrival(generator, error))
		return false;
	if (traffic->source.type == SOURCE_SESSION)
		make_first_turn(generator);
	else
		make_single(generator);
	generator->sessions++;
	generator->sessions_left--;
	return true;
}

/* The warm-up takes the odd random streams, and the measured phase the even. */
static void begin_phase(struct synthetic *generator, int64_t sessions,
			bool warmup)
{
	const struct traffic *traffic = generator->traffic;
	const struct source *source = &traffic->source;
	int64_t requests = sessions * traffic_turns(traffic);

	for (uint64_t draw = 0; draw < DRAWS; draw++) {
		int64_t seed = draw == DRAW_ARRIVAL ? traffic->load.seed
						    : traffic->source.seed;
		uint64_t stream = warmup ? 2 * draw + 1 : 2 * draw;

		generator->random[draw] = random_stream((uint64_t)seed, stream);
	}
	if (source->type == SOURCE_SESSION) {
		begin_lengths(&generator->inputs,
			      &source->new_input_tokens_per_turn, requests);
		begin_lengths(&generator->outputs,
			      &source->output_tokens_per_turn, requests);
	} else {
		begin_lengths(&generator->inputs, &source->input_tokens,
			      requests);
		begin_lengths(&generator->outputs, &source->output_tokens,
			      requests);
	}
	/* A short run is sent at exactly its rate. */
	generator->gap_scale =
		sessions > DECK_MAX ? 1 : gap_scale(generator, sessions - 1);
	generator->request.warmup = warmup;
	generator->sessions_left = sessions;
}

static bool next_request(void *context, const struct request_record **request,
			 struct error *error)
{
	struct synthetic *generator = context;

	*request = NULL;
	if (generator->turns_left > 0) {
		make_later_turn(generator);
	} else {
		if (generator->request.warmup && generator->sessions_left <= 0)
			begin_phase(generator,
				    traffic_count(generator->traffic), false);
		if (generator->sessions_left <= 0)
			return true;
		if (!begin_session(generator, error))
			return false;
	}
	generator->request.id++;
	*request = &generator->request;
	if (generator->traffic->scale)
		*request = scaler_apply(&generator->scaler, *request);
	return true;
}

struct synthetic *synthetic_new(const struct traffic *traffic)
{
	struct synthetic *generator = xcalloc(1, sizeof(*generator));

	generator->traffic = traffic;
	flat_clear(&request_table, &generator->request);
	generator->request.id = -1; /* so that the first request gets 0 */
	generator->kinds = traffic_image_kinds(traffic, &generator->kind_count);
	generator->scaler.factors = traffic_factors(traffic);
	generator->scaler.factors.images = 1; /* the kinds are scaled already */
	list_slots(generator);
	begin_phase(generator, traffic->load.warmup_requests, true);
	return generator;
}

void synthetic_free(struct synthetic *generator)
{
	if (!generator)
		return;
	scaler_release(&generator->scaler);
	free(generator->first_slots);
	free(generator->slots.items);
	free(generator->images.items);
	free(generator);
}

struct request_source synthetic_source(struct synthetic *generator)
{
	return (struct request_source){ .next = next_request,
					.context = generator };
}
