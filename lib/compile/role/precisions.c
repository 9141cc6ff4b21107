#include "compile/role/precisions.h"

/* Gives a layer's weights the types that the engine and the user choose. */
static void settle_layer(struct layer_kind *layer, const struct role *role)
{
	const struct estimator_config *estimator = &role->estimator;
	enum dtype *dtypes = layer->dtypes;
	bool has_mxfp4 =
		role->gpu.tflops.fp4 != UNSET && role->gpu.vendor == VENDOR_AMD;

	if (dtypes[MODULE_EXPERTS] == DTYPE_MXFP4 &&
	    role->gpu.architecture / 10 == 10 &&
	    role->backend->kernels.mxfp8_expert_activations)
		dtypes[MODULE_EXPERTS] = DTYPE_MXFP4_FP8;
	for (size_t module = 0; module < MODULES; module++) {
		int asked = estimator->gemm_quant_mode;

		if (module == MODULE_EXPERTS)
			asked = estimator->moe_quant_mode;
		if (asked != UNSET)
			dtypes[module] = (enum dtype)asked;
		/* No engine's kernel for it is known on other GPUs. */
		if (dtypes[module] == DTYPE_MXFP4_FP4 && !has_mxfp4)
			dtypes[module] = DTYPE_MXFP4_FP8;
	}
}

/* Returns the type of the kernel that runs a module's weights on the GPU. */
static enum dtype kernel_dtype(const struct role *role, size_t module,
			       enum dtype stored)
{
	bool has_fp8 = role->gpu.tflops.fp8 != UNSET;
	/* AMD's fp4 units take only MXFP4. */
	bool has_nvfp4 = role->gpu.tflops.fp4 != UNSET &&
			 role->gpu.vendor == VENDOR_NVIDIA;

	switch (stored) {
	case DTYPE_FP8_BLOCK:
		if (role->defaults.unpacks_fp8_blocks &&
		    module != MODULE_EXPERTS)
			return DTYPE_FP8_STORED;
		return has_fp8 ? stored : DTYPE_FP8_STORED;
	case DTYPE_FP8:
		return has_fp8 ? stored : DTYPE_FP8_STORED;
	case DTYPE_NVFP4:
		return has_nvfp4 ? stored : DTYPE_NVFP4_STORED;
	case DTYPE_MXFP4_FP8:
		return has_fp8 ? stored : DTYPE_MXFP4;
	default:
		return stored;
	}
}

static void unpack_layers(struct model *model, const struct role *role)
{
	struct layer_kind *layers = model->layers.items;

	for (size_t i = 0; i < model->layers.count; i++)
		for (size_t module = 0; module < MODULES; module++)
			layers[i].dtypes[module] = kernel_dtype(
				role, module, layers[i].dtypes[module]);
}

void precisions_settle(struct role *role)
{
	struct layer_kind *layers = role->model.layers.items;
	size_t count = role->model.layers.count;

	role->kv_dtype = role->estimator.kvcache_quant_mode;
	if (role->kv_dtype == UNSET)
		role->kv_dtype = role_default_kv_dtype(role);
	if (role->defaults.float32 &&
	    role->config->engine.dtype == MODEL_DTYPE_AUTO)
		role->model.float32 = true;
	for (size_t i = 0; i < count; i++)
		settle_layer(&layers[i], role);
	/* Only an MTP layer is of the checkpoint that is being quantized. */
	if (role->draft && role->draft->config->kind == DRAFTER_MTP)
		for (size_t i = 0; i < role->draft->model.layers.count; i++)
			settle_layer(&role->draft->model.layers.items[i], role);
	role->stored_layers =
		arena_copy(role->arena, layers, count * sizeof(*layers));
	if (!role->backend->kernels.unpacks_missing_types)
		return;
	unpack_layers(&role->model, role);
	if (role->draft)
		unpack_layers(&role->draft->model, role);
}

static void warn_of_unpacking(json_t *warnings, const struct role *role)
{
	bool told[DTYPES] = { false };

	for (size_t i = 0; i < role->model.layers.count; i++) {
		for (size_t module = 0; module < MODULES; module++) {
			enum dtype stored =
				role->stored_layers[i].dtypes[module];
			enum dtype run =
				role->model.layers.items[i].dtypes[module];

			if (run == stored || told[stored])
				continue;
			told[stored] = true;
			json_append_printf(
				warnings,
				"on %s, %s weights are priced as %s: they stay "
				"small, but %s multiplies them in 16 bits",
				role->gpu.name, dtype_names[stored],
				dtype_names[run], role->backend->title);
		}
	}
}

void precisions_warn(json_t *warnings, const struct role *role)
{
	struct gpu_facts gpu = gpu_facts_of(&role->gpu);

	warn_of_unpacking(warnings, role);
	if (gpu_lacks_bf16(&gpu) &&
	    role->config->engine.dtype == MODEL_DTYPE_AUTO)
		json_append_printf(
			warnings,
			"%s has no bfloat16, so %s runs the model in %s",
			role->gpu.name, role->backend->title,
			role->model.float32 ? "float32" : "float16");
}
