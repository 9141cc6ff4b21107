/*
 * This module finds and reads the file that describes a family of models. A
 * family, such as Llama or Qwen3, is a set of models whose config.json files
 * use the same keys. Its file, families/MODEL_TYPE.yaml among aisim's data,
 * says what its layers are made of and how its keys translate into aisim's.
 * docs/reference/families.md gives the format.
 */
#ifndef COMPILE_MODEL_FAMILY_H
#define COMPILE_MODEL_FAMILY_H

#include "compile/model/model.h"
#include "settings/document.h"

/*
 * What a checkpoint calls the parts of a layer. Quantization rules match these
 * names. One that is NULL is as the mixer has it.
 */
struct module_names {
	const char *mixer_in,
		*mixer_out; /* attention's first and last matrix */
	const char *linear_in, *linear_out; /* those of linear attention */
	const char *mlp;		    /* the dense MLP */
	const char *up,
		*down;	    /* the projections in it and in a shared expert */
	const char *moe;    /* the block of experts; "." for the layer itself */
	const char *expert; /* the first expert's up projection in that */
	const char *shared_expert; /* the shared expert in that */
};

/* The names of a family's kinds of attention, as mixer_find() takes them. */
struct mixer_names {
	const char *full_attention;    /* of window layers too */
	const char *linear_attention;  /* NULL if it has no such layers */
	const char *indexed_attention; /* of layers that select keys; or NULL */
};

struct family {
	const char *type; /* the usual model_type; NULL if none was found */
	ARRAY(const char *) architectures, model_types; /* its other names */
	struct mixer_names mixers;
	bool windows; /* layers may attend to only the latest tokens */
	bool experts; /* layers may have experts */
	struct module_names modules;

	/* A vision model's usual language family; NULL for any other family. */
	const char *language;

	/* Patterns, as in a shell, of keys that do not change a shape. */
	ARRAY(const char *) ignores;

	struct document file; /* holds the defaults and the renames */
};

/*
 * Reads the family that has this architecture or model_type. If there is none,
 * it succeeds and leaves family->type NULL. It fails on a faulty family file,
 * naming the file and line. Strings belong to the arena. Call family_release()
 * even after a failure.
 */
bool family_load(struct family *family, const char *name, struct arena *arena,
		 struct error *error);

/* Drops the family's file. Its strings stay valid. */
void family_release(struct family *family);

/*
 * Returns a copy of config under aisim's names for the keys, with the family's
 * defaults for those that are absent or null. The caller must release it.
 */
json_t *family_translate(const struct family *family, const json_t *config);

/*
 * Returns the values that layers of a type, such as "sliding_attention", have
 * in place of the model's. `values` is family_translate()'s result. The caller
 * must release the mapping, which may be empty.
 */
json_t *family_layer_values(const struct family *family, const json_t *values,
			    const char *layer_type);

/* Returns whether the family takes one of aisim's keys from this key. */
bool family_renames(const struct family *family, const char *key);

/*
 * Turns an error about a key of family_translate()'s result into one about what
 * the user can change: the key as config spells it, or the family's file if the
 * value is a default. Returns false.
 */
bool family_blame(const struct family *family, const json_t *config,
		  struct error *error);

/*
 * Returns whether name is one of the words of names. Each of those must have a
 * space on both sides, as in " LlamaForCausalLM llama ".
 */
bool family_is_named(const char *names, const char *name);

#endif
