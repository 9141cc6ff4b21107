/* The commands of servers, routers and clients, for --from-launch. */
#include "fuzz.h"

void fuzz(const char *text, size_t length)
{
	struct setting gpu = SET("engine.hardware", "h200_sxm");
	struct setting command = { .value = text };

	fuzz_compile(&(struct compile_options){
		.settings = { &gpu, 1 },
		.launches = { &command, 1 },
		.emit = length % 2 ? EMIT_CONFIG : EMIT_LAUNCH,
	});
}
