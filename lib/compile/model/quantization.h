/* Which type a checkpoint keeps each of its matrices in. */
#ifndef COMPILE_MODEL_QUANTIZATION_H
#define COMPILE_MODEL_QUANTIZATION_H

#include "base/alloc.h"
#include "compile/model/model.h"

/* All zeros is a checkpoint in 16 bits. The first rule that matches wins. */
struct quantization {
	VECTOR(struct quantization_rule) rules;
	enum dtype others;
	bool fp8_kv;
	int64_t int4_group;
};

/*
 * Reads a quantization_config, or the quantization of an hf_quant_config.json,
 * and borrows its strings. Release it even after a failure.
 */
bool quantization_read(struct quantization *quantization, const json_t *config,
		       struct error *error);
void quantization_release(struct quantization *quantization);

/*
 * The name is "layers.N.…", or "lm_head", which only a rule of its own
 * quantizes.
 */
enum dtype quantization_of(const struct quantization *quantization,
			   const char *name);

#endif
