/*
 * How each family's config.json describes a language model. A new family is a
 * row in family.c: its defaults, its own names for the keys, and its layers'
 * pattern.
 */
#ifndef COMPILE_MODEL_FAMILY_H
#define COMPILE_MODEL_FAMILY_H

#include "compile/model/quantization.h"

struct family;

/* Whether a name is among names, each of which has a space on both sides. */
bool family_is_named(const char *names, const char *name);

/* By its architecture or its model_type; NULL if it is unknown. */
const struct family *family_find(const char *name);

/* Fills in dimensions and layers. Keys in errors start inside config. */
bool family_read(const struct family *family, struct model *model,
		 const json_t *config, const struct quantization *quantization,
		 const struct field_context *context);

/*
 * A new object: the members of config that are not null, over defaults in YAML.
 * Then each pair of renames, up to a NULL, copies the second key to the first.
 */
json_t *family_normalise(const json_t *config, const char *defaults,
			 const char *const *renames);

#endif
