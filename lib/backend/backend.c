#include "backend/backend.h"

#include <string.h>

#include "backend/engines.h"

const char *const backend_names[] = {
	[BACKEND_VLLM] = vllm_name,
	[BACKEND_SGLANG] = sglang_name,
	[BACKEND_TRTLLM] = trtllm_name,
	[BACKENDS] = NULL,
};

enum backend backend_find(const char *name)
{
	enum backend backend = 0;

	while (backend < BACKENDS && strcmp(backend_names[backend], name) != 0)
		backend++;
	return backend;
}

const struct backend_traits *backend_traits(enum backend backend)
{
	static const struct backend_traits *const all[BACKENDS] = {
		[BACKEND_VLLM] = &vllm_traits,
		[BACKEND_SGLANG] = &sglang_traits,
		[BACKEND_TRTLLM] = &trtllm_traits,
	};

	return all[backend];
}
