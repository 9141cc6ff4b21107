#include "compile/estimate/image_means.h"

#include "record/engine_rules.h"

/* Adds the images of one size, which this share of the requests has. */
static void add_image_size(struct image_means *means, struct image_size size,
			   double share, const struct image_geometry *geometry)
{
	double images = share * (double)size.count;
	struct image_shape shape;

	if (!image_size_shape(&size, geometry, &shape))
		return;

	double patches =
		images * (double)(shape.sequences * shape.encoder_tokens);

	means->images += images;
	means->outputs += images * (double)(shape.sequences * shape.outputs);
	means->patches += patches;
	means->pairs += patches * (double)shape.encoder_tokens;

	double pixels = images * (double)(size.width * size.height);
	struct image_record image = image_size_record(&size);

	if (image_size_is_clip(&size)) {
		means->sampled_pixels += pixels * (double)shape.frames;
		means->file_pixels += pixels * (double)clip_of(&image).frames;
	} else {
		means->pixels += pixels;
	}
}

struct image_means image_means_of(const struct role *role,
				  const struct demand_means *demand)
{
	const struct traffic *traffic = &role->config->traffic;
	const struct image_geometry *geometry = &role->geometry;
	struct image_means means = { 0 };
	size_t count;
	const struct image_kind *kinds =
		demand_image_kinds(demand, traffic, &count);
	double weight = image_kinds_weight(kinds, count);

	/* A role without the tower still has its geometry. */
	for (size_t i = 0; geometry->patch_pixels && i < count; i++) {
		const struct image_kind *kind = &kinds[i];
		double share = kind->weight / weight;
		int64_t tokens = traffic_kind_tokens(traffic, kind, geometry);

		if (!tokens)
			continue;
		means.requests += share;
		means.tokens += share * (double)tokens;
		for (size_t k = 0; k < image_kind_sizes(kind); k++)
			add_image_size(&means, image_kind_size(kind, k), share,
				       geometry);
	}
	return means;
}

struct image_means image_means_share(struct image_means means, double share)
{
	means.images *= share;
	means.requests *= share;
	means.tokens *= share;
	means.outputs *= share;
	means.pixels *= share;
	means.sampled_pixels *= share;
	means.file_pixels *= share;
	means.patches *= share;
	means.pairs *= share;
	return means;
}

void image_means_add_to_step(struct step *step, const struct image_means *means,
			     double requests, double towers)
{
	double busiest =
		requests / fmax(1, fmin(towers, requests * means->images));

	step->images = llround(ceil(requests * means->images));
	step->image_requests = llround(ceil(requests * means->requests));
	step->image_outputs = llround(requests * means->outputs);
	step->patches = llround(busiest * means->patches);
	step->patch_pairs = busiest * means->pairs;
}

double image_kind_measured_ms(const struct image_costs *costs, size_t stage,
			      const struct image_kind *kind)
{
	int64_t images = image_kind_count(kind);
	double ms = 0;

	for (size_t i = 0; i < image_kind_sizes(kind); i++) {
		struct image_size size = image_kind_size(kind, i);

		if (size.count)
			ms += (double)size.count / (double)images *
			      image_costs_ms(costs, stage, images,
					     size.width * size.height);
	}
	return ms;
}
