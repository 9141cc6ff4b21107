/* A model as a list of layer kinds, with its dimensions and its tower. */
#ifndef COMPILE_MODEL_MODEL_H
#define COMPILE_MODEL_MODEL_H

#include "compile/config/dtype.h"
#include "pricing/image_geometry.h"

/* What mixes a layer's tokens. */
enum mixer {
	MIXER_GROUPED,	 /* attention with grouped queries */
	MIXER_LATENT,	 /* multi-head latent attention */
	MIXER_SELECTIVE, /* the same, to the keys that an indexer selects */
	MIXER_DELTA,	 /* the gated delta rule, a linear attention */
};

/* The parts of a layer that a checkpoint quantizes apart. */
enum module {
	MODULE_MIXER_IN,
	MODULE_MIXER_OUT,
	MODULE_MLP, /* the dense one, or the shared experts */
	MODULE_MLP_OUT,
	MODULE_EXPERTS,
	MODULES,
};

struct layer_kind {
	int64_t count;
	int64_t window; /* the most keys that it sees; 0 for all */
	enum mixer mixer;
	bool sparse;  /* experts in place of a dense MLP */
	bool indexes; /* it selects its own keys */
	enum dtype dtypes[MODULES];
};

/* Under the names of config.json; UNSET for a part that a model lacks. */
struct dimensions {
	int64_t num_hidden_layers;
	int64_t hidden_size, intermediate_size;
	int64_t num_attention_heads, num_key_value_heads, head_dim;
	int64_t vocab_size, max_position_embeddings;
	bool tie_word_embeddings;
	bool use_qk_norm, qk_norm_spans_heads, attn_output_gate;

	int64_t num_experts, num_experts_per_tok;
	int64_t moe_intermediate_size, shared_expert_intermediate_size;

	int64_t q_lora_rank, kv_lora_rank;
	int64_t qk_nope_head_dim, qk_rope_head_dim, v_head_dim;
	int64_t index_n_heads, index_head_dim, index_topk;

	int64_t linear_num_key_heads, linear_num_value_heads;
	int64_t linear_key_head_dim, linear_value_head_dim,
		linear_conv_kernel_dim;
};

enum {
	PROJECTIONS_MAX = 4
};

/*
 * A vision transformer in bf16, and what projects its output for the language
 * model.
 */
struct tower {
	struct image_geometry geometry;
	int64_t depth, hidden_size, intermediate_size;
	int64_t num_heads, head_size;
	int64_t patch_values; /* the numbers in one patch */
	bool gated, rotary;
	int64_t window_layers, window_patches;

	/*
	 * The projector's widths, from its input on; the last is the language
	 * model's.
	 */
	int64_t widths[PROJECTIONS_MAX + 1];
	size_t projections;
	int64_t levels; /* projectors: one, and one for each deepstack tap */

	bool splits_only;     /* engines cannot copy it to each GPU */
	bool names_its_depth; /* as num_hidden_layers, which SGLang looks for */
};

struct model {
	struct dimensions dimensions;
	ARRAY(struct layer_kind) layers; /* none if only the tower is known */
	const char *architecture;
	enum dtype head_dtype;
	bool fp8_kv;	     /* the checkpoint asks for it */
	int64_t int4_group;  /* values to one scale */
	struct tower *tower; /* NULL for a text model */
};

/*
 * Reads a config.json, and the files of its checkpoint that lie beside it. An
 * architecture that cannot be priced is refused by name.
 */
bool model_read(struct model *model, const char *path, struct arena *arena,
		struct error *error);

/*
 * By path, by built-in name or from the local hub cache, in that order. An
 * error inside a file has its place.
 */
bool model_load(struct model *model, const char *name, struct arena *arena,
		struct error *error);

/* Appends the built-in models, as a table or as JSON lines. */
bool model_list(struct buffer *out, bool as_table, struct error *error);

/* Whether any of its layers' matrices has fewer than 16 bits. */
bool model_is_quantized(const struct model *model);

static inline bool model_has_experts(const struct model *model)
{
	return model->dimensions.num_experts != UNSET;
}

#endif
