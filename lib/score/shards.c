#include "score/shards.h"

#include <string.h>

#include "settings/field.h"

enum {
	NAMED_MAX = 40 /* missing shards that an error lists, for each search */
};

struct shard {
	const char *search;
	int64_t index, count;
};

static const struct field shard_fields[] = {
	{ FIELD(STRING, shard, search), .required = true },
	{ FIELD(INT, shard, index), .required = true },
	{ FIELD(INT, shard, count), .required = true, .min = 1, .max = 1e6 },
	{ .key = NULL },
};

static struct shard shard_at(const json_t *shards, size_t place)
{
	const json_t *line = json_array_get(shards, place);

	return (struct shard){
		.search = json_text_at(line, "search"),
		.index = json_integer_value(json_at(line, "index")),
		.count = json_integer_value(json_at(line, "count")),
	};
}

bool shards_add(json_t *shards, json_t *line, struct error *error)
{
	static const struct field field = { .type = FIELD_SECTION,
					    .fields = shard_fields,
					    .open = true };
	struct arena arena = { 0 };
	struct shard shard = { 0 };
	size_t place = 0;
	struct field_context context = { .arena = &arena, .error = error };
	bool ok = field_read(&field, line, &shard, &context) &&
		  (shard.index < shard.count ||
		   error_key(error, "index", "must be below count"));

	for (size_t i = 0; ok && i < json_array_size(shards); i++) {
		struct shard known = shard_at(shards, i);
		int order = strcmp(known.search, shard.search);

		if (order < 0 || (order == 0 && known.index < shard.index))
			place++;
		if (order != 0 ||
		    (known.count == shard.count && known.index != shard.index))
			continue;
		error_set(error,
			  "shard %lld/%lld overlaps shard %lld/%lld of the "
			  "same search",
			  (long long)shard.index, (long long)shard.count,
			  (long long)known.index, (long long)known.count);
		ok = error_hint(error, "merge each shard of one split once");
	}
	arena_release(&arena);
	return ok && json_array_insert(shards, place, line) == 0;
}

bool shards_are_one_part(const json_t *shards)
{
	return json_array_size(shards) == 1 && shard_at(shards, 0).count > 1 &&
	       !json_is_true(json_at(json_array_get(shards, 0), "scored"));
}

/*
 * Appends the missing shards of the search whose lines start at *place, and
 * moves *place past those lines.
 */
static void name_missing(struct buffer *names, const json_t *shards,
			 size_t *place)
{
	struct shard first = shard_at(shards, *place);
	int64_t missing = 0;

	for (int64_t index = 0; index < first.count; index++) {
		struct shard next = shard_at(shards, *place);

		if (strcmp(next.search, first.search) == 0 &&
		    next.index == index) {
			++*place;
			continue;
		}
		if (++missing > NAMED_MAX)
			continue;
		if (names->length)
			buffer_puts(names, missing > 1 ? ", " : "; ");
		buffer_printf(names, "%lld/%lld", (long long)index,
			      (long long)first.count);
	}
	if (missing > NAMED_MAX)
		buffer_printf(names, " and %lld more",
			      (long long)(missing - NAMED_MAX));
	if (missing)
		buffer_printf(names, " of search %s", first.search);
}

bool shards_check_whole(const json_t *shards, struct error *error)
{
	struct buffer names = { 0 };

	for (size_t place = 0; place < json_array_size(shards);)
		name_missing(&names, shards, &place);
	if (!names.length)
		return true;
	error_fail(error, "the merge is missing shard %s",
		   buffer_string(&names));
	buffer_release(&names);
	return error_hint(error,
			  "the ranking covers only the others, and nothing is "
			  "saved; run it with aisim-compile --shard");
}

void shards_write(struct buffer *out, const json_t *shards)
{
	for (size_t i = 0; i < json_array_size(shards); i++) {
		json_put(json_array_get(shards, i), "scored", json_true());
		json_write_line(out, json_array_get(shards, i));
	}
}
