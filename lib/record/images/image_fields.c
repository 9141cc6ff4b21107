#include "record/images/image_fields.h"

#define KEY(kind, owner, name, path)        \
	.key = #name, .type = FIELD_##kind, \
	.offset = offsetof(struct owner, path name)

/* The keys of a size, all but its count, which lie at a path in the owner. */
/* clang-format off */
#define SIZE_FIELDS(owner, path)                                               \
	{ KEY(INT, owner, width, path), .min = 1, .max = IMAGE_SIDE_MAX,       \
	  .help = "Pixels." },                                                 \
	{ KEY(INT, owner, height, path), .min = 1, .max = IMAGE_SIDE_MAX,      \
	  .help = "Pixels." },                                                 \
	{ KEY(REAL, owner, seconds, path), .min = 1e-3,                        \
	  .max = CLIP_SECONDS_MAX, .help = "The length of a video clip." },    \
	{ KEY(INT, owner, frames, path), .min = 1, .max = CLIP_FRAMES_MAX,     \
	  .help = "The frames in a video clip's file, before sampling." },     \
	{ KEY(REAL, owner, fps, path), .min = 1e-3, .max = CLIP_FPS_MAX,       \
	  .help = "The frame rate of a clip's file. Unset, 30 with `seconds` " \
		  "and 2 with `frames`." }
/* clang-format on */

#define SIZES_FIELD(owner, path)                                              \
	KEY(LIST, owner, sizes, path),                                        \
		.min = 1, .max = IMAGE_SIZES_MAX, .item = &size_item,         \
		.size = sizeof(struct image_size),                            \
		.help = "Several sizes in one request, in place of one size " \
			"and count."

static const struct field size_fields[] = {
	SIZE_FIELDS(image_size, ),
	{ FIELD(INT, image_size, count), .min = 1, .max = REQUEST_IMAGES_MAX,
	  .default_text = "1", .help = "Images of this size in the request." },
	{ .key = NULL },
};

static bool check_size(void *section, const json_t *given, struct error *error)
{
	const struct image_size *size = section;
	struct image_record image = image_size_record(size);

	(void)given;
	if (size->count == 0)
		return true;
	if (size->width != UNSET && size->height != UNSET)
		return image_record_check(&image, error);
	error_key(error, size->width == UNSET ? "width" : "height", "missing");
	return error_hint(error,
			  "an image needs its width and height in pixels");
}

static const struct field size_item = { .type = FIELD_SECTION,
					.fields = size_fields,
					.check = check_size };

static const struct field kind_fields[] = {
	SIZE_FIELDS(image_kind, ),
	{ FIELD(INT, image_kind, count), .max = REQUEST_IMAGES_MAX,
	  .help = "Images in the request; 1 if not given. 0 makes a text "
		  "request, and needs no size." },
	{ SIZES_FIELD(image_kind, ) },
	{ FIELD(REAL, image_kind, weight), .above_min = true,
	  .default_text = "1",
	  .help = "How often this kind is drawn, against the other weights." },
	{ .key = NULL },
};

static bool has_own_size(const struct image_kind *kind)
{
	return kind->width != UNSET || kind->height != UNSET ||
	       kind->count != UNSET || kind->frames != UNSET ||
	       kind->seconds != UNSET || kind->fps != UNSET;
}

static bool check_kind(void *section, const json_t *given, struct error *error)
{
	struct image_kind *kind = section;

	if (kind->sizes.count && has_own_size(kind)) {
		error_key(error, "sizes",
			  "does not go with a size or a count beside it");
		return error_hint(error, "make those one more entry of sizes");
	}
	if (kind->sizes.count)
		return true;
	if (kind->count == UNSET)
		kind->count = 1;

	struct image_size size = image_kind_size(kind, 0);

	return check_size(&size, given, error);
}

static const struct field image_kind_item = { .type = FIELD_SECTION,
					      .fields = kind_fields,
					      .check = check_kind };

static const struct field unique_identity = {
	FIELD(CHOICE, image_identity, unique),
	.choices = (const char *const[]){ "unique", NULL },
};

static const struct field identity_fields[] = {
	{ FIELD(INT, image_identity, pool), .required = true, .min = 1,
	  .help = "Requests take turns through this many images of each "
		  "size." },
	{ .key = NULL },
};

const char *const image_encoding_names[] = { "png", "jpeg", NULL };

int images_encoding(const struct images *images, enum image_encoding unstated)
{
	if (!images || images->encoding == UNSET)
		return (int)unstated;
	return images->encoding;
}

const struct field images_fields[] = {
	SIZE_FIELDS(images, only.),
	{ KEY(INT, images, count, only.), .min = 1, .max = REQUEST_IMAGES_MAX,
	  .help = "Images in each request, without a mix; 1 if not given." },
	{ SIZES_FIELD(images, only.) },
	{ FIELD(LIST, images, mix), .min = 1, .item = &image_kind_item,
	  .size = sizeof(struct image_kind),
	  .help = "Each request draws one of these kinds." },
	{ FIELD(CHOICE, images, encoding), .choices = image_encoding_names,
	  .help = "The files' format, which decides the time to receive and "
		  "decode them. Unset, `png`; but the built-in frontend takes "
		  "a trace's for `jpeg`." },
	{ FIELD(SECTION, images, identity), .fields = identity_fields,
	  .scalar = &unique_identity, .default_text = "unique",
	  .help = "Images that repeat share KV and cached embeddings." },
	{ FIELD(INT, images, min_pixels), .min = 1,
	  .help = "Smaller images are enlarged. Unset, the checkpoint's own "
		  "limit." },
	{ FIELD(INT, images, max_pixels), .min = 1,
	  .help = "Larger images are shrunk. Unset, the checkpoint's own "
		  "limit." },
	{ .key = NULL },
};

bool images_check(void *section, const json_t *given, struct error *error)
{
	const struct images *images = section;

	(void)given;
	return images->max_pixels == UNSET ||
	       images->min_pixels <= images->max_pixels ||
	       error_key(error, "min_pixels", "must not be above max_pixels");
}

const struct field video_fields[] = {
	SIZE_FIELDS(video, size.),
	{ KEY(INT, video, count, size.), .min = 1, .max = REQUEST_IMAGES_MAX,
	  .default_text = "1", .help = "Clips in each request." },
	{ FIELD(SECTION, video, identity), .fields = identity_fields,
	  .scalar = &unique_identity, .default_text = "unique",
	  .help = "Clips that repeat share KV and cached embeddings." },
	{ .key = NULL },
};

static bool check_recorded_images(const struct images *images,
				  struct error *error)
{
	struct image_kind only = images->only;

	if (only.count != UNSET || only.sizes.count || images->mix.count ||
	    images->identity.pool != UNSET) {
		error_set(error, "not supported: a trace's rows say which "
				 "images there are");
		return error_hint(
			error,
			"give only width, height, min_pixels and max_pixels");
	}
	return !has_own_size(&only) || check_kind(&only, NULL, error);
}

static bool check_generated_images(struct images *images, struct error *error)
{
	struct image_kind *only = &images->only;

	if (!images->mix.count) {
		only->weight = 1;
		return check_kind(only, NULL, error);
	}
	if (!has_own_size(only) && !only->sizes.count)
		return true;
	error_key(error, "mix",
		  "does not go with width, height or count beside it");
	return error_hint(error, "make those one more entry of the mix");
}

static bool check_video(struct video *video, struct error *error)
{
	video->alone.weight = 1;
	video->alone.video = &video->size;
	if (image_size_is_clip(&video->size))
		return check_size(&video->size, NULL, error);
	error_key(error, "seconds", "missing");
	return error_hint(error,
			  "a clip needs its length, in seconds or frames");
}

/* Gives each kind of a generated source's images the source's clips too. */
static bool complete_kinds(struct images *images, const struct video *video,
			   struct error *error)
{
	struct image_kind *kinds =
		images->mix.count ? images->mix.items : &images->only;
	size_t count = images->mix.count ? images->mix.count : 1;

	for (size_t i = 0; i < count; i++) {
		kinds[i].video = video ? &video->size : NULL;
		if (image_kind_count(&kinds[i]) > REQUEST_IMAGES_MAX) {
			error_limit(error,
				    "comes to over %d images in a request",
				    REQUEST_IMAGES_MAX);
			return error_hint(
				error,
				"lower the counts of its sizes and clips");
		}
	}
	return true;
}

bool images_complete(struct images *images, struct video *video, bool recorded,
		     struct error *error)
{
	if (video && !check_video(video, error))
		return error_under(error, "video");
	if (!images)
		return true;
	if (recorded)
		return check_recorded_images(images, error) ||
		       error_under(error, "images");
	return (check_generated_images(images, error) &&
		complete_kinds(images, video, error)) ||
	       error_under(error, "images");
}
