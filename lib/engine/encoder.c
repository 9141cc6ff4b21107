#include "engine/encoder.h"

#include <string.h>

#include "base/alloc.h"
#include "base/invariant.h"
#include "base/list.h"

struct embedding {
	struct content content;
	struct image_work work;
	int64_t last_pass; /* that looked it up */
	struct hash_node by_content;
	struct link link; /* among the stored, or the misses */
};

struct tower_load {
	int64_t patches;
	double pairs;
};

struct encoder {
	const struct vision_spec *spec;
	struct hash_table embeddings;
	struct link stored; /* oldest first */
	struct link misses;
	int64_t stored_bytes;
	int64_t pass;
	VECTOR(struct image_work) batch;
	struct tower_load loads[];
};

static struct embedding *embedding_of(struct link *link)
{
	return link ? CONTAINER_OF(link, struct embedding, link) : NULL;
}

static int64_t bytes_of(const struct encoder *encoder,
			const struct embedding *embedding)
{
	return embedding->work.outputs * encoder->spec->bytes_per_output;
}

struct encoder *encoder_new(const struct vision_spec *spec)
{
	struct encoder *encoder = xcalloc(
		1, sizeof(*encoder) +
			   (size_t)spec->towers * sizeof(struct tower_load));

	encoder->spec = spec;
	list_init(&encoder->stored);
	list_init(&encoder->misses);
	return encoder;
}

void encoder_free(struct encoder *encoder)
{
	if (!encoder)
		return;
	while (!list_empty(&encoder->stored))
		free(embedding_of(list_shift(&encoder->stored)));
	hash_release(&encoder->embeddings);
	free(encoder->batch.items);
	free(encoder);
}

static struct embedding *find(const struct encoder *encoder,
			      struct content content)
{
	for (struct hash_node *node =
		     hash_first(&encoder->embeddings, content_hash(content));
	     node; node = hash_next(node)) {
		struct embedding *embedding =
			CONTAINER_OF(node, struct embedding, by_content);

		if (content_equal(embedding->content, content))
			return embedding;
	}
	return NULL;
}

static bool look_up(struct encoder *encoder, const struct run *run)
{
	struct embedding *embedding = find(encoder, run->content);

	if (!embedding) {
		embedding = xmalloc(sizeof(*embedding));
		*embedding = (struct embedding){ run->content, run->image,
						 encoder->pass };
		hash_insert(&encoder->embeddings, &embedding->by_content,
			    content_hash(run->content));
		list_append(&encoder->misses, &embedding->link);
	}
	if (embedding->last_pass == encoder->pass)
		return false;
	embedding->last_pass = encoder->pass;
	list_remove(&embedding->link);
	list_append(&encoder->stored, &embedding->link);
	return true;
}

int64_t encoder_look_up(struct encoder *encoder, const struct prompt *prompt,
			int64_t from, int64_t to)
{
	int64_t hits = 0;

	for (size_t i = prompt_find(prompt, from);
	     i < prompt->count && prompt_run_start(prompt, i) < to; i++)
		if (prompt->runs[i].content.image_tokens)
			hits += look_up(encoder, &prompt->runs[i]);
	return hits;
}

static void forget(struct encoder *encoder, struct embedding *embedding)
{
	hash_remove(&encoder->embeddings, &embedding->by_content);
	free(embedding);
}

/* As in SGLang, an oversized embedding empties the cache and is not kept. */
static void store(struct encoder *encoder, struct embedding *embedding)
{
	int64_t bytes = bytes_of(encoder, embedding);

	while (encoder->stored_bytes + bytes > encoder->spec->cache_bytes) {
		struct embedding *oldest =
			embedding_of(list_shift(&encoder->stored));

		if (!oldest) {
			forget(encoder, embedding);
			return;
		}
		encoder->stored_bytes -= bytes_of(encoder, oldest);
		forget(encoder, oldest);
	}
	encoder->stored_bytes += bytes;
	list_append(&encoder->stored, &embedding->link);
}

static int64_t patches_of(const struct image_work *work)
{
	return (int64_t)work->sequences * work->sequence_tokens;
}

static int larger_first(const void *left, const void *right)
{
	const struct image_work *a = left;
	const struct image_work *b = right;
	int order = compare64(patches_of(b), patches_of(a));

	return order ? order
		     : compare64(b->sequence_tokens, a->sequence_tokens);
}

/* Each image, largest first, goes to the tower with the least to do. */
static struct tower_load busiest_tower(struct encoder *encoder)
{
	struct tower_load *loads = encoder->loads;
	size_t towers = (size_t)encoder->spec->towers;
	struct tower_load busiest = { 0 };

	memset(loads, 0, towers * sizeof(*loads));
	if (towers > 1)
		qsort(encoder->batch.items, encoder->batch.count,
		      sizeof(struct image_work), larger_first);
	for (size_t i = 0; i < encoder->batch.count; i++) {
		const struct image_work *work = &encoder->batch.items[i];
		struct tower_load *load = loads;

		for (size_t tower = 1; tower < towers; tower++)
			if (loads[tower].patches < load->patches)
				load = &loads[tower];
		load->patches += patches_of(work);
		load->pairs += (double)patches_of(work) * work->sequence_tokens;
		if (load->patches > busiest.patches)
			busiest = *load;
	}
	return busiest;
}

void encoder_run(struct encoder *encoder, struct step *step)
{
	encoder->pass++;
	encoder->batch.count = 0;
	for (struct embedding *miss;
	     (miss = embedding_of(list_shift(&encoder->misses)));) {
		VECTOR_PUSH(encoder->batch, miss->work);
		step->images++;
		step->image_outputs += miss->work.outputs;
		store(encoder, miss);
	}
	if (encoder->batch.count) {
		struct tower_load load = busiest_tower(encoder);

		step->patches = load.patches;
		step->patch_pairs = load.pairs;
	}
}

void encoder_check(const struct encoder *encoder)
{
	int64_t bytes = 0;
	size_t count = 0;

	list_for_each(link, &encoder->stored) {
		bytes += bytes_of(encoder, embedding_of(link));
		count++;
	}
	INVARIANT(bytes == encoder->stored_bytes);
	INVARIANT(bytes <= encoder->spec->cache_bytes);
	INVARIANT(count == encoder->embeddings.count);
}
