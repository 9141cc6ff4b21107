#include "compile/kernel/gpu.h"

#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#include "base/suggest.h"
#include "io/data_path.h"
#include "io/text_table.h"
#include "record/stream.h"
#include "settings/document.h"

enum {
	DRIVER_MIB = 512 /* what a driver usually keeps of a GPU's memory */
};

#define RATE(owner, member) FIELD(REAL, owner, member), .min = 0.001

static const struct field tflops_fields[] = {
	{ RATE(tflops, bf16), .required = true },
	{ RATE(tflops, fp8) },
	{ RATE(tflops, fp4) },
	{ RATE(tflops, int8) },
	{ .key = NULL },
};

static const struct field link_fields[] = {
	{ RATE(links, in_node), .required = true },
	{ RATE(links, across_nodes), .required = true },
	{ RATE(links, pcie) },
	{ .key = NULL },
};

static const struct field gpu_fields[] = {
	{ FIELD(STRING, gpu, name) },
	{ FIELD(STRING, gpu, device) },
	{ FIELD(INT, gpu, memory_mib), .required = true, .min = 1024,
	  .max = 1e8 },
	{ FIELD(INT, gpu, cuda_memory_mib), .min = 1, .max = 1e8 },
	{ RATE(gpu, memory_gb_per_second), .required = true },
	{ FIELD(SECTION, gpu, tflops), .required = true,
	  .fields = tflops_fields },
	{ FIELD(SECTION, gpu, link_gb_per_second), .required = true,
	  .fields = link_fields },
	{ FIELD(INT, gpu, gpus_per_node), .min = 1, .default_text = "8" },
	{ FIELD(INT, gpu, multiprocessors), .min = 1, .max = 1e6,
	  .default_text = "132" },
	{ FIELD(INT, gpu, watts), .min = 1 },
	{ FIELD(INT, gpu, architecture), .min = 1 },
	{ .key = NULL },
};

static const struct field gpu_field = { .type = FIELD_SECTION,
					.fields = gpu_fields };

static bool read_file(struct gpu *gpu, const char *path, struct arena *arena,
		      struct error *error)
{
	*gpu = (struct gpu){ 0 };
	if (!document_load(path, &gpu_field, gpu, arena, error))
		return false;
	if (!gpu->name)
		gpu->name = data_path_name(path, arena);
	if (gpu->cuda_memory_mib == UNSET)
		gpu->cuda_memory_mib = gpu->memory_mib - DRIVER_MIB;
	gpu->cuda_memory_mib = min64(gpu->cuda_memory_mib, gpu->memory_mib);
	return true;
}

bool gpu_load_named(struct gpu *gpu, const char *name, struct arena *arena,
		    struct error *error)
{
	struct paths paths = data_path_list("hardware", ".yaml", arena);
	struct suggestion suggestion = { .word = name };

	for (size_t i = 0; i < paths.count; i++) {
		const char *builtin = data_path_name(paths.items[i], arena);

		if (strcasecmp(builtin, name) == 0)
			return read_file(gpu, paths.items[i], arena, error);
		suggest_offer(&suggestion, builtin);
	}
	error_set(error, "'%s' is neither a known GPU nor a file", name);
	if (suggestion.best)
		return error_hint(error, "did you mean '%s'?", suggestion.best);
	return error_hint(error, "see aisim-compile --list hardware");
}

bool gpu_load(struct gpu *gpu, const char *name, struct arena *arena,
	      struct error *error)
{
	struct stat status;

	if (stat(name, &status) == 0 && !S_ISDIR(status.st_mode))
		return read_file(gpu, name, arena, error);
	return gpu_load_named(gpu, name, arena, error);
}

bool gpu_load_all(struct gpus *gpus, struct arena *arena, struct error *error)
{
	struct paths paths = data_path_list("hardware", ".yaml", arena);

	*gpus = (struct gpus){ arena_alloc(arena,
					   paths.count * sizeof(struct gpu)),
			       paths.count };
	for (size_t i = 0; i < paths.count; i++)
		if (!read_file(&gpus->items[i], paths.items[i], arena, error))
			return false;
	return true;
}

double gpu_tflops(const struct gpu *gpu, enum dtype dtype)
{
	const double rates[] = {
		[ARITHMETIC_BF16] = gpu->tflops.bf16,
		[ARITHMETIC_FP8] = gpu->tflops.fp8,
		[ARITHMETIC_FP4] = gpu->tflops.fp4,
		[ARITHMETIC_INT8] = gpu->tflops.int8,
	};
	double rate = rates[dtype_traits[dtype].arithmetic];

	if (rate == UNSET)
		rate = gpu->tflops.bf16;
	if (dtype_traits[dtype].rate_share > 0)
		return rate * dtype_traits[dtype].rate_share;
	return rate;
}

int64_t gpu_linked(const struct gpu *gpu)
{
	return gpu->link_gb_per_second.across_nodes ==
			       gpu->link_gb_per_second.in_node
		       ? INT64_MAX
		       : gpu->gpus_per_node;
}

double gpu_link(const struct gpu *gpu, int64_t gpus)
{
	return gpus <= gpu->gpus_per_node
		       ? gpu->link_gb_per_second.in_node
		       : fmin(gpu->link_gb_per_second.in_node,
			      gpu->link_gb_per_second.across_nodes);
}

double gpu_link_between(const struct gpu *one, const struct gpu *other,
			int64_t gpus)
{
	if (strcmp(one->name, other->name) == 0)
		return gpu_link(one, gpus);
	return fmin(one->link_gb_per_second.across_nodes,
		    other->link_gb_per_second.across_nodes);
}

static void add_row(struct text_table *table, const struct gpu *gpu)
{
	text_table_cell(table, "%s", gpu->name);
	text_table_number(table, (double)gpu->memory_mib / 1024, 0);
	text_table_number(table, gpu->memory_gb_per_second, 0);
	text_table_number(table, gpu->tflops.bf16, 0);
	text_table_number(table, gpu->link_gb_per_second.in_node, 0);
	text_table_number(table, (double)gpu->gpus_per_node, 0);
	text_table_end_row(table);
}

bool gpu_list(struct buffer *out, bool as_table, struct error *error)
{
	struct arena arena = { 0 };
	struct text_table table = { 0 };
	struct gpus gpus;
	bool ok = gpu_load_all(&gpus, &arena, error);

	if (as_table)
		text_table_row(
			&table,
			"hardware|GiB|GB/s|bf16 TFLOPS|link GB/s|in a node");
	for (size_t i = 0; ok && i < gpus.count; i++) {
		if (as_table)
			add_row(&table, &gpus.items[i]);
		else
			record_write(out, "hardware", &gpu_field,
				     &gpus.items[i]);
	}
	text_table_finish(&table, out, "");
	arena_release(&arena);
	return ok;
}
