/*
 * This module reads a vision-language model's tower, the encoder that turns
 * images into embeddings, from its Hugging Face config.json. Each family of
 * such models is one row in vision_tower.c.
 */
#ifndef COMPILE_MODEL_VISION_TOWER_H
#define COMPILE_MODEL_VISION_TOWER_H

#include "compile/model/model.h"

struct tower_family;

/*
 * Returns the family that has this architecture or model_type at the top of its
 * config.json, or NULL if no known vision-language model has it.
 */
const struct tower_family *tower_family_find(const char *name);

/*
 * Returns the model_type of the family's usual language model, for files whose
 * text_config does not name one.
 */
const char *tower_family_language(const struct tower_family *family);

/*
 * Reads the tower from a whole config.json. Its projector ends at
 * language_width, the language model's hidden size. Returns a tower in the
 * context's arena, or NULL with the context's error set.
 */
struct tower *tower_read(const struct tower_family *family,
			 const json_t *config, int64_t language_width,
			 const struct field_context *context);

/*
 * Overrides the tower's limits on an image's pixels, patches or tiles with
 * those of a preprocessor_config.json. Fails if one is out of range.
 */
bool tower_read_processor(struct tower *tower, const json_t *processor,
			  struct error *error);

#endif
