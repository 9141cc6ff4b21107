#include "compile/role/lower_frontend.h"

#include "backend/version.h"

enum {
	RGB_BYTES = 3,
	RUST_THREADS = 8 /* of SGLang's Rust frontend, each doing every step */
};

/*
 * The C library reuses freed blocks of up to this size. It maps a larger one
 * anew, and each of its pages then faults.
 */
static const int64_t most_reused_bytes = 32 << 20;

/* How a file format is priced. */
struct format {
	enum constant_name decode;

	/* With random pixels, which the benchmark clients send. */
	double bytes_per_pixel;
};

static const struct format formats[] = {
	[ENCODING_PNG] = { .decode = CONSTANT_PNG_NS, .bytes_per_pixel = 3 },
	[ENCODING_JPEG] = { .decode = CONSTANT_JPEG_NS,
			    .bytes_per_pixel = 0.75 },
};

/* Returns one of the constants of preprocessing, in milliseconds. */
static double step_ms(const struct role *role, enum constant_name name)
{
	const double *values = role->calibrated.values;
	double time = values[CONSTANT_IMAGE_CPU] * values[name];

	return name == CONSTANT_PROCESSOR_MS ? time : time / 1e6;
}

static bool is_before(const struct role *role, const char *release)
{
	return release &&
	       version_is_before(role->config->engine.backend_version, release);
}

/* Returns whether the processor passes on bytes, which the tower normalises. */
static bool tower_normalizes(const struct role *role)
{
	const char *since = role->backend->frontend.tower_normalizes_since;

	return since && !is_before(role, since);
}

/* Returns whether another role's server sees each image before this one. */
static bool sees_images_second(const struct role *role)
{
	return role->kind == ROLE_DECODE ||
	       (role->kind != ROLE_ENCODER &&
		role->config->engine.workers.encoder);
}

/* Returns whether a later server repeats the work of the first. */
static bool repeats_preprocessing(const struct role *role)
{
	const struct workers_config *workers = &role->config->engine.workers;
	const struct encoder_config *pool = workers->encoder;

	if (!role->backend->frontend.every_server_preprocesses)
		return false;
	/* Stages that the user gave stand for all of a request's images. */
	if (pool)
		return pool->mode == ENCODER_NATIVE && !pool->frontend;
	return !workers->roles[ROLE_PREFILL]->frontend;
}

bool role_preprocesses_images(const struct role *role)
{
	if (!role->patch_values || role->worker->frontend ||
	    (sees_images_second(role) && !repeats_preprocessing(role)))
		return false;
	for (enum constant_name name = 0; name < CONSTANTS; name++)
		if (is_preprocessing_step(name) && step_ms(role, name) > 0)
			return true;
	return false;
}

/* Returns the bytes of one preprocessed patch. */
static double patch_bytes(const struct role *role)
{
	if (tower_normalizes(role))
		return (double)role->patch_values;
	return (double)(role->patch_values *
			role->backend->frontend.feature_value_bytes);
}

/* A GPU's own time is too short to count, but the pixels must get there. */
static struct image_price process_price(const struct role *role,
					enum processor_device device)
{
	double side = (double)role->geometry.patch_pixels;
	double resize_ms = step_ms(role, CONSTANT_RESIZE_NS);
	double value_ms = step_ms(role, CONSTANT_NORMALIZE_NS);

	if (device == PROCESSOR_GPU)
		return (struct image_price){
			.pixel_ms = RGB_BYTES * step_ms(role, CONSTANT_COPY_NS),
		};
	/* Cutting patches is then all that is left, on a quarter of the bytes.
	 */
	if (tower_normalizes(role))
		value_ms /= 4;
	return (struct image_price){
		.pixel_ms = resize_ms,
		.patch_ms = side * side * resize_ms +
			    (double)role->patch_values * value_ms,
	};
}

struct image_prices lower_image_prices(const struct role *role,
				       enum processor_device device)
{
	if (!role_preprocesses_images(role))
		return (struct image_prices){ 0 };

	const struct images *images = role->config->traffic.source.images;
	/* Recorded images are mostly photographs and scans. */
	const struct format *format =
		&formats[images_encoding(images, ENCODING_JPEG)];
	struct image_prices prices = {
		.receive.pixel_ms = format->bytes_per_pixel *
				    step_ms(role, CONSTANT_BODY_NS),
		.decode.pixel_ms = step_ms(role, format->decode),
		.decode.file_pixel_ms = step_ms(role, CONSTANT_VIDEO_NS),
		.process = process_price(role, device),
		.request_ms = step_ms(role, CONSTANT_PROCESSOR_MS),
	};

	prices.process.sampled_pixel_ms = prices.process.pixel_ms;
	/* Under CUDA IPC, what the GPU has made stays there. */
	if (device == PROCESSOR_CPU || !role->worker->vision.cuda_ipc)
		prices.send.patch_ms =
			patch_bytes(role) * step_ms(role, CONSTANT_COPY_NS);
	return prices;
}

int64_t role_api_servers(const struct role *role)
{
	if (role->worker->api_servers != UNSET)
		return role->worker->api_servers;
	if (role->backend->frontend.api_server_per_rank)
		return min64(role->layout.ranks, API_SERVERS_MAX);
	return 1;
}

static bool has_rust_frontend(const struct role *role)
{
	const struct host_profile *profile = role->worker->host_profile;

	return profile && profile->frontend == FRONTEND_RUST;
}

enum processor_device role_processor_device(const struct role *role)
{
	int given = role->worker->vision.processor_device;

	if (given != UNSET)
		return (enum processor_device)given;
	if (role->backend->frontend.processes_on_gpu &&
	    !has_rust_frontend(role))
		return PROCESSOR_GPU;
	return PROCESSOR_CPU;
}

/*
 * Returns the most patches of a request whose pixels, which a processor keeps
 * in one array, fit in a block that is reused.
 */
static int64_t small_patches(const struct role *role)
{
	int64_t side = role->geometry.patch_pixels;
	int64_t value_bytes = tower_normalizes(role) ? 1 : sizeof(float);

	return most_reused_bytes / (side * side * RGB_BYTES * value_bytes);
}

/*
 * Writes the stages of one API server, and returns their number. The event loop
 * receives each request, and runs any step that has no threads of its own.
 */
static size_t arrange(struct image_stage stages[IMAGE_STAGES_MAX],
		      const struct role *role)
{
	const struct frontend_traits *traits = &role->backend->frontend;
	enum processor_device device = role_processor_device(role);
	const struct vision_config *vision = &role->worker->vision;
	struct image_prices prices = lower_image_prices(role, device);
	struct image_stage loop = { .workers = 1,
				    .price = prices.receive,
				    .on_loop = true };
	struct image_stage decoders = {
		.workers = traits->decode_threads,
		.price = prices.decode,
		.by_image = true,
	};
	struct image_stage processor = {
		.workers = traits->processor_threads,
		.price = image_price_sum(prices.process, prices.send),
		.request_ms = prices.request_ms,
		.cached = true,
	};

	if (device == PROCESSOR_CPU) {
		processor.small_patches = small_patches(role);
		processor.small_factor =
			role->calibrated.values[CONSTANT_SMALL_IMAGES];
	}
	if (vision->decode_threads != UNSET)
		decoders.workers = vision->decode_threads;
	if (vision->processor_threads != UNSET)
		processor.workers = vision->processor_threads;

	bool loop_processes =
		is_before(role, traits->processor_threads_since) ||
		(traits->processes_on_gpu &&
		 (device == PROCESSOR_GPU || processor.workers == 1));
	size_t count = 0;

	if (has_rust_frontend(role)) {
		decoders.workers = processor.workers = RUST_THREADS;
		loop.on_loop = false;
	} else if (loop_processes) {
		processor.workers = 1;
		processor.on_loop = true;
		processor.price = image_price_sum(processor.price, loop.price);
	}
	if (!processor.on_loop)
		stages[count++] = loop;
	if (processor.on_loop && is_before(role, traits->decode_threads_since))
		processor.price =
			image_price_sum(processor.price, decoders.price);
	else
		stages[count++] = decoders;
	stages[count++] = processor;
	return count;
}

static int64_t cache_patches(const struct role *role)
{
	double gib = role->worker->vision.processor_cache_gib;

	if (gib == UNSET)
		gib = role->backend->frontend.processor_cache_gib;
	return (int64_t)(gib * (double)GIB / patch_bytes(role));
}

struct preprocessing *lower_preprocessing(const struct role *role)
{
	if (!role_preprocesses_images(role))
		return NULL;

	struct image_stage *stages =
		arena_alloc(role->arena, IMAGE_STAGES_MAX * sizeof(*stages));
	struct preprocessing all = {
		.stages = { .items = stages, .count = arrange(stages, role) },
		.api_servers = role_api_servers(role),
		.cache_patches = cache_patches(role),
	};

	for (size_t i = 0; i < all.stages.count; i++)
		stages[i].workers *= all.api_servers;
	return arena_copy(role->arena, &all, sizeof(all));
}
