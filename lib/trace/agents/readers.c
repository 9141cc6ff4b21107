#include "trace/agents/readers.h"

enum {
	ID_BLOCK = 4096 /* the least ids that are allocated at once */
};

struct agent_request *reading_add(struct reading *reading,
				  const struct request_record *request,
				  const json_t *object)
{
	struct agent_trace *trace = reading->trace;
	size_t position = trace->requests.count;
	struct agent_request added = { .request = *request,
				       .file = reading->file,
				       .line = reading->line,
				       .ttft_ns = UNSET,
				       .e2e_latency_ns = UNSET,
				       .task = (int64_t)position,
				       .position = position };
	const char *model = json_text_at(object, "model");

	if (*model)
		added.model = arena_string(trace->arena, model);
	VECTOR_PUSH(trace->requests, added);
	return &trace->requests.items[position];
}

struct id_list reading_keep_ids(struct reading *reading, struct id_list ids)
{
	struct id_list *last = &reading->last_ids;

	if (!ids.count)
		return (struct id_list){ 0 };
	if (last->count > ids.count ||
	    (last->count && memcmp(last->items, ids.items,
				   last->count * sizeof(*ids.items)) != 0)) {
		reading->id_room -= last->count;
		*last = (struct id_list){ .items = last->items + last->count };
	}
	if (ids.count > reading->id_room) {
		reading->id_room = 4 * ids.count + ID_BLOCK;
		*last = (struct id_list){ .items = arena_alloc(
						  reading->trace->arena,
						  reading->id_room *
							  sizeof(*ids.items)) };
	}
	memcpy(last->items + last->count, ids.items + last->count,
	       (ids.count - last->count) * sizeof(*ids.items));
	last->count = ids.count;
	return *last;
}

/* A condition is "KEY=VALUE", where the key may be a dotted path. */
static bool meets(const json_t *object, const char *condition)
{
	char *key = xstrdup(condition);
	char *wanted = strchr(key, '=');

	*wanted++ = '\0';

	const json_t *value = json_at(object, key);
	bool met = strcmp(json_is_string(value) ? json_string_value(value)
						: json_show(value).text,
			  wanted) == 0;

	free(key);
	return met;
}

/* Returns whether the object meets any of the conditions on one's key. */
static bool meets_any(const json_t *object, const struct source *source,
		      const char *one)
{
	size_t key_length = strcspn(one, "=");

	for (size_t i = 0; i < source->where.count; i++)
		if (strncmp(source->where.items[i], one, key_length + 1) == 0 &&
		    meets(object, source->where.items[i]))
			return true;
	return false;
}

bool reading_selects(struct reading *reading, const json_t *object)
{
	const struct source *source = reading->trace->source;

	for (size_t i = 0; i < source->where.count; i++) {
		if (meets_any(object, source, source->where.items[i]))
			continue;
		reading->trace->unselected++;
		return false;
	}
	return true;
}

int64_t names_find(const json_t *names, struct label id)
{
	const json_t *index = json_object_getn(names, id.json, id.length);

	return index ? json_integer_value(index) : UNSET;
}

void names_set(json_t *names, struct label id, size_t index)
{
	json_object_setn_new_nocheck(names, id.json, id.length,
				     json_integer((json_int_t)index));
}

bool names_of_requests(json_t *names, const struct agent_trace *trace,
		       struct error *error)
{
	for (size_t i = 0; i < trace->requests.count; i++) {
		const struct agent_request *item = &trace->requests.items[i];
		struct label id = item->request.request_id;
		int64_t other = names_find(names, id);

		if (other != UNSET) {
			error_key(error, "request_id",
				  "%.*s is also the id at %s:%zu",
				  (int)id.length, id.json,
				  trace->requests.items[other].file,
				  trace->requests.items[other].line);
			error_hint(error, "remove the repeat, or rename it");
			return error_at(error, item->file, item->line);
		}
		names_set(names, id, i);
	}
	return true;
}

bool read_seconds(const json_t *value, int64_t *ns, struct error *error)
{
	double ms = 1000 * json_number_value(value);

	if (!json_is_number(value) || ms < 0 || ms > (double)TIME_MAX_MS)
		return error_set(
			error, "expected seconds from 0 to %lld, got %s",
			(long long)TIME_MAX_MS / 1000, json_show(value).text);
	*ns = ns_from_ms(ms);
	return true;
}
