#include "cost/provenance.h"

#include <string.h>

/* Whose rules replay follows. */
static const struct release {
	const char *engine, *version;
} releases[] = {
	[BACKEND_VLLM] = { "vLLM", "0.30.0" },
	[BACKEND_SGLANG] = { "SGLang", "0.5.19" },
	[BACKEND_TRTLLM] = { "TensorRT-LLM", "1.3.0" },
};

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
			if (role->forward.lists[list].items[i].kind <
			    KERNEL_KINDS)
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

	json_t *provenance = json_pack(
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

	if (role->kind == ROLE_ENCODER)
		json_object_del(provenance, "kv_cache");
	return provenance;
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

static void warn_of_version(json_t *warnings, const struct role *role,
			    const char *measured)
{
	const struct engine_config *engine = &role->config->engine;
	const struct release *release = &releases[engine->backend];
	const char *own = role->kind == ROLE_ENCODER
				  ? engine->workers.encoder->backend_version
				  : NULL;
	const char *version = own ? own : engine->backend_version;

	if (!version || strcmp(version, "current") == 0)
		return;
	if (measured && strcmp(version, measured) != 0)
		json_say(warnings,
			 "the kernels were measured on version %s, not %s",
			 measured, version);
	else if (!measured && strcmp(version, release->version) != 0)
		json_say(warnings, "the scheduler follows %s %s, not %s",
			 release->engine, release->version, version);
}

static void warn_of_stages(json_t *warnings, const struct role *role)
{
	const struct frontend_config *frontend = role->worker->frontend;
	const struct measured_for *measured =
		frontend ? frontend->measured_for : NULL;
	size_t kinds;

	traffic_image_kinds(&role->config->traffic, &kinds);
	if (measured &&
	    (kinds > 1 || role->config->traffic.source.type == SOURCE_TRACE))
		json_say(warnings,
			 "preprocessing is priced as measured for %lldx%lld, "
			 "whatever an image's size",
			 (long long)measured->width,
			 (long long)measured->height);
}

void provenance_warn(json_t *warnings, const struct role *role,
		     const struct memory *memory)
{
	int64_t used_bytes =
		memory->weights_bytes + memory->vision_bytes + memory->kv_bytes;
	struct survey survey = survey_of(role);
	json_t *own = json_array();

	warn_of_kernels(own, survey.kernels);
	if (role->worker->timing.type == TIMING_DEFAULT &&
	    used_bytes > memory->total_bytes)
		json_say(own,
			 "the weights and the fixed KV capacity take %.1f GiB "
			 "of a GPU's %.1f",
			 (double)used_bytes / (double)GIB,
			 (double)memory->total_bytes / (double)GIB);
	warn_of_version(own, role, survey.version);
	warn_of_stages(own, role);
	for (size_t i = 0; i < json_array_size(own); i++)
		add_once(warnings, json_incref(json_array_get(own, i)));
	json_decref(own);
	json_decref(survey.kernels);
}
