/* What SGLang chooses when a flag is left out. */
#include "backend/engines.h"
#include "base/number.h"

/* SGLang sizes its chunks and its CUDA graphs by the GPU's memory. */
static const struct memory_class {
	int64_t below_gib;
	int64_t chunk_tokens;
	int64_t graph_rows, graph_rows_from_4_gpus;
} memory_classes[] = {
	{ 20, 2048, 8, 8 },
	{ 35, 2048, 24, 80 },
	{ 60, 4096, 32, 160 },
	{ 160, 8192, 256, 512 },
	{ INT64_MAX, 16384, 512, 512 },
};

static const struct memory_class *class_of(const struct gpu_facts *gpu)
{
	const struct memory_class *size = memory_classes;

	while (gpu->memory_mib / 1024 >= size->below_gib)
		size++;
	return size;
}

/*
 * There are two rules for the largest decode batch that has a CUDA graph.
 * Timing takes one size for every GPU and layout. The memory that is set aside
 * for graphs follows SGLang's own choice.
 */
enum {
	TIMED_GRAPH_ROWS = 256
};

static int64_t reserved_graph_rows(const struct server_facts *facts)
{
	const struct memory_class *size = class_of(&facts->gpu);

	if (facts->layout.tensor * facts->layout.ranks >= 4)
		return size->graph_rows_from_4_gpus;
	return size->graph_rows;
}

static struct backend_defaults resolve(const struct server_facts *facts)
{
	const struct gpu_facts *gpu = &facts->gpu;
	struct backend_defaults defaults = {
		.max_batched_tokens = UNSET,
		/* It is up to 4096 if the cache holds over 4 contexts. */
		.max_sequences = 2048,
		.block_size = UNSET,
		.chunked_prefill = true,
		.fp8_kv_cache = facts->model.sparse_attention &&
				gpu->architecture >= 100,
		.encoder_batch_size = 8,
		.timed_graph_rows = TIMED_GRAPH_ROWS,
	};

	if (gpu->memory_mib > 0) {
		defaults.max_batched_tokens = class_of(gpu)->chunk_tokens;
		/* Its attention kernel on Blackwell needs larger pages. */
		defaults.block_size = gpu->architecture / 10 == 10 ? 64 : 1;
	}
	return defaults;
}

/* The memory that SGLang keeps for activations and CUDA graphs. */
static double reserve_mib(const struct server_facts *facts)
{
	const struct layout_facts *layout = &facts->layout;
	int64_t gpus = layout->tensor * layout->ranks * layout->stages;
	int64_t graph_rows = reserved_graph_rows(facts);
	double mib = 1.5 * (double)max64(facts->pass_tokens, 2048) +
		     (double)(512 + 128 * gpus + 2 * graph_rows);

	if (layout->ranks > 1) {
		double mib_per_row = graph_rows > 300 ? 4.5 : 3;

		mib += mib_per_row * (double)(graph_rows * layout->ranks);
	}
	if (facts->gpu.memory_mib * MIB > 60 * GIB)
		mib = fmax(mib, 10240);
	return mib;
}

/*
 * SGLang lowers the fraction for a vision tower, by the tower's size against
 * one of 24 layers of width 1024. It takes 24 layers for a tower, such as
 * Qwen's, that has no num_hidden_layers.
 */
static double tower_factor(const struct model_facts *model)
{
	int64_t width = model->tower_hidden_size;
	double layers =
		model->tower_layers > 0 ? (double)model->tower_layers : 24;
	double complexity =
		layers / 24 * (double)(width * width) / (1024 * 1024);

	return 0.95 * fmax(0.8, fmin(1.05, 1.1 - 0.1 * complexity));
}

/* The default of --mem-fraction-static. SGLang rounds it to three places. */
static double memory_fraction(const struct server_facts *facts)
{
	double left = 1 - reserve_mib(facts) / (double)facts->gpu.memory_mib;
	double fraction = fmax(0, rint(1000 * left) / 1000);

	if (facts->model.tower_hidden_size > 0)
		fraction *= tower_factor(&facts->model);
	return fraction;
}

const struct default_rules sglang_default_rules = {
	.resolve = resolve,
	.memory_fraction = memory_fraction,
	.yaml_block_size = 1,
};
