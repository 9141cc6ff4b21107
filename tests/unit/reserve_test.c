/* An 80 GiB GPU with 60 GiB of other use, at a fraction of 0.9. */
#include "check.h"
#include "compile/role/memory_rules.h"

int main(void)
{
	struct footprint footprint = { .total = 80 * GIB,
				       .loaded = 50 * GIB,
				       .activations = 6 * GIB,
				       .runtime = 4 * GIB };

	CHECK(memory_kv_bytes(BACKEND_VLLM, 0.9, &footprint) == 12 * GIB);
	CHECK(memory_kv_bytes(BACKEND_TRTLLM, 0.9, &footprint) == 18 * GIB);
	/* 0.9 x 79.5 - 50 is 21.55; activations live outside the fraction. */
	CHECK(memory_kv_bytes(BACKEND_SGLANG, 0.9, &footprint) / MIB == 22067);
	return EXIT_SUCCESS;
}
