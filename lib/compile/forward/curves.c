#include "compile/forward/curves.h"

#include "base/alloc.h"
#include "base/invariant.h"
#include "compile/forward/tabulate.h"

enum {
	PLACES_MAX = 320,
	ROWS_MAX = 1 << 17,
	CONTEXT_MAX = 1 << 20
};

struct ladder {
	double items[PLACES_MAX];
	size_t count;
};

struct lowering {
	const struct forward *forward;
	const struct gpu *gpu;
	double tolerance;
	struct arena *arena;
	struct cost_model cost; /* so far; it sets the rest's tolerance */
	enum list list;
	double sequences;
};

static void add_place(struct ladder *ladder, double place)
{
	INVARIANT(ladder->count < PLACES_MAX);
	if (!ladder->count || place > ladder->items[ladder->count - 1])
		ladder->items[ladder->count++] = place;
}

/* Up to the power of two at top, in this many even steps to an octave. */
static void climb(struct ladder *ladder, int64_t top, int64_t steps)
{
	for (int64_t octave = 1; octave < top; octave *= 2)
		for (int64_t step = 0; step <= steps; step++)
			add_place(ladder,
				  floor((double)octave *
					(1 + (double)step / (double)steps)));
}

/* A kernel's time jumps just after each whole tile. */
static void climb_tiles(struct ladder *ladder, int64_t top, int64_t tile)
{
	for (int64_t place = tile; place <= top; place += tile) {
		add_place(ladder, (double)place);
		add_place(ladder, (double)place + 1);
	}
}

static struct places places_of(const struct ladder *ladder)
{
	return (struct places){ ladder->items, ladder->count };
}

static struct sample sample_of(const struct lowering *lowering,
			       struct batch batch)
{
	const struct cost_model *cost = &lowering->cost;
	double ms = ops_ms(&lowering->forward->lists[lowering->list],
			   lowering->gpu, batch);
	double rows = batch.sequences * batch.tokens;

	if (lowering->list >= LIST_PATCHES)
		return (struct sample){ ms, ms + surface_at(&cost->patches,
							    rows, 0) };
	return (struct sample){ ms,
				ms + surface_at(&cost->tokens, rows, 0) +
					surface_at(&cost->shared, rows, 0) };
}

static struct sample at_rows(const void *context, double rows, double unused)
{
	(void)unused;
	return sample_of(context, (struct batch){ rows, 1, 0 });
}

static struct sample at_chunks(const void *context, double tokens,
			       double prefix)
{
	return sample_of(
		context,
		(struct batch){ ((const struct lowering *)context)->sequences,
				tokens, prefix });
}

static struct sample at_decodes(const void *context, double rows, double keys)
{
	return sample_of(context, (struct batch){ rows, 1, keys - 1 });
}

static struct sample at_images(const void *context, double sequences,
			       double patches)
{
	return sample_of(context, (struct batch){ sequences, patches, 0 });
}

static struct surface lower_list(struct lowering *lowering, enum list list,
				 struct sample (*at)(const void *, double,
						     double),
				 const struct ladder *x, const struct ladder *y)
{
	struct priced function = { at, lowering, places_of(x),
				   y ? places_of(y) : (struct places){ 0 },
				   lowering->tolerance };

	lowering->list = list;
	return lowering->forward->lists[list].count
		       ? tabulate(&function, lowering->arena)
		       : (struct surface){ 0 };
}

static void lower_rows(struct lowering *lowering)
{
	struct cost_model *cost = &lowering->cost;
	struct ladder rows = { 0 };

	climb(&rows, 64, 8);
	climb_tiles(&rows, 2048, 64);
	climb_tiles(&rows, 8192, 128);
	climb(&rows, 32768, 16);
	climb(&rows, ROWS_MAX, 2);
	cost->tokens = lower_list(lowering, LIST_TOKENS, at_rows, &rows, NULL);
	cost->shared = lower_list(lowering, LIST_SHARED, at_rows, &rows, NULL);
	cost->sampling =
		lower_list(lowering, LIST_SAMPLING, at_rows, &rows, NULL);
	cost->patches =
		lower_list(lowering, LIST_PATCHES, at_rows, &rows, NULL);
	cost->image_outputs =
		lower_list(lowering, LIST_IMAGE_OUTPUTS, at_rows, &rows, NULL);
}

static void lower_chunks(struct lowering *lowering)
{
	static const int64_t counts[] = { 1, 2, 4, 8, 16, 64 };
	/*
	 * Time is nearly linear in the prefix, but for where the usual windows
	 * end.
	 */
	static const struct ladder prefixes = {
		{ 0, 128, 512, 1024, 4096, 8192, 16384, 65536, CONTEXT_MAX }, 9
	};
	struct cost_model *cost = &lowering->cost;

	cost->prompt_attention.count = COUNT_OF(counts);
	cost->prompt_attention.items =
		arena_alloc(lowering->arena,
			    COUNT_OF(counts) * sizeof(struct chunk_surface));
	for (size_t i = 0; i < COUNT_OF(counts); i++) {
		struct ladder tokens = { 0 };

		climb(&tokens, 128, 1);
		climb(&tokens, ROWS_MAX / counts[i], 4);
		lowering->sequences = (double)counts[i];
		cost->prompt_attention.items[i] = (struct chunk_surface){
			counts[i], lower_list(lowering, LIST_PREFILL, at_chunks,
					      &tokens, &prefixes)
		};
	}
}

static void lower_decodes(struct lowering *lowering)
{
	struct ladder rows = { 0 };
	struct ladder keys = { 0 };

	climb(&rows, 256, 8);
	climb(&rows, 4096, 2);
	add_place(&keys, 1);
	add_place(&keys, 8);
	climb(&keys, 64, 1);
	climb(&keys, 131072, 2);
	climb(&keys, CONTEXT_MAX, 1);
	lowering->cost.decode_attention =
		lower_list(lowering, LIST_DECODE, at_decodes, &rows, &keys);
}

static void lower_images(struct lowering *lowering)
{
	struct ladder sequences = { 0 };
	struct ladder patches = { 0 };

	climb(&sequences, 16, 2);
	climb(&sequences, 256, 1);
	climb(&patches, 256, 1);
	climb(&patches, 32768, 8);
	climb(&patches, ROWS_MAX, 4);
	lowering->cost.patch_attention =
		lower_list(lowering, LIST_PATCH_ATTENTION, at_images,
			   &sequences, &patches);
}

struct cost_model curves_of(const struct forward *forward,
			    const struct gpu *gpu, double tolerance,
			    struct arena *arena)
{
	struct lowering lowering = {
		forward, gpu, tolerance, arena, { COST_CURVES }
	};

	lower_rows(&lowering);
	lower_chunks(&lowering);
	lower_decodes(&lowering);
	lower_images(&lowering);
	return lowering.cost;
}
