#include "replay/cache/prompt.h"

#include "base/alloc.h"

static const struct image_work no_image;

/* The images' sizes follow the runs, so that runs of text stay small. */
static struct prompt *prompt_alloc(size_t runs, size_t images)
{
	struct prompt *prompt =
		xmalloc(sizeof(*prompt) + runs * sizeof(struct run) +
			images * sizeof(struct image_work));

	*prompt = (struct prompt){ .references = 1,
				   .image_works = (void *)&prompt->runs[runs] };
	return prompt;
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
		prompt->image_works[prompt->images] = *image;
		image = &prompt->image_works[prompt->images++];
	}
	prompt->tokens += tokens;
	prompt->runs[prompt->count++] = (struct run){ .content = content,
						      .end = prompt->tokens,
						      .image = image };
}

static void append_last(struct prompt *prompt, struct content content,
			int64_t tokens)
{
	prompt->tokens += tokens;
	prompt->runs[prompt->count++] = (struct run){ .content = content,
						      .end = INT64_MAX,
						      .image = &no_image };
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
	struct run *run = prompt->runs + prompt->count;

	for (size_t i = from ? (size_t)(from / block_size) : 0;
	     i < request->hash_ids.count && from < to; i++) {
		from = min64(to, (int64_t)(i + 1) * block_size);
		*run++ = (struct run){
			.content = { .id = request->hash_ids.items[i],
				     .kind = CONTENT_TEXT },
			.end = image_tokens + from,
			.image = &no_image,
		};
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
		       &no_image, at - named);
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
		images);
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
	append_last(prompt,
		    (struct content){ .id = (*serial)++,
				      .kind = CONTENT_PRIVATE_TEXT },
		    text_left);
	if (!request->hash_ids.count)
		prompt->cached_tokens = max64(0, request->cached_tokens);
	return prompt;
}

/* Appends all of from's runs but the last, and returns that one's tokens. */
static int64_t append_named_runs(struct prompt *prompt,
				 const struct prompt *from)
{
	for (size_t i = 0; i + 1 < from->count; i++)
		append(prompt, from->runs[i].content, from->runs[i].image,
		       from->runs[i].end - prompt_run_start(from, i));
	return from->tokens - prompt_named_tokens(from);
}

/* Appends all of a prompt, and this many tokens of its reply. */
static void append_exchange(struct prompt *prompt, const struct prompt *from,
			    int64_t reply_tokens)
{
	int64_t tokens = append_named_runs(prompt, from);

	append(prompt, from->runs[from->count - 1].content, &no_image,
	       tokens + reply_tokens);
}

struct prompt *prompt_extend(const struct prompt *earlier, int64_t reply_tokens,
			     const struct prompt *added)
{
	struct prompt *prompt =
		prompt_alloc(earlier->count + added->count,
			     (size_t)(earlier->images + added->images));

	append_exchange(prompt, earlier, reply_tokens);

	int64_t tokens = append_named_runs(prompt, added);

	append_last(prompt, added->runs[added->count - 1].content, tokens);
	prompt->cached_tokens = added->cached_tokens;
	return prompt;
}

struct prompt *prompt_resume(const struct prompt *earlier, int64_t reply_tokens,
			     uint64_t id)
{
	struct prompt *prompt =
		prompt_alloc(earlier->count + 1, (size_t)earlier->images);

	append_exchange(prompt, earlier, reply_tokens);
	append_last(prompt,
		    (struct content){ .id = id, .kind = CONTENT_PRIVATE_TEXT },
		    0);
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
	if (position < prompt->runs[0].end)
		return 0;

	/* A trace's blocks are of one length, which gives the index at once. */
	size_t guess = (size_t)min64(position / prompt->runs[0].end,
				     (int64_t)prompt->count - 1);

	if (prompt->runs[guess - 1].end <= position &&
	    position < prompt->runs[guess].end)
		return guess;

	size_t low = 0;

	/* This form of binary search has no branch to mispredict. */
	for (size_t span = prompt->count; span > 1; span -= span / 2)
		if (prompt->runs[low + span / 2 - 1].end <= position)
			low += span / 2;
	return low;
}

int64_t prompt_shared(const struct prompt *a, const struct prompt *b,
		      int64_t from, int64_t limit)
{
	size_t count = a->count < b->count ? a->count : b->count;
	size_t i = prompt_find(b, from);
	int64_t shared = from;

	if (i >= count || prompt_run_start(a, i) != prompt_run_start(b, i))
		return min64(shared, limit);
	/* A last run has no end, so this stops by the shorter prompt's. */
	for (const struct run *one = a->runs + i, *other = b->runs + i;
	     shared < limit && content_equal(one->content, other->content);
	     one++, other++) {
		shared = one->end;
		if (shared != other->end)
			return min64(min64(shared, other->end), limit);
	}
	return min64(shared, limit);
}

struct prompt_media prompt_media(const struct prompt *prompt)
{
	struct prompt_media media = { 0 };

	for (size_t i = 0; prompt->images && i < prompt->count; i++) {
		const struct run *run = &prompt->runs[i];

		if (run->content.image_tokens && run->image->frames) {
			media.clips++;
			media.frames += run->image->frames;
		}
	}
	media.images = prompt->images - media.clips;
	return media;
}
