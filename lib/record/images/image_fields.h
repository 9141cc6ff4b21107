/*
 * These are the sections traffic.source.images and traffic.source.video of a
 * configuration, with the tables that read them; see settings/field.h. A number
 * that is not given is UNSET (-1).
 */
#ifndef RECORD_IMAGES_IMAGE_FIELDS_H
#define RECORD_IMAGES_IMAGE_FIELDS_H

#include "record/images/image_kind.h"

/* The formats of image files. */
enum image_encoding {
	ENCODING_PNG,
	ENCODING_JPEG,
};

/* The name of each enum image_encoding, and then NULL. */
extern const char *const image_encoding_names[];

/* Whether generated images repeat, and so can be found in caches. */
struct image_identity {
	/*
	 * The parser stores the user's word "unique" here. Other code tests
	 * pool instead.
	 */
	int unique;
	/*
	 * Requests take turns through this many images of each size. It is
	 * UNSET when every image is unique.
	 */
	int64_t pool;
};

/* The images in the requests. Get their kinds from traffic_image_kinds(). */
struct images {
	struct image_kind only; /* every request's, unless there is a mix */
	ARRAY(struct image_kind) mix; /* each request draws one */
	/* An enum image_encoding, or UNSET if a trace's is not stated. */
	int encoding;
	struct image_identity identity;
	/* These override the image processor's limits on an image's area. */
	int64_t min_pixels, max_pixels;
};

/* Returns the images' format, or `unstated` if they are NULL or have none. */
int images_encoding(const struct images *images, enum image_encoding unstated);

/* The video clips that every generated request has, besides any images. */
struct video {
	struct image_size size;
	struct image_identity identity;
	struct image_kind
		alone; /* the kind of request, if there are no images */
};

/* The keys of a struct images, and of a struct video. */
extern const struct field images_fields[], video_fields[];

/* The check of a struct images, as struct field describes it. */
bool images_check(void *section, const json_t *given, struct error *error);

/*
 * Checks a source's images and video, either of which may be NULL, and
 * completes their kinds of request. recorded says that the source is a trace.
 * If they do not fit, sets the error, under the key "images" or "video", and
 * returns false.
 */
bool images_complete(struct images *images, struct video *video, bool recorded,
		     struct error *error);

#endif
