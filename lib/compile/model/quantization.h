/*
 * This module reads how a checkpoint is quantized, and answers which type each
 * of its matrices is stored in. It knows the settings that fp8, MXFP4, AWQ,
 * GPTQ, compressed-tensors and NVIDIA's Model Optimizer write.
 */
#ifndef COMPILE_MODEL_QUANTIZATION_H
#define COMPILE_MODEL_QUANTIZATION_H

#include "base/alloc.h"
#include "compile/model/model.h"

/* A zeroed struct describes a checkpoint that is all in 16 bits. */
struct quantization {
	/* Each rule gives a type to the matrices whose names it matches. */
	VECTOR(struct quantization_rule) rules;
	enum dtype others; /* the type of a matrix that no rule matches */
	bool fp8_kv;	   /* the checkpoint asks for an fp8 KV cache */
	struct quantization_scheme scheme;
};

/*
 * Fills in a zeroed struct from the quantization_config of a config.json, or
 * from the "quantization" of an hf_quant_config.json. It borrows config's
 * strings. A method that aisim does not model is an error. Release the struct
 * even after a failure.
 */
bool quantization_read(struct quantization *quantization, const json_t *config,
		       struct error *error);

/* Frees the rules, but not the struct. */
void quantization_release(struct quantization *quantization);

/*
 * Returns the type of the matrix with this name, such as
 * "layers.3.mlp.up_proj". The first rule that matches wins. "lm_head" stays in
 * bf16 unless a rule matches it.
 */
enum dtype quantization_of(const struct quantization *quantization,
			   const char *name);

#endif
