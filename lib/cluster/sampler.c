#include "cluster/sampler.h"

static int64_t interval_ns(const struct sampler *sampler)
{
	return NS_PER_MS << sampler->doublings;
}

static void thin_out(struct sampler *sampler)
{
	sampler->count /= 2;
	sampler->doublings++;
	for (size_t i = 0; i < sampler->count; i++) {
		sampler->queued[i] = sampler->queued[2 * i];
		sampler->running[i] = sampler->running[2 * i];
		sampler->kv_used[i] = sampler->kv_used[2 * i];
	}
}

void sampler_take(struct sampler *sampler, struct deployment *deployment)
{
	if (sampler->count == SAMPLES_MAX)
		thin_out(sampler);

	deployment_catch_up(deployment, sampler->next_ns);

	struct census census = deployment_census(deployment);

	sampler->queued[sampler->count] = census.queued;
	sampler->running[sampler->count] = census.running;
	sampler->kv_used[sampler->count++] = census.kv.held_tokens;
	sampler->next_ns += interval_ns(sampler);
}

struct series sampler_series(struct sampler *sampler)
{
	return (struct series){
		.interval_ms = ms_from_ns(interval_ns(sampler)),
		.queued_requests = { sampler->queued, sampler->count },
		.running_requests = { sampler->running, sampler->count },
		.kv_used_tokens = { sampler->kv_used, sampler->count },
	};
}
