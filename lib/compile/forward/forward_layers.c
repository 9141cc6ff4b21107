/*
 * This file lists the operations of a language model. Those of each kind of
 * attention are in lib/compile/mixer.
 */
#include <string.h>

#include "compile/forward/builder.h"

/* Returns whether several tensor groups of GPUs bring tokens to the experts. */
static bool has_many_groups(const struct layout *layout)
{
	return layout_stage_gpus(layout) > layout->tensor;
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
 * Adds the collectives around a layer's experts. `sums_mixer` says that the
 * GPUs have yet to add up their shares of a mixer's output.
 */
static void build_expert_collectives(const struct builder *layer,
				     const struct op *experts, int64_t hidden,
				     bool sums_mixer)
{
	const struct layout *layout = layer->layout;
	struct builder shared = builder_on(layer, LIST_SHARED);

	if (layout->exchange == EXCHANGE_GATHER && !has_many_groups(layout)) {
		if (sums_mixer)
			build_all_reduce(layer, hidden);
		build_all_reduce(layer, hidden);
		return;
	}
	if (sums_mixer)
		build_collective(layer, KERNEL_REDUCE_SCATTER, layout->tensor,
				 hidden);
	if (layout->exchange == EXCHANGE_GATHER) {
		build_collective(&shared, KERNEL_ALL_GATHER,
				 layout_stage_gpus(layout), hidden);
		build_collective(&shared, KERNEL_REDUCE_SCATTER,
				 layout_stage_gpus(layout), hidden);
	} else {
		build_exchange(layer, &experts->shape, experts->dtype);
	}
	build_collective(layer, KERNEL_ALL_GATHER, layout->tensor, hidden);
}

/* Returns the op of a layer's routed experts. */
static struct op routed_experts(const struct layout *layout,
				const struct dimensions *model,
				enum dtype dtype)
{
	struct shape shape = {
		.width = (double)divide_up(model->moe_intermediate_size,
					   layout->moe_tensor),
		.inputs = (double)model->hidden_size,
		.experts = (double)model->num_experts,
		.top_k = (double)model->num_experts_per_tok,
		.gpus = (double)layout->moe_expert,
	};

	if (model->moe_latent_size > 0)
		shape.inputs = (double)model->moe_latent_size;
	/* Two matrices cost what a gated expert's three do at 2/3 the width. */
	if (model->ungated_mlp)
		shape.width = shape.width * 2 / 3;
	if (dtype == DTYPE_MXFP4 && layout->loading.mxfp4.unpacks)
		dtype = DTYPE_BF16;

	struct op op = {
		.kind = KERNEL_EXPERTS,
		.dtype = dtype,
		.exchanged = layout->exchange != EXCHANGE_GATHER,
		.shape = shape,
		.weights = shape.experts / shape.gpus * 3 * shape.inputs *
			   shape.width,
	};

	if (dtype == DTYPE_FP8_BLOCK && !op.exchanged)
		op.empty_rows = (double)layout->loading.empty_expert_rows;
	return op;
}

/*
 * Adds the traffic of a token's copies, one for each of its experts, which are
 * written and read back. Splitting the experts' width does not shrink them.
 */
static void build_routing(const struct builder *layer,
			  const struct shape *experts)
{
	struct shape copies = { .width = 2 * experts->top_k * experts->inputs,
				.top_k = experts->top_k };

	build_op(layer, (struct op){ OP_MEMORY, .shape = copies });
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
	struct builder shared = builder_on(
		layer, has_many_groups(layout) ? LIST_SHARED : LIST_TOKENS);
	struct builder beside = *layer;
	struct op experts =
		routed_experts(layout, model, kind->dtypes[MODULE_EXPERTS]);

	experts.row_scales = layer->row_scales;

	/* The router scores every expert. */
	build_gemm(layer, DTYPE_BF16, model->num_experts, hidden);
	/* Every GPU has the whole projections to and from the latent width. */
	if (model->moe_latent_size > 0) {
		build_gemm(layer, kind->dtypes[MODULE_MLP],
			   model->moe_latent_size, hidden);
		build_gemm(layer, kind->dtypes[MODULE_MLP_OUT], hidden,
			   model->moe_latent_size);
	}
	build_op(&shared, experts);
	build_routing(layer, &experts.shape);
	beside.beside_experts = true;
	if (model->shared_expert_intermediate_size)
		build_mlp(&beside, kind->dtypes[MODULE_MLP],
			  kind->dtypes[MODULE_MLP_OUT], hidden,
			  model->shared_expert_intermediate_size,
			  !model->ungated_mlp);
	build_expert_collectives(layer, &experts, hidden,
				 kind->mixer.ops != NULL);
}

/*
 * Adds what comes before a mixer or an MLP: the last output is added to the
 * residual stream, which is then normed. With hyper-connections there are
 * several streams, and a small matrix gives each token the weights by which
 * they are read, written and mixed with each other.
 */
static void build_residual(const struct builder *layer,
			   const struct dimensions *model)
{
	int64_t hidden = model->hidden_size;
	int64_t streams = model->hc_mult;

	if (streams <= 1) {
		build_memory_op(layer, 4 * hidden);
		return;
	}

	struct shape shape = { .width = (double)hidden,
			       .heads = (double)streams };
	int64_t weights = (2 + streams) * streams * streams * hidden;

	build_op(layer, (struct op){ KERNEL_HYPER_POST, .shape = shape });
	build_op(layer, (struct op){ KERNEL_HYPER_PRE, .shape = shape,
				     .weights = (double)weights });
}

static void build_dense_mlp(const struct builder *layer,
			    const struct dimensions *model,
			    const struct layer_kind *kind)
{
	struct builder mlp = *layer;

	/* An MLP that spans tensor groups gathers all their tokens. */
	mlp.gpus = layout_mlp_gpus(layer->layout);
	if (mlp.gpus > layer->gpus) {
		mlp.list = LIST_SHARED;
		build_collective(&mlp, KERNEL_ALL_GATHER,
				 layer->layout->prefill_context,
				 model->hidden_size);
	}
	build_mlp(&mlp, kind->dtypes[MODULE_MLP], kind->dtypes[MODULE_MLP_OUT],
		  model->hidden_size, kind->mlp_width, !model->ungated_mlp);
	build_all_reduce(&mlp, model->hidden_size);
}

static void build_layer(const struct builder *layer,
			const struct dimensions *model,
			const struct layer_kind *kind)
{
	if (kind->mixer.ops) {
		build_residual(layer, model);
		kind->mixer.ops->build(layer, model, kind);
	}
	if (kind->sparse || kind->mlp_width)
		build_residual(layer, model);
	if (kind->sparse) {
		build_experts(layer, model, kind);
		return;
	}
	if (kind->mixer.ops)
		build_all_reduce(layer, model->hidden_size);
	if (kind->mlp_width)
		build_dense_mlp(layer, model, kind);
}

/*
 * Adds the work of per-layer embeddings. Every layer's are looked up at once,
 * and summed with a projection of the token's usual embedding. Each layer then
 * gates its own and adds them to its output, with matrices that are not split.
 */
static void build_layer_embeddings(const struct builder *once,
				   const struct model *model)
{
	int64_t hidden = model->dimensions.hidden_size;
	int64_t width = model->dimensions.hidden_size_per_layer_input;
	int64_t all = width * model->dimensions.num_hidden_layers;

	build_memory_op(once, all);
	build_all_reduce(once, all);
	build_gemm(once, DTYPE_BF16, divide_up(all, once->gpus), hidden);
	build_collective(once, KERNEL_ALL_GATHER, once->gpus, all);
	build_memory_op(once, 3 * all);
	for (size_t i = 0; i < model->layers.count; i++) {
		const struct layer_kind *kind = &model->layers.items[i];
		struct builder layer = *once;

		layer.calls = kind->count;
		build_gemm(&layer, kind->dtypes[MODULE_MLP], width, hidden);
		build_memory_op(&layer, 3 * width);
		build_gemm(&layer, kind->dtypes[MODULE_MLP], hidden, width);
		build_memory_op(&layer, 3 * hidden); /* the norm and the sum */
	}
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
		.row_scales = strcmp(model->quantization.method,
				     "compressed-tensors") == 0,
	};
	struct builder head = builder_on(&once, LIST_SAMPLING);

	build_memory_op(&once, dimensions->hidden_size); /* the embedding */
	build_all_reduce(&once, dimensions->hidden_size);
	for (size_t i = 0; i < model->layers.count; i++) {
		struct builder layer = once;

		layer.calls = model->layers.items[i].count;
		build_layer(&layer, dimensions, &model->layers.items[i]);
	}
	if (dimensions->hidden_size_per_layer_input > 0)
		build_layer_embeddings(&once, model);
	build_gemm(&head, model->head_dtype,
		   divide_up(dimensions->vocab_size, layout_mlp_gpus(layout)),
		   dimensions->hidden_size);
}
