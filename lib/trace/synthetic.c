#include "trace/synthetic.h"

#include <inttypes.h>

#include "base/alloc.h"
#include "base/random.h"
#include "record/request.h"

enum draw {
	DRAW_INPUT,
	DRAW_OUTPUT,
	DRAW_IMAGES,
	DRAW_GROUP,
	DRAW_ARRIVAL,
	DRAWS
};

struct generator {
	const struct traffic *traffic;
	struct output *output;
	struct request_record request;
	int64_t sessions; /* so far; a single request counts as one */

	struct random random[DRAWS];
	double elapsed_gaps; /* in units of the mean gap */

	const struct image_kind *kinds;
	size_t kind_count;
	int64_t *images_drawn; /* of each size */
	VECTOR(struct image_record) images;
	uint64_t prefix_id;
	char session_id[24];
};

static int64_t draw_length(const struct length *length, struct random *random)
{
	if (length->uniform.count)
		return random_between(random, length->uniform.items[0],
				      length->uniform.items[1]);
	if (!length->lognormal)
		return length->fixed;

	double spread = length->lognormal->std / length->lognormal->mean;
	double variance = log1p(spread * spread);
	double tokens =
		length->lognormal->mean *
		exp(sqrt(variance) * random_normal(random) - variance / 2);

	return llround(fmax(1, fmin(tokens, TOKENS_MAX)));
}

static const struct image_kind *draw_kind(struct generator *generator)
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

/* Kinds of one size share a pool, which has the index of the first of them. */
static size_t pool_of(const struct generator *generator,
		      const struct image_kind *kind)
{
	size_t index = 0;

	while (generator->kinds[index].width != kind->width ||
	       generator->kinds[index].height != kind->height)
		index++;
	return index;
}

static void draw_images(struct generator *generator)
{
	const struct image_kind *kind = draw_kind(generator);
	int64_t pool_size = generator->traffic->source.images->identity.pool;
	size_t pool = pool_of(generator, kind);

	generator->images.count = 0;
	for (int64_t i = 0; i < kind->count; i++) {
		struct image_record image = { .width = kind->width,
					      .height = kind->height,
					      .tokens = UNSET };

		if (pool_size != UNSET)
			image.id = (struct content_id){
				(uint64_t)((int64_t)pool * pool_size +
					   generator->images_drawn[pool]++ %
						   pool_size),
				true
			};
		VECTOR_PUSH(generator->images, image);
	}
	generator->request.images.items = generator->images.items;
	generator->request.images.count = generator->images.count;
}

/* One hash id names the whole prefix, however long it is. */
static void set_prefix(struct generator *generator, int64_t id, int64_t tokens)
{
	generator->prefix_id = (uint64_t)id;
	generator->request.hash_ids =
		(struct id_list){ &generator->prefix_id, tokens > 0 };
	generator->request.block_size = tokens > 0 ? tokens : UNSET;
}

static void write_request(struct generator *generator,
			  const struct length *input,
			  const struct length *output)
{
	struct request_record *request = &generator->request;

	request->input_tokens =
		draw_length(input, &generator->random[DRAW_INPUT]);
	request->output_tokens =
		draw_length(output, &generator->random[DRAW_OUTPUT]);
	flat_write(output_buffer(generator->output), &request_table, request);
	output_lines_done(generator->output);
	request->id++;
}

static void write_single(struct generator *generator)
{
	const struct source *source = &generator->traffic->source;

	if (generator->kind_count)
		draw_images(generator);
	set_prefix(generator, 0, source->cached_prefix_tokens);
	write_request(generator, &source->input_tokens, &source->output_tokens);
}

static void write_session(struct generator *generator)
{
	const struct source *source = &generator->traffic->source;
	const struct session_shape *shape = &source->session;
	struct request_record *request = &generator->request;
	int length =
		snprintf(generator->session_id, sizeof(generator->session_id),
			 "\"%" PRId64 "\"", generator->sessions);

	request->session_id =
		(struct label){ generator->session_id, (size_t)length };
	request->delay_ns = UNSET;
	request->extends = false;
	set_prefix(generator,
		   random_between(&generator->random[DRAW_GROUP], 1,
				  max64(1, shape->prefix_groups)),
		   llrint(shape->shared_prefix_ratio *
			  length_mean(&source->new_input_tokens_per_turn)));
	for (int64_t turn = 0; turn < shape->turns; turn++) {
		write_request(generator, &source->new_input_tokens_per_turn,
			      &source->output_tokens_per_turn);
		set_prefix(generator, 0, 0);
		request->arrival_ns = UNSET;
		request->delay_ns = ns_from_ms(shape->inter_turn_delay_ms);
		request->extends = true;
	}
}

/* The first arrival is at 0. */
static bool set_arrival(struct generator *generator, struct error *error)
{
	const struct load *load = &generator->traffic->load;
	double ms = generator->elapsed_gaps * 1000 /
		    traffic_rate(generator->traffic);

	if (ms > (double)TIME_MAX_MS) {
		error_key(error, "traffic.load",
			  "arrivals run past %" PRId64 " ms", TIME_MAX_MS);
		return error_hint(error,
				  "raise the rate, or send fewer requests");
	}
	generator->request.arrival_ns = ns_from_ms(ms);
	generator->elapsed_gaps +=
		load->type != LOAD_CONSTANT_RATE
			? random_gamma(&generator->random[DRAW_ARRIVAL],
				       load->burstiness)
			: 1;
	return true;
}

static bool write_phase(struct generator *generator, int64_t count, bool warmup,
			struct error *error)
{
	const struct traffic *traffic = generator->traffic;
	bool timed = !warmup && traffic->load.type != LOAD_CONCURRENCY;

	for (uint64_t draw = 0; draw < DRAWS; draw++)
		generator->random[draw] = random_stream(
			(uint64_t)(draw == DRAW_ARRIVAL ? traffic->load.seed
							: traffic->source.seed),
			2 * draw + warmup);
	generator->request.warmup = warmup;
	for (int64_t i = 0; i < count; i++, generator->sessions++) {
		if (!output_check(generator->output, error) ||
		    (timed && !set_arrival(generator, error)))
			return false;
		if (traffic->source.type == SOURCE_SESSION)
			write_session(generator);
		else
			write_single(generator);
	}
	return true;
}

bool synthetic_write(const struct traffic *traffic, struct output *output,
		     struct error *error)
{
	struct generator generator = { traffic, output };

	flat_clear(&request_table, &generator.request);
	generator.request.id = 0;
	generator.kinds = traffic_image_kinds(traffic, &generator.kind_count);
	generator.images_drawn = xcalloc(generator.kind_count, sizeof(int64_t));

	bool ok = write_phase(&generator, traffic->load.warmup_requests, true,
			      error) &&
		  write_phase(&generator, traffic_count(traffic), false, error);

	free(generator.images_drawn);
	free(generator.images.items);
	return ok;
}
