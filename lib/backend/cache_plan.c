#include "backend/cache_plan.h"

#include "base/number.h"

/* The bound keeps counts of tokens and their bytes from overflowing. */
static const double most_tokens = 1e13;

struct cache_plan cache_plan_begin(const struct server_facts *facts,
				   const struct cache_budget *budget,
				   bool keeps_all)
{
	struct cache_plan plan = {
		.token_bytes = budget->full.bytes,
		.block_size = facts->block_size,
		.max_requests = facts->max_sequences,
		.prefix_caching = facts->prefix_caching,
	};

	if (keeps_all || budget->full_windows)
		plan.token_bytes += budget->window.bytes;
	else if (budget->window.count)
		plan.window_tokens = budget->window_tokens;
	return plan;
}

void cache_plan_size(struct cache_plan *plan, const struct cache_budget *budget,
		     int64_t bytes, double token_cost, int64_t least_tokens)
{
	if (budget->fixed_tokens != UNSET) {
		plan->tokens =
			round_down(budget->fixed_tokens, plan->block_size);
		return;
	}
	double tokens = fmin((double)bytes / token_cost, most_tokens);

	if (budget->max_tokens != UNSET)
		tokens = fmin(tokens, (double)budget->max_tokens);
	plan->least_tokens = round_up(least_tokens, plan->block_size);
	plan->tokens = round_down((int64_t)fmax(0, tokens), plan->block_size);

	double lacking = token_cost * ((double)plan->least_tokens - tokens);

	plan->shortfall_bytes = max64(plan->shortfall_bytes,
				      (int64_t)clamp(ceil(lacking), 0, 1e18));
}
