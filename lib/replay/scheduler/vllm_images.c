#include "replay/scheduler/vllm_images.h"

void vllm_images_init(struct vllm_images *images, struct rank *rank)
{
	const struct vision_spec *vision = rank->spec->vision;

	*images = (struct vllm_images){ .rank = rank };
	embeddings_init(&images->cache, vision ? vision->budget_outputs : 0);
	list_init(&images->holders);
}

bool vllm_images_fit(const struct vllm_images *images,
		     const struct prompt *prompt)
{
	for (size_t i = 0;
	     rank_encodes(images->rank, prompt) && i < prompt->count; i++)
		if (prompt_run(prompt, i).image->outputs >
		    images->cache.capacity)
			return false;
	return true;
}

static bool has_room(const struct vllm_images *images, int64_t outputs)
{
	return outputs <= min64(images->budget,
				images->cache.capacity - images->cache.held);
}

bool vllm_images_stall(const struct vllm_images *images,
		       const struct prompt *prompt, int64_t position)
{
	if (!rank_encodes(images->rank, prompt))
		return false;

	struct run run = prompt_run(prompt, prompt_find(prompt, position));

	return run.content.image_tokens &&
	       !has_room(images, run.image->outputs) &&
	       !embeddings_find(&images->cache, run.content);
}

/* Holds an image, which is encoded unless cached. False if there is no room. */
static bool hold(struct vllm_images *images, struct run run)
{
	struct embeddings *cache = &images->cache;
	struct embedding *embedding = embeddings_find(cache, run.content);
	int64_t outputs = run.image->outputs;

	if (embedding) {
		embeddings_hold(cache, embedding);
		images->rank->log->counters.embedding_hits++;
		return true;
	}
	if (!has_room(images, outputs))
		return false;
	images->budget -= outputs;
	encoder_add(images->rank->encoder, *run.image);
	return embeddings_store(cache, embeddings_add(cache, run.content),
				outputs);
}

int64_t vllm_images_take(struct vllm_images *images, struct request *request,
			 int64_t from, int64_t tokens)
{
	const struct prompt *prompt = request->prompt;
	struct image_hold *held = &request->images;

	if (!tokens || !rank_encodes(images->rank, prompt))
		return tokens;
	/*
	 * Unless an earlier chunk is in flight, this pass is its next to end.
	 */
	if (!list_linked(&held->link) ||
	    request->chunk_pass <= images->rank->observed)
		held->pass = images->rank->planned;
	if (!list_linked(&held->link))
		held->from = held->to = prompt_find(prompt, from);
	for (; held->to < prompt->count &&
	       prompt_run_start(prompt, held->to) < from + tokens;
	     held->to++) {
		struct run run = prompt_run(prompt, held->to);

		if (run.content.image_tokens && !hold(images, run)) {
			tokens = max64(0, prompt_run_start(prompt, held->to) -
						  from);
			break;
		}
	}
	if (held->from < held->to && !list_linked(&held->link))
		list_append(&images->holders, &held->link);
	return tokens;
}

void vllm_images_drop(struct vllm_images *images, struct request *request,
		      int64_t position)
{
	struct image_hold *held = &request->images;

	if (!list_linked(&held->link))
		return;
	for (; held->from < held->to; held->from++) {
		struct run run = prompt_run(request->prompt, held->from);

		if (!run.content.image_tokens)
			continue;
		if (run.end > position)
			return;
		embeddings_let_go(&images->cache,
				  embeddings_find(&images->cache, run.content));
	}
	list_remove(&held->link);
}

void vllm_images_drop_passed(struct vllm_images *images)
{
	for (struct link *link = images->holders.next;
	     link != &images->holders;) {
		struct request *request = REQUEST_OF(link, images.link);

		link = link->next;
		if (request->images.pass > images->rank->observed)
			continue;
		request->images.pass = request->chunk_pass;
		vllm_images_drop(images, request, request->kv_tokens);
	}
}

void vllm_images_check(const struct vllm_images *images)
{
	int64_t holds = 0;

	list_for_each(link, &images->holders) {
		const struct request *request = REQUEST_OF(link, images.link);

		for (size_t i = request->images.from; i < request->images.to;
		     i++)
			if (prompt_run(request->prompt, i).content.image_tokens)
				holds++;
	}
	embeddings_check(&images->cache, holds);
}
