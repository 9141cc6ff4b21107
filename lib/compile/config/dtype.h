/* The types of weights and attention, under AIConfigurator's names. */
#ifndef COMPILE_CONFIG_DTYPE_H
#define COMPILE_CONFIG_DTYPE_H

enum dtype {
	DTYPE_BF16,
	DTYPE_FP8,
	DTYPE_FP8_BLOCK,
	DTYPE_FP8_STORED, /* fp8 weights or KV, computed in bf16 */
	DTYPE_INT8,
	DTYPE_INT8_STORED,
	DTYPE_INT4,
	DTYPE_NVFP4,
	DTYPE_NVFP4_STORED,
	DTYPE_MXFP4,
	DTYPE_MXFP4_FP8, /* with MXFP8 activations */
	DTYPES,
};

enum arithmetic {
	ARITHMETIC_BF16,
	ARITHMETIC_FP8,
	ARITHMETIC_FP4,
	ARITHMETIC_INT8
};

struct dtype_traits {
	double bytes; /* of a value, with its share of a fixed block's scale */
	enum arithmetic arithmetic;
};

extern const char *const dtype_names[DTYPES + 1];
extern const struct dtype_traits dtype_traits[DTYPES];

#endif
