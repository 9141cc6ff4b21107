#include "compile/config/calibration.h"

#include <ctype.h>

#include "backend/version.h"
#include "io/data_path.h"
#include "record/engine_spec.h"
#include "settings/document.h"

const char *const constant_names[] = {
	[CONSTANT_ARITHMETIC] = "arithmetic",
	[CONSTANT_GEMM] = "gemm",
	[CONSTANT_GEMM_EXCESS] = "gemm_excess",
	[CONSTANT_EXPERTS] = "experts",
	[CONSTANT_EXPERTS_EXCESS] = "experts_excess",
	[CONSTANT_WIDE_EXCESS] = "wide_excess",
	[CONSTANT_SHARED_EXCESS] = "shared_excess",
	[CONSTANT_FP8_EXCESS] = "fp8_excess",
	[CONSTANT_BLOCK_EXPERTS] = "block_experts",
	[CONSTANT_PADDED_EXPERTS] = "padded_experts",
	[CONSTANT_ONE_TOKEN] = "one_token",
	[CONSTANT_ROUTING] = "routing",
	[CONSTANT_SPARSE_EXCESS] = "sparse_excess",
	[CONSTANT_COLLECTIVE] = "collective",
	[CONSTANT_COLLECTIVE_EXCESS] = "collective_excess",
	[CONSTANT_PREFILL_ATTENTION] = "prefill_attention",
	[CONSTANT_PREFILL_EXCESS] = "prefill_excess",
	[CONSTANT_DECODE_ATTENTION] = "decode_attention",
	[CONSTANT_ELEMENTWISE] = "elementwise",
	[CONSTANT_TOWER] = "tower",
	[CONSTANT_IMAGE_CPU] = "image_cpu",
	[CONSTANT_SMALL_IMAGES] = "small_images",
	[CONSTANT_PASS_MS] = "pass_ms",
	[CONSTANT_ROW_US] = "row_us",
	[CONSTANT_SCHEDULE_MS] = "schedule_ms",
	[CONSTANT_SCHEDULE_ROW_US] = "schedule_row_us",
	[CONSTANT_LAUNCH_US] = "launch_us",
	[CONSTANT_REQUEST_MS] = "request_ms",
	[CONSTANT_ACCEPT_MS] = "accept_ms",
	[CONSTANT_TOKEN_US] = "token_us",
	[CONSTANT_CHUNK_US] = "chunk_us",
	[CONSTANT_HANDOFF_MS] = "handoff_ms",
	[CONSTANT_EMBEDDING_COPY_MS] = "embedding_copy_ms",
	[CONSTANT_EMBEDDING_RECEIVE_MS] = "embedding_receive_ms",
	[CONSTANT_PREPROCESS_US] = "preprocess_us",
	[CONSTANT_FEATURE_US] = "feature_us",
	[CONSTANT_IPC_FEATURE_US] = "ipc_feature_us",
	[CONSTANT_BROADCAST_US] = "broadcast_us",
	[CONSTANT_IMAGE_MS] = "image_ms",
	[CONSTANT_TOWER_LAUNCH_US] = "tower_launch_us",
	[CONSTANT_PROCESSOR_MS] = "processor_ms",
	[CONSTANT_BODY_NS] = "body_ns",
	[CONSTANT_PNG_NS] = "png_ns",
	[CONSTANT_JPEG_NS] = "jpeg_ns",
	[CONSTANT_VIDEO_NS] = "video_ns",
	[CONSTANT_RESIZE_NS] = "resize_ns",
	[CONSTANT_NORMALIZE_NS] = "normalize_ns",
	[CONSTANT_COPY_NS] = "copy_ns",
	[CONSTANTS] = NULL,
};

const char *const generation_names[] = { "ampere",    "ada",   "hopper",
					 "blackwell", "sm100", NULL };

static const struct field constant_fields[] = {
	{ FIELD(CHOICE, constant, name), .required = true,
	  .choices = constant_names,
	  .help = "[Their page](constants.md) says what each means." },
	{ FIELD(CHOICE, constant, backend), .choices = backend_names,
	  .help = "Only on this engine." },
	{ FIELD(STRING, constant, before),
	  .help = "Only if `engine.backend_version` is a lower number." },
	{ FIELD(CHOICE, constant, generation), .choices = generation_names,
	  .help = "Only on these GPUs. `sm100` is `blackwell` without its RTX "
		  "cards." },
	{ FIELD(REAL, constant, value), .required = true, .max = 1e4,
	  .help = "A factor, or a time in the unit that ends the name." },
	{ .key = NULL },
};

static bool check_constant(void *section, const json_t *given,
			   struct error *error)
{
	const struct constant *constant = section;

	(void)given;
	if (!constant->before || (constant->backend != UNSET &&
				  isdigit((unsigned char)*constant->before)))
		return true;
	error_key(error, "before", "expected a version of a named backend");
	return error_hint(error,
			  "for example, {backend: vllm, before: '0.14'}");
}

const struct field calibration_path = { FIELD(STRING, calibration, path) };

const struct field calibration_fields[] = {
	{ FIELD(STRING, calibration, path),
	  .help = "A file that has the other two keys." },
	{ FIELD(BOOL, calibration, alone), .default_text = "false",
	  .help = "Leave out the built-in constants." },
	{ FIELD(LIST, calibration, constants), .size = sizeof(struct constant),
	  .item = &(const struct field){ .type = FIELD_SECTION,
					 .fields = constant_fields,
					 .check = check_constant },
	  .help = "They follow the built-in ones. Of each name, the last that "
		  "applies counts." },
	{ .key = NULL },
};

bool calibration_check(void *section, const json_t *given, struct error *error)
{
	const struct calibration *calibration = section;

	(void)given;
	if (!calibration->path ||
	    (!calibration->alone && !calibration->constants.count))
		return true;
	error_key(error, "path", "does not go with alone or constants");
	return error_hint(error, "put those in the file");
}

bool calibration_read(struct calibration *calibration, const char *path,
		      struct arena *arena, struct error *error)
{
	/* A file cannot name another, so the row of `path` is skipped. */
	static const struct field file = { .type = FIELD_SECTION,
					   .fields = calibration_fields + 1 };

	*calibration = (struct calibration){ 0 };
	return document_load(path, &file, calibration, arena, error);
}

bool calibration_read_builtin(struct calibration *calibration,
			      struct arena *arena, struct error *error)
{
	const char *path =
		data_path_find("serving", "calibration.yaml", arena, error);

	return path && calibration_read(calibration, path, arena, error);
}

bool calibration_inline(struct calibration *calibration,
			const struct field_context *context)
{
	return !calibration || !calibration->path ||
	       calibration_read(calibration, calibration->path, context->arena,
				context->error);
}

/* Returns whether a constant's generation includes a GPU's. */
static bool includes(int scope, int generation)
{
	if (scope == GENERATION_BLACKWELL && generation == GENERATION_SM100)
		return true;
	return scope == UNSET || scope == generation;
}

static bool applies(const struct constant *constant,
		    const struct platform *platform)
{
	return (constant->backend == UNSET ||
		constant->backend == platform->backend) &&
	       includes(constant->generation, platform->generation) &&
	       (!constant->before ||
		version_is_before(platform->version, constant->before));
}

struct constant *calibration_find(const struct calibration *calibration,
				  enum constant_name name,
				  const struct platform *platform)
{
	if (!calibration)
		return NULL;
	for (size_t i = calibration->constants.count; i--;) {
		struct constant *constant = &calibration->constants.items[i];

		if (constant->name == (int)name && applies(constant, platform))
			return constant;
	}
	return NULL;
}

int generation_of(int64_t architecture)
{
	if (architecture >= 110)
		return GENERATION_BLACKWELL;
	if (architecture >= 100)
		return GENERATION_SM100;
	if (architecture >= 90)
		return GENERATION_HOPPER;
	if (architecture >= 89)
		return GENERATION_ADA;
	if (architecture >= 80)
		return GENERATION_AMPERE;
	return UNSET;
}
