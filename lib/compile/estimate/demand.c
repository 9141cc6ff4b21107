#include "compile/estimate/demand.h"

#include "trace/import/prefixes.h"
#include "trace/import/traffic_trace.h"

/* The opening of a run lasts this long. */
static const double opening_seconds = 60;

/* Sums over the images of a trace, or over its clips. */
struct image_sums {
	double requests, images, widths, pixels, frames, seconds;
};

static void add_image(struct image_sums *sums, const struct image_record *image)
{
	sums->images++;
	sums->widths += (double)image->width;
	sums->pixels += (double)(image->width * image->height);
	if (image_is_clip(image)) {
		struct clip clip = clip_of(image);

		sums->frames += (double)clip.frames;
		sums->seconds += (double)clip.frames / clip.fps;
	}
}

/* Returns a kind with mean images, whose weight is at most `requests`. */
static struct image_kind mean_kind(const struct image_sums *sums,
				   double requests)
{
	if (sums->images == 0)
		return (struct image_kind){ 0 };

	double count = ceil(sums->images / fmin(requests, sums->requests));

	return (struct image_kind){
		.width = llround(sums->widths / sums->images),
		.height = llround(sums->pixels / sums->widths),
		.count = (int64_t)count,
		.frames = llround(sums->frames / sums->images),
		.seconds = sums->seconds / sums->images,
		.weight = sums->images / count,
	};
}

/*
 * Sets means->images from a trace's requests. An image that gives its tokens in
 * place of a size counts as text.
 */
static void average_images(struct demand_means *means,
			   const struct import *import)
{
	struct image_sums stills = { 0 }, clips = { 0 };

	for (size_t i = 0; i < import->rows.count; i++) {
		const struct request_record *request =
			&import->rows.items[i].request;
		double stills_before = stills.images,
		       clips_before = clips.images;

		for (size_t k = 0; k < request->images.count; k++) {
			const struct image_record *image =
				&request->images.items[k];

			if (image->tokens != UNSET)
				means->text_tokens +=
					(double)image->tokens / means->requests;
			else
				add_image(image_is_clip(image) ? &clips
							       : &stills,
					  image);
		}
		stills.requests += stills.images > stills_before;
		clips.requests += clips.images > clips_before;
	}

	/* Where requests have both, each kind stands for half of them. */
	double most = means->requests;

	if (stills.requests + clips.requests > most)
		most /= 2;
	means->images[0] = mean_kind(&stills, most);
	means->images[1] = mean_kind(&clips, most);
	means->images[2].weight = means->requests - means->images[0].weight -
				  means->images[1].weight;
}

/* Counts the starts of a trace's prompts that earlier ones had. */
static void find_shared(struct demand_means *means, const struct import *import)
{
	struct prefixes prefixes = { 0 };

	for (size_t i = 0; i < import->rows.count; i++) {
		prefixes_add(&prefixes, &import->rows.items[i].request);
		for (size_t k = 0; k < prefixes.repeats.count; k++) {
			const struct repeat *repeat =
				&prefixes.repeats.items[k];
			struct recurrence *shared = &means->shared_text;
			double amount = (double)repeat->tokens;

			if (repeat->image && repeat->image->tokens != UNSET) {
				amount = (double)repeat->image->tokens;
			} else if (repeat->image) {
				shared = &means->shared_images;
				amount = 1;
			}
			recurrence_add(shared, amount / means->requests,
				       (double)repeat->distance,
				       (double)repeat->uses);
		}
	}
	prefixes_release(&prefixes);
}

/*
 * Adds the earlier turns that a session's turn has in its prompt, counting
 * turns from 0. They are taken to be recent, and on average half of the earlier
 * requests had each.
 */
static void add_history(struct demand_means *means, double tokens, double turn)
{
	recurrence_add(&means->history, tokens, 1, (turn + 1) / 2);
}

/* A later turn that has no time counts at the time of its session. */
static double opening_rate(const struct import *import)
{
	int64_t first_ns = UNSET, at_ns = 0;
	double requests = 0;

	for (size_t i = 0; i < import->rows.count; i++) {
		int64_t arrival_ns = import->rows.items[i].request.arrival_ns;

		if (arrival_ns != UNSET)
			at_ns = arrival_ns;
		if (first_ns == UNSET)
			first_ns = at_ns;
		if (ms_from_ns(at_ns - first_ns) < 1000 * opening_seconds)
			requests++;
	}
	return requests / opening_seconds;
}

static bool read_trace(struct demand_means *means,
		       const struct traffic *traffic, struct error *error)
{
	struct import import = { 0 };
	double context = 0, turn = 0, squares = 0;
	int64_t last_ns = 1;

	bool ok = traffic_load_trace(&import, traffic, NULL, error);
	double count = fmax(1, (double)import.rows.count);

	*means = (struct demand_means){ .requests = count, .turns = 1 };
	for (size_t i = 0; ok && i < import.rows.count; i++) {
		const struct request_record *request =
			&import.rows.items[i].request;

		if (request->extends)
			add_history(means, context / count, ++turn);
		else
			context = turn = 0;
		if (!request->hash_ids.count)
			means->cached_tokens +=
				fmax(0,
				     (double)request->cached_tokens - context) /
				count;
		context += (double)request->input_tokens;
		means->text_tokens += context / count;
		squares += context * context / count;
		context += (double)request->output_tokens;
		means->output_tokens += (double)request->output_tokens / count;
		if (request->output_tokens !=
		    import.rows.items->request.output_tokens)
			means->replies_differ = true;
		means->think_ms +=
			ms_from_ns(max64(0, request->delay_ns)) / count;
		last_ns = max64(last_ns, request->arrival_ns);
	}
	means->text_variance =
		fmax(0, squares - means->text_tokens * means->text_tokens);
	average_images(means, &import);
	if (ok)
		find_shared(means, &import);
	means->recorded_rps = count / ms_from_ns(last_ns) * 1000;
	means->opening_rps = opening_rate(&import);
	import_release(&import);
	return ok;
}

static bool trace_demand(struct demand_means *means,
			 const struct traffic *traffic,
			 struct compile_cache *cache, struct error *error)
{
	struct traffic paced = *traffic;
	struct scale scale = { .factors = traffic_factors(traffic) };
	struct buffer key = { 0 };

	/* The means are those at the trace's own pace, for any speedup. */
	paced.load.speedup = scale.factors.rate = 1;
	if (traffic->scale)
		paced.scale = &scale;
	buffer_puts(&key, "means ");
	traffic_trace_key(&key, &paced);

	const struct demand_means *known =
		compile_cache_find(cache, buffer_string(&key));

	if (!known && read_trace(means, &paced, error))
		known = compile_cache_add(cache, key.data, means,
					  sizeof(*means));
	if (known)
		*means = *known;
	buffer_release(&key);
	return known;
}

/* Returns the variance of lengths that are multiplied by a factor. */
static double length_variance(const struct length *length, double factor)
{
	if (length->lognormal)
		return pow(length->lognormal->std * factor, 2);
	if (!length->uniform.count)
		return 0;

	double range =
		(double)(length->uniform.items[1] - length->uniform.items[0]);

	return pow(range * factor, 2) / 12;
}

/*
 * Returns how many generated requests or sessions can share a prefix. If the
 * size of the run is not settled yet, it counts as a long one.
 */
static double run_length(const struct traffic *traffic)
{
	if (traffic->load.type == LOAD_KV_FRACTION)
		return 1e6;
	return (double)(traffic_count(traffic) +
			max64(0, traffic->load.warmup_requests));
}

/* Returns the requests after which those that take turns at a pool repeat. */
static int64_t pool_period(int64_t pool, int64_t images_each)
{
	int64_t divisor = pool;

	for (int64_t rest = images_each; rest;) {
		int64_t next = divisor % rest;

		divisor = rest;
		rest = next;
	}
	return pool / divisor;
}

/* Adds what one kind of request, a share of all, has in common with others. */
static void share_kind(struct demand_means *means,
		       const struct traffic *traffic,
		       const struct image_kind *kind, double share)
{
	int position = traffic->source.image_position;
	double prefix = share * traffic_shared_prefix(traffic);
	double run = run_length(traffic);
	double period = 1;

	if (position != IMAGES_FIRST)
		recurrence_add_cycle(&means->shared_text, prefix, 1, run);
	/* Nothing is shared after a request's own text, or a unique image. */
	if (position == IMAGES_LAST &&
	    traffic_mean_input(traffic) > traffic_shared_prefix(traffic))
		return;
	for (size_t i = 0; i < image_kind_sizes(kind); i++) {
		int64_t count = image_kind_size(kind, i).count;
		int64_t pool = traffic_image_pool(traffic, kind, i);

		if (!count)
			continue;
		if (pool == UNSET)
			return;
		period = fmax(period, (double)pool_period(pool, count));
		recurrence_add_cycle(&means->shared_images,
				     share * (double)count, period / share,
				     run);
	}
	if (position == IMAGES_FIRST)
		recurrence_add_cycle(&means->shared_text, prefix,
				     period / share, run);
}

static void share_synthetic(struct demand_means *means,
			    const struct traffic *traffic)
{
	static const struct image_kind text_only = { .weight = 1 };
	size_t count;
	const struct image_kind *kinds = traffic_image_kinds(traffic, &count);

	if (!count) {
		kinds = &text_only;
		count = 1;
	}

	double weight = image_kinds_weight(kinds, count);

	for (size_t i = 0; i < count; i++)
		share_kind(means, traffic, &kinds[i], kinds[i].weight / weight);
}

static void synthetic_demand(struct demand_means *means,
			     const struct traffic *traffic)
{
	const struct source *source = &traffic->source;
	struct scale_factors factors = traffic_factors(traffic);

	*means = (struct demand_means){
		.text_tokens = traffic_mean_input(traffic),
		.text_variance = length_variance(&source->input_tokens,
						 factors.input_tokens),
		.output_tokens = traffic_mean_output(traffic),
		.replies_differ = length_variance(&source->output_tokens,
						  factors.output_tokens) > 0,
		.turns = 1,
	};
	share_synthetic(means, traffic);
}

/* An open load's sessions count only for their pauses, by Little's law. */
static double open_sessions(const struct traffic *traffic)
{
	const struct session_shape *shape = &traffic->source.session;

	if (traffic->load.type == LOAD_CONCURRENCY)
		return (double)min64(traffic_clients(traffic),
				     traffic_count(traffic));
	return fmax(0, traffic_peak_rate(traffic)) *
	       (double)(shape->turns - 1) * shape->inter_turn_delay_ms / 1000;
}

static void session_demand(struct demand_means *means,
			   const struct traffic *traffic)
{
	const struct source *source = &traffic->source;
	const struct session_shape *shape = &source->session;
	double turns = (double)shape->turns;
	double groups = (double)max64(1, shape->prefix_groups);
	struct scale_factors factors = traffic_factors(traffic);
	double input = traffic_mean_input(traffic);
	double output = traffic_mean_output(traffic);
	double earlier = (turns - 1) / 2 * (input + output);

	*means = (struct demand_means){
		.text_tokens = earlier + input,
		.text_variance =
			length_variance(&source->new_input_tokens_per_turn,
					factors.input_tokens),
		.output_tokens = output,
		.replies_differ =
			length_variance(&source->output_tokens_per_turn,
					factors.output_tokens) > 0,
		.think_ms = shape->inter_turn_delay_ms * (turns - 1) / turns,
		.turns = turns,
		.open_sessions = open_sessions(traffic),
	};
	/* Later turns hold more history, so this is a mean token's turn. */
	add_history(means, earlier * fmin(1, factors.reuse),
		    fmax(1, (2 * turns - 1) / 3));
	recurrence_add_cycle(
		&means->shared_text,
		fmin(1, shape->shared_prefix_ratio * factors.reuse) * input /
			turns,
		groups * turns, run_length(traffic) * turns);
}

bool demand_of(struct demand_means *means, const struct traffic *traffic,
	       struct compile_cache *cache, struct error *error)
{
	if (traffic->source.type == SOURCE_TRACE)
		return trace_demand(means, traffic, cache, error);
	if (traffic->source.type == SOURCE_SYNTHETIC)
		synthetic_demand(means, traffic);
	else
		session_demand(means, traffic);
	return true;
}

double image_kinds_weight(const struct image_kind *kinds, size_t count)
{
	double weight = 0;

	for (size_t i = 0; i < count; i++)
		weight += kinds[i].weight;
	return weight;
}

const struct image_kind *demand_image_kinds(const struct demand_means *means,
					    const struct traffic *traffic,
					    size_t *count)
{
	if (!means->images[0].count && !means->images[1].count)
		return traffic_image_kinds(traffic, count);
	*count = COUNT_OF(means->images);
	return means->images;
}

struct offered_load offered_load_of(const struct traffic *traffic,
				    const struct demand_means *means)
{
	const struct load *load = &traffic->load;
	double per_unit = fmax(traffic->stop.requests_per_load_unit,
			       traffic->stop.sessions_per_load_unit);
	struct offered_load offered = {
		.type = load->type,
		.clients = (double)traffic_clients(traffic),
		.rps = traffic_peak_rate(traffic) * means->turns,
		.kv_fraction = load->fraction * traffic_factors(traffic).rate,
		.requests = means->requests,
		.clients_max = INFINITY,
	};

	if (load->max_concurrency > 0)
		offered.clients_max = (double)load->max_concurrency;
	if (load->agentic_lanes > 0)
		offered.clients_max =
			fmin(offered.clients_max, (double)load->agentic_lanes);
	if (traffic->source.type == SOURCE_TRACE) {
		offered.rps = means->recorded_rps * traffic_speedup(traffic);
		return offered;
	}
	offered.requests_per_client =
		load->type == LOAD_KV_FRACTION && per_unit != UNSET;
	if (offered.requests_per_client)
		offered.requests = means->turns * per_unit;
	else
		offered.requests =
			means->turns * (double)traffic_count(traffic);
	return offered;
}

double demand_opening_rps(const struct traffic *traffic,
			  const struct demand_means *means)
{
	const struct schedule *schedule = &traffic->load.schedule;

	if (traffic->load.type == LOAD_TRACE_TIMESTAMPS)
		return means->opening_rps * traffic_speedup(traffic);
	if (traffic_offered_rps(traffic) == UNSET)
		return UNSET;

	double peak_rps = traffic_peak_rate(traffic) * means->turns;

	if (!schedule->count)
		return peak_rps;
	return peak_rps / schedule_peak_rate(schedule) *
	       schedule_arrivals(schedule, opening_seconds) / opening_seconds;
}

int64_t kv_fraction_clients(double fraction, double kv_tokens,
			    double prompt_tokens, double output_tokens)
{
	double held =
		floor(kv_tokens / (prompt_tokens + floor(output_tokens / 2)));

	return (int64_t)fmax(1, fmin(floor(fraction * held), INT32_MAX));
}
