#include "compile/model/quantization.h"

#include <fnmatch.h>
#include <regex.h>
#include <string.h>
#include <strings.h>

struct quantization_rule {
	const char *glob; /* without what comes before "layers." or "lm_head" */
	regex_t *expression; /* NULL unless the pattern starts with "re:" */
	enum dtype dtype;
};

static bool refuse(const char *key, const char *name, struct error *error)
{
	error_key(error, key,
		  "not supported: quantization '%s' is not modelled", name);
	return error_hint(
		error, "weights may be bf16, fp8, int8, int4, NVFP4 or MXFP4");
}

/*
 * Compiles a Python regular expression, or returns NULL. POSIX lacks \d and
 * groups that do not capture, so those are rewritten first.
 */
static regex_t *compile_expression(const char *python)
{
	regex_t *expression = xmalloc(sizeof(*expression));
	struct buffer posix = { 0 };

	for (; *python; python++) {
		if (strncmp(python, "\\d", 2) == 0) {
			buffer_puts(&posix, "[0-9]");
			python++;
			continue;
		}
		buffer_add(&posix, python, 1);
		if (strncmp(python, "(?:", 3) == 0)
			python += 2;
	}
	if (regcomp(expression, buffer_string(&posix),
		    REG_EXTENDED | REG_NOSUB) != 0) {
		free(expression);
		expression = NULL;
	}
	buffer_release(&posix);
	return expression;
}

/* Drops a leading "model." or the like, which differs between checkpoints. */
static const char *without_root(const char *pattern)
{
	const char *tail = strstr(pattern, "layers.");

	if (!tail)
		tail = strstr(pattern, "lm_head");
	return tail ? tail : pattern;
}

static bool add_rule(struct quantization *quantization, const char *pattern,
		     enum dtype dtype, struct error *error)
{
	struct quantization_rule rule = { .glob = without_root(pattern),
					  .dtype = dtype };

	if (strncmp(pattern, "re:", 3) == 0) {
		rule.expression = compile_expression(pattern + 3);
		if (!rule.expression)
			return error_set(error, "cannot read the pattern '%s'",
					 pattern);
	} else if (strstr(pattern, "mtp") || strstr(pattern, "visual") ||
		   strstr(pattern, "vision")) {
		/* Such layers would be taken for the language model's. */
		return true;
	}
	VECTOR_PUSH(quantization->rules, rule);
	return true;
}

/* Adds a rule for each name in a list. "Linear" stands for every matrix. */
static bool add_rules(struct quantization *quantization, const json_t *list,
		      enum dtype dtype, struct error *error)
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
		else if (!add_rule(quantization, pattern, dtype, error))
			return false;
	}
	return true;
}

static bool read_algorithm(const json_t *config, enum dtype *dtype,
			   struct error *error)
{
	static const struct {
		const char *name;
		enum dtype dtype;
	} algorithms[] = {
		{ "FP8", DTYPE_FP8 },
		{ "FP8_PER_CHANNEL_PER_TOKEN", DTYPE_FP8 },
		{ "FP8_PB_WO", DTYPE_FP8_BLOCK },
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

		if (!read_algorithm(layer, &dtype, error) ||
		    !add_rule(quantization, name, dtype, error))
			return error_under(error, "quantized_layers");
	}
	quantization->scheme.group_size =
		json_integer_value(json_at(config, "group_size"));
	quantization->scheme.method = "modelopt";
	if (!read_algorithm(config, &quantization->others, error))
		return false;
	if (quantization->others == DTYPE_FP8_BLOCK)
		quantization->scheme.block_outputs =
			quantization->scheme.block_inputs = 128;
	return true;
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
	if (bits == 4 && group_size == 32)
		return DTYPE_MXFP4;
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
	if (dtype == DTYPE_INT4 || dtype == DTYPE_INT8_STORED) {
		quantization->scheme.group_size = size;
		quantization->scheme.zero_points =
			json_is_false(json_at(group, "weights.symmetric"));
		quantization->scheme.reorders =
			strcmp(json_text_at(group, "weights.actorder"),
			       "group") == 0;
	}
	return add_rules(quantization, json_at(group, "targets"), dtype, error);
}

static bool read_method(struct quantization *quantization, const json_t *config,
			struct error *error)
{
	const char *method = json_text_at(config, "quant_method");
	int64_t bits = json_integer_value(
		json_at(config, json_at(config, "bits") ? "bits" : "w_bit"));
	const char *name;
	json_t *group;

	quantization->scheme.method = method;
	if (json_at(config, "quant_algo") ||
	    json_at(config, "kv_cache_quant_algo"))
		return read_modelopt(quantization, config, error);
	json_object_foreach(json_at(config, "config_groups"), name, group)
		if (!read_group(quantization, group, error))
			return error_under(error, name) ||
			       error_under(error, "config_groups");
	if (json_at(config, "config_groups"))
		return true;
	if (strcmp(method, "fp8") == 0 || strcmp(method, "fbgemm_fp8") == 0)
		quantization->others = json_at(config, "weight_block_size")
					       ? DTYPE_FP8_BLOCK
					       : DTYPE_FP8;
	else if (strcmp(method, "mxfp4") == 0)
		quantization->others = DTYPE_MXFP4;
	else if (strcasecmp(method, "awq") != 0 &&
		 strcasecmp(method, "gptq") != 0)
		return refuse("quant_method", method, error);
	else if (bits != 4 && bits != 8)
		return refuse("bits", json_show(json_at(config, "bits")).text,
			      error);
	else
		quantization->others =
			bits == 4 ? DTYPE_INT4 : DTYPE_INT8_STORED;
	quantization->scheme.group_size =
		json_integer_value(json_at(config, "group_size"));
	quantization->scheme.zero_points =
		json_is_true(json_at(config, "zero_point")) ||
		json_is_false(json_at(config, "sym"));
	quantization->scheme.reorders =
		json_is_true(json_at(config, "desc_act"));
	read_block(&quantization->scheme, json_at(config, "weight_block_size"));
	return true;
}

bool quantization_read(struct quantization *quantization, const json_t *config,
		       struct error *error)
{
	static const char *const ignore_keys[] = { "ignore", "exclude_modules",
						   "modules_to_not_convert",
						   "ignored_layers" };
	const char *kv = json_text_at(config, "kv_cache_quant_algo");

	if (*kv && strcasecmp(kv, "FP8") != 0 && strcasecmp(kv, "none") != 0)
		return error_key(error, "kv_cache_quant_algo",
				 "not supported: a cache in %s is not "
				 "modelled, only in FP8 or 16 bits",
				 kv);
	if (json_object_size(json_at(config, "dynamic")))
		return error_key(
			error, "dynamic",
			"not supported: GPTQ's rules for each module; list "
			"those left whole in modules_to_not_convert");
	quantization->fp8_kv =
		strcasecmp(kv, "FP8") == 0 ||
		strcasecmp(json_text_at(config, "kv_cache_scheme"), "FP8") ==
			0 ||
		json_integer_value(
			json_at(config, "kv_cache_scheme.num_bits")) == 8;
	for (size_t i = 0; i < COUNT_OF(ignore_keys); i++)
		if (!add_rules(quantization, json_at(config, ignore_keys[i]),
			       DTYPE_BF16, error))
			return error_under(error, ignore_keys[i]);
	return read_method(quantization, config, error);
}

void quantization_release(struct quantization *quantization)
{
	for (size_t i = 0; i < quantization->rules.count; i++) {
		if (quantization->rules.items[i].expression)
			regfree(quantization->rules.items[i].expression);
		free(quantization->rules.items[i].expression);
	}
	free(quantization->rules.items);
}

/*
 * A pattern names a module, and so matches every matrix within it. It may start
 * at any dotted part of the matrix's name.
 */
static bool glob_matches(const char *glob, const char *name)
{
	size_t plain = strcspn(glob, "*?[");
	char part[128];

	for (const char *start = name; start;
	     start = strchr(start, '.') ? strchr(start, '.') + 1 : NULL) {
		if (strncmp(start, glob, plain) != 0)
			continue;
		snprintf(part, sizeof(part), "%s", start);
		for (char *end = part + strlen(part); end;
		     end = strrchr(part, '.')) {
			*end = '\0';
			if (fnmatch(glob, part, 0) == 0)
				return true;
		}
	}
	return false;
}

/*
 * A regular expression is matched against the matrix's whole name. The start of
 * that differs between checkpoints, so each usual one is tried.
 */
static bool expression_matches(const regex_t *expression, const char *name)
{
	static const char *const roots[] = { "", "model.",
					     "model.language_model.",
					     "language_model.",
					     "language_model.model." };
	char whole[160];

	for (size_t i = 0; i < COUNT_OF(roots); i++) {
		snprintf(whole, sizeof(whole), "%s%s", roots[i], name);
		if (regexec(expression, whole, 0, NULL, 0) == 0)
			return true;
	}
	return false;
}

enum dtype quantization_of(const struct quantization *quantization,
			   const char *name)
{
	for (size_t i = 0; i < quantization->rules.count; i++) {
		const struct quantization_rule *rule =
			&quantization->rules.items[i];

		if (rule->expression
			    ? expression_matches(rule->expression, name)
			    : glob_matches(rule->glob, name))
			return rule->dtype;
	}
	return strcmp(name, "lm_head") == 0 ? DTYPE_BF16 : quantization->others;
}
