#include "compile/estimate/encoder_times.h"

#include "compile/estimate/image_means.h"
#include "record/engine_rules.h"

/* Returns what a table or a flat time gives the images of one request. */
static double kind_preprocess_ms(const struct encoder_spec *spec,
				 const struct image_kind *kind)
{
	if (prices_by_image(spec->image_costs))
		return image_kind_measured_ms(spec->image_costs, 0, kind);
	return (double)image_kind_count(kind) * spec->preprocess_ms;
}

/* Returns a native encoder's CPU time for the images of the mean request. */
static double preprocess_ms(const struct encoder_spec *spec,
			    const struct role *role,
			    const struct demand_means *means)
{
	size_t count;
	const struct image_kind *kinds =
		demand_image_kinds(means, &role->config->traffic, &count);
	double ms = 0;

	for (size_t i = 0; i < count; i++) {
		double share =
			kinds[i].weight / image_kinds_weight(kinds, count);

		ms += share * kind_preprocess_ms(spec, &kinds[i]);
	}
	return ms;
}

static struct image_totals totals_of(const struct image_means *means,
				     double requests)
{
	return (struct image_totals){
		.images = requests * means->images,
		.pixels = requests * (means->pixels + means->sampled_pixels),
		.patches = requests * means->patches,
	};
}

/*
 * Returns the GPU's time for the images of this many mean requests. That of an
 * analytical encoder includes their preprocessing.
 */
static double encode_ms(const struct encoder_spec *spec,
			const struct image_means *means, double requests)
{
	struct step step = { 0 };

	image_means_add_to_step(&step, means, requests,
				(double)spec->vision.towers);
	if (!step.patches)
		return 0;
	if (spec->mode == ENCODER_ANALYTICAL)
		return analytical_encode_ms(spec, &step,
					    totals_of(means, requests));
	return ms_from_ns(cost_encode_ns(&spec->cost, &step));
}

/* Adds the built-in model's preprocessing to an encoder's other times. */
static void price_preparation(struct replica_model *replica,
			      const struct preparation *preparation,
			      const struct image_means *means)
{
	struct preparation_times one =
		preparation_times(preparation, totals_of(means, 1));
	double decode_ms =
		fmax(one.decode_ms, replica->batch * one.decode_share_ms);
	double process_ms = replica->batch * one.process_ms;

	replica->lone_ms += one.receive_ms + one.decode_ms + one.process_ms;
	if (preparation->ahead)
		replica->batch_ms = fmax(
			replica->batch_ms,
			fmax(replica->batch * one.decode_share_ms, process_ms));
	else
		replica->batch_ms += decode_ms + process_ms;
	replica->batch_ms =
		fmax(replica->batch_ms, replica->batch * one.receive_ms);
}

void encoder_times_fill(struct replica_model *replica, const struct role *role,
			struct encoder_spec spec,
			const struct demand_means *means)
{
	struct image_means images = image_means_of(role, means);

	replica->parts = 1;
	replica->batch = (double)spec.batch_size;
	replica->batch_ms = encode_ms(&spec, &images, replica->batch);
	if (spec.mode == ENCODER_ANALYTICAL) {
		replica->lone_ms = replica->batch_ms;
		replica->usable_share = spec.rate_degradation;
		return;
	}

	double cpu_ms = preprocess_ms(&spec, role, means) +
			spec.unload_ms * images.outputs;

	replica->batch_ms += replica->batch * cpu_ms;
	replica->lone_ms = encode_ms(&spec, &images, 1) + cpu_ms;
	if (spec.preparation)
		price_preparation(replica, spec.preparation, &images);
	replica->usable_share = UNSET;
	if (images.images > 0)
		replica->parts = images.images / images.requests;
	replica->sends_in_turn = spec.sends_in_turn;
	spec.copies = 1;
	replica->embedding_ms = embedding_transfer_ms(&spec, images.outputs);
}
