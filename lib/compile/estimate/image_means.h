/*
 * This module averages the images and clips of a workload over its requests,
 * for the closed-form estimate. A patch is one input of the vision tower, which
 * is the model's image encoder.
 */
#ifndef COMPILE_ESTIMATE_IMAGE_MEANS_H
#define COMPILE_ESTIMATE_IMAGE_MEANS_H

#include "compile/estimate/demand.h"
#include "compile/role/role.h"

/* The images of the mean request. */
struct image_means {
	double images;
	double requests; /* the share of requests that have any */
	double tokens;	 /* that stand for them in the prompt */
	double outputs;	 /* the embeddings that the tower makes */
	double pixels;	 /* of still images, before any resizing */
	double sampled_pixels, file_pixels; /* of clips; see image_price */
	double patches;
	double pairs; /* of patches that attend to each other */
};

/* Returns the means as the role's model sees them; all 0 without images. */
struct image_means image_means_of(const struct role *role,
				  const struct demand_means *demand);

/* Returns the means if only this share of the images counts. */
struct image_means image_means_share(struct image_means means, double share);

/* Gives a step the images of this many requests, shared among the towers. */
void image_means_add_to_step(struct step *step, const struct image_means *means,
			     double requests, double towers);

/*
 * Returns the time that one stage of a table of measurements takes for one kind
 * of request: the mean over its images' sizes.
 */
double image_kind_measured_ms(const struct image_costs *costs, size_t stage,
			      const struct image_kind *kind);

#endif
