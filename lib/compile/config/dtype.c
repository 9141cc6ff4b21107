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
	[DTYPE_MXFP4_FP4] = "w4a4_mxfp4",
	[DTYPE_FP32] = "float32",
	[DTYPES] = NULL,
};

const struct dtype_traits dtype_traits[DTYPES] = {
	[DTYPE_BF16] = { .bytes = 2, .arithmetic = ARITHMETIC_BF16 },
	[DTYPE_FP8] = { .bytes = 1, .arithmetic = ARITHMETIC_FP8 },
	[DTYPE_FP8_BLOCK] = { .bytes = 1, .arithmetic = ARITHMETIC_FP8 },
	[DTYPE_FP8_STORED] = { .bytes = 1, .arithmetic = ARITHMETIC_BF16 },
	[DTYPE_INT8] = { .bytes = 1, .arithmetic = ARITHMETIC_INT8 },
	[DTYPE_INT8_STORED] = { .bytes = 1, .arithmetic = ARITHMETIC_BF16 },
	[DTYPE_INT4] = { .bytes = 0.5, .arithmetic = ARITHMETIC_BF16 },
	[DTYPE_NVFP4] = { .bytes = 9.0 / 16, .arithmetic = ARITHMETIC_FP4 },
	[DTYPE_NVFP4_STORED] = { .bytes = 9.0 / 16,
				 .arithmetic = ARITHMETIC_BF16 },
	[DTYPE_MXFP4] = { .bytes = 17.0 / 32, .arithmetic = ARITHMETIC_BF16 },
	[DTYPE_MXFP4_FP8] = { .bytes = 17.0 / 32,
			      .arithmetic = ARITHMETIC_FP8 },
	[DTYPE_MXFP4_FP4] = { .bytes = 17.0 / 32,
			      .arithmetic = ARITHMETIC_FP4 },
	/* PyTorch keeps float32 off the tensor cores: 19.5 of an A100's 312. */
	[DTYPE_FP32] = { .bytes = 4,
			 .arithmetic = ARITHMETIC_BF16,
			 .rate_share = 1.0 / 16 },
};
