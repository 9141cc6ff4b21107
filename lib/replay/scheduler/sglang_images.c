/*
 * This is SGLang's cache of image embeddings, its MultiModalStaticCache. It
 * evicts the least recently used, and requests hold nothing in it. The images
 * of one pass are all looked up before any is stored.
 */
#include "replay/scheduler/sglang.h"

/*
 * Counts a hit or queues the image for encoding, once for each pass: an
 * embedding's mark is the number of the pass that last looked it up.
 */
static void look_up(struct sglang *sglang, struct run run, int64_t pass)
{
	struct embeddings *cache = &sglang->embeddings;
	struct embedding *embedding = embeddings_find(cache, run.content);

	if (!embedding) {
		embedding = embeddings_add(cache, run.content);

		struct miss miss = { .embedding = embedding,
				     .outputs = run.image->outputs };

		VECTOR_PUSH(sglang->misses, miss);
		encoder_add(sglang->rank->encoder, *run.image);
	} else if (embedding->mark != pass) {
		/* Holding it for an instant makes it the most recently used. */
		embeddings_hold(cache, embedding);
		embeddings_let_go(cache, embedding);
		sglang->rank->log->counters.embedding_hits++;
	}
	embedding->mark = pass;
}

/* Looks up each image that overlaps the granted chunk. */
static void look_up_chunk(struct sglang *sglang, const struct grant *grant,
			  int64_t pass)
{
	const struct prompt *prompt = grant->request->prompt;
	int64_t from = grant->request->kv_tokens;

	for (size_t i = prompt_find(prompt, from);
	     i < prompt->count &&
	     prompt_run_start(prompt, i) < from + grant->tokens;
	     i++)
		if (prompt_run(prompt, i).content.image_tokens)
			look_up(sglang, prompt_run(prompt, i), pass);
}

void sglang_encode_images(struct sglang *sglang, struct pass *pass)
{
	sglang->misses.count = 0;
	for (size_t i = 0; i < sglang->grants.count; i++) {
		const struct grant *grant = &sglang->grants.items[i];
		size_t earlier_misses = sglang->misses.count;

		if (!rank_encodes(sglang->rank, grant->request->prompt))
			continue;
		look_up_chunk(sglang, grant, pass->number);
		if (sglang->misses.count > earlier_misses)
			pass->step.image_requests++;
	}
	/* An oversized embedding empties the cache, and is not kept. */
	for (size_t i = 0; i < sglang->misses.count; i++) {
		const struct miss *miss = &sglang->misses.items[i];

		if (embeddings_store(&sglang->embeddings, miss->embedding,
				     miss->outputs))
			embeddings_let_go(&sglang->embeddings, miss->embedding);
	}
}
