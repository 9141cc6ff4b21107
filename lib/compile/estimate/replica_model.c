#include "compile/estimate/replica_model.h"

#include "compile/estimate/copies.h"
#include "compile/role/lower.h"
#include "record/engine_rules.h"

enum {
	/*
	 * A prefix that recurs within this many requests is common to a batch.
	 */
	COMMON_REQUESTS = 4
};

/* The images of the mean request. */
struct image_means {
	double images;
	double requests; /* the share of requests that have any */
	double tokens;	 /* that stand for them in the prompt */
	double outputs;	 /* the embeddings that the tower makes */
	double pixels;	 /* of still images, before any resizing */
	double sampled_pixels, file_pixels; /* of clips; see image_price */
	double patches;
	double pairs; /* of patches that attend to each other */
};

/* What it takes to price the passes of one language worker. */
struct pricing {
	const struct worker_spec *spec;
	const struct replica_model *replica;
	double cached, fresh;	   /* a prompt's tokens: reused, and computed */
	double variance;	   /* of a prompt's length */
	struct image_means images; /* all that a request has */
	struct image_means encoded; /* those that no cache supplies */
	struct copy_times copies;   /* of KV offload */
};

/* What some CPU stages take for a request. */
struct stage_times {
	double latency_ms;  /* through all of them, without queueing */
	double interval_ms; /* between exits from the slowest stage */
	double cpu_ms;	    /* the time for which it keeps a core busy */
};

static void add_stage(struct stage_times *times, const struct stage *stage,
		      double service_ms)
{
	times->latency_ms += service_ms;
	if (stage->workers == UNLIMITED_WORKERS)
		return;
	times->cpu_ms += service_ms * stage_slowdown(stage, stage->workers);
	times->interval_ms =
		fmax(times->interval_ms,
		     service_ms * stage_slowdown(stage, stage->workers) /
			     (double)stage->workers);
}

/* Returns a measured stage's time for one kind of request. */
static double measured_ms(const struct image_costs *costs, size_t stage,
			  const struct image_kind *kind)
{
	int64_t images = image_kind_count(kind);
	double ms = 0;

	for (size_t i = 0; i < image_kind_sizes(kind); i++) {
		struct image_size size = image_kind_size(kind, i);

		if (size.count)
			ms += (double)size.count / (double)images *
			      image_costs_ms(costs, stage, images,
					     size.width * size.height);
	}
	return ms;
}

/* Prices the spec's listed stages for one kind of request, or NULL for text. */
static struct stage_times listed_times(const struct worker_spec *spec,
				       const struct image_kind *kind)
{
	struct stage_times times = { 0 };

	for (size_t i = 0; i < spec->frontend.count; i++) {
		struct frontend_stage stage = listed_stage(spec, i);
		double ms = stage.base.service_ms;

		if (stage.image_costs && kind)
			ms = measured_ms(stage.image_costs, stage.cost_index,
					 kind);
		add_stage(&times, &stage.base, ms);
	}
	return times;
}

static struct stage_times mean_listed_times(const struct worker_spec *spec,
					    const struct image_kind *kinds,
					    size_t count)
{
	struct stage_times mean = { 0 };
	double weight = image_kinds_weight(kinds, count);

	if (!count)
		return listed_times(spec, NULL);
	for (size_t i = 0; i < count; i++) {
		struct stage_times times = listed_times(spec, &kinds[i]);
		double share = kinds[i].weight / weight;

		mean.latency_ms += share * times.latency_ms;
		mean.interval_ms += share * times.interval_ms;
		mean.cpu_ms += share * times.cpu_ms;
	}
	return mean;
}

/* Returns the share of images that a processor cache has. */
static double processed_share(const struct pricing *pricing,
			      const struct demand_means *demand)
{
	const struct preprocessing *all = pricing->spec->preprocessing;
	double remembered =
		(double)all->cache_patches / pricing->images.patches;
	double caches = (double)(pricing->spec->replicas * all->api_servers);

	if (remembered < 1)
		return 0;
	return recurrence_found(&demand->shared_images, remembered, caches) /
	       pricing->images.images;
}

static void add_image_stage(struct stage_times *times,
			    const struct frontend_stage *stage,
			    const struct pricing *pricing,
			    const struct demand_means *demand)
{
	const struct image_means *means = &pricing->images;
	int64_t cores = pricing->spec->cpu_cores;
	double ms = image_price_ms(stage->images->price, means->pixels,
				   means->patches) +
		    clip_price_ms(stage->images->price, means->sampled_pixels,
				  means->file_pixels);

	if (means->images <= 0)
		return;
	if (stage->images->cached)
		ms *= 1 - processed_share(pricing, demand);
	ms += means->requests * stage->images->request_ms;

	int64_t threads = image_stage_threads(
		stage->images, ms, ms * means->requests / means->images);

	if (cores != UNSET)
		threads = min64(threads, cores);
	add_stage(times, &stage->base, ms);
	/* A request's images are served side by side. */
	times->latency_ms -= ms - ms / (double)threads;
}

static void price_frontend(struct replica_model *replica,
			   const struct pricing *pricing,
			   const struct traffic *traffic,
			   const struct demand_means *demand)
{
	size_t kind_count;
	const struct image_kind *kinds =
		demand_image_kinds(demand, traffic, &kind_count);
	struct stage_times times =
		mean_listed_times(pricing->spec, kinds, kind_count);
	struct frontend_stage stages[INTAKE_STAGES_MAX];
	size_t stage_count = intake_stages(pricing->spec, stages);

	for (size_t i = 0; i < stage_count; i++) {
		if (stages[i].images)
			add_image_stage(&times, &stages[i], pricing, demand);
		else
			add_stage(&times, &stages[i].base,
				  frontend_stage_ms(&stages[i],
						    replica->prompt_tokens,
						    pricing->images.patches));
	}
	if (pricing->spec->cpu_cores != UNSET)
		times.interval_ms =
			fmax(times.interval_ms,
			     times.cpu_ms / (double)pricing->spec->cpu_cores);
	replica->frontend_ms = times.latency_ms;
	replica->frontend_rps = 1000 / times.interval_ms;
}

/* Adds the images of one size, which this share of the requests has. */
static void add_image_size(struct image_means *means, struct image_size size,
			   double share, const struct image_geometry *geometry)
{
	double images = share * (double)size.count;
	struct image_shape shape;

	if (!image_size_shape(&size, geometry, &shape))
		return;

	double patches =
		images * (double)(shape.sequences * shape.encoder_tokens);

	means->images += images;
	means->outputs += images * (double)(shape.sequences * shape.outputs);
	means->patches += patches;
	means->pairs += patches * (double)shape.encoder_tokens;

	double pixels = images * (double)(size.width * size.height);
	struct image_record image = image_size_record(&size);

	if (image_size_is_clip(&size)) {
		means->sampled_pixels += pixels * (double)shape.frames;
		means->file_pixels += pixels * (double)clip_of(&image).frames;
	} else {
		means->pixels += pixels;
	}
}

static struct image_means image_means_of(const struct role *role,
					 const struct demand_means *demand)
{
	const struct traffic *traffic = &role->config->traffic;
	const struct image_geometry *geometry = &role->geometry;
	struct image_means means = { 0 };
	size_t count;
	const struct image_kind *kinds =
		demand_image_kinds(demand, traffic, &count);
	double weight = image_kinds_weight(kinds, count);

	/* A role without the tower still has its geometry. */
	for (size_t i = 0; geometry->patch_pixels && i < count; i++) {
		const struct image_kind *kind = &kinds[i];
		double share = kind->weight / weight;
		int64_t tokens = traffic_kind_tokens(traffic, kind, geometry);

		if (!tokens)
			continue;
		means.requests += share;
		means.tokens += share * (double)tokens;
		for (size_t k = 0; k < image_kind_sizes(kind); k++)
			add_image_size(&means, image_kind_size(kind, k), share,
				       geometry);
	}
	return means;
}

static struct image_means share_of_images(struct image_means means,
					  double share)
{
	means.images *= share;
	means.requests *= share;
	means.tokens *= share;
	means.outputs *= share;
	means.pixels *= share;
	means.sampled_pixels *= share;
	means.file_pixels *= share;
	means.patches *= share;
	means.pairs *= share;
	return means;
}

/*
 * Gives a step the images of this many requests, shared out among the towers.
 */
static void add_images(struct step *step, const struct image_means *means,
		       double requests, double towers)
{
	double busiest =
		requests / fmax(1, fmin(towers, requests * means->images));

	step->images = llround(ceil(requests * means->images));
	step->image_requests = llround(ceil(requests * means->requests));
	step->image_outputs = llround(requests * means->outputs);
	step->patches = llround(busiest * means->patches);
	step->patch_pairs = busiest * means->pairs;
}

/* Gives a step decode rows that are each half-way through their reply. */
static void add_decodes(struct step *step, const struct replica_model *replica,
			double rows)
{
	step->decode_rows = llround(rows);
	step->decode_keys =
		llround((double)step->decode_rows *
			(replica->prompt_tokens + replica->output_tokens / 2));
	step->sampled_rows += step->decode_rows;
}

/* A row that rides in a mixed chunk, as SGLang has them, verifies no drafts. */
static bool verifies_beside_prompts(const struct worker_spec *spec)
{
	return worker_scheduling(spec)->mixes_prefill_and_decode;
}

/* Returns the time of a pass, whose rows verify the drafts of their batch. */
static double pass_ms(const struct worker_spec *spec, struct step step)
{
	const struct speculation_spec *speculation = spec->speculation;

	if (!speculation)
		return cost_even_step_ms(&spec->cost, &step, spec->ranks);

	int64_t drafts = speculation_drafts(speculation, step.sampled_rows);
	int64_t width = speculation_width(speculation, drafts);

	if (step.prompt_tokens && !verifies_beside_prompts(spec))
		width = 1;
	step_set_drafts(&step, width, drafts);
	return speculation_even_step_ms(speculation, &spec->cost, &step,
					spec->ranks);
}

static double decode_ms(const struct pricing *pricing, double rows)
{
	struct step step = { 0 };

	add_decodes(&step, pricing->replica, fmax(1, rows));
	return pass_ms(pricing->spec, step);
}

/* Returns the mean tokens that a pass of this many rows gives each of them. */
static double yield_of(const struct pricing *pricing, double rows)
{
	const struct speculation_spec *speculation = pricing->spec->speculation;

	if (!speculation)
		return 1;
	return speculation_length(
		speculation,
		speculation_drafts(speculation, llround(fmax(1, rows))));
}

/*
 * Returns the passes that a reply takes after its first token. The last pass
 * overshoots the reply's end by half of its accepted drafts, on average.
 */
static double reply_passes(const struct pricing *pricing, double size)
{
	double tokens = fmax(0, pricing->replica->output_tokens - 1);
	double yield = yield_of(pricing, size / pricing->replica->stages);

	return fmin(tokens, fmax(1, (tokens + (yield - 1) / 2) / yield));
}

/* Caps the frontend's rate at that of the event loops, under a full batch. */
static void price_event_loops(struct replica_model *replica,
			      const struct pricing *pricing)
{
	const struct intake *intake = pricing->spec->intake;

	if (!intake)
		return;

	double size = fmin(replica->max_sequences, replica->kv_requests);
	double ms = intake->accept_ms +
		    intake->stream_ms * reply_passes(pricing, size);

	replica->frontend_rps = fmin(replica->frontend_rps,
				     1000 * (double)intake->api_servers / ms);
}

/* Returns the passes that this many prompts take if they arrive together. */
static double passes_for(const struct pricing *pricing, double requests)
{
	const struct scheduler_spec *scheduler = &pricing->spec->scheduler;
	double budget = (double)scheduler->max_batched_tokens;

	if (scheduler->chunked_prefill)
		return ceil(requests * pricing->fresh / budget);
	return ceil(requests / fmax(1, floor(budget / pricing->fresh)));
}

/* Returns the scheduler's time to take in the mean request's pixels. */
static double receive_ms(const struct pricing *pricing)
{
	const struct image_means *means = &pricing->images;

	if (means->images == 0)
		return 0;
	return means->images * cost_receive_ms(&pricing->spec->cost.overhead,
					       means->patches / means->images);
}

/*
 * Returns the mean time of a step once the images of this many requests join
 * it. Where few passes have any, only those pay to launch the tower.
 */
static double pass_with_images_ms(const struct pricing *pricing,
				  struct step step, double requests)
{
	const struct worker_spec *spec = pricing->spec;
	double chance = fmin(1, pricing->encoded.requests * fmax(1, requests));
	double ms = 0;

	if (chance < 1)
		ms = (1 - chance) * pass_ms(spec, step);
	if (chance <= 0)
		return ms;
	add_images(&step, &pricing->encoded, requests / chance,
		   spec->vision ? (double)spec->vision->towers : 1);
	return ms + chance * pass_ms(spec, step);
}

/*
 * Returns the time of one of the passes that this many prompts take together,
 * if the pass also decodes some rows.
 */
static double prefill_ms(const struct pricing *pricing, double requests,
			 double decode_rows)
{
	double each = requests / passes_for(pricing, requests);
	struct step step = { .prompt_tokens =
				     llround(fmax(1, each * pricing->fresh)),
			     .chunks = llround(fmax(1, each)) };

	step.prompt_pairs =
		(double)step.prompt_tokens *
		(pricing->cached + (pricing->fresh + 1) / 2 +
		 pricing->variance / (2 * pricing->replica->prompt_tokens));
	step.sampled_rows = step.chunks;
	add_decodes(&step, pricing->replica, decode_rows);
	return fmax(pass_with_images_ms(pricing, step, each),
		    each * pricing->copies.beside_ms) +
	       each * pricing->copies.within_ms + each * receive_ms(pricing) +
	       each * pricing->images.outputs * pricing->spec->embedding_ms;
}

/*
 * Returns the time to serve a whole batch on an aggregated rank, if its prompts
 * arrive in groups of this size. Sets *prompts_ms to the part that is prefill.
 */
static double cycle_ms(const struct pricing *pricing, double size, double group,
		       double *prompts_ms)
{
	const struct replica_model *replica = pricing->replica;
	double passes = size / group * passes_for(pricing, group);
	/* A pipeline decodes its batch in parts, at most one for each stage. */
	double cohorts = fmin(replica->stages, fmin(passes, size));
	double steps = reply_passes(pricing, size);
	double mixed_steps = 0;

	/*
	 * In mixed batches, other requests' prefills are steps of a reply too.
	 */
	if (replica->mixed_batches)
		mixed_steps = fmin(steps,
				   (passes - passes_for(pricing, 1)) / cohorts);
	*prompts_ms = passes *
		      prefill_ms(pricing, group, size * mixed_steps / passes) /
		      fmin(replica->stages, passes);
	if (!verifies_beside_prompts(pricing->spec))
		mixed_steps /= yield_of(pricing, size / cohorts);
	return *prompts_ms +
	       (steps - mixed_steps) * decode_ms(pricing, size / cohorts);
}

static struct batch_times times_at(const struct pricing *pricing, double size,
				   bool prefills)
{
	double step_ms = decode_ms(pricing, size / pricing->replica->stages);
	double burst_ms = reply_passes(pricing, size) * step_ms;
	double staggered_ms = burst_ms;
	double prompts_ms = 0;

	if (prefills) {
		staggered_ms = cycle_ms(pricing, size, 1, &prompts_ms);
		burst_ms = cycle_ms(pricing, size, size, &prompts_ms);
	}
	return (struct batch_times){
		.size = (float)size,
		.step_ms = (float)step_ms,
		.yield = (float)yield_of(pricing,
					 size / pricing->replica->stages),
		.burst_ms = (float)burst_ms,
		.staggered_ms = (float)staggered_ms,
		.burst_prefill_ms = (float)prompts_ms,
	};
}

/*
 * Returns the most requests that run at once if a number of decode passes must
 * follow each prefill pass: those that get in during one reply.
 */
static double paced_sequences(const struct pricing *pricing)
{
	const struct scheduler_spec *scheduler = &pricing->spec->scheduler;
	double interval = (double)scheduler->prefill_decode_interval;
	double admitted =
		(double)scheduler->max_batched_tokens / pricing->fresh;

	if (interval == 0)
		return INFINITY;
	return fmax(1, round(admitted *
			     fmax(1, reply_passes(pricing, 1) / interval)));
}

/*
 * Fills the table of batch times. The sizes grow by a constant factor, which is
 * raised until the table reaches the largest batch. They include the powers of
 * two, which may have a CUDA graph where their neighbours have none.
 */
static void price_batches(struct replica_model *replica,
			  const struct pricing *pricing, bool prefills)
{
	double most = fmax(
		1, floor(fmin(replica->max_sequences, replica->kv_requests)));
	double growth = 1.2599210498948732; /* the cube root of 2 */
	double reach = 4e4; /* the size that BATCHES_MAX rows get to */

	while (reach < most) {
		reach *= reach;
		growth *= growth;
	}
	replica->batches[0] = times_at(pricing, 1, prefills);
	replica->batches[replica->batch_count++].size = 0;
	for (double exact = 1;
	     round(exact) < most && replica->batch_count + 1 < BATCHES_MAX;
	     exact *= growth)
		if (round(exact) >
		    replica->batches[replica->batch_count - 1].size)
			replica->batches[replica->batch_count++] =
				times_at(pricing, round(exact), prefills);
	replica->batches[replica->batch_count++] =
		times_at(pricing, most, prefills);
}

static void price_prompts(struct replica_model *replica,
			  const struct pricing *pricing)
{
	double fitting =
		floor((double)pricing->spec->scheduler.max_batched_tokens /
		      pricing->fresh);

	replica->batch = fmax(1, fmin(fmin(fitting, replica->max_sequences),
				      floor((double)pricing->spec->kv.tokens /
					    replica->prompt_tokens)));
	replica->batch_ms = passes_for(pricing, replica->batch) *
			    prefill_ms(pricing, replica->batch, 0);
	replica->lone_ms = passes_for(pricing, 1) * prefill_ms(pricing, 1, 0);
	replica->prefill_variation =
		pricing->variance /
		(replica->prompt_tokens * replica->prompt_tokens);
	replica->stall_ms = replica->lone_ms;
	if (replica->mixed_batches)
		replica->stall_ms /= passes_for(pricing, 1);
}

/* What the mean request finds in its rank's caches. */
struct found {
	double prefix_tokens;  /* with which other prompts start, images too */
	double history_tokens; /* of its session's earlier turns */
	double logged_tokens;  /* that a log says were cached */
	double concurrent_tokens; /* held once for the requests of a batch */
	double image_share;	  /* of its images, that need no encoding */
};

/*
 * Returns the tokens of the mean prompt's shared start, images included, that
 * are found in caches such as recurrence_found() describes.
 */
static double shared_tokens(const struct demand_means *means,
			    const struct image_means *images, double remembered,
			    double caches)
{
	double tokens =
		recurrence_found(&means->shared_text, remembered, caches);

	if (images->images > 0)
		tokens += recurrence_found(&means->shared_images, remembered,
					   caches) *
			  images->tokens / images->images;
	return tokens;
}

/* One level of a deployment's caches: those on its GPUs, or a tier's. */
struct reach {
	double caches;
	double remembered; /* the requests whose new tokens each holds */
	double sessions;   /* those that each holds with their histories */
};

/*
 * Returns the share of the sessions' histories that last until their next turn.
 * Sessions take turns, so a cache that is too small keeps almost none. Their
 * lengths grow from nothing to twice the mean, which softens that edge.
 */
static double lasting_share(struct reach reach,
			    const struct demand_means *means)
{
	double room = reach.sessions * reach.caches / means->open_sessions;

	return fmax(0, fmin(1, room - 0.5));
}

/* Returns the tokens that the mean request has in common with its batch. */
static double common_tokens(const struct role *role,
			    const struct demand_means *means)
{
	struct image_means images = image_means_of(role, means);

	return shared_tokens(means, &images, COMMON_REQUESTS, 1);
}

static struct found found_within(struct reach reach, const struct role *role,
				 const struct pricing *pricing,
				 const struct demand_means *means)
{
	const struct worker_spec *spec = pricing->spec;
	const struct replica_model *replica = pricing->replica;
	const struct image_means *images = &pricing->images;
	int policy = role->config->router.policy;
	double most = replica->prompt_tokens - 1;
	double lasting =
		means->open_sessions > 0 ? lasting_share(reach, means) : 1;
	struct found found = { 0 };

	if (policy == ROUTER_CACHE_AWARE || policy == ROUTER_KV) {
		reach.remembered *= reach.caches;
		reach.caches = 1;
	}

	double shared =
		shared_tokens(means, images, reach.remembered, reach.caches);
	double history =
		lasting * recurrence_found(&means->history, reach.remembered,
					   reach.caches);

	found.prefix_tokens = kv_reusable_prefix(spec, fmin(most, shared),
						 replica->prompt_tokens);
	found.history_tokens = kv_reusable_history(
		&spec->kv, fmin(most - found.prefix_tokens, history),
		replica->output_tokens);
	found.logged_tokens =
		fmin(most - found.prefix_tokens - found.history_tokens,
		     kv_reusable_history(&spec->kv, means->cached_tokens, 0));
	found.concurrent_tokens =
		fmin(found.prefix_tokens, common_tokens(role, means));
	if (images->images > 0)
		found.image_share =
			fmin(recurrence_found(&means->shared_images,
					      reach.remembered, reach.caches) /
				     images->images,
			     found.prefix_tokens / images->tokens);
	return found;
}

static double found_tokens(const struct found *found)
{
	return found->prefix_tokens + found->history_tokens +
	       found->logged_tokens;
}

/* Raises *found to what another level has, and returns the tokens gained. */
static double find_more(struct found *found, struct found other)
{
	double gain = found_tokens(&other) - found_tokens(found);

	if (gain <= 0)
		return 0;
	other.concurrent_tokens = found->concurrent_tokens;
	*found = other;
	return gain;
}

/* Sets pricing->copies too, if the worker offloads. */
static struct found found_in_caches(const struct role *role,
				    struct pricing *pricing,
				    const struct demand_means *means)
{
	const struct worker_spec *spec = pricing->spec;
	const struct offload_spec *offload = spec->offload;
	double prompt = pricing->replica->prompt_tokens;
	double length = prompt + pricing->replica->output_tokens;

	if (!spec->kv.prefix_caching)
		return (struct found){ 0 };

	/* What a request has in common with its neighbours evicts nothing. */
	double common = fmin(prompt - 1, common_tokens(role, means));
	double kept = fmin(prompt - 1, common + means->history.amount);
	struct reach gpu = {
		.remembered = kv_requests_held(&spec->kv, length, kept),
		.sessions = kv_requests_held(&spec->kv, length, common),
		.caches = (double)(spec->replicas * spec->ranks)
	};
	struct found found = found_within(gpu, role, pricing, means);

	if (!offload)
		return found;
	if (offload->prompts_only && offload->write_policy != WRITE_BACK)
		length = prompt;

	struct copied_tokens copied = { 0 };
	struct reach host = {
		.remembered =
			tier_requests_held(spec, &offload->host, length - kept),
		.sessions = tier_requests_held(spec, &offload->host,
					       length - common),
		.caches = tier_count(spec, &offload->host),
	};

	/* A host that keeps no copy of what the GPU has adds to its room. */
	if (offload->duplicates == DUPLICATES_DROP ||
	    offload->duplicates == DUPLICATES_GO_FIRST) {
		host.remembered += gpu.remembered;
		host.sessions += gpu.sessions;
	}
	copied.loaded =
		find_more(&found, found_within(host, role, pricing, means));
	if (offload->storage) {
		struct reach storage = {
			.remembered = tier_requests_held(spec, offload->storage,
							 length - kept),
			.sessions = tier_requests_held(spec, offload->storage,
						       length - common),
			.caches = tier_count(spec, offload->storage),
		};

		copied.prefetched = find_more(
			&found, found_within(storage, role, pricing, means));
	}
	copied.loaded += copied.prefetched;
	copied.stored = length - found_tokens(&found);
	if (offload->duplicates == DUPLICATES_DROP)
		copied.stored += copied.loaded;
	pricing->copies = copy_times_of(spec, copied);
	return found;
}

static void describe_transfer(struct replica_model *replica,
			      const struct role *role,
			      const struct memory *memory)
{
	const struct transfer_config *given = role->config->engine.kv_transfer;

	replica->transfer = lower_transfer(role, memory);
	replica->default_link =
		!given->unlimited && given->bandwidth_gb_per_second == UNSET;
	replica->gpu = role->gpu;
}

static void price_worker(struct replica_model *replica, const struct role *role,
			 const struct worker_spec *spec,
			 const struct demand_means *means)
{
	struct pricing pricing = {
		.spec = spec,
		.replica = replica,
		.variance = means->text_variance,
		.images = image_means_of(role, means),
		.copies.rps = INFINITY,
	};
	struct found found = found_in_caches(role, &pricing, means);
	double length = replica->prompt_tokens + replica->output_tokens;

	pricing.cached = found_tokens(&found);
	pricing.fresh = replica->prompt_tokens - pricing.cached;
	pricing.encoded = share_of_images(
		pricing.images, spec->vision ? 1 - found.image_share : 0);
	if (spec->speculation)
		length += (double)spec->speculation->spare_slots;
	replica->cached_tokens = pricing.cached;
	replica->load_ms = pricing.copies.ahead_ms;
	replica->copy_rps = pricing.copies.rps;
	replica->replies_differ = means->replies_differ;
	replica->ranks = (double)spec->ranks;
	replica->stages = (double)spec->pipeline;
	replica->max_sequences = (double)rank_sequence_limit(spec);
	if (role->kind == ROLE_AGGREGATED)
		replica->max_sequences =
			fmin(replica->max_sequences, paced_sequences(&pricing));
	replica->kv_requests =
		kv_requests_held(&spec->kv, length, found.concurrent_tokens);
	replica->mixed_batches = mixes_prefill_and_decode(spec);
	replica->overlaps_scheduling = spec->host_loop;
	replica->stream_interval = fmax(1, (double)spec->stream_interval);
	replica->streams_by_steps = worker_scheduling(spec)->streams_by_steps;
	replica->transfer_holds_row =
		worker_scheduling(spec)->transfer_holds_row;
	replica->reserves_decode_kv_first =
		worker_scheduling(spec)->reserves_decode_kv_first;
	price_frontend(replica, &pricing, &role->config->traffic, means);
	if (role->kind == ROLE_AGGREGATED)
		price_event_loops(replica, &pricing);
	if (role->kind != ROLE_DECODE)
		price_prompts(replica, &pricing);
	if (role->kind != ROLE_PREFILL)
		price_batches(replica, &pricing, role->kind == ROLE_AGGREGATED);
}

/* Returns what a table or a flat time gives the images of one request. */
static double kind_preprocess_ms(const struct encoder_spec *spec,
				 const struct image_kind *kind)
{
	int64_t count = image_kind_count(kind);
	double ms = 0;

	if (!prices_by_image(spec->image_costs))
		return (double)count * spec->preprocess_ms;
	for (size_t i = 0; i < image_kind_sizes(kind); i++) {
		struct image_size size = image_kind_size(kind, i);

		if (size.count)
			ms += image_costs_ms(spec->image_costs, 0, count,
					     size.width * size.height) *
			      (double)size.count / (double)count;
	}
	return ms;
}

/* Returns a native encoder's CPU time for the images of the mean request. */
static double preprocess_ms(const struct encoder_spec *spec,
			    const struct role *role,
			    const struct demand_means *means)
{
	size_t count;
	const struct image_kind *kinds =
		demand_image_kinds(means, &role->config->traffic, &count);
	double ms = 0;

	for (const struct image_kind *kind = kinds; kind < kinds + count;
	     kind++) {
		double share = kind->weight / image_kinds_weight(kinds, count);

		ms += share * kind_preprocess_ms(spec, kind);
	}
	return ms;
}

static struct image_totals totals_of(const struct image_means *means,
				     double requests)
{
	return (struct image_totals){
		.images = requests * means->images,
		.pixels = requests * (means->pixels + means->sampled_pixels),
		.patches = requests * means->patches,
	};
}

/*
 * Returns the GPU's time for the images of this many mean requests. That of an
 * analytical encoder includes their preprocessing.
 */
static double encode_ms(const struct encoder_spec *spec,
			const struct image_means *means, double requests)
{
	struct step step = { 0 };

	add_images(&step, means, requests, (double)spec->vision.towers);
	if (!step.patches)
		return 0;
	if (spec->mode == ENCODER_ANALYTICAL)
		return analytical_encode_ms(spec, &step,
					    totals_of(means, requests));
	return ms_from_ns(cost_encode_ns(&spec->cost, &step));
}

/* Adds the built-in model's preprocessing to an encoder's other times. */
static void price_preparation(struct replica_model *replica,
			      const struct preparation *preparation,
			      const struct image_means *means)
{
	struct preparation_times one =
		preparation_times(preparation, totals_of(means, 1));
	double decode_ms =
		fmax(one.decode_ms, replica->batch * one.decode_share_ms);
	double process_ms = replica->batch * one.process_ms;

	replica->lone_ms += one.receive_ms + one.decode_ms + one.process_ms;
	if (preparation->ahead)
		replica->batch_ms = fmax(
			replica->batch_ms,
			fmax(replica->batch * one.decode_share_ms, process_ms));
	else
		replica->batch_ms += decode_ms + process_ms;
	replica->batch_ms =
		fmax(replica->batch_ms, replica->batch * one.receive_ms);
}

static void price_encoder(struct replica_model *replica,
			  const struct role *role, struct encoder_spec spec,
			  const struct demand_means *means)
{
	struct image_means images = image_means_of(role, means);

	replica->parts = 1;
	replica->batch = (double)spec.batch_size;
	replica->batch_ms = encode_ms(&spec, &images, replica->batch);
	if (spec.mode == ENCODER_ANALYTICAL) {
		replica->lone_ms = replica->batch_ms;
		replica->usable_share = spec.rate_degradation;
		return;
	}

	double cpu_ms = preprocess_ms(&spec, role, means) +
			spec.unload_ms * images.outputs;

	replica->batch_ms += replica->batch * cpu_ms;
	replica->lone_ms = encode_ms(&spec, &images, 1) + cpu_ms;
	if (spec.preparation)
		price_preparation(replica, spec.preparation, &images);
	replica->usable_share = UNSET;
	if (images.images > 0)
		replica->parts = images.images / images.requests;
	replica->sends_in_turn = spec.sends_in_turn;
	spec.copies = 1;
	replica->embedding_ms = embedding_transfer_ms(&spec, images.outputs);
}

bool replica_model_build(struct replica_model *replica, const struct role *role,
			 const struct memory *memory,
			 const struct demand_means *means, struct error *error)
{
	struct engine_spec engine = { 0 };
	struct image_means images = image_means_of(role, means);

	if (!lower_role(&engine, role, memory, error))
		return false;
	*replica = (struct replica_model){
		.gpus = (double)role_gpus(role),
		.price = role_price(role),
		.prompt_tokens = fmax(1, means->text_tokens + images.tokens),
		.output_tokens = means->output_tokens,
		.kv_tokens =
			(double)memory->kv_tokens * (double)role->layout.ranks,
	};
	if (role->kind == ROLE_ENCODER)
		price_encoder(replica, role, *engine.encoder, means);
	else
		price_worker(replica, role, engine.workers[role->kind], means);
	if (role->kind == ROLE_PREFILL || role->kind == ROLE_DECODE)
		describe_transfer(replica, role, memory);
	return true;
}
