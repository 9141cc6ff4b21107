#include "replay/cache/embeddings.h"

#include "base/alloc.h"
#include "base/invariant.h"

static struct embedding *embedding_of(struct link *link)
{
	return CONTAINER_OF(link, struct embedding, link);
}

void embeddings_init(struct embeddings *cache, int64_t capacity)
{
	*cache = (struct embeddings){ .capacity = capacity };
	list_init(&cache->in_use);
	list_init(&cache->idle);
}

void embeddings_release(struct embeddings *cache)
{
	for (struct link *link; (link = list_shift(&cache->in_use)) ||
				(link = list_shift(&cache->idle));)
		free(embedding_of(link));
	hash_release(&cache->table);
}

struct embedding *embeddings_find(const struct embeddings *cache,
				  struct content content)
{
	for (struct hash_node *node =
		     hash_first(&cache->table, content_hash(content));
	     node; node = hash_next(node)) {
		struct embedding *embedding =
			CONTAINER_OF(node, struct embedding, by_content);

		if (content_equal(embedding->content, content))
			return embedding;
	}
	return NULL;
}

struct embedding *embeddings_add(struct embeddings *cache,
				 struct content content)
{
	struct embedding *embedding = xmalloc(sizeof(*embedding));

	*embedding = (struct embedding){ .holders = 1, .content = content };
	hash_insert(&cache->table, &embedding->by_content,
		    content_hash(content));
	list_append(&cache->in_use, &embedding->link);
	return embedding;
}

/* Frees an embedding that the caller has already taken out of its list. */
static void forget(struct embeddings *cache, struct embedding *embedding)
{
	cache->stored -= embedding->outputs;
	hash_remove(&cache->table, &embedding->by_content);
	free(embedding);
}

bool embeddings_store(struct embeddings *cache, struct embedding *embedding,
		      int64_t outputs)
{
	while (cache->stored + outputs > cache->capacity) {
		struct link *oldest = list_shift(&cache->idle);

		if (!oldest) {
			list_remove(&embedding->link);
			forget(cache, embedding);
			return false;
		}
		forget(cache, embedding_of(oldest));
	}
	embedding->outputs = outputs;
	cache->stored += outputs;
	cache->held += outputs;
	return true;
}

void embeddings_hold(struct embeddings *cache, struct embedding *embedding)
{
	if (embedding->holders++)
		return;
	cache->held += embedding->outputs;
	list_remove(&embedding->link);
	list_append(&cache->in_use, &embedding->link);
}

void embeddings_let_go(struct embeddings *cache, struct embedding *embedding)
{
	if (--embedding->holders)
		return;
	cache->held -= embedding->outputs;
	list_remove(&embedding->link);
	list_append(&cache->idle, &embedding->link);
}

void embeddings_check(const struct embeddings *cache, int64_t holds)
{
	int64_t outputs = 0;
	size_t count = 0;

	list_for_each(link, &cache->in_use) {
		holds -= embedding_of(link)->holders;
		outputs += embedding_of(link)->outputs;
		count++;
	}
	INVARIANT(holds == 0 && outputs == cache->held);
	list_for_each(link, &cache->idle) {
		outputs += embedding_of(link)->outputs;
		count++;
	}
	INVARIANT(outputs == cache->stored && outputs <= cache->capacity);
	INVARIANT(count == cache->table.count);
}
