/*
 * A request's tokens, never stored: a short list of runs of named content. Two
 * prompts share tokens as far as their runs agree from the start. The last run
 * is private and has no end, so the reply continues it. Its tokens never
 * change, and caches keep references to it.
 */
#ifndef REPLAY_CACHE_PROMPT_H
#define REPLAY_CACHE_PROMPT_H

#include "base/hash.h"
#include "pricing/image_geometry.h"
#include "record/request.h"

enum content_kind {
	CONTENT_TEXT,
	CONTENT_PRIVATE_TEXT,
	CONTENT_IMAGE,
	CONTENT_PRIVATE_IMAGE
};

struct content {
	uint64_t id;
	enum content_kind kind;
	int32_t image_tokens; /* part of an image's identity; 0 for text */
};

/* What the encoder does for one image. */
struct image_work {
	int32_t sequences, sequence_tokens;
	int32_t outputs; /* of all the sequences */
	int32_t pixels;	 /* as it was sent */
};

static inline int64_t image_patches(const struct image_work *work)
{
	return (int64_t)work->sequences * work->sequence_tokens;
}

struct run {
	struct content content;
	int64_t end; /* the position after its last token */
	struct image_work image;
};

struct prompt {
	size_t references;
	/* Hints, with which a cache need not index the last run. */
	bool unique; /* no prompt will extend it; set before it is cached */
	bool sought; /* its own request may look for it; see radix_reveal() */
	int64_t tokens; /* before the reply */
	int64_t images;
	size_t count;
	struct run runs[];
};

/*
 * Private content is named from *serial, which moves on. The geometry may be
 * NULL for a request without images. Returns NULL if it refuses one.
 */
struct prompt *prompt_new(const struct request_record *request,
			  const struct image_geometry *geometry,
			  uint64_t *serial);

/* The prompt of a later turn: an earlier one, its reply, and what is new. */
struct prompt *prompt_extend(const struct prompt *earlier, int64_t reply_tokens,
			     const struct prompt *added);

struct prompt *prompt_retain(struct prompt *prompt);
void prompt_release(struct prompt *prompt); /* accepts NULL */

/* The index of the run that holds the token at this position. */
size_t prompt_find(const struct prompt *prompt, int64_t position);

/*
 * How many tokens, up to limit, two prompts share, given that they share from.
 */
int64_t prompt_shared(const struct prompt *a, const struct prompt *b,
		      int64_t from, int64_t limit);

static inline int64_t prompt_run_start(const struct prompt *prompt,
				       size_t index)
{
	return index ? prompt->runs[index - 1].end : 0;
}

/*
 * All but the private run at its end: the most that another prompt can share.
 */
static inline int64_t prompt_named_tokens(const struct prompt *prompt)
{
	return prompt_run_start(prompt, prompt->count - 1);
}

static inline bool content_equal(struct content a, struct content b)
{
	return a.id == b.id && a.kind == b.kind &&
	       a.image_tokens == b.image_tokens;
}

static inline uint64_t content_hash(struct content content)
{
	return hash_mix(content.id * 4 + content.kind);
}

#endif
