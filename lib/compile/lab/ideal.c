#include "compile/lab/ideal.h"

enum {
	IDEAL_SEQUENCES = 1 << 20,
	IDEAL_PASS_TOKENS = 1 << 30,
};

static const int64_t ideal_kv_tokens = INT64_C(1) << 40;

/* No GPU's pass is this short. A shorter one would only slow the replay. */
static const double ideal_pass_ms = 1;

/* An ideal worker draws no power. Replay only reads this. */
static const struct power_spec no_power = { 0 };

/* The one ideal batch must not back off, as no real one is so large. */
static void make_drafts_free(struct speculation_spec *speculation)
{
	speculation->schedule.count = 0;
	speculation->drafter = NULL;
	speculation->context = (struct surface){ 0 };
	speculation->verify_ms = 0;
}

void ideal_replace(struct engine_spec *engine, enum role_kind role)
{
	struct worker_spec *worker = engine->workers[role];
	int64_t block_size = worker->kv.block_size;

	engine->transfer->gb_per_second = UNSET;
	worker->replicas = 1;
	worker->ranks = 1;
	worker->pipeline = 1;
	worker->context_length = UNSET;
	worker->scheduler.max_sequences = IDEAL_SEQUENCES;
	worker->scheduler.max_batched_tokens = IDEAL_PASS_TOKENS;
	worker->scheduler.max_prefill_tokens = IDEAL_PASS_TOKENS;
	worker->kv = (struct kv_spec){
		.tokens = round_down(ideal_kv_tokens, block_size),
		.block_size = block_size,
	};
	worker->offload = NULL;
	worker->tokenization = NULL;
	worker->preprocessing = NULL;
	worker->intake = NULL;
	worker->frontend.count = 0;
	worker->image_costs = NULL;
	worker->power = (struct power_spec *)&no_power;

	/* Times that the user gave may be shorter still, so they stay. */
	if (worker->cost.kind == COST_CURVES)
		worker->cost = (struct cost_model){
			.kind = COST_FIXED,
			.prefill_ms = ideal_pass_ms,
			.decode_ms = ideal_pass_ms,
		};
	if (worker->speculation)
		make_drafts_free(worker->speculation);
}
