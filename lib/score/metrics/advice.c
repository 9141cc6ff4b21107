#include "score/metrics/advice.h"

#include <string.h>

#include "backend/settings.h"
#include "score/metrics/features.h"

struct advice {
	struct buffer *out;
	size_t start; /* the length of out before the first item */
	const json_t *engine, *worker;
	const json_t *kernels; /* of the role, from its provenance */
	const char *role, *kv_type;
	bool only_text;
};

/* Recorded traffic may have images, whatever its source's keys say. */
static bool is_only_text(const json_t *config)
{
	const json_t *source = json_at(config, "traffic.source");

	bool synthetic = json_at(source, "input_tokens") ||
			 json_at(source, "new_input_tokens_per_turn");

	return synthetic && !json_at(source, "images") &&
	       !json_at(source, "video");
}

static void suggest(const struct advice *advice, const char *words)
{
	if (advice->out->length > advice->start)
		buffer_puts(advice->out, ", or ");
	buffer_puts(advice->out, words);
}

/* A spec may name a backend that this release does not know. */
static bool has(const struct advice *advice, enum engine_setting setting)
{
	enum backend backend =
		backend_find(json_text_at(advice->engine, "backend"));

	return backend != BACKENDS && backend_has(backend, setting);
}

static void narrow_kv(const struct advice *advice)
{
	if (strcmp(advice->kv_type, "bfloat16") == 0)
		suggest(advice, "kvcache_quant_mode: fp8");
}

/* A checkpoint may be quantized, though the configuration does not say so. */
static bool has_narrow_weights(const struct advice *advice)
{
	for (size_t i = 0; i < json_array_size(advice->kernels); i++) {
		const json_t *kernel = json_array_get(advice->kernels, i);
		const char *kind = json_text_at(kernel, "kernel");

		if ((strcmp(kind, "gemm") == 0 || strcmp(kind, "moe") == 0) &&
		    strcmp(json_text_at(kernel, "dtype"), "bfloat16") != 0)
			return true;
	}
	return false;
}

static void narrow_weights(const struct advice *advice, const char *words)
{
	if (!*json_text_at(advice->engine, "gemm_quant_mode") &&
	    !has_narrow_weights(advice))
		suggest(advice, words);
}

static void for_bandwidth(const struct advice *advice)
{
	narrow_weights(advice, "narrower weights (gemm_quant_mode)");
	narrow_kv(advice);
	suggest(advice, "a higher parallelism.tensor");
}

static void for_host(const struct advice *advice)
{
	if (json_is_false(json_at(advice->worker, "cuda_graphs"))) {
		suggest(advice, "cuda_graphs: true");
		return;
	}
	if (!advice->only_text && strcmp(advice->role, "decode") != 0)
		suggest(advice, "for images a lower max_pixels");
	if (strcmp(advice->role, "decode") != 0)
		suggest(advice, "a higher scheduler.prefill_graph_tokens");
	if (strcmp(advice->role, "prefill") != 0)
		suggest(advice, "a higher scheduler.cuda_graph_max_rows");
	suggest(advice, "more parallelism.replicas");
}

static void for_memory(const struct advice *advice, enum resource resource)
{
	bool sizes_pools = has(advice, SETTING_POOL_SIZES);

	if (sizes_pools && resource == RESOURCE_STATE_POOL)
		suggest(advice, "a higher kv_cache.state_ratio");
	if (sizes_pools && resource == RESOURCE_WINDOW_POOL)
		suggest(advice, "a higher kv_cache.window_ratio");
	if (resource != RESOURCE_STATE_POOL)
		narrow_kv(advice);
	if (strcmp(json_text_at(advice->worker, "kv_cache.capacity.type"),
		   "fixed") == 0) {
		suggest(advice, "a larger kv_cache.capacity");
		return;
	}
	suggest(advice, "a higher kv_cache.capacity.memory_fraction");
	suggest(advice, "a higher parallelism.tensor");
}

void advise_resource(struct buffer *out, const json_t *report, const char *role,
		     enum resource resource)
{
	const json_t *config = json_at(report, "config");
	struct advice advice = {
		.out = out,
		.start = out->length,
		.engine = json_at(config, "engine"),
		.worker = json_at(json_at(config, "engine.workers"), role),
		.kernels = json_at(
			json_at(json_at(report,
					"metrics.prediction_provenance"),
				role),
			"kernels"),
		.role = role,
		.kv_type = json_text_at(
			json_at(json_at(report, "metrics.kv_cache_precision"),
				role),
			"dtype"),
		.only_text = is_only_text(config),
	};

	switch (resource) {
	case RESOURCE_MEMORY_BANDWIDTH:
		for_bandwidth(&advice);
		break;
	case RESOURCE_ARITHMETIC:
		if (json_at(config, "traffic.source.images") &&
		    strcmp(role, "decode") != 0)
			suggest(&advice, "a lower max_pixels");
		narrow_weights(
			&advice,
			"gemm_quant_mode: fp8 if the GPU has fp8 arithmetic");
		suggest(&advice, "more parallelism.replicas");
		break;
	case RESOURCE_GPU_LINK:
		suggest(&advice, "fewer GPUs to a worker (parallelism.tensor, "
				 "attention_data) and more replicas");
		suggest(&advice, "hardware with faster links");
		break;
	case RESOURCE_HOST_CPU:
		for_host(&advice);
		break;
	case RESOURCE_MAX_SEQUENCES:
		suggest(&advice, "a higher scheduler.max_sequences");
		break;
	case RESOURCE_MAX_BATCHED_TOKENS:
		suggest(&advice, "a higher scheduler.max_batched_tokens");
		break;
	default:
		for_memory(&advice, resource);
	}
}

void advise_frontend(struct buffer *out, const json_t *config)
{
	buffer_puts(out, "more ");
	if (isfinite(features_cpu_cores(config)))
		buffer_puts(out, "cpu_cores or ");
	buffer_puts(out, "api_servers");
	if (!is_only_text(config))
		buffer_puts(out, ", or for images a lower max_pixels");
}
