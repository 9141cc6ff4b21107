#include "compile/forward/fit_lookup.h"

#include <string.h>

#include "compile/forward/fit_quirks.h"
#include "compile/forward/kinship.h"
#include "io/data_path.h"
#include "record/engine_spec.h"

/*
 * A fit's distance from an op is the sum of one of these for each way in which
 * they differ. The nearest fit wins.
 */
static const double other_layout = 0.25;
static const double later_file = 0.5; /* the user's own files come first */
static const double other_backend = 1;
static const double sibling_dtype = 1.5; /* of the same width */
static const double unchosen_kernel = 2;
static const double other_arithmetic = 1.25;
/* An fp4 kernel's tiles, scaled to a far lower rate, would swamp a decode. */
static const double from_fp4_arithmetic = 5;
static const double other_width = 4;
static const double other_gpu = 3;
static const double doubled_size = 4;
/* These two outweigh any other GPU, as the kernels differ several times over.
 */
static const double other_absorption = 20;
static const double not_triton = 20;

struct lookup {
	const struct gpu *gpu;
	int backend;
	struct compile_cache *cache;
	struct arena *arena; /* the cache's */
	struct error *error;
	VECTOR(struct fit_source) sources;

	/* Other GPUs' datasheets are loaded only once a fit is needed there. */
	bool others_have_distances;
};

struct choice {
	const struct fit_source *source;
	const struct fit *fit;
	double distance;
	const struct fit *rival;
};

static bool is_own(const struct lookup *lookup, const struct fit_source *source)
{
	return strcmp(source->header.hardware, lookup->gpu->name) == 0;
}

static bool add_sources(struct lookup *lookup, struct paths paths)
{
	for (size_t i = 0; i < paths.count; i++) {
		struct fit_source source = { paths.items[i],
					     .distance = INFINITY };
		bool is_fits;

		if (!fit_header_read(&source.header, &is_fits, source.path,
				     lookup->arena, lookup->error))
			return false;
		if (is_fits)
			VECTOR_PUSH(lookup->sources, source);
	}
	return true;
}

/*
 * Returns the datasheet of the GPU that a file was measured on, in the cache,
 * or NULL if none is known. A user's GPU may have a known name and other
 * figures, so even its own fits are scaled from the datasheet of that name.
 */
static const struct gpu *datasheet_of(const struct lookup *lookup,
				      const struct fit_source *source)
{
	const char *name = source->header.hardware;
	const char *key = arena_printf(lookup->arena, "datasheet %s", name);
	const struct gpu *known = compile_cache_find(lookup->cache, key);
	struct error unknown;
	struct gpu gpu;

	if (known)
		return known;
	if (gpu_load_named(&gpu, name, lookup->arena, &unknown))
		return compile_cache_add(lookup->cache, key, &gpu, sizeof(gpu));
	if (!is_own(lookup, source))
		return NULL;

	struct gpu *own = arena_alloc(lookup->arena, sizeof(*own));

	/* Only its figures are read, as its strings may not last. */
	*own = *lookup->gpu;
	return own;
}

/* Only NVIDIA's tables were timed in CUDA graphs, and so suit other makers. */
static bool may_lend(const struct gpu *lender, const struct gpu *borrower)
{
	return lender->vendor == VENDOR_NVIDIA ||
	       lender->vendor == borrower->vendor;
}

/* Sets the distances of the predicted GPU's own files, or of all the others. */
static void measure_distances(struct lookup *lookup, bool own)
{
	for (size_t i = 0; i < lookup->sources.count; i++) {
		struct fit_source *source = &lookup->sources.items[i];

		if (is_own(lookup, source) != own)
			continue;
		source->gpu = datasheet_of(lookup, source);
		if (!source->gpu || !may_lend(source->gpu, lookup->gpu))
			continue;
		source->distance =
			own ? 0
			    : other_gpu + kinship_of_chips(lookup->gpu,
							   source->gpu);
		for (const struct fit_source *earlier = lookup->sources.items;
		     earlier < source; earlier++)
			if (strcmp(earlier->header.hardware,
				   source->header.hardware) == 0)
				source->distance += later_file;
	}
}

/* A GPU that lacks a type's arithmetic widens the weights to 16 bits. */
static int arithmetic_on(const struct gpu *gpu, int dtype)
{
	if (gpu_tflops(gpu, (enum dtype)dtype) == gpu->tflops.bf16)
		return ARITHMETIC_BF16;
	return (int)dtype_traits[dtype].arithmetic;
}

static double dtype_distance(const struct gpu *gpu, int wanted, int measured)
{
	double widths = octaves_between(dtype_traits[wanted].bytes,
					dtype_traits[measured].bytes);
	int arithmetic = (int)dtype_traits[measured].arithmetic;
	double distance = 0;

	if (wanted != measured)
		distance =
			(widths < 0.5 ? sibling_dtype : other_width) + widths;
	if (arithmetic == arithmetic_on(gpu, wanted))
		return distance;
	if (arithmetic == ARITHMETIC_FP4)
		return distance + from_fp4_arithmetic;
	return distance + (wanted == measured ? 0 : other_arithmetic);
}

/* Returns the distance of a fit that attends by another method than the op. */
static double method_distance(const struct op *op, const char *layout,
			      const struct fit_source *source,
			      const struct fit *fit)
{
	if (op->kind == KERNEL_LATENT_PREFILL)
		return fit_is_absorbed(source, fit) == op->absorbed
			       ? 0
			       : other_absorption;
	if (!op->triton)
		return 0;
	if (!fit_is_triton(source, fit))
		return not_triton;
	/* Triton's speed at one head size says little of that at another. */
	if (fit->layouts.count && !fit_lists_layout(fit, layout))
		return not_triton / 2;
	return 0;
}

/* Returns whether the op is a collective that passes through host memory. */
static bool goes_through_host(const struct gpu *gpu, const struct op *op)
{
	return op->kind >= KERNEL_ALL_REDUCE && !gpu->peer_copies &&
	       gpu_link_kind(gpu, (int64_t)op->shape.gpus) == LINK_PCIE;
}

/*
 * Returns the size of an op that a fit's own size is compared with. In the
 * tables of PCIe cards, a pair copies from peer to peer, and only four or more
 * are as slow as a path through the host.
 */
static double size_of(const struct gpu *gpu, const struct op *op)
{
	if (op->kind == KERNEL_ENCODER)
		return op->shape.head_size;
	if (goes_through_host(gpu, op))
		return fmax(op->shape.gpus, 4);
	return op->shape.gpus;
}

static double fit_distance(const struct lookup *lookup, const struct op *op,
			   const char *layout, const struct fit *fit)
{
	double distance =
		dtype_distance(lookup->gpu, (int)op->dtype, fit->dtype);

	if (fit->layouts.count && !fit_lists_layout(fit, layout))
		distance += other_layout;
	if (fit_is_unchosen(op, layout, fit) || fit_is_bypassed(op, fit))
		distance += unchosen_kernel;
	if (fit->backend != UNSET && fit->backend != lookup->backend)
		distance += other_backend;
	if (fit->size != UNSET)
		distance +=
			doubled_size * octaves_between(size_of(lookup->gpu, op),
						       (double)fit->size);
	return distance;
}

/*
 * Keeps the nearer of two choices in best. If they are as near, the one with
 * more timings is taken for the engine's usual kernel. If these experts were
 * timed with both, the other becomes its rival, as a server is tuned to the
 * faster.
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
	    less_usual.source == best->source &&
	    less_usual.fit->dtype == best->fit->dtype &&
	    less_usual.fit->backend == best->fit->backend &&
	    fit_lists_layout(less_usual.fit, layout))
		best->rival = less_usual.fit;
}

/* A fit that names no backend is NCCL's, and serves them all. */
static bool serves_backend(const struct fit_line *line, int backend)
{
	return !fit_line_mentions(line, "backend") ||
	       fit_line_mentions(line, backend_names[backend]);
}

static bool search_lines(const struct lookup *lookup, const struct op *op,
			 struct fit_source *source, bool own_backend,
			 struct choice *best)
{
	struct layout_name layout =
		fit_layout((enum kernel_kind)op->kind, &op->shape);

	for (size_t i = 0; i < source->file.lines.count; i++) {
		struct fit_line *line = &source->file.lines.items[i];

		if (!fit_line_may_be(line, (enum kernel_kind)op->kind) ||
		    serves_backend(line, lookup->backend) != own_backend)
			continue;
		if (!fit_line_parse(line, &source->file, lookup->arena,
				    lookup->error))
			return false;

		const struct fit *fit = line->fit;

		if (!fit || fit->kind != op->kind || fit->unsound ||
		    fit_is_stopgap(source, fit, own_backend) ||
		    fit_ignores_spread(op, source, fit))
			continue;

		double distance = source->distance +
				  fit_distance(lookup, op, layout.text, fit) +
				  method_distance(op, layout.text, source, fit);

		if (op->kind >= KERNEL_ALL_REDUCE)
			distance += kinship_of_links(lookup->gpu,
						     (int64_t)op->shape.gpus,
						     source->gpu);
		consider(best, (struct choice){ source, fit, distance },
			 layout.text);
	}
	return true;
}

/* Loads a file's lines through the cache, so that each fit is parsed once. */
static bool read_source(const struct lookup *lookup, struct fit_source *source)
{
	const char *key = arena_printf(lookup->arena, "fits %s", source->path);
	const struct fit_file *known = compile_cache_find(lookup->cache, key);

	if (known)
		source->file = *known;
	else if (fit_file_read(&source->file, source->path, lookup->arena,
			       lookup->error))
		compile_cache_add(lookup->cache, key, &source->file,
				  sizeof(source->file));
	else
		return false;
	return true;
}

static bool search_source(const struct lookup *lookup, const struct op *op,
			  struct fit_source *source, struct choice *best)
{
	return (source->file.path || read_source(lookup, source)) &&
	       search_lines(lookup, op, source, true, best) &&
	       (best->distance < source->distance + other_backend ||
		search_lines(lookup, op, source, false, best));
}

/*
 * Searches the files nearest first, so that one that cannot win is never read.
 */
static bool search(struct lookup *lookup, const struct op *op,
		   struct choice *best)
{
	struct fit_source *first = lookup->sources.items;

	for (double done = -1;;) {
		double next = INFINITY;

		for (size_t i = 0; i < lookup->sources.count; i++)
			if (first[i].distance > done)
				next = fmin(next, first[i].distance);
		if (next >= best->distance)
			return true;
		for (size_t i = 0; i < lookup->sources.count; i++)
			if (first[i].distance == next &&
			    !search_source(lookup, op, &first[i], best))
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
	int64_t size = kernel->fit->size;
	int64_t lent_gpus =
		min64(size == UNSET ? (int64_t)op->shape.gpus : size,
		      from->gpus_per_node);
	double link = gpu_link(to, (int64_t)op->shape.gpus);

	/* The fit that size_of() led to has paid for the host already. */
	if (goes_through_host(to, op))
		link = to->link_gb_per_second.in_node;

	double scale = gpu_link(from, lent_gpus) / link;

	if (size != UNSET)
		scale *= ring_share(op->shape.gpus) /
			 ring_share((double)max64(size, 2));
	kernel->scales[TERM_MEMORY] = kernel->scales[TERM_COMPUTE] = scale;
}

static bool has_same_rates(const struct gpu *one, const struct gpu *other,
			   enum dtype dtype)
{
	return one->memory_gb_per_second == other->memory_gb_per_second &&
	       gpu_tflops(one, dtype) == gpu_tflops(other, dtype);
}

/* `own` is whether the kernel's fit bears the name of the predicted GPU. */
static enum loan loan_of(const struct lookup *lookup, const struct op *op,
			 const struct kernel *kernel, bool own)
{
	const struct fit *fit = kernel->fit;
	const struct gpu *gpu = lookup->gpu;
	bool collective = op->kind >= KERNEL_ALL_REDUCE;

	if (!own && collective &&
	    gpu_link_kind(gpu, (int64_t)op->shape.gpus) == LINK_PCIE)
		return LOAN_PCIE;
	if (kernel->lender->vendor != gpu->vendor)
		return LOAN_VENDOR;
	if (fit->dtype != (int)op->dtype)
		return LOAN_DTYPE;
	if (!own && !kinship_same_generation(kernel->lender, gpu))
		return LOAN_GENERATION;
	if (fit->kind != op->kind || kernel->scales[TERM_MEMORY] != 1 ||
	    (fit->size != UNSET && size_of(gpu, op) != (double)fit->size) ||
	    (fit->backend != UNSET && fit->backend != lookup->backend))
		return LOAN_ENGINE;
	if (!own ||
	    (!collective && !has_same_rates(kernel->lender, gpu, op->dtype)))
		return LOAN_GPU;
	return LOAN_NONE;
}

static struct kernel kernel_of(const struct lookup *lookup, const struct op *op,
			       const struct choice *choice)
{
	const struct fit_source *source = choice->source;
	struct kernel kernel = {
		.fit = choice->fit,
		.rival = choice->rival,
		.hardware = source->header.hardware,
		.lender = source->gpu,
		.multiprocessors = (double)source->header.multiprocessors,
		.scales = { 1, 1, 1 },
	};

	if (op->kind >= KERNEL_ALL_REDUCE)
		scale_collective(&kernel, op, lookup->gpu, source->gpu);
	kernel.loan = loan_of(lookup, op, &kernel, is_own(lookup, source));
	return kernel;
}

static void measure_others(struct lookup *lookup)
{
	if (!lookup->others_have_distances)
		measure_distances(lookup, false);
	lookup->others_have_distances = true;
}

/*
 * TensorRT-LLM has a second kernel for small batches of NVFP4 experts, which
 * some GPUs' tables lack. Such a GPU borrows both from one of its generation.
 */
static bool borrow_pair(struct lookup *lookup, const struct op *op,
			struct choice *best)
{
	const struct fit *fit = best->fit;
	struct choice pair = { .distance = INFINITY };

	if (!fit || best->rival || fit->dtype != DTYPE_NVFP4 || !fit->source ||
	    strcmp(fit->source, "moe_torch_flow_cutlass") != 0)
		return true;
	measure_others(lookup);
	for (size_t i = 0; i < lookup->sources.count; i++) {
		struct fit_source *source = &lookup->sources.items[i];
		struct choice other = { .distance = INFINITY };

		if (source->distance == INFINITY ||
		    !kinship_same_generation(source->gpu, lookup->gpu))
			continue;
		if (!search_source(lookup, op, source, &other))
			return false;
		if (other.rival && other.distance < pair.distance)
			pair = other;
	}
	if (pair.fit)
		*best = pair;
	return true;
}

static bool bind_op(struct lookup *lookup, struct op *op)
{
	struct choice best = { .distance = INFINITY };
	struct op wanted = *op;

	if (op->kind >= KERNEL_KINDS)
		return true;
	wanted.kind = (int)kernel_stand_in((enum kernel_kind)op->kind);
	if (!search(lookup, &wanted, &best))
		return false;
	if (best.distance > other_gpu && !lookup->others_have_distances) {
		measure_others(lookup);
		if (!search(lookup, &wanted, &best))
			return false;
	}
	if (!borrow_pair(lookup, &wanted, &best))
		return false;
	if (best.fit)
		op->kernel = kernel_of(lookup, op, &best);
	return true;
}

bool fit_lookup_bind(struct forward *forward, const struct gpu *gpu,
		     int backend, struct compile_cache *cache,
		     struct error *error)
{
	struct arena *arena = &cache->arena;
	struct lookup lookup = {
		.gpu = gpu,
		.backend = backend,
		.cache = cache,
		.arena = arena,
		.error = error,
	};
	bool ok = add_sources(&lookup,
			      data_path_list_all(".", ".json .jsonl .zst",
						 arena)) &&
		  add_sources(&lookup,
			      data_path_list_all("fits", ".json .jsonl .zst",
						 arena));

	measure_distances(&lookup, true);
	for (size_t list = 0; list < LISTS; list++)
		for (size_t i = 0; ok && i < forward->lists[list].count; i++)
			ok = bind_op(&lookup, &forward->lists[list].items[i]);
	free(lookup.sources.items);
	return ok;
}
