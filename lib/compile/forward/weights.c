#include "compile/forward/weights.h"

/* A tally adds up the memory of tensors as an engine allocates them. */
struct tally {
	const struct model *model;
	const struct layout *layout;
	double bytes;
	double segment_left; /* what is free in the allocator's last segment */
};

/*
 * PyTorch's allocator rounds a tensor of 10 MiB or more up to 2 MiB, and packs
 * those from 1 MiB into segments of 20 MiB. Smaller ones leave no gaps to speak
 * of.
 */
static void allocate(struct tally *tally, double bytes)
{
	if (!tally->layout->loading.counts_allocator_gaps || bytes <= MIB) {
		tally->bytes += bytes;
	} else if (bytes <= tally->segment_left) {
		tally->segment_left -= bytes;
	} else if (bytes >= 10 * MIB) {
		tally->bytes += ceil(bytes / (2 * MIB)) * 2 * MIB;
	} else {
		tally->bytes += 20 * MIB;
		tally->segment_left = 20 * MIB - bytes;
	}
}

/* Returns the size of a value that is not quantized. */
static double plain_bytes(const struct model *model)
{
	return model->float32 ? 4 : 2;
}

/* Returns the size of a weight, with its share of the scales. */
static double bytes_per_weight(const struct model *model, enum dtype dtype)
{
	const struct quantization_scheme *scheme = &model->quantization;
	double bytes = dtype_traits[dtype].bytes;
	double block =
		(double)scheme->block_outputs * (double)scheme->block_inputs;

	if (dtype == DTYPE_BF16)
		return plain_bytes(model);
	if (dtype == DTYPE_FP8 && scheme->microscaled_fp8)
		return bytes + 1.0 / 32;
	if (dtype == DTYPE_FP8_BLOCK && block > 0)
		return bytes + 4 / block;
	if ((dtype != DTYPE_INT4 && dtype != DTYPE_INT8_STORED) ||
	    scheme->group_size <= 0)
		return bytes;

	/* A group has a 16-bit scale, and its zero point is like a weight. */
	double per_group = scheme->zero_points ? 2 + bytes : 2;

	return bytes + per_group / (double)scheme->group_size;
}

static double padded(double size, int64_t multiple)
{
	return multiple ? ceil(size / (double)multiple) * (double)multiple
			: size;
}

/* A layer's experts are two tensors: their up and their down projections. */
static void allocate_experts(struct tally *tally, const struct op *op)
{
	struct mxfp4_rules rules = { 0 };

	if (op->dtype == DTYPE_MXFP4 || op->dtype == DTYPE_MXFP4_FP8 ||
	    op->dtype == DTYPE_MXFP4_FP4)
		rules = tally->layout->loading.mxfp4;

	/* Where the GPUs do not divide the experts, some have one more. */
	double copies = (double)tally->layout->redundant_experts;
	double experts = ceil((op->shape.experts + copies) / op->shape.gpus);
	double width = padded(op->shape.width, rules.width);
	double hidden = padded(op->shape.inputs, rules.hidden);
	double bytes = experts * bytes_per_weight(tally->model, op->dtype);

	allocate(tally, bytes * 2 * width * padded(hidden, rules.inputs));
	allocate(tally, bytes * hidden * padded(width, rules.inputs));
	/* MXFP4 has a scale for every 32 weights. */
	tally->bytes += (double)rules.spare_scale_bytes * experts * 3 * width *
			hidden / 32;
	/* The kernels take a bias in 32 bits. */
	if (tally->model->dimensions.expert_bias)
		tally->bytes += 4 * experts * (2 * width + hidden);
}

/* Allocates the ops' matrices a layer at a time, as an engine does. */
static void allocate_list(struct tally *tally, const struct ops *ops)
{
	int64_t layers = 0;

	for (size_t i = 0; i < ops->count; i++)
		if (ops->items[i].weights > 0)
			layers = max64(layers, ops->items[i].calls);
	for (int64_t layer = 0; layer < layers; layer++) {
		for (const struct op *op = ops->items;
		     op < ops->items + ops->count; op++) {
			if (layer >= op->calls)
				continue;
			if (op->kind == KERNEL_EXPERTS)
				allocate_experts(tally, op);
			else
				allocate(tally,
					 op->weights *
						 bytes_per_weight(tally->model,
								  op->dtype));
		}
	}
}

static double list_parameters(const struct ops *ops)
{
	double parameters = 0;

	for (size_t i = 0; i < ops->count; i++)
		parameters +=
			(double)ops->items[i].calls * ops->items[i].weights;
	return parameters;
}

double weights_parameters(const struct forward *forward,
			  const struct model *model)
{
	double parameters = model_layer_embeddings(model);

	for (size_t list = 0; list < LISTS; list++)
		parameters += list_parameters(&forward->lists[list]);
	/* The table of embeddings is no op. It has the size of lm_head. */
	if (!model->dimensions.tie_word_embeddings)
		parameters += list_parameters(&forward->lists[LIST_SAMPLING]);
	return parameters;
}

/* Returns how many GPUs hold one copy of lm_head or of a dense MLP. */
static int64_t mlp_gpus(const struct layout *layout)
{
	return layout->loading.ranks_share_mlps
		       ? layout_mlp_gpus(layout) * layout->ranks
		       : layout_mlp_gpus(layout);
}

/* Allocates the table of embeddings and lm_head, if this stage has them. */
static void allocate_ends(struct tally *tally, int64_t stage)
{
	const struct model *model = tally->model;
	const struct layout *layout = tally->layout;
	bool tied = model->dimensions.tie_word_embeddings;
	bool embeds = stage == 0 || layout->loading.embedding_on_every_stage;
	bool samples = stage == layout->stages - 1 ||
		       layout->loading.head_on_every_stage;
	/* The engines pad the vocabulary before they split it. */
	double values = padded((double)model->dimensions.vocab_size, 64) *
			(double)model->dimensions.hidden_size;

	if (embeds || (samples && tied))
		allocate(tally,
			 values / (double)layout->tensor * plain_bytes(model));
	if (samples && !tied)
		allocate(tally,
			 values / (double)mlp_gpus(layout) *
				 bytes_per_weight(model, model->head_dtype));
	/* Every stage has the tables of embeddings for each layer. */
	allocate(tally, model_layer_embeddings(model) / (double)layout->tensor *
				plain_bytes(model));
}

/*
 * The ops have a layer's dense MLP or shared expert split over one rank.
 * Returns the bytes to add, or take away, where the engine splits it otherwise.
 */
static double mlp_correction(const struct model *model,
			     const struct layout *layout,
			     const struct layer_kind *kind)
{
	const struct dimensions *dimensions = &model->dimensions;
	int64_t width = kind->sparse
				? dimensions->shared_expert_intermediate_size
				: kind->mlp_width;
	double up_matrices = dimensions->ungated_mlp ? 1 : 2;
	double whole = (double)width * (double)dimensions->hidden_size *
		       (up_matrices * bytes_per_weight(
					      model, kind->dtypes[MODULE_MLP]) +
			bytes_per_weight(model, kind->dtypes[MODULE_MLP_OUT]));
	int64_t gpus = mlp_gpus(layout);
	int64_t listed =
		kind->sparse ? layout->tensor : layout_mlp_gpus(layout);

	/* With wide expert parallelism, each GPU has a whole shared expert. */
	if (kind->sparse && layout->exchange != EXCHANGE_GATHER)
		gpus = 1;
	return whole / (double)gpus - whole / (double)listed;
}

/* Returns the bytes that one layer has beyond the matrices of its ops. */
static double layer_extras(const struct model *model,
			   const struct layout *layout,
			   const struct layer_kind *kind)
{
	const struct dimensions *dimensions = &model->dimensions;
	double hidden = (double)dimensions->hidden_size;
	double bytes = 2 * hidden * plain_bytes(model); /* the two norms */

	bytes += mlp_correction(model, layout, kind);
	if (kind->mixer.ops && kind->mixer.ops->extra_bytes)
		bytes += kind->mixer.ops->extra_bytes(kind, layout,
						      plain_bytes(model));
	if (kind->sparse && dimensions->float32_router)
		bytes += (4 - plain_bytes(model)) *
			 (double)dimensions->num_experts * hidden;
	return bytes;
}

/* Returns the bytes of RoPE's tables, which all of a GPU's layers share. */
static double rope_table_bytes(const struct model *model,
			       const struct loading_rules *loading)
{
	const struct dimensions *dimensions = &model->dimensions;
	struct rope_scaling rope = model->rope;
	double width = (double)dimensions->head_dim *
		       dimensions->partial_rotary_factor;

	if (!loading->rope_value_bytes || dimensions->no_rope ||
	    dimensions->max_position_embeddings == UNSET)
		return 0;
	if (loading->stretches_included_factor)
		rope.factor_included = false;

	double positions = (double)context_derive(
		dimensions->max_position_embeddings, &rope, CONTEXT_LONGEST);

	if (rope.multimodal && loading->multimodal_rope_factor)
		positions *= (double)loading->multimodal_rope_factor;
	if (dimensions->local_rope)
		positions += (double)dimensions->max_position_embeddings;
	for (size_t i = 0; i < model->layers.count; i++) {
		const struct mixer *mixer = &model->layers.items[i].mixer;

		if (mixer->ops && mixer->ops->rotary_width)
			width = (double)mixer->ops->rotary_width(mixer->sizes);
	}
	return positions * width *
	       fmax((double)loading->rope_value_bytes, plain_bytes(model));
}

int64_t weights_of_language(const struct forward *forward,
			    const struct model *model,
			    const struct layout *layout, int64_t stage)
{
	struct tally tally = { .model = model, .layout = layout };

	if (!model->layers.count)
		return 0;
	allocate_ends(&tally, stage);
	for (size_t list = 0; list < LIST_PATCHES; list++)
		if (list != LIST_SAMPLING)
			allocate_list(&tally, &forward->lists[list]);
	for (size_t i = 0; i < model->layers.count; i++) {
		const struct layer_kind *kind = &model->layers.items[i];

		tally.bytes +=
			(double)kind->count * layer_extras(model, layout, kind);
	}
	tally.bytes += rope_table_bytes(model, &layout->loading);
	return (int64_t)fmin(tally.bytes, 1e18);
}

/* Returns the values of the MLPs and projectors of a whole tower. */
static double tower_mlp_values(const struct tower *tower)
{
	double values = (double)tower->depth * (tower->gated ? 3 : 2) *
			(double)tower->hidden_size *
			(double)tower->intermediate_size;

	for (size_t i = 0; i < tower->projector.count; i++) {
		const struct projection *part = &tower->projector.items[i];
		int64_t ends =
			(part->gated ? 2 : 1) * part->inputs + part->outputs;

		values += (double)tower->levels * (double)part->inner *
			  (double)ends;
	}
	return values;
}

int64_t weights_of_tower(const struct forward *forward,
			 const struct model *model, const struct layout *layout)
{
	struct tally tally = { .model = model, .layout = layout };

	if (!model->tower)
		return 0;
	for (size_t list = LIST_PATCHES; list < LISTS; list++)
		allocate_list(&tally, &forward->lists[list]);
	for (size_t i = 0; i < model->tower->other_weights.count; i++)
		tally.bytes += (double)model->tower->other_weights.items[i] *
			       plain_bytes(model);
	if (layout->loading.copies_tower_mlps)
		tally.bytes += tower_mlp_values(model->tower) *
			       plain_bytes(model) *
			       (1 - 1 / (double)layout->tower_tensor);
	tally.bytes += (double)layout->loading.deepstack_tokens *
		       (double)(model->tower->levels - 1) *
		       (double)model->dimensions.hidden_size *
		       plain_bytes(model);
	return (int64_t)fmin(tally.bytes, 1e18);
}
