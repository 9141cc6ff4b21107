#include "compile/model/unknown_family.h"

#include <fnmatch.h>

#include "compile/model/family_keys.h"

static bool refuse(struct error *error, const char *key, const char *name,
		   const char *doubt)
{
	error_key(error, key, "not supported: %s is not modelled, and %s", name,
		  doubt);
	return error_hint(error, "describe its family in a file, as "
				 "docs/reference/families.md shows");
}

static bool is_understood(const struct family *family, const char *key)
{
	for (size_t i = 0; i < family->ignores.count; i++)
		if (fnmatch(family->ignores.items[i], key, 0) == 0)
			return true;
	return family_reads_key(family, key);
}

static bool check_keys(const struct family *family, const json_t *config,
		       const char *name, struct error *error)
{
	const char *key;
	json_t *value;

	json_object_foreach((json_t *)config, key, value)
		if (!json_is_null(value) && !is_understood(family, key))
			return refuse(error, key, name,
				      "this key could change its shape");
	return true;
}

/* Returns whether there is a window, but no key says which layers have it. */
static bool has_unplaced_window(const json_t *values)
{
	double window = json_number_at(values, "sliding_window");

	if (!(window > 0) ||
	    json_is_false(json_at(values, "use_sliding_window")) ||
	    window >= json_number_at(values, "max_position_embeddings"))
		return false;
	return !json_at(values, "layer_types") &&
	       !json_at(values, "sliding_window_pattern");
}

/* Refuses what an architecture's code decides, and its keys leave open. */
static bool check_values(const json_t *values, const char *name,
			 struct error *error)
{
	/* Nearly every MLP with SiLU has a gate. With others, it goes both
	 * ways. */
	if (!family_is_named(" silu swish swiglu ",
			     json_text_at(values, "hidden_act")))
		return refuse(error, "hidden_act", name,
			      "only silu here shows that its MLPs have a gate");
	if (has_unplaced_window(values))
		return refuse(
			error, "sliding_window", name,
			"no layer_types says which layers have this window");
	return true;
}

bool unknown_family_load(struct family *family, const char **warning,
			 const json_t *config, const char *name,
			 const struct field_context *context)
{
	struct error *error = context->error;

	if (!family_load(family, "unknown", context->arena, error))
		return false;
	if (json_at(config, "kv_lora_rank"))
		family->mixers.full_attention = "latent";

	json_t *values = family_translate(family, config);
	bool ok = check_keys(family, config, name, error) &&
		  check_values(values, name, error);

	json_decref(values);
	*warning = arena_printf(
		context->arena,
		"%s is not an architecture that aisim knows. It is read from "
		"its keys as a transformer with %s attention and gated MLPs%s; "
		"whatever else its code does is left out",
		name, family->mixers.full_attention,
		json_at(config, "tie_word_embeddings")
			? ""
			: ", whose lm_head is tied to its embeddings");
	return ok;
}
