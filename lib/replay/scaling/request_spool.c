/*
 * Most of a record is as in the one before it. So a mask of the words that
 * differ is stored, and then those words. Each label and list that the record
 * points to follows, in the order of its table's columns. The stored pointers
 * are stale, but the lengths beside them say how much follows.
 */
#include "replay/scaling/request_spool.h"

enum {
	WORDS = sizeof(struct request_words) / sizeof(uint64_t)
};

_Static_assert(WORDS <= 64 && sizeof(struct request_words) ==
				      sizeof(struct request_record),
	       "a mask has a bit for every word of a record");

/* Returns the size of an item of a column's label or list; 0 if it is none. */
static size_t item_size(const struct column *column)
{
	switch (column->type) {
	case COLUMN_LABEL:
		return 1;
	case COLUMN_IDS:
		return sizeof(uint64_t);
	case COLUMN_ROWS:
		return column->table->size;
	default:
		return 0;
	}
}

_Static_assert(sizeof(struct label) == sizeof(struct flat_rows) &&
		       offsetof(struct label, length) ==
			       offsetof(struct flat_rows, count),
	       "a label is laid out as a list of characters");

/* Returns a column's label or list; an empty one if it is neither. */
static struct flat_rows list_of(const struct column *column, const char *record)
{
	if (!item_size(column))
		return (struct flat_rows){ 0 };
	return flat_rows_of(record + column->offset);
}

static void write_parts(struct spool *spool, const struct flat_table *table,
			const char *record)
{
	for (size_t i = 0; i < table->count; i++) {
		const struct column *column = &table->columns[i];
		struct flat_rows list = list_of(column, record);
		size_t size = item_size(column);

		if (!list.count)
			continue;
		spool_write(spool, list.items, list.count * size);
		for (size_t row = 0; column->table && row < list.count; row++)
			write_parts(spool, column->table,
				    list.items + row * size);
	}
}

void request_spool_add(struct request_spool *spool,
		       const struct request_record *request)
{
	struct request_words now;
	uint64_t packed[1 + WORDS] = { 0 }; /* the mask comes first */
	size_t count = 1;

	memcpy(&now, request, sizeof(now));
	for (size_t i = 0; i < WORDS; i++) {
		if (now.words[i] == spool->last.words[i])
			continue;
		packed[0] |= UINT64_C(1) << i;
		packed[count++] = now.words[i];
	}
	spool->last = now;
	spool_write(&spool->bytes, packed, count * sizeof(*packed));
	write_parts(&spool->bytes, &request_table, (const char *)request);
}

static bool read_words(struct spool_pass *pass)
{
	uint64_t mask, changed[WORDS];

	if (!spool_read(&pass->cursor, &mask, sizeof(mask)) ||
	    !spool_read(&pass->cursor, changed,
			(size_t)__builtin_popcountll(mask) * sizeof(*changed)))
		return false;
	for (const uint64_t *word = changed; mask; mask &= mask - 1)
		pass->last.words[__builtin_ctzll(mask)] = *word++;
	memcpy(&pass->request, &pass->last, sizeof(pass->last));
	return true;
}

static bool read_parts(struct spool_pass *pass, const struct flat_table *table,
		       char *record)
{
	for (size_t i = 0; i < table->count; i++) {
		const struct column *column = &table->columns[i];
		struct flat_rows list = list_of(column, record);
		size_t size = item_size(column);

		if (!list.count)
			continue;
		list.items = arena_alloc(&pass->arena, list.count * size);
		memcpy(record + column->offset, &list, sizeof(list));
		if (!spool_read(&pass->cursor, list.items, list.count * size))
			return false;
		for (size_t row = 0; column->table && row < list.count; row++)
			if (!read_parts(pass, column->table,
					list.items + row * size))
				return false;
	}
	return true;
}

static bool next(void *context, const struct request_record **request,
		 struct error *error)
{
	struct spool_pass *pass = context;

	*request = NULL;
	arena_reset(&pass->arena);
	if (!read_words(pass) ||
	    !read_parts(pass, &request_table, (char *)&pass->request))
		return spool_check(pass->cursor.spool, error);
	*request = &pass->request;
	return true;
}

struct request_source spool_pass_open(struct spool_pass *pass,
				      struct request_spool *spool)
{
	*pass = (struct spool_pass){
		.cursor = { .spool = &spool->bytes,
			    .end = spool_size(&spool->bytes) },
	};
	return (struct request_source){ .next = next, .context = pass };
}

void spool_pass_close(struct spool_pass *pass)
{
	buffer_release(&pass->cursor.fetched);
	arena_release(&pass->arena);
}
