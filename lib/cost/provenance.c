#include "cost/provenance.h"

#include <string.h>

#define SGLANG_VERSION "0.5.19"

static const char *const timing_sources[] = {
	[TIMING_DEFAULT] = "roofline",
	[TIMING_FIXED] = "fixed",
	[TIMING_POLYNOMIAL] = "polynomial",
};

static const char *vision_source(const struct role *role)
{
	const struct timing_config *timing = &role->worker->timing;

	if (!role->model.tower)
		return NULL;
	if (timing->type == TIMING_DEFAULT)
		return timing_sources[timing->type];
	return timing->vision_ms == UNSET ? "none" : "fixed";
}

json_t *provenance_of(const struct role *role)
{
	int timing = role->worker->timing.type;
	int64_t context = role->model.language.max_position_embeddings;

	return json_pack(
		"{s:s, s:s, s:s*, s:n, s:s*, s:s, s:{s:s, s:s}, s:o*}",
		"estimator",
		timing == TIMING_DEFAULT ? "op_level" : timing_sources[timing],
		"timing_source", timing_sources[timing], "database_mode",
		timing == TIMING_DEFAULT ? "SOL" : NULL, "data_version",
		"vision_source", vision_source(role), "host_source",
		role->worker->frontend ? "stages" : "none", "kv_cache", "dtype",
		kv_dtype_names[role->kv_dtype == UNSET ? KV_BFLOAT16
						       : role->kv_dtype],
		"source", role->kv_dtype == UNSET ? "model" : "config",
		"model_context_length",
		context == UNSET ? NULL : json_integer(context));
}

void provenance_warn(json_t *warnings, const struct role *role,
		     const struct memory *memory)
{
	const char *version = role->config->engine.backend_version;
	int64_t used_bytes =
		memory->weights_bytes + memory->vision_bytes + memory->kv_bytes;
	bool priced = role->worker->timing.type == TIMING_DEFAULT;

	if (priced && role->database_mode != DATABASE_SOL)
		json_say(warnings,
			 "no measured kernels: times are the datasheet "
			 "roofline (SOL), which real GPUs do not reach");
	if (priced && used_bytes > memory->total_bytes)
		json_say(warnings,
			 "the weights and the fixed KV capacity take %.1f GiB "
			 "of a GPU's %.1f",
			 (double)used_bytes / (double)GIB,
			 (double)memory->total_bytes / (double)GIB);
	if (version && strcmp(version, SGLANG_VERSION) != 0 &&
	    strcmp(version, "current") != 0)
		json_say(warnings,
			 "the scheduler follows SGLang " SGLANG_VERSION
			 ", not %s",
			 version);
}

void provenance_note(json_t *notes, const struct role *role)
{
	const struct worker_config *worker = role->worker;
	const struct {
		bool idle;
		const char *key, *why;
	} settings[] = {
		{ !role->model.tower && worker->timing.vision_ms > 0,
		  "timing.vision_ms", "the model has no vision tower" },
		{ !role->model.tower &&
			  (worker->vision.cache_mib != EMBEDDING_CACHE_MIB ||
			   worker->vision.encoder_parallel != ENCODER_TP),
		  "vision", "the model has no vision tower" },
		{ worker->scheduler.skip_finishing_rows && !worker->host_loop,
		  "scheduler.skip_finishing_rows",
		  "only the host loop has ghost rows" },
		{ worker->scheduler.policy == POLICY_LPM &&
			  !worker->kv_cache.prefix_caching,
		  "scheduler.policy", "prefix caching is off" },
	};

	for (size_t i = 0; i < COUNT_OF(settings); i++)
		if (settings[i].idle)
			json_say(notes,
				 "engine.workers.%s.%s has no effect: %s",
				 role->name, settings[i].key, settings[i].why);
}
