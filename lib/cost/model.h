/* A model's dimensions, under the names that its config.json gives them. */
#ifndef COST_MODEL_H
#define COST_MODEL_H

#include "record/geometry.h"

/* Dense, with grouped-query attention. */
struct language_model {
	int64_t num_hidden_layers;
	int64_t hidden_size, intermediate_size;
	int64_t num_attention_heads, num_key_value_heads, head_dim;
	int64_t vocab_size;
	int64_t max_position_embeddings; /* may be UNSET */
	bool tie_word_embeddings;
};

/* Qwen3-VL's. */
struct tower {
	int64_t depth;
	int64_t hidden_size, intermediate_size, num_heads;
	int64_t patch_size, temporal_patch_size, spatial_merge_size,
		in_channels;
	ARRAY(int64_t) deepstack_visual_indexes;
	struct geometry geometry;
};

struct model {
	struct language_model language;
	bool qk_norm;
	struct tower *tower; /* NULL for a text model */
};

/*
 * Reads a config.json, and with beside, the files of a checkpoint that lie
 * beside it. An architecture that cannot be priced is refused by name.
 */
bool model_read(struct model *model, const char *path, bool beside,
		struct arena *arena, struct error *error);

/*
 * By path, by built-in name or from the local hub cache, in that order. An
 * error inside a file has its place.
 */
bool model_load(struct model *model, const char *name, struct arena *arena,
		struct error *error);

/* Appends the built-in models, as a table or as JSON lines. */
bool model_list(struct buffer *out, bool as_table, struct error *error);

#endif
