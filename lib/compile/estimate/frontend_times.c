#include "compile/estimate/frontend_times.h"

#include "compile/estimate/pass_times.h"
#include "record/engine_rules.h"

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

/* Prices the spec's listed stages for one kind of request, or NULL for text. */
static struct stage_times listed_times(const struct worker_spec *spec,
				       const struct image_kind *kind)
{
	struct stage_times times = { 0 };

	for (size_t i = 0; i < spec->frontend.count; i++) {
		struct frontend_stage stage = listed_stage(spec, i);
		double ms = stage.base.service_ms;

		if (stage.image_costs && kind)
			ms = image_kind_measured_ms(stage.image_costs,
						    stage.cost_index, kind);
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
	ms *= image_stage_factor(stage->images,
				 means->patches / means->requests);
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

void price_frontend(struct replica_model *replica,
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

void price_event_loops(struct replica_model *replica,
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
