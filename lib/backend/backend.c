#include "backend/backend.h"

#include <ctype.h>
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

const char *backend_release(enum backend backend, const char *version)
{
	if (!version || strcmp(version, "current") == 0 ||
	    strcmp(version, "latest") == 0)
		return backend_traits(backend)->release;
	return version;
}

/* Compares without case or underscores, so "qwen3_vl" starts as "Qwen3VL". */
static bool starts_like(const char *text, const char *start)
{
	for (; *start; start++, text++) {
		text += strspn(text, "_");
		if (tolower((unsigned char)*text) !=
		    tolower((unsigned char)*start))
			return false;
	}
	return true;
}

bool model_is_among(const struct model_facts *model, const char *const *names)
{
	for (; model->architecture && *names; names++)
		if (starts_like(model->architecture, *names))
			return true;
	return false;
}
