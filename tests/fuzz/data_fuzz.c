/*
 * The files that a folder of AISIM_PATH can add or replace: families with their
 * towers, names, weight schemes, drafters, power terms and error ranges. The
 * input's first line picks the kind, as "#3" does, and is a comment to YAML.
 */
#include <sys/stat.h>
#include <unistd.h>

#include "fuzz.h"

#define RUN "run.yaml"

/* Where a kind of file lies, and the keys of engine that have it read. */
static const struct data_file {
	const char *folder, *name, *engine;
} files[] = {
	{ "families", "qwen3_vl.yaml", "model: Qwen/Qwen3-VL-2B-Instruct" },
	{ "families", "qwen3_5_text.yaml", "model: Qwen/Qwen3.5-27B" },
	{ "families", "gpt_oss.yaml", "model: openai/gpt-oss-20b" },
	{ "names", "qwen.yaml", "model: Qwen/Qwen2-0.5B" },
	{ "schemes", "weights.yaml", "model: someone/Qwen3-8B-AWQ" },
	{ "drafts", "drafts.yaml",
	  "model: Qwen/Qwen3-8B, speculation: {kind: eagle3}" },
	{ "power", "h200_sxm.yaml", "model: Qwen/Qwen3-8B" },
	{ "serving", "ranges.yaml", "model: Qwen/Qwen3-8B" },
};

void fuzz(const char *text, size_t length)
{
	size_t kind = length > 1 ? (unsigned char)text[1] - (size_t)'0' : 0;
	const struct data_file *file = &files[kind % COUNT_OF(files)];
	struct arena arena = { 0 };
	const char *path =
		arena_printf(&arena, "%s/%s", file->folder, file->name);
	const char *run = arena_printf(
		&arena, "engine: {hardware: h200_sxm, %s}\n", file->engine);

	INVARIANT(mkdir(file->folder, S_IRWXU) == 0);
	fuzz_write(path, text, length);
	fuzz_write(RUN, run, strlen(run));
	fuzz_compile(&(struct compile_options){ .path = RUN });
	INVARIANT(unlink(path) == 0 && rmdir(file->folder) == 0);
	arena_release(&arena);
}
