#include "compile/forward/builder.h"

static bool same_op(const struct op *a, const struct op *b)
{
	const struct shape *x = &a->shape;
	const struct shape *y = &b->shape;

	return a->kind == b->kind && a->dtype == b->dtype &&
	       a->tokens_per_row == b->tokens_per_row &&
	       a->on_prefix == b->on_prefix &&
	       a->beside_experts == b->beside_experts && x->width == y->width &&
	       x->inputs == y->inputs && x->window == y->window &&
	       x->gpus == y->gpus && x->heads == y->heads;
}

void build_op(const struct builder *builder, struct op op)
{
	struct ops *ops = &builder->forward->lists[builder->list];
	size_t i = 0;

	op.tokens_per_row = builder->tokens_per_row;
	op.beside_experts = builder->beside_experts;
	op.factors =
		(struct factors){ .ideal = 1, .excess = 1, .arithmetic = 1 };
	while (i < ops->count && !same_op(&ops->items[i], &op))
		i++;
	if (i == ops->count)
		ops->items[ops->count++] = op;
	ops->items[i].calls += builder->calls;
}

void build_gemm(const struct builder *builder, enum dtype dtype,
		int64_t outputs, int64_t inputs)
{
	build_op(builder, (struct op){
				  KERNEL_GEMM,
				  .dtype = dtype,
				  .shape = { .width = (double)outputs,
					     .inputs = (double)inputs },
				  .weights = (double)outputs * (double)inputs,
				  .on_prefix = builder->list == LIST_PREFILL,
			  });
}

void build_memory_op(const struct builder *builder, int64_t width)
{
	build_op(builder,
		 (struct op){ OP_MEMORY, .shape.width = (double)width });
}

void build_collective(const struct builder *builder, enum kernel_kind kind,
		      int64_t gpus, int64_t width)
{
	/* The engines' own all-reduce needs NVLink between all the GPUs. */
	if (kind == KERNEL_ALL_REDUCE && gpus > builder->layout->linked_gpus)
		kind = KERNEL_NCCL_ALL_REDUCE;
	if (gpus > 1)
		build_op(builder,
			 (struct op){ (int)kind,
				      .shape = { .width = (double)width,
						 .gpus = (double)gpus } });
}

void build_all_reduce(const struct builder *builder, int64_t width)
{
	build_collective(builder, KERNEL_ALL_REDUCE, builder->gpus, width);
}

void build_mlp(const struct builder *builder, enum dtype in, enum dtype out,
	       int64_t hidden, int64_t width, bool gated)
{
	int64_t shard = divide_up(width, builder->gpus);
	int64_t up_outputs = gated ? 2 * shard : shard;

	build_gemm(builder, in, up_outputs, hidden);
	build_memory_op(builder, up_outputs + shard); /* the activation */
	build_gemm(builder, out, hidden, shard);
}

bool model_splits(const struct model *model, int64_t tensor)
{
	const struct dimensions *dimensions = &model->dimensions;
	int64_t kv_heads = dimensions->num_key_value_heads;

	if (dimensions->linear_num_key_heads != UNSET &&
	    (dimensions->linear_num_key_heads % tensor ||
	     dimensions->linear_num_value_heads % tensor))
		return false;
	return dimensions->num_attention_heads % tensor == 0 &&
	       (kv_heads % tensor == 0 || tensor % kv_heads == 0);
}

static double bytes_per_weight(const struct model *model, enum dtype dtype)
{
	double bytes = dtype_traits[dtype].bytes;

	/* Each group of int4 values has a 16-bit scale. */
	if (dtype == DTYPE_INT4 && model->int4_group > 0)
		bytes += 2.0 / (double)model->int4_group;
	return bytes;
}

static void count_weights(struct forward *forward, const struct model *model)
{
	double language_bytes = 0;
	double tower_bytes = 0;

	for (size_t list = 0; list < LISTS; list++) {
		for (size_t i = 0; i < forward->lists[list].count; i++) {
			const struct op *op = &forward->lists[list].items[i];
			double values = (double)op->calls * op->weights;
			double bytes =
				values * bytes_per_weight(model, op->dtype);

			forward->parameters += values;
			if (list >= LIST_PATCHES)
				tower_bytes += bytes;
			else
				language_bytes += bytes;
			/*
			 * The table of embeddings is no op. It has the size of
			 * lm_head, unless the two are tied.
			 */
			if (list == LIST_SAMPLING &&
			    !model->dimensions.tie_word_embeddings) {
				forward->parameters += values;
				language_bytes +=
					values * dtype_traits[DTYPE_BF16].bytes;
			}
		}
	}
	forward->language_bytes = (int64_t)fmin(language_bytes, 1e18);
	forward->tower_bytes = (int64_t)fmin(tower_bytes, 1e18);
}

/* A pass crosses every stage, but a GPU holds only the layers of its own. */
static void build_stages(struct forward *forward, const struct model *model,
			 const struct layout *layout)
{
	int64_t layers = model->dimensions.num_hidden_layers;
	double share =
		(double)divide_up(layers, layout->stages) / (double)layers;
	int64_t *bytes[] = { &forward->language_bytes,
			     &forward->kv_bytes_per_token,
			     &forward->window_bytes_per_token,
			     &forward->state_bytes };
	struct builder between_stages = {
		.forward = forward,
		.layout = layout,
		.list = LIST_TOKENS,
		.calls = layout->stages - 1,
	};
	struct op hop = {
		.kind = OP_HOP,
		.shape.width = (double)model->dimensions.hidden_size,
		.shape.gpus = (double)(layout->tensor * layout->ranks *
				       layout->stages),
	};

	build_op(&between_stages, hop);
	for (size_t i = 0; i < COUNT_OF(bytes); i++)
		*bytes[i] = llround((double)*bytes[i] * share);
}

void forward_build(struct forward *forward, const struct model *model,
		   const struct layout *layout, struct arena *arena)
{
	*forward = (struct forward){ 0 };
	for (size_t list = 0; list < LISTS; list++)
		forward->lists[list].items = arena_alloc(
			arena, (model->layers.count + 1) * LAYER_OPS_MAX *
				       sizeof(struct op));
	if (model->layers.count)
		build_layers(forward, model, layout);
	if (model->tower)
		build_tower(forward, model, layout);
	count_weights(forward, model);
	if (layout->stages > 1)
		build_stages(forward, model, layout);
}
