/*
 * This module reads a language model's dimensions and layers from its Hugging
 * Face config.json. A family, such as Llama or Qwen3, is a set of models whose
 * files use the same keys. Each is one row in family.c, with its defaults, its
 * own names for the keys, and the kinds of layer that it may have.
 */
#ifndef COMPILE_MODEL_FAMILY_H
#define COMPILE_MODEL_FAMILY_H

#include "compile/model/quantization.h"

struct family;

/*
 * Returns whether name is one of the words of names. Each of those must have a
 * space on both sides, as in " LlamaForCausalLM llama ".
 */
bool family_is_named(const char *names, const char *name);

/*
 * Returns the family that has this architecture or model_type, or NULL if
 * aisim knows none.
 */
const struct family *family_find(const char *name);

/*
 * Fills in the model's family, dimensions, rope and layers from config, which
 * is the language model's section of a config.json. `quantization` gives the
 * type of each layer's weights. The layers belong to context->arena. On failure
 * it returns false and sets context->error, whose key is relative to config.
 */
bool family_read(const struct family *family, struct model *model,
		 const json_t *config, const struct quantization *quantization,
		 const struct field_context *context);

/*
 * Returns a copy of config under aisim's names for the keys, which the caller
 * must release. Members that are absent or null are taken from defaults, a YAML
 * mapping. renames holds pairs of aisim's key and the family's own, and ends
 * with NULL.
 */
json_t *family_normalise(const json_t *config, const char *defaults,
			 const char *const *renames);

#endif
