#include "compile/config/frontend.h"

#include <string.h>

const char *const frontend_names[] = { "python", "rust", "vllm", NULL };
const char *const transport_names[] = { "inline", "shm", NULL };

const struct field measured_for_fields[] = {
	{ FIELD(STRING, measured_for, model), .required = true,
	  .help = "As in `engine.model`." },
	{ FIELD(CHOICE, measured_for, frontend), .required = true,
	  .choices = frontend_names,
	  .help = "`python` and `rust` are SGLang's." },
	{ FIELD(CHOICE, measured_for, feature_transport), .required = true,
	  .choices = transport_names,
	  .help = "`shm` for `python`, and for `rust` with a tensor size "
		  "above 1." },
	{ FIELD(INT, measured_for, height), .required = true, .min = 1,
	  .help = "The height of each image, in pixels." },
	{ FIELD(INT, measured_for, width), .required = true, .min = 1,
	  .help = "The width of each image, in pixels." },
	{ FIELD(INT, measured_for, count), .min = 1, .default_text = "1",
	  .help = "The images in each request." },
	{ FIELD(CHOICE, measured_for, encoding),
	  .choices = image_encoding_names, .default_text = "png",
	  .help = "The images' file format." },
	{ FIELD(INT, measured_for, min_pixels), .min = 1, .nullable = true,
	  .help = "The least pixels that an image is resized to. Unset, the "
		  "checkpoint's own." },
	{ FIELD(INT, measured_for, max_pixels), .min = 1, .nullable = true,
	  .help = "The most pixels that an image is resized to. Unset, the "
		  "checkpoint's own." },
	{ .key = NULL },
};

const struct field environment_fields[] = {
	{ FIELD(STRING, host_environment, cpu), .required = true,
	  .help = "The CPU's name." },
	{ FIELD(STRING, host_environment, sglang_version),
	  .help = "The SGLang whose frontend was timed." },
	{ FIELD(STRING, host_environment, vllm_version),
	  .help = "The vLLM whose frontend was timed, in place of SGLang." },
	{ FIELD(STRING, host_environment, python), .required = true,
	  .help = "Python's version." },
	{ .key = NULL },
};

bool environment_check(void *section, const json_t *given, struct error *error)
{
	const struct host_environment *environment = section;

	(void)given;
	if (!environment->sglang_version != !environment->vllm_version)
		return true;
	return error_set(error, "needs one of sglang_version and vllm_version");
}

struct measured_engine
environment_engine(const struct host_environment *environment)
{
	if (environment->vllm_version)
		return (struct measured_engine){
			.title = frontend_engine(FRONTEND_VLLM),
			.version = environment->vllm_version,
			.key = "vllm_version",
		};
	return (struct measured_engine){
		.title = frontend_engine(FRONTEND_PYTHON),
		.version = environment->sglang_version,
		.key = "sglang_version",
	};
}

const char *frontend_engine(enum frontend_kind frontend)
{
	return frontend == FRONTEND_VLLM ? "vLLM" : "SGLang";
}

enum frontend_kind frontend_of_backend(enum backend backend)
{
	for (enum frontend_kind kind = 0; frontend_names[kind]; kind++)
		if (strcmp(frontend_names[kind], backend_names[backend]) == 0)
			return kind;
	return FRONTEND_PYTHON;
}

json_t *environment_write(const struct host_environment *environment)
{
	static const struct field field = { .type = FIELD_SECTION,
					    .fields = environment_fields };

	return field_write(&field, environment);
}

/* A row's keys appear both in a list of rows and in the frontend itself. */
#define ROW_FIELD(kind, member) \
#member, FIELD_##kind, offsetof(struct host_row, member)
// clang-format off
#define ROW_FIELDS(needed) \
	{ ROW_FIELD(LIST, stages), .required = (needed), .min = 1, \
	  .item = &stage_field, .size = sizeof(struct stage), \
	  .help = "On a worker, crossed in order by every request." }, \
	{ ROW_FIELD(OPTIONAL, measured_for), .required = (needed), \
	  .fields = measured_for_fields, .size = sizeof(struct measured_for), \
	  .help = "What the stages hold for. Another model, image or " \
		  "transport is refused." }, \
	{ ROW_FIELD(STRING, digest), \
	  .help = "Names the row of a host table that they came from." }
// clang-format on

static const struct field row_fields[] = { ROW_FIELDS(true), { .key = NULL } };

_Static_assert(offsetof(struct frontend_config, own) == 0,
	       "ROW_FIELDS must also find the members of `own`");

const struct field frontend_config_fields[] = {
	ROW_FIELDS(false),
	{ FIELD(LIST, frontend_config, rows), .min = 1,
	  .size = sizeof(struct host_row),
	  .item = &(const struct field){ .type = FIELD_SECTION,
					 .fields = row_fields },
	  .help = "In place of `stages`: each request is priced by its own "
		  "images." },
	{ FIELD(BOOL, frontend_config, interpolate),
	  .help = "Whether the rows hold for other sizes and counts too." },
	{ FIELD(BOOL, frontend_config, builtin),
	  .help = "The rows stand in for any model with Qwen3-VL's image "
		  "processor." },
	{ FIELD(OPTIONAL, frontend_config, environment),
	  .fields = environment_fields, .check = environment_check,
	  .size = sizeof(struct host_environment),
	  .help = "Where they were measured." },
	{ .key = NULL },
};

static bool same_pools(const struct stages *a, const struct stages *b)
{
	for (size_t i = 0; i < a->count && i < b->count; i++)
		if (a->items[i].workers != b->items[i].workers)
			return false;
	return a->count == b->count;
}

bool frontend_config_check(void *section, const json_t *given,
			   struct error *error)
{
	const struct frontend_config *frontend = section;
	const struct host_row *rows = frontend->rows.items;

	(void)given;
	if (!frontend->rows.count && !frontend->own.stages.count) {
		error_key(error, "stages", "missing");
		return error_hint(
			error,
			"for example, stages: [{workers: 2, service_ms: 40}]");
	}
	if (frontend->rows.count &&
	    (frontend->own.stages.count || frontend->own.measured_for ||
	     frontend->own.digest)) {
		error_key(error, "rows",
			  "have their own stages, measured_for and digest");
		return error_hint(error, "keep either those keys or the rows");
	}
	if (!frontend->rows.count &&
	    (frontend->interpolate || frontend->builtin))
		return error_key(error,
				 frontend->builtin ? "builtin" : "interpolate",
				 "applies only to rows");
	for (size_t i = 1; i < frontend->rows.count; i++) {
		if (same_pools(&rows[i].stages, &rows->stages))
			continue;
		error_key(error, "rows",
			  "were measured with different stages or workers");
		return error_hint(error,
				  "measure them again with the same settings");
	}
	return true;
}

const struct field host_profile_path = { FIELD(STRING, host_profile, path) };

const struct field host_profile_fields[] = {
	{ FIELD(STRING, host_profile, path), .required = true,
	  .help = "A table that `aisim-collect host` wrote, or `" BUILTIN_HOST
		  "`." },
	{ FIELD(CHOICE, host_profile, frontend), .choices = frontend_names,
	  .help = "`python` and `rust` are SGLang's. Unset, `vllm` for a table "
		  "that was measured on vLLM, and otherwise `python`." },
	{ FIELD(BOOL, host_profile, interpolate), .default_text = "false",
	  .help = "Price each request by its own pixels and image count, from "
		  "whatever rows there are." },
	{ .key = NULL },
};

struct host_rows frontend_rows(struct frontend_config *frontend)
{
	if (frontend->rows.count)
		return frontend->rows;
	return (struct host_rows){ .items = &frontend->own, .count = 1 };
}

enum feature_transport transport_of(enum frontend_kind frontend, int64_t tensor)
{
	if (frontend == FRONTEND_PYTHON ||
	    (frontend == FRONTEND_RUST && tensor > 1))
		return TRANSPORT_SHM;
	return TRANSPORT_INLINE;
}

struct measured_for measured_for_traffic(const char *model,
					 enum frontend_kind frontend,
					 int64_t tensor,
					 const struct traffic *traffic)
{
	const struct images *images = traffic->source.images;

	return (struct measured_for){
		.model = model,
		.frontend = (int)frontend,
		.feature_transport = (int)transport_of(frontend, tensor),
		.encoding = images_encoding(images, ENCODING_PNG),
		.min_pixels = images ? images->min_pixels : UNSET,
		.max_pixels = images ? images->max_pixels : UNSET,
	};
}

struct measured_for measured_for_size(struct measured_for base,
				      const struct image_size *size)
{
	base.height = size->height;
	base.width = size->width;
	base.count = size->count;
	return base;
}

struct image_size *measured_sizes(const struct traffic *traffic, size_t *count,
				  struct arena *arena)
{
	size_t kind_count;
	const struct image_kind *kinds =
		traffic_image_kinds(traffic, &kind_count);
	size_t most = 0;

	for (size_t i = 0; i < kind_count; i++)
		most += image_kind_sizes(&kinds[i]);

	struct image_size *sizes = arena_alloc(arena, most * sizeof(*sizes));

	*count = 0;
	for (const struct image_kind *kind = kinds; kind_count--; kind++) {
		for (size_t i = 0; i < image_kind_sizes(kind); i++) {
			struct image_size size = image_kind_size(kind, i);

			if (!size.count || image_size_is_clip(&size))
				continue;
			size.count = image_kind_count(kind);
			sizes[(*count)++] = size;
		}
	}
	return sizes;
}

const char *measured_for_other_setting(const struct measured_for *a,
				       const struct measured_for *b)
{
	if (strcmp(a->model, b->model) != 0)
		return "model";
	if (a->frontend != b->frontend)
		return "frontend";
	if (a->feature_transport != b->feature_transport)
		return "feature_transport";
	if (a->encoding != b->encoding)
		return "encoding";
	if (a->min_pixels != b->min_pixels)
		return "min_pixels";
	return a->max_pixels != b->max_pixels ? "max_pixels" : NULL;
}

const char *measured_for_difference(const struct measured_for *a,
				    const struct measured_for *b)
{
	const char *key = measured_for_other_setting(a, b);

	if (key)
		return key;
	if (a->height != b->height)
		return "height";
	if (a->width != b->width)
		return "width";
	return a->count != b->count ? "count" : NULL;
}

void measured_for_describe(struct buffer *out,
			   const struct measured_for *measured)
{
	buffer_printf(out, "%lld %s image%s of %lldx%lld for %s (%s, %s",
		      (long long)measured->count,
		      image_encoding_names[measured->encoding],
		      measured->count == 1 ? "" : "s",
		      (long long)measured->width, (long long)measured->height,
		      measured->model, frontend_names[measured->frontend],
		      transport_names[measured->feature_transport]);
	if (measured->min_pixels != UNSET)
		buffer_printf(out, ", min_pixels %lld",
			      (long long)measured->min_pixels);
	if (measured->max_pixels != UNSET)
		buffer_printf(out, ", max_pixels %lld",
			      (long long)measured->max_pixels);
	buffer_puts(out, ")");
}
