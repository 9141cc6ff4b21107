#include "compile/launch/launcher.h"

#include "base/invariant.h"

static const struct launcher *const launchers[BACKENDS] = {
	[BACKEND_VLLM] = &vllm_launcher,
	[BACKEND_SGLANG] = &sglang_launcher,
	[BACKEND_TRTLLM] = &trtllm_launcher,
};

const struct launcher *launcher_of(enum backend backend)
{
	return launchers[backend];
}

enum backend launcher_backend(const struct launcher *launcher)
{
	enum backend backend = 0;

	while (backend < BACKENDS && launchers[backend] != launcher)
		backend++;
	INVARIANT(backend < BACKENDS);
	return backend;
}
