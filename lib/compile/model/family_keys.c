#include "compile/model/family_keys.h"

#include "compile/model/dimensions.h"
#include "compile/model/layer_pattern.h"

/* These are read one by one, and are in no table of fields. */
static const char single_keys[] =
	" enable_moe_block hidden_act per_layer_config rope_factor_included "
	"rope_parameters rope_scaling use_double_wide_mlp ";

bool family_reads_key(const struct family *family, const char *key)
{
	const char *const mixers[] = { family->mixers.full_attention,
				       family->mixers.linear_attention,
				       family->mixers.indexed_attention };

	for (size_t i = 0; i < COUNT_OF(mixers); i++)
		if (mixers[i] && mixer_reads(mixer_find(mixers[i]), key))
			return true;
	return dimensions_know(key) || layer_pattern_knows(key) ||
	       family_is_named(single_keys, key) || family_renames(family, key);
}

bool family_check_keys(const struct family *family, struct error *error)
{
	static const char *const sections[] = {
		"defaults",
		"renames",
		"layer_renames.full_attention",
		"layer_renames.sliding_attention",
		"layer_renames.linear_attention",
		"layer_renames.indexed_attention",
	};
	const char *key;
	json_t *value;

	for (size_t i = 0; i < COUNT_OF(sections); i++) {
		json_object_foreach(json_at(family->file.root, sections[i]),
				    key, value) {
			if (family_reads_key(family, key))
				continue;
			error_key(error, key, "unknown key");
			error_hint(error,
				   "docs/reference/families.md lists the keys "
				   "that aisim reads");
			error_under(error, sections[i]);
			return document_locate(&family->file, error);
		}
	}
	return true;
}
