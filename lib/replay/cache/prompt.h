/*
 * This is how replay represents a request's tokens for prefix caching, without
 * storing any. A prompt is a short list of runs. Each run is a stretch of
 * tokens with one identity: an image, or a block of text that a trace names by
 * a hash id. Two prompts share tokens as far as their runs agree from the
 * start.
 *
 * The last run of every prompt is private text, which no unrelated prompt has.
 * It has no end, so the reply continues it. A prompt's tokens never change, and
 * it is reference-counted, as caches keep it after its request has ended.
 *
 * A session is a conversation, and a turn is one request of it. A position
 * counts tokens from the start of the prompt, from 0.
 */
#ifndef REPLAY_CACHE_PROMPT_H
#define REPLAY_CACHE_PROMPT_H

#include "base/hash.h"
#include "pricing/image_geometry.h"
#include "record/request.h"

/*
 * Content is private if the request gave it no id. Each kind has its own space
 * of ids, so a private id never equals one from a trace.
 */
enum content_kind {
	CONTENT_TEXT,
	CONTENT_PRIVATE_TEXT,
	CONTENT_IMAGE,
	CONTENT_PRIVATE_IMAGE
};

enum {
	CONTENT_KINDS = CONTENT_PRIVATE_IMAGE + 1
};

/* The identity of a run's tokens. Compare two with content_equal(). */
struct content {
	uint64_t id;
	enum content_kind kind;
	int32_t image_tokens; /* part of an image's identity; 0 for text */
};

/* The size of one image, for pricing its preprocessing and its encoding. */
struct image_work {
	int32_t sequences; /* separate inputs to the encoder, such as tiles */
	int32_t sequence_tokens; /* the length of each of them */
	int32_t outputs;	 /* the embeddings that all of them yield */
	int32_t pixels;		 /* width times height, before any resizing */

	/*
	 * A video clip's frames, each of that many pixels: those in its file,
	 * and those that are sampled. Both are 0 for an image.
	 */
	int32_t source_frames, frames;
};

/* Returns all the tokens that the encoder reads for an image. */
static inline int64_t image_patches(const struct image_work *work)
{
	return (int64_t)work->sequences * work->sequence_tokens;
}

/* Consecutive tokens of a prompt that have one identity. */
struct run {
	struct content content;
	int64_t end;			/* the position after its last token */
	const struct image_work *image; /* all zeros for text; in the prompt */
};

/*
 * A run as a prompt stores it; prompt_run() unpacks it. An agent's prompt may
 * have thousands, so their size decides how fast it is made and compared.
 */
struct packed_run {
	uint64_t id;
	uint64_t end_and_kind; /* end * CONTENT_KINDS + kind */
};

/* What run.image points to in a run of text: all zeros. */
extern const struct image_work no_image_work;

struct prompt {
	size_t references;
	/*
	 * No later turn will extend this prompt, so a cache need not index its
	 * last run for others to find. Set it before the prompt is cached.
	 */
	bool unique;
	/*
	 * The prompt's request was preempted, and will look in the cache for
	 * the prompt's private last run when it resumes. radix_index_private()
	 * sets this.
	 */
	bool was_preempted;
	int64_t tokens; /* its length with images, and without the reply */
	/*
	 * The leading tokens that a log says were served from cache. They are a
	 * hit on any rank, though no other prompt has them; see kv_hit().
	 */
	int64_t cached_tokens;
	int64_t images; /* how many of the runs are images */
	/* Indexed as the runs are, but only an image has an entry. */
	struct image_work *image_works;
	size_t count; /* of the runs; at least 1 */
	struct packed_run runs[];
};

/*
 * Returns a request's prompt, with one reference: the text that its hash ids
 * name and then the rest, with its images where it puts them. Private content
 * takes its ids from *serial, which advances. The geometry, the settings of the
 * model's image processor, may be NULL for a request without images. Returns
 * NULL if the model's processor would refuse an image.
 */
struct prompt *prompt_new(const struct request_record *request,
			  const struct image_geometry *geometry,
			  uint64_t *serial);

/*
 * Returns a new prompt, with one reference, for a session's later turn: the
 * earlier prompt, its reply, and then what the turn adds.
 */
struct prompt *prompt_extend(const struct prompt *earlier, int64_t reply_tokens,
			     const struct prompt *added);

/*
 * Returns a new prompt, with one reference, for a request that starts again:
 * the earlier prompt and the reply so far. The rest of the reply is private
 * text with this id, which no other may have. The earlier prompt must not be
 * unique.
 */
struct prompt *prompt_resume(const struct prompt *earlier, int64_t reply_tokens,
			     uint64_t id);

/* Adds a reference to the prompt, and returns it. */
struct prompt *prompt_retain(struct prompt *prompt);

/* Drops a reference, and frees the prompt with the last. Accepts NULL. */
void prompt_release(struct prompt *prompt);

/* Returns the index of the run that holds the token at this position. */
size_t prompt_find(const struct prompt *prompt, int64_t position);

/*
 * Returns the length of two prompts' common prefix, or limit if that is less.
 * The caller must know that they agree on every token before position from. It
 * is quicker if b is the one that was read more lately.
 */
int64_t prompt_shared(const struct prompt *a, const struct prompt *b,
		      int64_t from, int64_t limit);

/* Returns the position after the last token of the run with this index. */
static inline int64_t prompt_run_end(const struct prompt *prompt, size_t index)
{
	return (int64_t)(prompt->runs[index].end_and_kind / CONTENT_KINDS);
}

/* Returns the position of the first token of the run with this index. */
static inline int64_t prompt_run_start(const struct prompt *prompt,
				       size_t index)
{
	return index ? prompt_run_end(prompt, index - 1) : 0;
}

/* Returns the run with this index, which is below prompt->count. */
static inline struct run prompt_run(const struct prompt *prompt, size_t index)
{
	const struct packed_run *packed = &prompt->runs[index];
	struct run run = {
		.content = { .id = packed->id,
			     .kind = (enum content_kind)(packed->end_and_kind %
							 CONTENT_KINDS) },
		.end = prompt_run_end(prompt, index),
		.image = &no_image_work,
	};

	if (run.content.kind == CONTENT_IMAGE ||
	    run.content.kind == CONTENT_PRIVATE_IMAGE) {
		run.content.image_tokens =
			(int32_t)(run.end - prompt_run_start(prompt, index));
		run.image = &prompt->image_works[index];
	}
	return run;
}

/*
 * Returns the tokens before the prompt's private last run. No prompt can share
 * more with it, except one that extends it.
 */
static inline int64_t prompt_named_tokens(const struct prompt *prompt)
{
	return prompt_run_start(prompt, prompt->count - 1);
}

/* Returns whether two runs have the same identity. */
static inline bool content_equal(struct content a, struct content b)
{
	return a.id == b.id && a.kind == b.kind &&
	       a.image_tokens == b.image_tokens;
}

/* Returns a hash that is the same for contents that are equal. */
static inline uint64_t content_hash(struct content content)
{
	return hash_mix(content.id * 4 + content.kind);
}

/* A prompt's still images, its video clips, and the clips' sampled frames. */
struct prompt_media {
	int64_t images, clips, frames;
};

struct prompt_media prompt_media(const struct prompt *prompt);

#endif
