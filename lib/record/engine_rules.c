#include "record/engine_rules.h"

static double link_ms(double bytes, double gb_per_second)
{
	return bytes / (gb_per_second * 1e6);
}

size_t intake_stages(const struct worker_spec *spec,
		     struct frontend_stage stages[INTAKE_STAGES_MAX])
{
	const struct tokenization *tokenizer = spec->tokenization;
	const struct preprocessing *images = spec->preprocessing;
	const struct intake *intake = spec->intake;
	size_t count = 0;

	if (tokenizer)
		stages[count++] = (struct frontend_stage){
			.base.workers = tokenizer->workers,
			.base.service_ms = tokenizer->base_ms,
			.token_ms = tokenizer->per_input_token_us / 1000,
		};
	for (size_t i = 0; images && i < images->stages.count; i++)
		stages[count++] = (struct frontend_stage){
			.base.workers = images->stages.items[i].workers,
			.images = &images->stages.items[i],
		};
	if (intake &&
	    intake->accept_ms + intake->token_ms + intake->patch_ms > 0)
		stages[count++] = (struct frontend_stage){
			.base.workers = intake->workers,
			.base.service_ms = intake->accept_ms,
			.token_ms = intake->token_ms,
			.patch_ms = intake->patch_ms,
		};
	if (intake && (intake->delay_ms > 0 || intake->holds_bursts))
		stages[count++] = (struct frontend_stage){
			.base.workers = UNLIMITED_WORKERS,
			.base.service_ms = intake->delay_ms,
			.awaits_loop = intake->holds_bursts,
		};
	return count;
}

struct frontend_stage listed_stage(const struct worker_spec *spec, size_t index)
{
	struct frontend_stage stage = { .base = spec->frontend.items[index],
					.cost_index = index };

	if (prices_by_image(spec->image_costs))
		stage.image_costs = spec->image_costs;
	return stage;
}

static double kv_transfer_bytes(const struct transfer_spec *transfer,
				double prompt_tokens, double cached_tokens)
{
	double window_tokens = fmin(prompt_tokens, (double)transfer->window);
	double sent_tokens = prompt_tokens;

	if (transfer->extent == TRANSFER_MISSING)
		sent_tokens -= cached_tokens;
	return (double)transfer->state_bytes +
	       window_tokens * (double)transfer->window_bytes_per_token +
	       sent_tokens * (double)transfer->bytes_per_token;
}

double kv_transfer_ms(const struct transfer_spec *transfer,
		      double prompt_tokens, double cached_tokens)
{
	if (transfer->gb_per_second == UNSET)
		return 0;
	return link_ms(
		kv_transfer_bytes(transfer, prompt_tokens, cached_tokens),
		transfer->gb_per_second);
}

struct preparation_times
preparation_times(const struct preparation *preparation,
		  struct image_totals totals)
{
	if (!preparation || totals.images <= 0)
		return (struct preparation_times){ 0 };

	double threads = (double)preparation->decode_threads;
	double work_ms = image_price_ms(preparation->decode, totals.pixels,
					totals.patches);

	return (struct preparation_times){
		.receive_ms = image_price_ms(preparation->receive,
					     totals.pixels, totals.patches),
		.decode_ms = work_ms / clamp(totals.images, 1, threads),
		.decode_share_ms = work_ms / threads,
		.process_ms = image_price_ms(preparation->process,
					     totals.pixels, totals.patches),
	};
}

double embedding_transfer_ms(const struct encoder_spec *encoder, double outputs)
{
	double wire_ms = link_ms((double)encoder->vision.bytes_per_output,
				 encoder->gb_per_second);

	return outputs * (double)encoder->copies *
	       fmax(wire_ms, encoder->send_ms);
}

double analytical_encode_ms(const struct encoder_spec *encoder,
			    const struct step *batch,
			    struct image_totals totals)
{
	struct preparation_times cpu =
		preparation_times(encoder->preparation, totals);
	double tower_ms = ms_from_ns(cost_encode_ns(&encoder->cost, batch));

	return (cpu.decode_ms + cpu.process_ms + tower_ms) *
	       encoder->latency_correction;
}

int64_t rank_sequence_limit(const struct worker_spec *spec)
{
	if (worker_scheduling(spec)->limits_sequences_per_stage)
		return spec->scheduler.max_sequences * spec->pipeline;
	return spec->scheduler.max_sequences;
}

struct kv_amount kv_request_extra(const struct kv_spec *kv, int64_t length)
{
	struct kv_amount extra = { .tokens = kv_private_tokens(kv, length) };

	if (kv->window_pool_tokens)
		extra.window_tokens =
			round_up(min64(length, kv->window), kv->block_size);
	if (kv->state_slots)
		extra.state_slots = max64(1, kv->request_states);
	return extra;
}

double kv_requests_held(const struct kv_spec *kv, double length,
			double shared_tokens)
{
	struct kv_amount extra = kv_request_extra(kv, llround(length));
	double held = (double)kv->tokens /
		      (length - shared_tokens + (double)extra.tokens);

	if (extra.window_tokens)
		held = fmin(held, (double)kv->window_pool_tokens /
					  (double)extra.window_tokens);
	if (extra.state_slots)
		held = fmin(held, (double)kv->state_slots /
					  (double)extra.state_slots);
	return held;
}

static double last_multiple(double tokens, int64_t step)
{
	return floor(tokens / (double)step) * (double)step;
}

double kv_reusable_prefix(const struct worker_spec *spec, double prefix_tokens,
			  double prompt_tokens)
{
	const struct kv_spec *kv = &spec->kv;

	if (!kv_needs_checkpoints(kv))
		return prefix_tokens;

	double aligned = last_multiple(prefix_tokens, kv_checkpoint_grain(kv));
	bool reaches_last = aligned >= last_multiple(prompt_tokens - 1,
						     kv_checkpoint_grain(kv));
	double chunks =
		last_multiple(aligned, spec->scheduler.max_batched_tokens);

	switch (kv->checkpoints) {
	case CHECKPOINTS_PASS_ENDS:
		return chunks;
	case CHECKPOINTS_CHUNK_ENDS:
		return reaches_last ? aligned : chunks;
	case CHECKPOINTS_PROMPT_END:
		return reaches_last ? aligned : 0;
	default:
		return aligned;
	}
}

double kv_reusable_history(const struct kv_spec *kv, double history_tokens,
			   double reply_tokens)
{
	if (!kv_needs_checkpoints(kv))
		return history_tokens;

	double prompt = last_multiple(fmax(0, history_tokens - reply_tokens),
				      kv_checkpoint_grain(kv));

	if (!kv->reply_checkpoint_tokens)
		return prompt;
	return fmax(prompt,
		    last_multiple(history_tokens, kv->reply_checkpoint_tokens));
}

bool mixes_prefill_and_decode(const struct worker_spec *spec)
{
	return spec->scheduler.mixed_chunk ||
	       worker_scheduling(spec)->mixes_prefill_and_decode;
}
