/* This file lists the operations of a vision tower. */
#include "compile/forward/builder.h"

/*
 * Adds the tower's transformer blocks. Engines pad the number of heads until
 * the GPUs divide it.
 */
static void build_blocks(const struct builder *block, const struct tower *tower)
{
	int64_t hidden = tower->hidden_size;
	int64_t heads = divide_up(tower->num_heads, block->gpus);
	int64_t shard = heads * tower->head_size;
	struct op attention = { KERNEL_ENCODER,
				.shape = { .heads = (double)heads,
					   .head_size =
						   (double)tower->head_size } };
	struct builder layers = builder_on(block, LIST_PATCH_ATTENTION);

	build_memory_op(block, 4 * hidden);
	build_gemm(block, DTYPE_BF16, 3 * shard, hidden);
	if (tower->rotary)
		build_memory_op(block, 12 * shard); /* RoPE, unfused */
	layers.calls = tower->depth - tower->window_layers;
	build_op(&layers, attention);
	layers.calls = tower->window_layers;
	attention.shape.window = (double)tower->window_patches;
	if (layers.calls)
		build_op(&layers, attention);
	build_gemm(block, DTYPE_BF16, hidden, shard);
	build_all_reduce(block, hidden);
	build_memory_op(block, 4 * hidden);
	build_mlp(block, DTYPE_BF16, DTYPE_BF16, hidden,
		  tower->intermediate_size, tower->gated);
	build_all_reduce(block, hidden);
}

/*
 * Adds the projector. Each pair of its matrices is split over the GPUs as an
 * MLP is, and a last odd one is whole on each GPU.
 */
static void build_projector(const struct builder *projector,
			    const struct tower *tower)
{
	const int64_t *widths = tower->widths;

	build_memory_op(projector, 2 * widths[0]);
	for (size_t left = tower->projections; left; left -= 2, widths += 2) {
		if (left == 1) {
			build_gemm(projector, DTYPE_BF16, widths[1], widths[0]);
			return;
		}

		int64_t shard = divide_up(widths[1], projector->gpus);

		build_gemm(projector, DTYPE_BF16, shard, widths[0]);
		build_memory_op(projector, 2 * shard);
		build_gemm(projector, DTYPE_BF16, widths[2], shard);
		build_all_reduce(projector, widths[2]);
	}
}

void build_tower(struct forward *forward, const struct model *model,
		 const struct layout *layout)
{
	const struct tower *tower = model->tower;
	int64_t embedding = tower->levels * model->dimensions.hidden_size;
	struct builder once = {
		.forward = forward,
		.layout = layout,
		.list = LIST_PATCHES,
		.calls = 1,
		.gpus = layout->tower_tensor,
	};
	struct builder blocks = once;
	struct builder projectors = once;
	struct builder gather = builder_on(&once, LIST_IMAGE_OUTPUTS);

	build_gemm(&once, DTYPE_BF16, tower->hidden_size, tower->patch_values);
	blocks.calls = tower->depth;
	build_blocks(&blocks, tower);
	projectors.calls = tower->levels;
	projectors.tokens_per_row =
		(double)(tower->geometry.merge * tower->geometry.merge);
	build_projector(&projectors, tower);
	if (layout->tower_tensor < layout->tensor)
		build_collective(&gather, KERNEL_ALL_GATHER, layout->tensor,
				 embedding);
	forward->bytes_per_image_output = embedding * ACTIVATION_BYTES;
}
