#include "cost/forward.h"

#include "base/invariant.h"

/* Adds operations that are each called the same number of times. */
struct builder {
	struct ops *ops;
	int64_t calls;
	int64_t gpus;
	int64_t merged;
};

static void add(const struct builder *builder, enum op_kind kind, int64_t width,
		int64_t inputs)
{
	struct ops *ops = builder->ops;

	INVARIANT(ops->count < OPS_MAX);
	ops->items[ops->count++] =
		(struct op){ kind,   builder->calls, width,
			     inputs, builder->gpus,  builder->merged };
}

static void gemm(const struct builder *builder, int64_t outputs, int64_t inputs)
{
	add(builder, OP_GEMM, outputs, inputs);
}

/* The width counts reads and writes. */
static void memory_op(const struct builder *builder, int64_t width)
{
	add(builder, OP_MEMORY, width, 0);
}

static void all_reduce(const struct builder *builder, int64_t width)
{
	if (builder->gpus > 1)
		add(builder, OP_ALL_REDUCE, width, 0);
}

static int64_t weight_bytes(const struct ops *ops)
{
	int64_t values = 0;

	for (size_t i = 0; i < ops->count; i++)
		values += ops->items[i].calls * ops->items[i].width *
			  ops->items[i].inputs;
	return values * WEIGHT_BYTES;
}

bool model_splits(const struct model *model, int64_t tensor)
{
	int64_t kv_heads = model->language.num_key_value_heads;

	return model->language.num_attention_heads % tensor == 0 &&
	       (kv_heads % tensor == 0 || tensor % kv_heads == 0);
}

static void build_language(struct forward *forward, const struct model *model,
			   const struct layout *layout)
{
	const struct language_model *language = &model->language;
	int64_t tensor = layout->tensor;
	int64_t hidden = language->hidden_size;
	int64_t mlp = divide_up(language->intermediate_size, tensor);
	int64_t heads = language->num_attention_heads / tensor;
	int64_t kv_heads = divide_up(language->num_key_value_heads, tensor);
	int64_t size = language->head_dim;
	struct builder once = { &forward->tokens, 1, tensor, 1 };
	struct builder layer = { &forward->tokens, language->num_hidden_layers,
				 tensor, 1 };
	struct builder head = { &forward->sampling, 1, tensor, 1 };

	memory_op(&once, hidden); /* the embedding */
	all_reduce(&once, hidden);

	memory_op(&layer, 4 * hidden); /* add and norm */
	gemm(&layer, (heads + 2 * kv_heads) * size, hidden);
	if (model->qk_norm)
		memory_op(&layer, 2 * (heads + kv_heads) * size);
	memory_op(&layer, 2 * (heads + kv_heads) * size); /* RoPE */
	forward->attention = (struct attention){ layer.calls, heads, kv_heads,
						 size, layout->kv_value_bytes };
	gemm(&layer, hidden, heads * size);
	all_reduce(&layer, hidden);

	memory_op(&layer, 4 * hidden);
	gemm(&layer, 2 * mlp, hidden); /* gate and up */
	memory_op(&layer, 3 * mlp);
	gemm(&layer, hidden, mlp);
	all_reduce(&layer, hidden);

	gemm(&head, divide_up(language->vocab_size, tensor), hidden);

	/* The embedding is as large as the head, unless it is the head. */
	forward->language_bytes =
		weight_bytes(&forward->tokens) +
		weight_bytes(&forward->sampling) *
			(language->tie_word_embeddings ? 1 : 2);
	forward->kv_bytes_per_token =
		layer.calls * 2 * kv_heads * size * layout->kv_value_bytes;
}

static void build_mlp(const struct builder *builder, int64_t inputs,
		      int64_t width, int64_t outputs)
{
	int64_t shard = divide_up(width, builder->gpus);

	gemm(builder, shard, inputs);
	memory_op(builder, 2 * shard);
	gemm(builder, outputs, shard);
	all_reduce(builder, outputs);
}

static void build_tower(struct forward *forward, const struct model *model,
			const struct layout *layout)
{
	const struct tower *tower = model->tower;
	int64_t tensor = layout->tower_tensor;
	int64_t hidden = tower->hidden_size;
	int64_t shard = divide_up(hidden, tensor);
	int64_t heads = tower->num_heads / tensor;
	int64_t merged = tower->spatial_merge_size * tower->spatial_merge_size;
	/* One merger ends the tower, and one feeds each deepstack level. */
	int64_t levels = 1 + (int64_t)tower->deepstack_visual_indexes.count;
	struct builder once = { &forward->patches, 1, tensor, 1 };
	struct builder block = { &forward->patches, tower->depth, tensor, 1 };
	struct builder merger = { &forward->patches, levels, tensor, merged };
	struct builder gather = { &forward->image_outputs, 1, layout->tensor,
				  1 };

	gemm(&once, hidden,
	     tower->in_channels * tower->temporal_patch_size *
		     tower->patch_size * tower->patch_size);

	memory_op(&block, 4 * hidden);
	gemm(&block, 3 * shard, hidden);
	memory_op(&block, 12 * shard); /* RoPE, unfused */
	forward->tower_attention =
		(struct attention){ block.calls, heads, heads,
				    divide_up(hidden, tower->num_heads),
				    ACTIVATION_BYTES };
	gemm(&block, hidden, shard);
	all_reduce(&block, hidden);
	memory_op(&block, 4 * hidden);
	build_mlp(&block, hidden, tower->intermediate_size, hidden);

	memory_op(&merger, 2 * merged * hidden);
	build_mlp(&merger, merged * hidden, merged * hidden,
		  model->language.hidden_size);
	if (tensor < layout->tensor)
		add(&gather, OP_ALL_GATHER,
		    levels * model->language.hidden_size, 0);

	forward->tower_bytes = weight_bytes(&forward->patches);
	forward->bytes_per_image_output =
		levels * model->language.hidden_size * ACTIVATION_BYTES;
}

void forward_build(struct forward *forward, const struct model *model,
		   const struct layout *layout)
{
	*forward = (struct forward){ 0 };
	build_language(forward, model, layout);
	if (model->tower)
		build_tower(forward, model, layout);
}
