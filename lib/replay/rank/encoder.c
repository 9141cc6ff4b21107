#include "replay/rank/encoder.h"

#include <string.h>

#include "base/alloc.h"

/* The work that one copy of the vision tower has been given. */
struct tower_load {
	int64_t patches;
	/* The pairs of a query and a key that its attention computes. */
	double pairs;
};

struct encoder {
	const struct vision_spec *spec;
	VECTOR(struct image_work) batch;
	/* Scratch space for busiest_tower(), with an entry for each tower. */
	struct tower_load loads[];
};

struct encoder *encoder_new(const struct vision_spec *spec)
{
	struct encoder *encoder = xcalloc(
		1, sizeof(*encoder) +
			   (size_t)spec->towers * sizeof(struct tower_load));

	encoder->spec = spec;
	return encoder;
}

void encoder_free(struct encoder *encoder)
{
	if (encoder)
		free(encoder->batch.items);
	free(encoder);
}

void encoder_add(struct encoder *encoder, struct image_work image)
{
	VECTOR_PUSH(encoder->batch, image);
}

static int larger_first(const void *left, const void *right)
{
	const struct image_work *a = left;
	const struct image_work *b = right;
	int order = compare64(image_patches(b), image_patches(a));

	if (order)
		return order;
	return compare64(b->sequence_tokens, a->sequence_tokens);
}

/*
 * Shares out the batch and returns the largest load. Each image, largest first,
 * goes to the tower that has the fewest patches so far.
 */
static struct tower_load busiest_tower(struct encoder *encoder)
{
	struct tower_load *loads = encoder->loads;
	size_t towers = (size_t)encoder->spec->towers;
	struct tower_load busiest = { 0 };

	memset(loads, 0, towers * sizeof(*loads));
	if (towers > 1)
		qsort(encoder->batch.items, encoder->batch.count,
		      sizeof(struct image_work), larger_first);
	for (size_t i = 0; i < encoder->batch.count; i++) {
		const struct image_work *work = &encoder->batch.items[i];
		struct tower_load *load = loads;

		for (size_t tower = 1; tower < towers; tower++)
			if (loads[tower].patches < load->patches)
				load = &loads[tower];
		load->patches += image_patches(work);
		load->pairs +=
			(double)image_patches(work) * work->sequence_tokens;
		if (load->patches > busiest.patches)
			busiest = *load;
	}
	return busiest;
}

void encoder_run(struct encoder *encoder, struct step *step)
{
	if (!encoder->batch.count)
		return;

	struct tower_load load = busiest_tower(encoder);

	step->patches = load.patches;
	step->patch_pairs = load.pairs;
	step->images = (int64_t)encoder->batch.count;
	while (encoder->batch.count)
		step->image_outputs +=
			encoder->batch.items[--encoder->batch.count].outputs;
}
