/* How each vision-language family's config.json describes its tower. */
#ifndef COMPILE_MODEL_VISION_TOWER_H
#define COMPILE_MODEL_VISION_TOWER_H

#include "compile/model/model.h"

struct tower_family;

/* By the whole model's architecture or model_type; NULL if it is unknown. */
const struct tower_family *tower_family_find(const char *name);

/* The family of the language model inside, if its own section does not say. */
const char *tower_family_language(const struct tower_family *family);

/* Reads vision_config, for a language model of this width. NULL on failure. */
struct tower *tower_read(const struct tower_family *family,
			 const json_t *config, int64_t language_width,
			 const struct field_context *context);

/* Takes the pixel budget or the most tiles from a preprocessor_config.json. */
bool tower_read_processor(struct tower *tower, const json_t *processor,
			  struct error *error);

#endif
