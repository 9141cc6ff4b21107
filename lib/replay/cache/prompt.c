#include "replay/cache/prompt.h"

#include "base/alloc.h"

/* The end of a prompt's last run, which no position reaches. */
static const int64_t endless = INT64_MAX / CONTENT_KINDS;

const struct image_work no_image_work;

/* The images' sizes follow the runs, if there are any images. */
static struct prompt *prompt_alloc(size_t runs, bool has_images)
{
	size_t works = has_images ? runs : 0;
	struct prompt *prompt =
		xmalloc(sizeof(*prompt) + runs * sizeof(struct packed_run) +
			works * sizeof(struct image_work));

	*prompt = (struct prompt){ .references = 1,
				   .image_works = (void *)&prompt->runs[runs] };
	return prompt;
}

static struct packed_run pack(uint64_t id, enum content_kind kind, int64_t end)
{
	return (struct packed_run){
		.id = id, .end_and_kind = (uint64_t)end * CONTENT_KINDS + kind
	};
}

/*
 * Adds a run unless it is empty, with a copy of its image's size. Prompts that
 * share tokens then have their shared runs at the same indexes, which
 * prompt_shared() relies on.
 */
static inline void append(struct prompt *prompt, struct content content,
			  const struct image_work *image, int64_t tokens)
{
	if (!tokens)
		return;
	if (content.image_tokens) {
		prompt->image_works[prompt->count] = *image;
		prompt->images++;
	}
	prompt->tokens += tokens;
	prompt->runs[prompt->count++] =
		pack(content.id, content.kind, prompt->tokens);
}

static void append_last(struct prompt *prompt, uint64_t id, int64_t tokens)
{
	prompt->tokens += tokens;
	prompt->runs[prompt->count++] = pack(id, CONTENT_PRIVATE_TEXT, endless);
}

/*
 * Returns an image's area. One given only in tokens is as large as its patches.
 */
static double image_pixels(const struct image_record *image,
			   const struct image_geometry *geometry,
			   const struct image_shape *shape)
{
	if (image->tokens == UNSET)
		return (double)image->width * (double)image->height;
	return (double)(shape->sequences * shape->patches) *
	       (double)(geometry->patch_pixels * geometry->patch_pixels);
}

static bool append_image(struct prompt *prompt,
			 const struct image_record *image,
			 const struct image_geometry *geometry,
			 uint64_t *serial)
{
	struct image_shape shape;

	if (!image_record_shape(image, geometry, &shape))
		return false;

	double pixels = image_pixels(image, geometry, &shape);
	struct content content = {
		.id = image->id.set ? image->id.value : (*serial)++,
		.kind = image->id.set ? CONTENT_IMAGE : CONTENT_PRIVATE_IMAGE,
		.image_tokens = (int32_t)shape.placeholder_tokens,
	};
	struct image_work work = {
		.sequences = (int32_t)shape.sequences,
		.sequence_tokens = (int32_t)shape.encoder_tokens,
		.outputs = (int32_t)(shape.sequences * shape.outputs),
		.pixels = (int32_t)fmin(pixels, INT32_MAX),
		.frames = (int32_t)shape.frames,
	};

	if (shape.frames)
		work.source_frames = (int32_t)clip_of(image).frames;
	append(prompt, content, &work, shape.placeholder_tokens);
	return true;
}

/*
 * Appends the request's text from one position in it to another, as far as hash
 * ids name it, and returns the position reached. Images may cut a block in two.
 */
static inline int64_t append_named_text(struct prompt *prompt,
					const struct request_record *request,
					int64_t from, int64_t to)
{
	int64_t block_size = request_record_block_size(request);
	int64_t image_tokens = prompt->tokens - from; /* before this text */
	struct packed_run *run = prompt->runs + prompt->count;

	for (size_t i = from ? (size_t)(from / block_size) : 0;
	     i < request->hash_ids.count && from < to; i++) {
		from = min64(to, (int64_t)(i + 1) * block_size);
		*run++ = pack(request->hash_ids.items[i], CONTENT_TEXT,
			      image_tokens + from);
	}
	prompt->tokens = image_tokens + from;
	prompt->count = (size_t)(run - prompt->runs);
	return from;
}

/* Appends the images, and the `at` tokens of text that come before them. */
static bool append_images(struct prompt *prompt,
			  const struct request_record *request, int64_t at,
			  const struct image_geometry *geometry,
			  uint64_t *serial)
{
	int64_t named = append_named_text(prompt, request, 0, at);

	if (named < at)
		append(prompt,
		       (struct content){ .id = (*serial)++,
					 .kind = CONTENT_PRIVATE_TEXT },
		       &no_image_work, at - named);
	for (size_t i = 0; i < request->images.count; i++)
		if (!append_image(prompt, &request->images.items[i], geometry,
				  serial))
			return false;
	return true;
}

struct prompt *prompt_new(const struct request_record *request,
			  const struct image_geometry *geometry,
			  uint64_t *serial)
{
	size_t images = request->images.count;
	/* Images can add a run by cutting the text. */
	struct prompt *prompt = prompt_alloc(
		(images ? images + 1 : 0) + request->hash_ids.count + 1,
		images > 0);
	int64_t text_left = request->input_tokens;
	int64_t at = 0;

	if (images) {
		at = request_record_images_at(request);
		if (!append_images(prompt, request, at, geometry, serial)) {
			free(prompt);
			return NULL;
		}
		if (request->add_template)
			text_left += image_geometry_template_tokens(
				geometry, (int64_t)images);
	}
	text_left -=
		append_named_text(prompt, request, at, request->input_tokens);
	append_last(prompt, (*serial)++, text_left);
	if (!request->hash_ids.count)
		prompt->cached_tokens = max64(0, request->cached_tokens);
	return prompt;
}

/* Appends all of from's runs but the last, and returns that one's tokens. */
static int64_t append_named_runs(struct prompt *prompt,
				 const struct prompt *from)
{
	for (size_t i = 0; i + 1 < from->count; i++) {
		struct run run = prompt_run(from, i);

		append(prompt, run.content, run.image,
		       run.end - prompt_run_start(from, i));
	}
	return from->tokens - prompt_named_tokens(from);
}

/* Appends all of a prompt, and this many tokens of its reply. */
static void append_exchange(struct prompt *prompt, const struct prompt *from,
			    int64_t reply_tokens)
{
	int64_t tokens = append_named_runs(prompt, from);

	append(prompt, prompt_run(from, from->count - 1).content,
	       &no_image_work, tokens + reply_tokens);
}

struct prompt *prompt_extend(const struct prompt *earlier, int64_t reply_tokens,
			     const struct prompt *added)
{
	struct prompt *prompt = prompt_alloc(earlier->count + added->count,
					     earlier->images || added->images);

	append_exchange(prompt, earlier, reply_tokens);

	int64_t tokens = append_named_runs(prompt, added);

	append_last(prompt, added->runs[added->count - 1].id, tokens);
	prompt->cached_tokens = added->cached_tokens;
	return prompt;
}

struct prompt *prompt_resume(const struct prompt *earlier, int64_t reply_tokens,
			     uint64_t id)
{
	struct prompt *prompt =
		prompt_alloc(earlier->count + 1, earlier->images > 0);

	append_exchange(prompt, earlier, reply_tokens);
	append_last(prompt, id, 0);
	prompt->cached_tokens = earlier->cached_tokens;
	return prompt;
}

struct prompt *prompt_retain(struct prompt *prompt)
{
	prompt->references++;
	return prompt;
}

void prompt_release(struct prompt *prompt)
{
	if (prompt && --prompt->references == 0)
		free(prompt);
}

size_t prompt_find(const struct prompt *prompt, int64_t position)
{
	if (position < prompt_run_end(prompt, 0))
		return 0;

	/* A trace's blocks are of one length, which gives the index at once. */
	size_t guess = (size_t)min64(position / prompt_run_end(prompt, 0),
				     (int64_t)prompt->count - 1);

	if (prompt_run_end(prompt, guess - 1) <= position &&
	    position < prompt_run_end(prompt, guess))
		return guess;

	size_t low = 0;

	/* This form of binary search has no branch to mispredict. */
	for (size_t span = prompt->count; span > 1; span -= span / 2)
		if (prompt_run_end(prompt, low + span / 2 - 1) <= position)
			low += span / 2;
	return low;
}

int64_t prompt_shared(const struct prompt *a, const struct prompt *b,
		      int64_t from, int64_t limit)
{
	size_t count = a->count < b->count ? a->count : b->count;
	size_t i = prompt_find(b, from);

	if (i >= count || prompt_run_start(a, i) != prompt_run_start(b, i))
		return min64(from, limit);
	/* Pass over the runs that are the same, and that end before limit. */
	while (i + 1 < count && a->runs[i].id == b->runs[i].id &&
	       a->runs[i].end_and_kind == b->runs[i].end_and_kind &&
	       prompt_run_end(b, i) < limit)
		i++;

	struct run one = prompt_run(a, i);
	struct run other = prompt_run(b, i);

	if (content_equal(one.content, other.content))
		return min64(min64(one.end, other.end), limit);
	return min64(max64(from, prompt_run_start(b, i)), limit);
}

struct prompt_media prompt_media(const struct prompt *prompt)
{
	struct prompt_media media = { 0 };

	for (size_t i = 0; prompt->images && i < prompt->count; i++) {
		int32_t frames = prompt_run(prompt, i).image->frames;

		if (frames) {
			media.clips++;
			media.frames += frames;
		}
	}
	media.images = prompt->images - media.clips;
	return media;
}
