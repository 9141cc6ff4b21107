#include "record/laps/laps.h"

#include <inttypes.h>

#include "base/hash.h"
#include "base/number.h"

static int64_t delayed(int64_t time_ns, int64_t by_ns)
{
	return time_ns == UNSET ? UNSET : min64(time_ns + by_ns, TIME_MAX_NS);
}

/* A new id keeps 53 bits, which any reader of JSON holds exactly. */
static uint64_t id_in_lap(const struct lapper *lapper, uint64_t id, int64_t lap)
{
	if (recording_warms(lapper->recording, id))
		return id;
	return hash_pair((uint64_t)lap, id) >> 11;
}

/* Makes "chat" into "chat#2" in the second lap, and 7 into "7#2". */
static struct label new_name(struct buffer *text, struct label name,
			     int64_t lap)
{
	if (!name.length)
		return name;

	size_t quote = name.json[0] == '"' ? 1 : 0;

	text->length = 0;
	buffer_puts(text, "\"");
	buffer_add(text, name.json + quote, name.length - 2 * quote);
	buffer_printf(text, "#%" PRId64 "\"", lap + 1);
	return (struct label){ .json = text->data, .length = text->length };
}

static void renew_prompt(struct lapper *lapper, int64_t lap)
{
	struct request_record *request = &lapper->request;

	lapper->hash_ids.count = lapper->images.count = 0;
	for (size_t i = 0; i < request->hash_ids.count; i++)
		VECTOR_PUSH(lapper->hash_ids,
			    id_in_lap(lapper, request->hash_ids.items[i], lap));
	for (size_t i = 0; i < request->images.count; i++) {
		struct image_record image = request->images.items[i];

		if (image.id.set)
			image.id.value = id_in_lap(lapper, image.id.value, lap);
		VECTOR_PUSH(lapper->images, image);
	}
	request->hash_ids.items = lapper->hash_ids.items;
	request->images.items = lapper->images.items;
}

const struct request_record *lapper_apply(struct lapper *lapper,
					  const struct request_record *request,
					  size_t index, int64_t lap)
{
	struct request_record *again = &lapper->request;
	int64_t later_ns = lap * lapper->recording->period_ns;

	if (lap == 0)
		return request;
	if (request->warmup)
		return NULL;
	*again = *request;
	/* `after` may name a request by the id that its place gave it. */
	if (again->id == UNSET)
		again->id = (int64_t)index;
	again->arrival_ns = delayed(again->arrival_ns, later_ns);
	again->cancel_ns = delayed(again->cancel_ns, later_ns);
	again->session_id =
		new_name(&lapper->session_id, again->session_id, lap);
	again->play_id = new_name(&lapper->play_id, again->play_id, lap);
	renew_prompt(lapper, lap);
	return again;
}

void lapper_release(struct lapper *lapper)
{
	free(lapper->hash_ids.items);
	free(lapper->images.items);
	buffer_release(&lapper->session_id);
	buffer_release(&lapper->play_id);
}
