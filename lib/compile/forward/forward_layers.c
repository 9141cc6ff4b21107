/*
 * This file lists the operations of a language model. A new kind of attention
 * is one more function here.
 */
#include "compile/forward/builder.h"

static void build_attention(const struct builder *layer,
			    enum kernel_kind prefill,
			    struct shape prefill_shape, enum kernel_kind decode,
			    struct shape decode_shape)
{
	const struct layout *layout = layer->layout;
	struct builder chunks = builder_on(layer, LIST_PREFILL);
	struct builder rows = builder_on(layer, LIST_DECODE);
	/* Only grouped attention has a prefill kernel that computes in fp8. */
	enum dtype dtype = prefill == KERNEL_PREFILL ? layout->prefill_dtype
						     : layout->decode_dtype;

	build_op(&chunks, (struct op){ (int)prefill, .dtype = dtype,
				       .shape = prefill_shape });
	build_op(&rows, (struct op){ (int)decode, .dtype = layout->decode_dtype,
				     .shape = decode_shape });
}

/* Counts the values that each of these layers caches for a token. */
static void keep_kv(const struct builder *layer, int64_t window, int64_t values)
{
	struct forward *forward = layer->forward;
	int64_t bytes =
		layer->calls * values *
		(int64_t)dtype_traits[layer->layout->decode_dtype].bytes;

	if (window)
		forward->window_bytes_per_token += bytes;
	else
		forward->kv_bytes_per_token += bytes;
	forward->window = max64(forward->window, window);
}

static void build_grouped(const struct builder *layer,
			  const struct dimensions *model,
			  const struct layer_kind *kind)
{
	int64_t heads = model->num_attention_heads / layer->gpus;
	int64_t kv_heads = divide_up(model->num_key_value_heads, layer->gpus);
	int64_t gate_heads = model->attn_output_gate ? heads : 0;
	int64_t size = model->head_dim;
	struct shape shape = { .window = (double)kind->window,
			       .heads = (double)heads,
			       .kv_heads = (double)kv_heads,
			       .head_size = (double)size };

	build_gemm(layer, kind->dtypes[MODULE_MIXER_IN],
		   (heads + gate_heads + 2 * kv_heads) * size,
		   model->hidden_size);
	/* A norm over all the heads needs two 32-bit sums from every GPU. */
	if (model->use_qk_norm && model->qk_norm_spans_heads &&
	    layer->gpus > 1) {
		build_memory_op(layer, (heads + kv_heads) * size);
		build_all_reduce(layer, 4);
	}
	if (model->use_qk_norm)
		build_memory_op(layer, 2 * (heads + kv_heads) * size);
	build_memory_op(layer, 2 * (heads + kv_heads) * size); /* RoPE */
	build_attention(layer, KERNEL_PREFILL, shape, KERNEL_DECODE, shape);
	if (model->attn_output_gate)
		build_memory_op(layer, 3 * heads * size);
	build_gemm(layer, kind->dtypes[MODULE_MIXER_OUT], model->hidden_size,
		   heads * size);
	keep_kv(layer, kind->window, 2 * kv_heads * size);
}

/* Adds the projections that come before and after latent attention. */
static void build_latent_projections(const struct builder *layer,
				     const struct dimensions *model,
				     const struct layer_kind *kind)
{
	int64_t heads = model->num_attention_heads / layer->gpus;
	int64_t latent = model->kv_lora_rank + model->qk_rope_head_dim;
	int64_t query = model->qk_nope_head_dim + model->qk_rope_head_dim;
	enum dtype dtype = kind->dtypes[MODULE_MIXER_IN];

	build_gemm(layer, dtype, model->q_lora_rank + latent,
		   model->hidden_size);
	build_memory_op(layer, 2 * model->q_lora_rank);
	build_memory_op(layer, 2 * latent);
	build_gemm(layer, dtype, heads * query, model->q_lora_rank);
	build_gemm(layer, kind->dtypes[MODULE_MIXER_OUT], model->hidden_size,
		   heads * model->v_head_dim);
	keep_kv(layer, 0, latent);
}

/*
 * A prefill expands every key from its latent; a decode folds that into the
 * query instead.
 */
static void build_latent(const struct builder *layer,
			 const struct dimensions *model,
			 const struct layer_kind *kind)
{
	int64_t heads = model->num_attention_heads / layer->gpus;
	int64_t latent = model->kv_lora_rank + model->qk_rope_head_dim;
	int64_t query = model->qk_nope_head_dim + model->qk_rope_head_dim;
	struct builder chunks = builder_on(layer, LIST_PREFILL);
	struct builder rows = builder_on(layer, LIST_DECODE);
	struct shape product = { .heads = (double)heads,
				 .head_size = (double)model->v_head_dim };

	build_latent_projections(layer, model, kind);
	build_gemm(&chunks, kind->dtypes[MODULE_MIXER_IN],
		   heads * (model->qk_nope_head_dim + model->v_head_dim),
		   model->kv_lora_rank);
	build_op(&rows, (struct op){ KERNEL_LATENT_PRE, .shape = product });
	build_attention(layer, KERNEL_LATENT_PREFILL,
			(struct shape){ .heads = (double)heads,
					.kv_heads = (double)heads,
					.head_size = (double)query },
			KERNEL_LATENT_DECODE,
			(struct shape){ .heads = (double)heads,
					.kv_heads = 1,
					.head_size = (double)latent });
	build_op(&rows, (struct op){ KERNEL_LATENT_POST, .shape = product });
}

/*
 * Adds the indexer that selects the keys for sparse attention. Each GPU has a
 * whole one. It scores every key in fp8, from a cache of its own.
 */
static void build_indexer(const struct builder *layer,
			  const struct dimensions *model, enum dtype dtype)
{
	int64_t heads = model->index_n_heads;
	int64_t size = model->index_head_dim;
	struct builder chunks = builder_on(layer, LIST_PREFILL);
	struct builder rows = builder_on(layer, LIST_DECODE);
	/* Keys without values are half the work of attention. */
	struct shape scores = { .heads = (double)heads / 2,
				.kv_heads = 0.5,
				.head_size = (double)size };

	build_gemm(layer, dtype, heads * size, model->q_lora_rank);
	build_gemm(layer, DTYPE_BF16, size + heads, model->hidden_size);
	build_memory_op(layer, 2 * size);		/* the key's norm */
	build_memory_op(layer, 2 * (heads + 1) * size); /* RoPE */
	build_memory_op(layer, 2 * (heads + 1) * size); /* to fp8 */
	build_op(&chunks, (struct op){ KERNEL_INDEX_PREFILL, .dtype = DTYPE_FP8,
				       .shape = scores });
	build_op(&rows,
		 (struct op){ KERNEL_INDEX_DECODE, .dtype = DTYPE_FP8_STORED,
			      .shape = scores });
	build_memory_op(layer, 4 * model->index_topk); /* the selection */
	/* Every 128 values have a 32-bit scale. */
	layer->forward->kv_bytes_per_token +=
		layer->calls * (size + 4 * divide_up(size, 128));
}

/*
 * In sparse attention each token selects its own keys, so even a prefill
 * attends to the latents without expanding them.
 */
static void build_selective(const struct builder *layer,
			    const struct dimensions *model,
			    const struct layer_kind *kind)
{
	int64_t heads = model->num_attention_heads / layer->gpus;
	int64_t rank = model->kv_lora_rank;
	enum dtype dtype = kind->dtypes[MODULE_MIXER_IN];
	struct shape shape = { .window = (double)model->index_topk,
			       .heads = (double)heads,
			       .kv_heads = 1,
			       .head_size = (double)(rank +
						     model->qk_rope_head_dim) };

	build_latent_projections(layer, model, kind);
	if (kind->indexes)
		build_indexer(layer, model, dtype);
	build_gemm(layer, dtype, heads * model->qk_nope_head_dim, rank);
	build_attention(layer, KERNEL_SELECTIVE, shape, KERNEL_SELECTIVE,
			shape);
	build_gemm(layer, dtype, heads * model->v_head_dim, rank);
}

static void build_delta(const struct builder *layer,
			const struct dimensions *model,
			const struct layer_kind *kind)
{
	int64_t key_heads = model->linear_num_key_heads / layer->gpus;
	int64_t heads = model->linear_num_value_heads / layer->gpus;
	int64_t keys = key_heads * model->linear_key_head_dim;
	int64_t values = heads * model->linear_value_head_dim;
	struct shape shape = { .heads = (double)heads,
			       .kv_heads = (double)key_heads,
			       .head_size =
				       (double)model->linear_value_head_dim };
	struct builder chunks = builder_on(layer, LIST_PREFILL);
	struct builder rows = builder_on(layer, LIST_DECODE);

	build_gemm(layer, kind->dtypes[MODULE_MIXER_IN], 2 * keys + 2 * values,
		   model->hidden_size);
	build_gemm(layer, DTYPE_BF16, 2 * heads, model->hidden_size);
	build_op(&chunks,
		 (struct op){ KERNEL_CONVOLUTION_PREFILL, .shape = shape });
	build_op(&chunks, (struct op){ KERNEL_DELTA_PREFILL, .shape = shape });
	build_op(&rows,
		 (struct op){ KERNEL_CONVOLUTION_DECODE, .shape = shape });
	build_op(&rows, (struct op){ KERNEL_DELTA_DECODE, .shape = shape });
	build_memory_op(layer, 3 * values); /* the gated norm */
	build_gemm(layer, kind->dtypes[MODULE_MIXER_OUT], model->hidden_size,
		   values);
	/* The state is in 32 bits, and the convolution's last inputs in 16. */
	layer->forward->state_bytes +=
		layer->calls *
		(4 * values * model->linear_key_head_dim +
		 2 * (model->linear_conv_kernel_dim - 1) * (2 * keys + values));
}

static void build_exchange(const struct builder *layer,
			   const struct shape *experts, enum dtype dtype)
{
	struct builder chunks = builder_on(layer, LIST_PREFILL);
	struct builder rows = builder_on(layer, LIST_DECODE);
	struct builder tokens = *layer;

	/* The GPUs of a rank each send their share of its tokens. */
	chunks.tokens_per_row = rows.tokens_per_row = tokens.tokens_per_row =
		(double)layer->gpus;
	if (layer->layout->exchange == EXCHANGE_DEEPEP) {
		build_op(&chunks, (struct op){ KERNEL_DEEPEP_PREFILL,
					       .shape = *experts });
		build_op(&rows, (struct op){ KERNEL_DEEPEP_DECODE,
					     .shape = *experts });
		return;
	}
	for (int kind = KERNEL_ALL_TO_ALL_PREPARE;
	     kind <= KERNEL_ALL_TO_ALL_COMBINE; kind++)
		build_op(&tokens, (struct op){ kind, .dtype = dtype,
					       .shape = *experts });
}

/*
 * Adds a layer's router and experts, with the collectives that come between the
 * mixer's output and the next layer.
 */
static void build_experts(const struct builder *layer,
			  const struct dimensions *model,
			  const struct layer_kind *kind)
{
	const struct layout *layout = layer->layout;
	int64_t hidden = model->hidden_size;
	int64_t width =
		divide_up(model->moe_intermediate_size, layout->moe_tensor);
	struct builder shared = builder_on(
		layer, layout->ranks > 1 ? LIST_SHARED : LIST_TOKENS);
	struct builder beside = *layer;
	struct shape shape = {
		.width = (double)width,
		.inputs = (double)hidden,
		.experts = (double)model->num_experts,
		.top_k = (double)model->num_experts_per_tok,
		.gpus = (double)layout->moe_expert,
	};
	enum dtype dtype = kind->dtypes[MODULE_EXPERTS];

	if (dtype == DTYPE_MXFP4 && layout->loading.mxfp4.unpacks)
		dtype = DTYPE_BF16;
	build_gemm(layer, DTYPE_BF16, model->num_experts,
		   hidden); /* the router */
	build_op(&shared, (struct op){
				  KERNEL_EXPERTS,
				  .dtype = dtype,
				  .shape = shape,
				  .weights = shape.experts / shape.gpus * 3 *
					     shape.inputs * shape.width,
			  });
	beside.beside_experts = true;
	if (model->shared_expert_intermediate_size)
		build_mlp(&beside, kind->dtypes[MODULE_MLP],
			  kind->dtypes[MODULE_MLP_OUT], hidden,
			  model->shared_expert_intermediate_size, true);
	if (layout->exchange == EXCHANGE_GATHER && layout->ranks == 1) {
		build_all_reduce(layer, hidden);
		build_all_reduce(layer, hidden);
		return;
	}
	build_collective(layer, KERNEL_REDUCE_SCATTER, layout->tensor, hidden);
	if (layout->exchange == EXCHANGE_GATHER) {
		build_collective(&shared, KERNEL_ALL_GATHER,
				 layout->tensor * layout->ranks, hidden);
		build_collective(&shared, KERNEL_REDUCE_SCATTER,
				 layout->tensor * layout->ranks, hidden);
	} else {
		build_exchange(layer, &shape, dtype);
	}
	build_collective(layer, KERNEL_ALL_GATHER, layout->tensor, hidden);
}

static void build_layer(const struct builder *layer,
			const struct dimensions *model,
			const struct layer_kind *kind)
{
	static void (*const mixers[])(const struct builder *,
				      const struct dimensions *,
				      const struct layer_kind *) = {
		[MIXER_GROUPED] = build_grouped,
		[MIXER_LATENT] = build_latent,
		[MIXER_SELECTIVE] = build_selective,
		[MIXER_DELTA] = build_delta,
	};

	build_memory_op(layer, 4 * model->hidden_size); /* add and norm */
	mixers[kind->mixer](layer, model, kind);
	build_memory_op(layer, 4 * model->hidden_size);
	if (kind->sparse) {
		build_experts(layer, model, kind);
		return;
	}
	build_all_reduce(layer, model->hidden_size);
	build_mlp(layer, kind->dtypes[MODULE_MLP], kind->dtypes[MODULE_MLP_OUT],
		  model->hidden_size, model->intermediate_size, true);
	build_all_reduce(layer, model->hidden_size);
}

void build_layers(struct forward *forward, const struct model *model,
		  const struct layout *layout)
{
	const struct dimensions *dimensions = &model->dimensions;
	struct builder once = {
		.forward = forward,
		.layout = layout,
		.list = LIST_TOKENS,
		.calls = 1,
		.gpus = layout->tensor,
	};
	struct builder head = builder_on(&once, LIST_SAMPLING);

	build_memory_op(&once, dimensions->hidden_size); /* the embedding */
	build_all_reduce(&once, dimensions->hidden_size);
	for (size_t i = 0; i < model->layers.count; i++) {
		struct builder layer = once;

		layer.calls = model->layers.items[i].count;
		build_layer(&layer, dimensions, &model->layers.items[i]);
	}
	build_gemm(&head, model->head_dtype,
		   divide_up(dimensions->vocab_size, layout->tensor),
		   dimensions->hidden_size);
}
