#include "cost/provenance.h"

#include <string.h>

#define SGLANG_VERSION "0.5.19"

/* From the best to the worst; a role's timing is labelled by its worst kernel.
 */
enum origin {
	MEASURED,
	BORROWED,
	ROOFLINE
};

static const char *const origin_names[] = { "measured_fit", "borrowed_fit",
					    "roofline" };

static enum origin origin_of(const struct op *op)
{
	if (!op->kernel.fit)
		return ROOFLINE;
	return op->kernel.borrowed ? BORROWED : MEASURED;
}

static void add_once(json_t *array, json_t *value)
{
	for (size_t i = 0; i < json_array_size(array); i++) {
		if (json_equal(json_array_get(array, i), value)) {
			json_decref(value);
			return;
		}
	}
	json_array_append_new(array, value);
}

static json_t *fit_name(const struct op *op)
{
	const struct fit *fit = op->kernel.fit;
	char size[32] = "";

	if (fit->size != UNSET)
		snprintf(size, sizeof(size),
			 op->kind == KERNEL_ENCODER ? " at head size %lld"
						    : " on %lld GPUs",
			 (long long)fit->size);
	return json_sprintf("%s %s %s%s on %s",
			    fit->backend == UNSET ? "NCCL"
						  : backend_names[fit->backend],
			    fit->version, dtype_names[fit->dtype], size,
			    op->kernel.hardware);
}

/* What the ops' fits say together. */
struct survey {
	enum origin worst;
	json_t *kernels;
	const char *version;
	int64_t longest_prefill;
};

static void survey_op(struct survey *survey, const struct op *op, int backend)
{
	const struct fit *fit = op->kernel.fit;

	if (origin_of(op) > survey->worst)
		survey->worst = origin_of(op);
	add_once(survey->kernels,
		 json_pack("{s:s, s:s, s:s, s:o*, s:o*}", "kernel",
			   kernel_kind_names[op->kind], "dtype",
			   dtype_names[op->dtype], "source",
			   origin_names[origin_of(op)], "fit",
			   fit ? fit_name(op) : NULL, "median_error_percent",
			   fit ? json_real(fit->error.median) : NULL));
	if (fit && fit->backend == backend && !survey->version)
		survey->version = fit->version;
	if (fit &&
	    (op->kind == KERNEL_PREFILL || op->kind == KERNEL_LATENT_PREFILL))
		survey->longest_prefill =
			max64(survey->longest_prefill, fit->longest);
}

static struct survey survey_of(const struct role *role)
{
	struct survey survey = { role_uses_fits(role) ? MEASURED : ROOFLINE,
				 json_array() };

	for (size_t list = 0; role_uses_fits(role) && list < LISTS; list++)
		for (size_t i = 0; i < role->forward.lists[list].count; i++)
			if (role->forward.lists[list].items[i].kind !=
			    OP_MEMORY)
				survey_op(&survey,
					  &role->forward.lists[list].items[i],
					  role->config->engine.backend);
	return survey;
}

static json_t *if_set(int64_t count)
{
	return count > 0 ? json_integer(count) : NULL;
}

json_t *provenance_of(const struct role *role)
{
	const struct timing_config *timing = &role->worker->timing;
	struct survey survey = survey_of(role);
	bool priced = timing->type == TIMING_DEFAULT;
	const char *given =
		timing->type == TIMING_FIXED ? "fixed" : "polynomial";
	const char *source = priced ? origin_names[survey.worst] : given;
	const char *vision = priced			  ? source
			     : timing->vision_ms == UNSET ? "none"
							  : "fixed";

	return json_pack(
		"{s:s, s:s, s:s*, s:s?, s:o, s:s*, s:s, s:{s:s, s:s}, s:o*, "
		"s:o*}",
		"estimator", priced ? "op_level" : given, "timing_source",
		source, "database_mode",
		priced ? database_mode_names[role->estimator.database_mode]
		       : NULL,
		"data_version", survey.version, "kernels", survey.kernels,
		"vision_source", role->model.tower ? vision : NULL,
		"host_source", role->worker->frontend ? "stages" : "none",
		"kv_cache", "dtype", kv_dtype_names[role->kv_dtype], "source",
		role->estimator.kvcache_quant_mode == UNSET ? "model"
							    : "config",
		"model_context_length",
		if_set(role->model.dimensions.max_position_embeddings),
		"measured_prompt_length", if_set(survey.longest_prefill));
}

static void warn_of_kernels(json_t *warnings, const json_t *kernels)
{
	struct buffer borrowed = { 0 };

	for (size_t i = 0; i < json_array_size(kernels); i++) {
		const json_t *kernel = json_array_get(kernels, i);
		const char *source = json_text_at(kernel, "source");

		if (strcmp(source, origin_names[BORROWED]) == 0)
			buffer_printf(&borrowed, "%s%s in %s, from %s",
				      borrowed.length ? "; " : "",
				      json_text_at(kernel, "kernel"),
				      json_text_at(kernel, "dtype"),
				      json_text_at(kernel, "fit"));
		else if (strcmp(source, origin_names[ROOFLINE]) == 0)
			json_say(warnings,
				 "no fit has %s, so it takes the datasheet "
				 "roofline, which real GPUs do not reach",
				 json_text_at(kernel, "kernel"));
	}
	if (borrowed.length)
		json_say(warnings,
			 "kernels without a sound measurement of their own are "
			 "borrowed and scaled: %s",
			 borrowed.data);
	buffer_release(&borrowed);
}

void provenance_warn(json_t *warnings, const struct role *role,
		     const struct memory *memory)
{
	const char *version = role->config->engine.backend_version;
	int64_t used_bytes =
		memory->weights_bytes + memory->vision_bytes + memory->kv_bytes;
	struct survey survey = survey_of(role);

	warn_of_kernels(warnings, survey.kernels);
	json_decref(survey.kernels);
	if (role->worker->timing.type == TIMING_DEFAULT &&
	    used_bytes > memory->total_bytes)
		json_say(warnings,
			 "the weights and the fixed KV capacity take %.1f GiB "
			 "of a GPU's %.1f",
			 (double)used_bytes / (double)GIB,
			 (double)memory->total_bytes / (double)GIB);
	if (!version || strcmp(version, "current") == 0)
		return;
	if (survey.version && strcmp(version, survey.version) != 0)
		json_say(warnings,
			 "the kernels were measured on version %s, not %s",
			 survey.version, version);
	else if (!survey.version && strcmp(version, SGLANG_VERSION) != 0)
		json_say(warnings,
			 "the scheduler follows SGLang " SGLANG_VERSION
			 ", not %s",
			 version);
}

void provenance_note(json_t *notes, const struct role *role)
{
	static const char no_tower[] = "the model has no vision tower";
	static const char no_experts[] = "the model has no experts";
	const struct worker_config *worker = role->worker;
	const struct estimator_config *estimator = &role->estimator;
	bool text = !role->model.tower;
	bool dense = !model_has_experts(&role->model);
	const struct {
		bool idle;
		const char *key, *why;
	} settings[] = {
		{ text && worker->timing.vision_ms > 0, "timing.vision_ms",
		  no_tower },
		{ text && (worker->vision.cache_mib != EMBEDDING_CACHE_MIB ||
			   worker->vision.encoder_parallel != ENCODER_TP),
		  "vision", no_tower },
		{ dense && worker->parallelism.moe_tensor > 1,
		  "parallelism.moe_tensor", no_experts },
		{ dense && worker->parallelism.moe_expert > 1,
		  "parallelism.moe_expert", no_experts },
		{ dense && estimator->moe_quant_mode != UNSET, "moe_quant_mode",
		  no_experts },
		{ dense && role->config->engine.moe_backend != UNSET,
		  "moe_backend", no_experts },
		{ !dense && role->config->engine.moe_backend != UNSET &&
			  role_gpus(role) == 1,
		  "moe_backend", "one GPU has all the experts" },
		{ role->kv_dtype != KV_FP8 &&
			  estimator->fmha_quant_mode > DTYPE_BF16,
		  "fmha_quant_mode", "fp8 attention needs an fp8 KV cache" },
		{ worker->timing.type != TIMING_DEFAULT &&
			  estimator->database_mode != DATABASE_SILICON,
		  "database_mode", "the times are given" },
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
				 "%s has no effect on the %s workers: %s",
				 settings[i].key, role->name, settings[i].why);
}
