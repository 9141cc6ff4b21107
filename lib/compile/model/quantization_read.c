/* This file reads what each quantizing tool writes, as rules for modules. */
#include "compile/model/quantization.h"

#include <string.h>
#include <strings.h>

enum {
	MICROSCALE_GROUP = 32 /* the weights to a scale in MXFP4 and MXFP8 */
};

static bool refuse(const char *key, const char *name, struct error *error)
{
	error_key(error, key,
		  "not supported: quantization '%s' is not modelled", name);
	return error_hint(
		error, "weights may be bf16, fp8, int8, int4, NVFP4 or MXFP4");
}

static bool text_is(const json_t *config, const char *key, const char *text)
{
	return strcasecmp(json_text_at(config, key), text) == 0;
}

/* Adds a rule for each name in a list. "Linear" stands for every matrix. */
static bool add_rules(struct quantization *quantization, const json_t *list,
		      enum pattern_kind kind, enum dtype dtype,
		      struct error *error)
{
	for (size_t i = 0; i < json_array_size(list); i++) {
		const char *pattern =
			json_string_value(json_array_get(list, i));

		if (!pattern)
			return error_set(
				error, "expected the names of modules, got %s",
				json_show(json_array_get(list, i)).text);
		if (strcmp(pattern, "Linear") == 0)
			quantization->others = dtype;
		else if (!quantization_add(quantization, pattern, kind, dtype,
					   error))
			return false;
	}
	return true;
}

static bool read_algorithm(struct quantization_scheme *scheme,
			   const json_t *config, enum dtype *dtype,
			   struct error *error)
{
	static const struct {
		const char *name;
		enum dtype dtype;
	} algorithms[] = {
		{ "FP8", DTYPE_FP8 },
		{ "FP8_PER_CHANNEL_PER_TOKEN", DTYPE_FP8 },
		{ "FP8_PB_WO", DTYPE_FP8_BLOCK },
		{ "FP8_BLOCK_SCALES", DTYPE_FP8_BLOCK },
		{ "W8A16_FP8", DTYPE_FP8_STORED },
		{ "MXFP8", DTYPE_FP8 },
		{ "INT8_PB_WO", DTYPE_INT8_STORED },
		{ "W4A16_MXFP4", DTYPE_MXFP4 },
		{ "W4A8_MXFP4_MXFP8", DTYPE_MXFP4_FP8 },
		{ "NVFP4_AWQ", DTYPE_NVFP4 },
		{ "NVFP4", DTYPE_NVFP4 },
		{ "W4A16_NVFP4", DTYPE_NVFP4_STORED },
		{ "W4A16_AWQ", DTYPE_INT4 },
		{ "W8A8_SQ_PER_CHANNEL", DTYPE_INT8 },
		{ "MIXED_PRECISION", DTYPE_BF16 },
		{ "", DTYPE_BF16 },
	};
	const char *name = json_text_at(config, "quant_algo");

	for (size_t i = 0; i < COUNT_OF(algorithms); i++) {
		if (strcasecmp(algorithms[i].name, name) == 0) {
			*dtype = algorithms[i].dtype;
			scheme->microscaled_fp8 |=
				strcasecmp(name, "MXFP8") == 0;
			if (*dtype == DTYPE_FP8_BLOCK)
				scheme->block_outputs = scheme->block_inputs =
					128;
			return true;
		}
	}
	return refuse("quant_algo", name, error);
}

/* Reads the sides of an fp8 block from a list of two, which may be NULL. */
static void read_block(struct quantization_scheme *scheme, const json_t *sides)
{
	scheme->block_outputs =
		max64(0, json_integer_value(json_array_get(sides, 0)));
	scheme->block_inputs =
		max64(0, json_integer_value(json_array_get(sides, 1)));
}

/* Reads the settings that NVIDIA's Model Optimizer writes. */
static bool read_modelopt(struct quantization *quantization,
			  const json_t *config, struct error *error)
{
	json_t *layers = json_at(config, "quantized_layers");
	const char *name;
	json_t *layer;

	if (!layers && strcasecmp(json_text_at(config, "quant_algo"),
				  "MIXED_PRECISION") == 0)
		return error_key(
			error, "quantized_layers",
			"missing, so the precision of each layer is unknown");
	json_object_foreach(layers, name, layer) {
		enum dtype dtype = DTYPE_BF16;

		if (!read_algorithm(&quantization->scheme, layer, &dtype,
				    error) ||
		    !quantization_add(quantization, name, PATTERN_GLOB, dtype,
				      error))
			return error_under(error, "quantized_layers");
	}
	quantization->scheme.group_size =
		json_integer_value(json_at(config, "group_size"));
	quantization->scheme.method = "modelopt";
	return read_algorithm(&quantization->scheme, config,
			      &quantization->others, error);
}

/* Returns the type of a compressed-tensors group of 4 or 8 bits. */
static enum dtype group_dtype(const json_t *group, int64_t bits,
			      int64_t group_size)
{
	bool floating =
		strcmp(json_text_at(group, "weights.type"), "float") == 0;
	bool weights_only = !json_at(group, "input_activations");

	if (bits == 4 && !floating)
		return DTYPE_INT4;
	if (bits == 4 && group_size == MICROSCALE_GROUP)
		return weights_only ? DTYPE_MXFP4 : DTYPE_MXFP4_FP8;
	if (bits == 4)
		return weights_only ? DTYPE_NVFP4_STORED : DTYPE_NVFP4;
	if (!floating)
		return weights_only ? DTYPE_INT8_STORED : DTYPE_INT8;
	if (json_at(group, "weights.block_structure"))
		return DTYPE_FP8_BLOCK;
	return weights_only ? DTYPE_FP8_STORED : DTYPE_FP8;
}

/* Reads one of the config_groups that compressed-tensors writes. */
static bool read_group(struct quantization *quantization, const json_t *group,
		       struct error *error)
{
	int64_t bits = json_integer_value(json_at(group, "weights.num_bits"));
	int64_t size = json_integer_value(json_at(group, "weights.group_size"));

	if (bits != 4 && bits != 8)
		return refuse(
			"weights.num_bits",
			json_show(json_at(group, "weights.num_bits")).text,
			error);

	enum dtype dtype = group_dtype(group, bits, size);

	if (dtype == DTYPE_FP8_BLOCK)
		read_block(&quantization->scheme,
			   json_at(group, "weights.block_structure"));
	if (dtype == DTYPE_FP8 && size == MICROSCALE_GROUP)
		quantization->scheme.microscaled_fp8 = true;
	if (dtype == DTYPE_INT4 || dtype == DTYPE_INT8_STORED) {
		quantization->scheme.group_size = size;
		quantization->scheme.zero_points =
			json_is_false(json_at(group, "weights.symmetric"));
		quantization->scheme.reorders =
			strcmp(json_text_at(group, "weights.actorder"),
			       "group") == 0;
	}
	return add_rules(quantization, json_at(group, "targets"), PATTERN_GLOB,
			 dtype, error);
}

static bool read_groups(struct quantization *quantization, const json_t *config,
			struct error *error)
{
	const char *name;
	json_t *group;

	json_object_foreach(json_at(config, "config_groups"), name, group)
		if (!read_group(quantization, group, error))
			return error_under(error, name) ||
			       error_under(error, "config_groups");
	return true;
}

/* Reads what AMD's Quark says of one module, or of all. */
static bool read_quark_type(struct quantization_scheme *scheme,
			    const json_t *settings, enum dtype *dtype,
			    struct error *error)
{
	const json_t *weight = json_at(settings, "weight");
	bool weights_only = !json_at(settings, "input_tensors");

	/* Weights that are quantized twice are stored as the last step has it.
	 */
	if (json_is_array(weight))
		weight = json_array_get(weight, json_array_size(weight) - 1);

	const char *type = json_text_at(weight, "dtype");

	if (!weight || strcmp(type, "bfloat16") == 0 ||
	    strcmp(type, "float16") == 0) {
		*dtype = DTYPE_BF16;
	} else if (strcmp(type, "fp4") == 0) {
		*dtype = weights_only ? DTYPE_MXFP4 : DTYPE_MXFP4_FP8;
		if (text_is(json_at(settings, "input_tensors"), "dtype", "fp4"))
			*dtype = DTYPE_MXFP4_FP4;
	} else if (strncmp(type, "fp8", 3) == 0 &&
		   json_at(weight, "block_size")) {
		*dtype = DTYPE_FP8_BLOCK;
		read_block(scheme, json_at(weight, "block_size"));
	} else if (strncmp(type, "fp8", 3) == 0) {
		*dtype = weights_only ? DTYPE_FP8_STORED : DTYPE_FP8;
	} else if (strcmp(type, "int8") == 0) {
		*dtype = weights_only ? DTYPE_INT8_STORED : DTYPE_INT8;
	} else if (strcmp(type, "int4") == 0 || strcmp(type, "uint4") == 0) {
		*dtype = DTYPE_INT4;
		scheme->group_size =
			json_integer_value(json_at(weight, "group_size"));
		scheme->zero_points =
			json_is_false(json_at(weight, "symmetric"));
	} else {
		return refuse("weight.dtype", type, error);
	}
	return true;
}

static bool read_quark(struct quantization *quantization, const json_t *config,
		       struct error *error)
{
	const json_t *all = json_at(config, "global_quant_config");
	const char *name;
	json_t *layer;

	if (!all)
		return error_key(
			error, "global_quant_config",
			"missing, so the precision of the weights is unknown");
	json_object_foreach(json_at(config, "layer_quant_config"), name,
			    layer) {
		enum dtype dtype = DTYPE_BF16;

		if (!read_quark_type(&quantization->scheme, layer, &dtype,
				     error) ||
		    !quantization_add(quantization, name, PATTERN_GLOB, dtype,
				      error))
			return error_under(error, "layer_quant_config");
	}
	return read_quark_type(&quantization->scheme, all,
			       &quantization->others, error) ||
	       error_under(error, "global_quant_config");
}

/*
 * Reads the `bits` of AWQ, GPTQ or AutoRound, for all modules or for one. Only
 * AutoRound has a data_type.
 */
static bool read_bits(const json_t *settings, enum dtype *dtype,
		      struct error *error)
{
	const json_t *given = json_at(
		settings, json_at(settings, "w_bit") ? "w_bit" : "bits");
	const char *type = json_text_at(settings, "data_type");
	int64_t bits = json_integer_value(given);

	if (bits >= 16)
		*dtype = DTYPE_BF16;
	else if (bits != 4 && bits != 8)
		return refuse("bits", json_show(given).text, error);
	else if (!strstr(type, "fp"))
		*dtype = bits == 4 ? DTYPE_INT4 : DTYPE_INT8_STORED;
	else if (bits == 8)
		*dtype = DTYPE_FP8;
	else
		*dtype =
			strncmp(type, "nv", 2) == 0 ? DTYPE_NVFP4 : DTYPE_MXFP4;
	return true;
}

/*
 * Reads GPTQ's `dynamic` or AutoRound's `extra_config`, which give some modules
 * other bits. GPTQ's names are expressions, after "-:" if they are left whole.
 * AutoRound's are names, unless they have a wildcard or an escape.
 */
static bool read_exceptions(struct quantization *quantization,
			    const json_t *config, const char *key,
			    struct error *error)
{
	const char *name;
	json_t *settings;

	json_object_foreach(json_at(config, key), name, settings) {
		bool whole = strncmp(name, "-:", 2) == 0;
		bool marked = whole || strncmp(name, "+:", 2) == 0;
		bool expression = marked || strpbrk(name, "*\\[(");
		enum dtype dtype = DTYPE_BF16;

		if (!whole && !json_at(settings, "bits"))
			continue;
		if ((!whole && !read_bits(settings, &dtype, error)) ||
		    !quantization_add(quantization, marked ? name + 2 : name,
				      expression ? PATTERN_EXPRESSION
						 : PATTERN_GLOB,
				      dtype, error))
			return error_under(error, key);
	}
	return true;
}

/* Reads AWQ, GPTQ and AutoRound, whose weights share a scale in groups. */
static bool read_grouped(struct quantization *quantization,
			 const json_t *config, struct error *error)
{
	struct quantization_scheme *scheme = &quantization->scheme;

	scheme->group_size = json_integer_value(json_at(config, "group_size"));
	scheme->zero_points = json_is_true(json_at(config, "zero_point")) ||
			      json_is_false(json_at(config, "sym"));
	scheme->reorders = json_is_true(json_at(config, "desc_act"));
	return read_bits(config, &quantization->others, error) &&
	       read_exceptions(quantization, config, "dynamic", error) &&
	       read_exceptions(quantization, config, "extra_config", error) &&
	       (!json_is_true(json_at(config, "lm_head")) ||
		quantization_add(quantization, "lm_head", PATTERN_GLOB,
				 quantization->others, error));
}

/* Model Optimizer may have narrowed some modules of an fp8 checkpoint. */
static bool read_fp8(struct quantization *quantization, const json_t *config,
		     struct error *error)
{
	const json_t *block = json_at(config, "weight_block_size");

	if (quantization_refines_fp8(config) &&
	    !read_modelopt(quantization, config, error))
		return false;
	quantization->others = block ? DTYPE_FP8_BLOCK : DTYPE_FP8;
	read_block(&quantization->scheme, block);
	return true;
}

static bool read_mxfp8(struct quantization *quantization, const json_t *config,
		       struct error *error)
{
	(void)config;
	(void)error;
	quantization->others = DTYPE_FP8;
	quantization->scheme.microscaled_fp8 = true;
	return true;
}

static bool read_mxfp4(struct quantization *quantization, const json_t *config,
		       struct error *error)
{
	(void)config;
	(void)error;
	quantization->others = DTYPE_MXFP4;
	return true;
}

static bool read_method(struct quantization *quantization, const json_t *config,
			struct error *error)
{
	static const struct {
		const char *name;
		bool (*read)(struct quantization *quantization,
			     const json_t *config, struct error *error);
	} methods[] = {
		{ "fp8", read_fp8 },
		{ "fbgemm_fp8", read_fp8 },
		{ "mxfp8", read_mxfp8 },
		{ "mxfp4", read_mxfp4 },
		{ "awq", read_grouped },
		{ "gptq", read_grouped },
		{ "auto-round", read_grouped },
		{ "quark", read_quark },
		{ "compressed-tensors", read_groups },
	};
	const char *method = json_text_at(config, "quant_method");

	quantization->scheme.method = method;
	if (quantization_refines_fp8(config))
		return read_fp8(quantization, config, error);
	if (json_at(config, "quant_algo") ||
	    json_at(config, "kv_cache_quant_algo"))
		return read_modelopt(quantization, config, error);
	if (json_at(config, "config_groups"))
		return read_groups(quantization, config, error);
	for (size_t i = 0; i < COUNT_OF(methods); i++)
		if (strcasecmp(methods[i].name, method) == 0)
			return methods[i].read(quantization, config, error);
	return refuse("quant_method", method, error);
}

bool quantization_refines_fp8(const json_t *config)
{
	return text_is(config, "quant_method", "fp8") &&
	       json_at(config, "quantized_layers");
}

/* Adds rules for the modules that stay in 16 bits. */
static bool read_ignored(struct quantization *quantization,
			 const json_t *config, struct error *error)
{
	static const char *const keys[] = { "ignore", "exclude",
					    "exclude_modules",
					    "modules_to_not_convert",
					    "ignored_layers" };
	enum pattern_kind kind = text_is(config, "quant_method", "awq")
					 ? PATTERN_PART
					 : PATTERN_GLOB;

	/* What Model Optimizer passed over there is still in fp8. */
	if (quantization_refines_fp8(config))
		return true;
	for (size_t i = 0; i < COUNT_OF(keys); i++)
		if (!add_rules(quantization, json_at(config, keys[i]), kind,
			       DTYPE_BF16, error))
			return error_under(error, keys[i]);
	return true;
}

bool quantization_read_experts(struct quantization *quantization,
			       const json_t *config, struct error *error)
{
	return !text_is(config, "expert_dtype", "fp4") ||
	       quantization_add(quantization, "experts", PATTERN_GLOB,
				DTYPE_MXFP4, error);
}

bool quantization_read(struct quantization *quantization, const json_t *config,
		       struct error *error)
{
	const char *kv = json_text_at(config, "kv_cache_quant_algo");

	if (*kv && strcasecmp(kv, "FP8") != 0 && strcasecmp(kv, "none") != 0)
		return error_key(error, "kv_cache_quant_algo",
				 "not supported: a cache in %s is not "
				 "modelled, only in FP8 or 16 bits",
				 kv);
	quantization->fp8_kv =
		strcasecmp(kv, "FP8") == 0 ||
		strcasecmp(json_text_at(config, "kv_cache_scheme"), "FP8") ==
			0 ||
		json_integer_value(
			json_at(config, "kv_cache_scheme.num_bits")) == 8;
	return read_ignored(quantization, config, error) &&
	       read_method(quantization, config, error) &&
	       quantization_read_experts(quantization, config, error);
}
