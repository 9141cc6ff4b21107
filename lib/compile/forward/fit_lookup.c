#include "compile/forward/fit_lookup.h"

#include <string.h>

#include "base/logarithm.h"
#include "io/data_path.h"
#include "record/engine_spec.h"

/* How far each step takes a fit from what was asked for. The nearest wins. */
static const double other_layout = 0.25;
static const double later_file = 0.5; /* the user's own files come first */
static const double other_backend = 1;
static const double sibling_dtype = 1.5; /* of the same width */
static const double other_arithmetic = 1.25;
/* Scaled to a rate four times lower, the cost of its tiles swamps a decode. */
static const double from_fp4_arithmetic = 5;
static const double other_width = 4;
static const double other_gpu = 3;
static const double doubled_size = 4;

struct shelf {
	const char *path;
	struct fit_header header;
	struct gpu gpu; /* the one that was measured */
	double distance;
	struct fit_file file; /* without a path until it is read */
};

struct library {
	const struct gpu *gpu;
	int backend;
	struct compile_cache *cache;
	struct arena *arena; /* the catalog's */
	struct error *error;
	VECTOR(struct shelf) shelves;
	bool others_placed; /* other GPUs' files, once one is needed */
};

struct choice {
	const struct shelf *shelf;
	const struct fit *fit;
	double distance;
	const struct fit *rival;
};

static double octaves(double a, double b)
{
	return fabs(portable_log2(a / b));
}

static double gpu_distance(const struct gpu *a, const struct gpu *b)
{
	return other_gpu +
	       octaves(a->memory_gb_per_second, b->memory_gb_per_second) +
	       octaves(a->tflops.bf16, b->tflops.bf16) +
	       (a->architecture / 10 == b->architecture / 10 ? 0 : 0.5);
}

static bool is_own(const struct library *library, const struct shelf *shelf)
{
	return strcmp(shelf->header.hardware, library->gpu->name) == 0;
}

static bool add_shelves(struct library *library, struct paths paths)
{
	for (size_t i = 0; i < paths.count; i++) {
		struct shelf shelf = { paths.items[i], .distance = INFINITY };
		bool is_fits;

		if (!fit_header_read(&shelf.header, &is_fits, shelf.path,
				     library->arena, library->error))
			return false;
		if (is_fits)
			VECTOR_PUSH(library->shelves, shelf);
	}
	return true;
}

/*
 * A GPU that has a name may have been given other figures; its fits follow
 * them.
 */
static void place_shelves(struct library *library, bool own)
{
	for (size_t i = 0; i < library->shelves.count; i++) {
		struct shelf *shelf = &library->shelves.items[i];
		struct error unknown;

		if (is_own(library, shelf) != own)
			continue;
		if (!gpu_load_named(&shelf->gpu, shelf->header.hardware,
				    library->arena, &unknown)) {
			if (!own)
				continue;
			shelf->gpu = *library->gpu;
		}
		shelf->distance =
			own ? 0 : gpu_distance(library->gpu, &shelf->gpu);
		for (const struct shelf *earlier = library->shelves.items;
		     earlier < shelf; earlier++)
			shelf->distance += strcmp(earlier->header.hardware,
						  shelf->header.hardware) == 0
						   ? later_file
						   : 0;
	}
}

/* A GPU that lacks a type's arithmetic widens the weights to 16 bits. */
static int arithmetic_on(const struct gpu *gpu, int dtype)
{
	return gpu_tflops(gpu, (enum dtype)dtype) == gpu->tflops.bf16
		       ? ARITHMETIC_BF16
		       : (int)dtype_traits[dtype].arithmetic;
}

static double dtype_distance(const struct gpu *gpu, int wanted, int measured)
{
	double widths = octaves(dtype_traits[wanted].bytes,
				dtype_traits[measured].bytes);
	int arithmetic = (int)dtype_traits[measured].arithmetic;
	double distance =
		wanted == measured
			? 0
			: (widths < 0.5 ? sibling_dtype : other_width) + widths;

	if (arithmetic == arithmetic_on(gpu, wanted))
		return distance;
	if (arithmetic == ARITHMETIC_FP4)
		return distance + from_fp4_arithmetic;
	return distance + (wanted == measured ? 0 : other_arithmetic);
}

/*
 * On some GPUs an engine has only a fallback for latent attention, a hundred
 * times slower than reading the cache. That says nothing of other engines.
 */
static bool is_fallback(const struct shelf *shelf, const struct fit *fit)
{
	static const struct shape probe = { 1,
					    1,
					    .prefix = 32768,
					    .heads = 16,
					    .kv_heads = 1,
					    .head_size = 576 };

	if (fit->kind != KERNEL_LATENT_DECODE)
		return false;

	double ms =
		form_ms(&latent_decode_form, fit->coefficients.items, &probe,
			(double)shelf->header.multiprocessors, form_unscaled);
	double read_ms = 2 * probe.prefix * probe.head_size /
			 (1e6 * shelf->gpu.memory_gb_per_second);

	return ms > 20 * read_ms;
}

/* What a fit's size is compared with. */
static double size_of(const struct op *op)
{
	return op->kind == KERNEL_ENCODER ? op->shape.head_size
					  : op->shape.gpus;
}

static bool lists_layout(const struct fit *fit, const char *layout)
{
	for (size_t i = 0; i < fit->layouts.count; i++)
		if (strcmp(fit->layouts.items[i], layout) == 0)
			return true;
	return false;
}

static double fit_distance(const struct library *library, const struct op *op,
			   const char *layout, const struct fit *fit)
{
	double distance =
		dtype_distance(library->gpu, (int)op->dtype, fit->dtype);

	if (fit->layouts.count && !lists_layout(fit, layout))
		distance += other_layout;
	if (fit->backend != UNSET && fit->backend != library->backend)
		distance += other_backend;
	if (fit->size != UNSET)
		distance +=
			doubled_size * octaves(size_of(op), (double)fit->size);
	return distance;
}

/*
 * Between two that are as near, the one with more rows is the engine's usual
 * kernel. If the experts were measured with both, servers are tuned to either.
 */
static void consider(struct choice *best, struct choice other,
		     const char *layout)
{
	if (other.distance < best->distance)
		*best = other;
	if (other.distance != best->distance || !best->fit ||
	    other.fit == best->fit)
		return;

	struct choice less_usual = other;

	if (other.fit->error.rows > best->fit->error.rows) {
		less_usual = *best;
		*best = other;
	}
	if (other.fit->kind == KERNEL_EXPERTS &&
	    less_usual.shelf == best->shelf &&
	    less_usual.fit->dtype == best->fit->dtype &&
	    less_usual.fit->backend == best->fit->backend &&
	    lists_layout(less_usual.fit, layout))
		best->rival = less_usual.fit;
}

/* A fit that names no backend is NCCL's, and serves them all. */
static bool serves_backend(const struct fit_line *line, int backend)
{
	return !fit_line_mentions(line, "backend") ||
	       fit_line_mentions(line, backend_names[backend]);
}

static bool search_lines(const struct library *library, const struct op *op,
			 struct shelf *shelf, bool own_backend,
			 struct choice *best)
{
	struct layout_name layout =
		fit_layout((enum kernel_kind)op->kind, &op->shape);

	for (size_t i = 0; i < shelf->file.lines.count; i++) {
		struct fit_line *line = &shelf->file.lines.items[i];

		if (!fit_line_mentions(line, kernel_kind_names[op->kind]) ||
		    serves_backend(line, library->backend) != own_backend)
			continue;
		if (!fit_line_parse(line, &shelf->file, library->arena,
				    library->error))
			return false;

		const struct fit *fit = line->fit;

		if (!fit || fit->kind != op->kind || fit->unsound ||
		    (!own_backend && is_fallback(shelf, fit)))
			continue;

		double distance = shelf->distance +
				  fit_distance(library, op, layout.text, fit);

		consider(best, (struct choice){ shelf, fit, distance },
			 layout.text);
	}
	return true;
}

/* Every pass shares the file's lines, and so the fits parsed from them. */
static bool read_shelf(const struct library *library, struct shelf *shelf)
{
	const char *key = arena_printf(library->arena, "fits %s", shelf->path);
	const struct fit_file *known = compile_cache_find(library->cache, key);

	if (known)
		shelf->file = *known;
	else if (fit_file_read(&shelf->file, shelf->path, library->arena,
			       library->error))
		compile_cache_add(library->cache, key, &shelf->file,
				  sizeof(shelf->file));
	else
		return false;
	return true;
}

static bool search_shelf(const struct library *library, const struct op *op,
			 struct shelf *shelf, struct choice *best)
{
	return (shelf->file.path || read_shelf(library, shelf)) &&
	       search_lines(library, op, shelf, true, best) &&
	       (best->distance < shelf->distance + other_backend ||
		search_lines(library, op, shelf, false, best));
}

/* Nearest first, so that a file which cannot win is never read. */
static bool search(struct library *library, const struct op *op,
		   struct choice *best)
{
	struct shelf *first = library->shelves.items;

	for (double done = -1;;) {
		double next = INFINITY;

		for (size_t i = 0; i < library->shelves.count; i++)
			if (first[i].distance > done)
				next = fmin(next, first[i].distance);
		if (next >= best->distance)
			return true;
		for (size_t i = 0; i < library->shelves.count; i++)
			if (first[i].distance == next &&
			    !search_shelf(library, op, &first[i], best))
				return false;
		done = next;
	}
}

static double ring_share(double gpus)
{
	return (gpus - 1) / gpus;
}

static void scale_collective(struct kernel *kernel, const struct op *op,
			     const struct gpu *to, const struct gpu *from)
{
	double scale = from->link_gb_per_second.in_node /
		       gpu_link(to, (int64_t)op->shape.gpus);

	if (kernel->fit->size != UNSET)
		scale *= ring_share(op->shape.gpus) /
			 ring_share((double)max64(kernel->fit->size, 2));
	kernel->scales[TERM_MEMORY] = kernel->scales[TERM_COMPUTE] = scale;
}

static struct kernel kernel_of(const struct library *library,
			       const struct op *op, const struct choice *choice)
{
	const struct fit *fit = choice->fit;
	const struct gpu *from = &choice->shelf->gpu;
	const struct gpu *to = library->gpu;
	struct kernel kernel = { fit,
				 choice->rival,
				 choice->shelf->header.hardware,
				 (double)choice->shelf->header.multiprocessors,
				 { 1, 1, 1 } };

	if (op->kind >= KERNEL_ALL_REDUCE) {
		scale_collective(&kernel, op, to, from);
	} else {
		kernel.scales[TERM_MEMORY] = dtype_traits[op->dtype].bytes /
					     dtype_traits[fit->dtype].bytes *
					     from->memory_gb_per_second /
					     to->memory_gb_per_second;
		kernel.scales[TERM_COMPUTE] =
			gpu_tflops(from, (enum dtype)fit->dtype) /
			gpu_tflops(to, op->dtype) *
			(fit->size == UNSET ? 1
					    : size_of(op) / (double)fit->size);
	}
	kernel.borrowed =
		kernel.scales[TERM_MEMORY] != 1 ||
		kernel.scales[TERM_COMPUTE] != 1 || fit->kind != op->kind ||
		fit->dtype != (int)op->dtype ||
		(fit->backend != UNSET && fit->backend != library->backend) ||
		!is_own(library, choice->shelf);
	return kernel;
}

static bool bind_op(struct library *library, struct op *op)
{
	struct choice best = { .distance = INFINITY };
	struct op wanted = *op;

	if (op->kind >= KERNEL_KINDS)
		return true;
	wanted.kind = (int)kernel_stand_in((enum kernel_kind)op->kind);
	if (!search(library, &wanted, &best))
		return false;
	if (best.distance > other_gpu && !library->others_placed) {
		library->others_placed = true;
		place_shelves(library, false);
		if (!search(library, &wanted, &best))
			return false;
	}
	if (best.fit)
		op->kernel = kernel_of(library, op, &best);
	return true;
}

bool fit_lookup_bind(struct forward *forward, const struct gpu *gpu,
		     int backend, struct compile_cache *cache,
		     struct error *error)
{
	struct arena *arena = &cache->arena;
	struct library library = { gpu, backend, cache, arena, error };
	bool ok = add_shelves(&library,
			      data_path_list_all(".", ".json .jsonl .zst",
						 arena)) &&
		  add_shelves(&library,
			      data_path_list_all("fits", ".json .jsonl .zst",
						 arena));

	place_shelves(&library, true);
	for (size_t list = 0; list < LISTS; list++)
		for (size_t i = 0; ok && i < forward->lists[list].count; i++)
			ok = bind_op(&library, &forward->lists[list].items[i]);
	free(library.shelves.items);
	return ok;
}
