/* Commands, scripts and manifests, for --from-launch. */
#include "fuzz.h"

void fuzz(const char *text, size_t length)
{
	struct setting gpu = SET("engine.hardware", "h200_sxm");
	struct setting command = { .value = text };
	static const enum emit outputs[] = { EMIT_CONFIG, EMIT_LAUNCH,
					     EMIT_KUBERNETES };

	/* @FILE would read whatever file the fuzzer names. */
	if (*text == '@')
		return;
	fuzz_compile(&(struct compile_options){
		.settings = { &gpu, 1 },
		.launches = { &command, 1 },
		.emit = (int)outputs[length % 3],
	});
}
