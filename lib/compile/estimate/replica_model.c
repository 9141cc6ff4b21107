#include "compile/estimate/replica_model.h"

#include "compile/estimate/cache_hits.h"
#include "compile/estimate/encoder_times.h"
#include "compile/estimate/frontend_times.h"
#include "compile/estimate/pass_times.h"
#include "compile/role/lower.h"
#include "record/engine_rules.h"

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
	pricing.encoded = image_means_share(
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
		encoder_times_fill(replica, role, *engine.encoder, means);
	else
		price_worker(replica, role, engine.workers[role->kind], means);
	if (role->kind == ROLE_PREFILL || role->kind == ROLE_DECODE)
		describe_transfer(replica, role, memory);
	return true;
}
