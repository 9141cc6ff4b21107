#include "compile/estimate/cache_hits.h"

#include "record/engine_rules.h"

enum {
	/*
	 * A prefix that recurs within this many requests is common to a batch.
	 */
	COMMON_REQUESTS = 4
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

double found_tokens(const struct found *found)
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

struct found found_in_caches(const struct role *role, struct pricing *pricing,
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
