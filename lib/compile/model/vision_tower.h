/*
 * This module reads a vision-language model's tower, the encoder that turns
 * images into embeddings, from its Hugging Face config.json. The `tower`
 * section of the model's family file says how the tower is built and how its
 * images are cut up. docs/reference/families.md gives that section's format.
 */
#ifndef COMPILE_MODEL_VISION_TOWER_H
#define COMPILE_MODEL_VISION_TOWER_H

#include "compile/model/family.h"

/*
 * Reads the tower from a whole config.json. Its projector ends at
 * language_width, the language model's hidden size. Returns a tower in the
 * context's arena, or NULL with the context's error set. The error has a file
 * only if the fault is in the family's.
 */
struct tower *tower_read(const struct family *family, const json_t *config,
			 int64_t language_width,
			 const struct field_context *context);

/*
 * Overrides the tower's limits on an image's pixels, patches or tiles with
 * those of a preprocessor_config.json. Fails if one is out of range.
 */
bool tower_read_processor(struct tower *tower, const json_t *processor,
			  struct error *error);

/*
 * Likewise for the pixels of a clip, from a video_preprocessor_config.json,
 * which may be NULL. It does nothing for a tower without video.
 */
bool tower_read_video_processor(struct tower *tower, const json_t *processor,
				struct error *error);

#endif
