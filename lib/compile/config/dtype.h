/*
 * A dtype is a number format of weights or of the KV cache, together with the
 * arithmetic that a kernel does on it. A _STORED type is only stored narrow:
 * kernels unpack it and compute in bf16. The YAML's quant_mode keys and the
 * files of kernel fits call dtypes by AIConfigurator's names.
 */
#ifndef COMPILE_CONFIG_DTYPE_H
#define COMPILE_CONFIG_DTYPE_H

enum dtype {
	DTYPE_BF16,
	DTYPE_FP8,
	DTYPE_FP8_BLOCK, /* with a scale for each block of weights */
	DTYPE_FP8_STORED,
	DTYPE_INT8, /* int8 weights and activations, as in SmoothQuant */
	DTYPE_INT8_STORED,
	DTYPE_INT4, /* computed in bf16 */
	DTYPE_NVFP4,
	DTYPE_NVFP4_STORED,
	DTYPE_MXFP4,	 /* computed in bf16 */
	DTYPE_MXFP4_FP8, /* MXFP4 weights with MXFP8 activations */
	DTYPE_MXFP4_FP4, /* MXFP4 weights and activations */
	DTYPE_FP32,
	DTYPES,
};

/* Selects which of a GPU's peak rates a kernel runs at. */
enum arithmetic {
	ARITHMETIC_BF16,
	ARITHMETIC_FP8,
	ARITHMETIC_FP4,
	ARITHMETIC_INT8
};

struct dtype_traits {
	/* The size of one value. NVFP4 and MXFP4 include their block scales. */
	double bytes;
	enum arithmetic arithmetic;

	/* The share of that arithmetic's peak rate that it gets; 0 for all. */
	double rate_share;
};

/* Both tables are indexed by enum dtype. The names end in NULL. */
extern const char *const dtype_names[DTYPES + 1];
extern const struct dtype_traits dtype_traits[DTYPES];

#endif
