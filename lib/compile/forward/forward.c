#include "compile/forward/builder.h"

static bool same_op(const struct op *a, const struct op *b)
{
	const struct shape *x = &a->shape;
	const struct shape *y = &b->shape;

	return a->kind == b->kind && a->dtype == b->dtype &&
	       a->merged == b->merged && a->on_prefix == b->on_prefix &&
	       a->beside == b->beside && x->width == y->width &&
	       x->inputs == y->inputs && x->window == y->window &&
	       x->gpus == y->gpus && x->heads == y->heads;
}

void build_op(const struct builder *builder, struct op op)
{
	struct ops *ops = &builder->forward->lists[builder->list];
	size_t i = 0;

	op.merged = builder->merged;
	op.beside = builder->beside;
	op.factors = (struct factors){ 1, 1, 1 };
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

	build_gemm(builder, in, (1 + gated) * shard, hidden);
	build_memory_op(builder, (2 + gated) * shard);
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

static void count_weights(struct forward *forward, const struct model *model)
{
	/* Each group of int4 values has a 16-bit scale. */
	double int4_scale_bytes =
		model->int4_group > 0 ? 2.0 / (double)model->int4_group : 0;
	double bytes[2] = { 0 };

	for (size_t list = 0; list < LISTS; list++) {
		for (size_t i = 0; i < forward->lists[list].count; i++) {
			const struct op *op = &forward->lists[list].items[i];
			double values = (double)op->calls * op->weights;

			forward->parameters += values;
			bytes[list >= LIST_PATCHES] +=
				values *
				(dtype_traits[op->dtype].bytes +
				 (op->dtype == DTYPE_INT4 ? int4_scale_bytes
							  : 0));
			/*
			 * The embedding is as large as the head, unless it is
			 * the head.
			 */
			if (list == LIST_SAMPLING &&
			    !model->dimensions.tie_word_embeddings) {
				forward->parameters += values;
				bytes[0] +=
					values * dtype_traits[DTYPE_BF16].bytes;
			}
		}
	}
	forward->language_bytes = (int64_t)fmin(bytes[0], 1e18);
	forward->tower_bytes = (int64_t)fmin(bytes[1], 1e18);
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

	build_op(&(struct builder){ forward, layout, LIST_TOKENS,
				    layout->stages - 1 },
		 (struct op){
			 OP_HOP,
			 .shape = {
				 .width = (double)model->dimensions.hidden_size,
				 .gpus = (double)(layout->tensor *
						  layout->ranks *
						  layout->stages) } });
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
