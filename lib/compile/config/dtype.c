#include "compile/config/dtype.h"

#include <stddef.h>

const char *const dtype_names[DTYPES + 1] = {
	[DTYPE_BF16] = "bfloat16",
	[DTYPE_FP8] = "fp8",
	[DTYPE_FP8_BLOCK] = "fp8_block",
	[DTYPE_FP8_STORED] = "fp8_wo",
	[DTYPE_INT8] = "sq",
	[DTYPE_INT8_STORED] = "int8_wo",
	[DTYPE_INT4] = "int4_wo",
	[DTYPE_NVFP4] = "nvfp4",
	[DTYPE_NVFP4_STORED] = "w4a16_nvfp4",
	[DTYPE_MXFP4] = "w4a16_mxfp4",
	[DTYPE_MXFP4_FP8] = "w4a8_mxfp4_mxfp8",
	[DTYPES] = NULL,
};

const struct dtype_traits dtype_traits[DTYPES] = {
	[DTYPE_BF16] = { 2, ARITHMETIC_BF16 },
	[DTYPE_FP8] = { 1, ARITHMETIC_FP8 },
	[DTYPE_FP8_BLOCK] = { 1, ARITHMETIC_FP8 },
	[DTYPE_FP8_STORED] = { 1, ARITHMETIC_BF16 },
	[DTYPE_INT8] = { 1, ARITHMETIC_INT8 },
	[DTYPE_INT8_STORED] = { 1, ARITHMETIC_BF16 },
	[DTYPE_INT4] = { 0.5, ARITHMETIC_BF16 },
	[DTYPE_NVFP4] = { 9.0 / 16, ARITHMETIC_FP4 },
	[DTYPE_NVFP4_STORED] = { 9.0 / 16, ARITHMETIC_BF16 },
	[DTYPE_MXFP4] = { 17.0 / 32, ARITHMETIC_BF16 },
	[DTYPE_MXFP4_FP8] = { 17.0 / 32, ARITHMETIC_FP8 },
};
