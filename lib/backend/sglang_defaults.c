/* What SGLang chooses when a flag is left out. */
#include "backend/engines.h"
#include "backend/version.h"
#include "base/number.h"

enum {
	/* The most that run on a worker that speculates, unless it is told. */
	SPECULATING_REQUESTS = 48
};

/* SGLang sizes its chunks and its CUDA graphs by the GPU's memory. */
static const struct memory_class {
	const char *since; /* the first release that has the row, or NULL */
	int64_t below_gib;
	int64_t chunk_tokens;
	int64_t graph_rows, graph_rows_from_4_gpus;
} memory_classes[] = {
	{ NULL, 20, 2048, 8, 8 },
	{ "1.0", 60, 4096, 128, 160 },
	{ "0.5.22", 35, 4096, 48, 160 },
	{ NULL, 35, 2048, 24, 80 },
	{ NULL, 60, 4096, 32, 160 },
	{ NULL, 160, 8192, 256, 512 },
	{ NULL, INT64_MAX, 16384, 512, 512 },
};

static const struct memory_class *class_of(const struct server_facts *facts)
{
	const struct memory_class *size = memory_classes;

	while (facts->gpu.memory_mib / 1024 >= size->below_gib ||
	       (size->since && version_is_before(facts->version, size->since)))
		size++;
	return size;
}

static const char *const qwen3_vl[] = { "Qwen3VL", NULL };

/* Returns whether SGLang takes the settings that it has tuned for Qwen3-VL. */
static bool is_tuned_qwen3_vl(const struct server_facts *facts)
{
	return !version_is_before(facts->version, "0.5.22") &&
	       facts->gpu.architecture / 10 == 9 &&
	       facts->gpu.memory_mib >= 60 * GIB / MIB &&
	       model_is_among(&facts->model, qwen3_vl);
}

static int64_t decode_graph_rows(const struct server_facts *facts)
{
	const struct memory_class *size = class_of(facts);
	int64_t sequences = facts->given.max_sequences;
	int64_t rows = size->graph_rows;

	if (facts->phase == SERVES_PREFILL || facts->gpu.vendor == VENDOR_INTEL)
		return 0;
	if (sequences > 0 && !version_is_before(facts->version, "1.0"))
		return sequences;
	if (gpus_of_stage(&facts->layout) >= 4)
		rows = size->graph_rows_from_4_gpus;
	if (is_tuned_qwen3_vl(facts) && sequences * facts->layout.ranks <= 512)
		return max64(rows, sequences * facts->layout.ranks);
	return rows;
}

bool sglang_is_multimodal(const struct server_facts *facts)
{
	static const char *const on_request[] = { "Gemma3", "Llama4", NULL };

	return facts->model.tower_hidden_size > 0 &&
	       (facts->takes_images ||
		!model_is_among(&facts->model, on_request));
}

/* Only some multimodal models have their prompts captured. */
static bool captures_model(const struct server_facts *facts)
{
	static const char *const captured[] = { "Qwen35", "KimiK25", NULL };
	static const char *const never[] = { "Qwen2VL", "Qwen25VL", "InternVL",
					     NULL };
	const struct model_facts *model = &facts->model;

	/*
	 * These count as multimodal even where an encoder pool has the tower.
	 */
	if (model_is_among(model, never))
		return false;
	if (model_is_among(model, qwen3_vl))
		return !version_is_before(facts->version, "1.0");
	if (model_is_among(model, captured))
		return !version_is_before(facts->version, "0.5.19");
	return !sglang_is_multimodal(facts);
}

/*
 * Before 0.5.19, prompts are captured by way of torch.compile, which rules out
 * more servers than the plain capture that followed it.
 */
static bool compiler_captures(const struct server_facts *facts)
{
	static const char *const untraced[] = { "Qwen3Next", "BailingMoeV25",
						NULL };

	return facts->phase == SERVES_ALL && !facts->draft.source &&
	       facts->layout.ranks <= 1 && !facts->layout.wide_experts &&
	       !facts->model.sparse_attention &&
	       !model_is_among(&facts->model, untraced);
}

/* Returns whether the release and the model allow prompts in graphs. */
static bool release_captures(const struct server_facts *facts)
{
	const struct model_facts *model = &facts->model;

	if (version_is_before(facts->version, "0.5.10") ||
	    model->compressed_attention)
		return false;
	if (version_is_before(facts->version, "0.5.19"))
		return compiler_captures(facts);
	if (version_is_before(facts->version, "1.0") || !model->state_layers)
		return true;
	return model->state_kind != STATE_OF_KDA ||
	       model_is_among(model, (const char *const[]){ "Glm5Next", NULL });
}

/* `chunk` is one rank's chunk size. */
static int64_t prefill_graph_tokens(const struct server_facts *facts,
				    int64_t chunk)
{
	const struct model_facts *model = &facts->model;

	if (!release_captures(facts) || facts->gpu.vendor != VENDOR_NVIDIA ||
	    facts->phase == SERVES_DECODE || facts->layout.stages > 1 ||
	    facts->given.chunking_off || !captures_model(facts))
		return 0;
	if (facts->layout.prefill_context > 1 ||
	    facts->layout.decode_context > 1)
		return 0;
	/*
	 * DeepSeek-V3's attention kernel on Blackwell is slower inside a graph.
	 */
	if (facts->gpu.architecture / 10 == 10 && model->latent_attention &&
	    !model->sparse_attention && !model->tower_hidden_size)
		return 0;
	if (!model->latent_attention)
		return chunk;
	if (version_is_before(facts->version, "1.0"))
		return 2048;
	return min64(chunk, 8192);
}

static struct graphs graphs_of(const struct server_facts *facts, int64_t chunk)
{
	static const struct graph_span spans[] = {
		{ .up_to = 2, .stride = 1 },
		{ .up_to = 16, .stride = 4 },
		{ .up_to = 256, .stride = 8 },
		{ .up_to = 512, .stride = 16 },
		{ .up_to = INT32_MAX, .stride = 32 },
	};

	/* A padded row costs all its drafts, so these sizes are closer. */
	static const struct graph_span draft_spans[] = {
		{ .up_to = 8, .stride = 1 },
		{ .up_to = 32, .stride = 2 },
		{ .up_to = 40, .stride = 8 },
		{ .up_to = 64, .stride = 4 },
		{ .up_to = 256, .stride = 8 },
		{ .up_to = INT32_MAX, .stride = 16 },
	};

	static const struct graph_span prefill_spans[] = {
		{ .up_to = 32, .stride = 4 },
		{ .up_to = 256, .stride = 16 },
		{ .up_to = 512, .stride = 32 },
		{ .up_to = 1024, .stride = 64 },
		{ .up_to = 4096, .stride = 256 },
		{ .up_to = INT32_MAX, .stride = 512 },
	};

	if (facts->given.max_batched_tokens > 0)
		chunk = facts->given.max_batched_tokens;
	return (struct graphs){
		.decode_rows = decode_graph_rows(facts),
		.spans = facts->draft.source ? draft_spans : spans,
		.pads = true,
		.prefill_tokens = prefill_graph_tokens(facts, chunk),
		.prefill_spans = prefill_spans,
	};
}

/* Some attention kernels need larger pages than the usual single token. */
static int64_t page_size(const struct server_facts *facts)
{
	const struct model_facts *model = &facts->model;

	if (model->compressed_attention)
		return 256;
	if (model->attention_block > 0)
		return model->attention_block;
	if (model->sparse_attention)
		return facts->gpu.vendor == VENDOR_INTEL ? 128 : 64;
	return facts->gpu.architecture / 10 == 10 ? 64 : 1;
}

static void add_draft_rules(struct backend_defaults *defaults,
			    const struct server_facts *facts)
{
	const struct draft_facts *draft = &facts->draft;
	int64_t page = defaults->block_size;
	int64_t branch_slots = draft->drafts;

	/* Each branch of a tree writes pages of its own. */
	if (draft->branches > 1)
		branch_slots = round_up(page - 1 + draft->drafts, page);
	defaults->drafts = (struct draft_rules){
		.spare_slots =
			2 * max64(draft->width, draft->branches * branch_slots),
		.stops_overlap = version_is_before(facts->version, "0.5.11"),
		.stops_mixed_chunk = version_is_before(facts->version, "1.0") ||
				     draft->source == DRAFTS_FROM_MODEL ||
				     draft->source == DRAFTS_FROM_TEXT,
	};
	/* The old worker loops in Python; see docs/internals/drafting.md. */
	if (version_is_before(facts->version, "0.5.19"))
		defaults->drafts.serial_accept_ms = 4.5;
	if (!facts->model.compressed_attention)
		defaults->max_sequences =
			max64(1, SPECULATING_REQUESTS /
					 max64(facts->layout.ranks, 1));
}

static struct backend_defaults resolve(const struct server_facts *facts)
{
	bool sparse = facts->model.sparse_attention;
	bool compressed = facts->model.compressed_attention;
	/* The ranks divide one chunk among them. */
	int64_t chunk =
		class_of(facts)->chunk_tokens / max64(facts->layout.ranks, 1);
	struct backend_defaults defaults = {
		.max_batched_tokens = chunk,
		/* The memory rules move it once the cache has its size. */
		.max_sequences = 2048,
		.block_size = page_size(facts),
		.forces_block_size = sparse || compressed,
		.fp8_kv_cache = compressed ||
				(sparse && facts->gpu.architecture >= 100),
		.skip_finishing_rows =
			!version_is_before(facts->version, "0.5.22"),
		.recounts_rows = !version_is_before(facts->version, "1.0"),
		.tower_per_request =
			version_is_before(facts->version, "0.5.19") ||
			facts->gpu.vendor != VENDOR_NVIDIA,
		.clones_images = !version_is_before(facts->version, "0.5.10") &&
				 version_is_before(facts->version, "0.5.22"),
		.embedding_cache_mib = EMBEDDING_CACHE_MIB,
		.prefetches_best_effort =
			version_is_before(facts->version, "0.5.19"),
		.graphs = graphs_of(facts, chunk),
	};

	if (compressed)
		defaults.max_sequences =
			max64(1, 256 / max64(facts->layout.ranks, 1));
	/*
	 * Old releases cache a state straight from its request, which cannot be
	 * done while a pass is in flight, and cache none of KDA.
	 */
	if (facts->model.state_layers &&
	    version_is_before(facts->version, "0.5.19")) {
		defaults.prefix_cache_stops_overlap = true;
		defaults.skips_prefix_cache =
			facts->model.state_kind == STATE_OF_KDA;
	}
	if (is_tuned_qwen3_vl(facts)) {
		defaults.prefill_decode_interval = 22;
		defaults.embedding_cache_mib = 0;
		defaults.cuda_ipc = facts->layout.nodes <= 1;
	}
	if (facts->draft.source)
		add_draft_rules(&defaults, facts);
	return defaults;
}

const struct default_rules sglang_default_rules = {
	.resolve = resolve,
	.chunked_prefill = true,
	.first_token_from_prefill = true,

	.sizes_by_given_sequences = true,
};
