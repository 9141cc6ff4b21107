#include "record/flat.h"

#include <string.h>

void flat_clear(const struct flat_table *table, void *record)
{
	memset(record, 0, table->size);
	for (size_t i = 0; i < table->count; i++) {
		const struct column *column = &table->columns[i];
		void *member = (char *)record + column->offset;

		if (column->type == COLUMN_COUNT || column->type == COLUMN_TIME)
			*(int64_t *)member = UNSET;
		else if (column->type == COLUMN_WORD)
			*(int *)member = UNSET;
	}
}

static void keep_rows(const struct flat_table *table, void *member,
		      struct arena *arena)
{
	struct flat_rows rows;

	memcpy(&rows, member, sizeof(rows));
	rows.items = arena_copy(arena, rows.items, rows.count * table->size);
	for (size_t i = 0; i < rows.count; i++)
		flat_keep(table, rows.items + i * table->size, arena);
	memcpy(member, &rows, sizeof(rows));
}

void flat_keep(const struct flat_table *table, void *record,
	       struct arena *arena)
{
	for (size_t i = 0; i < table->count; i++) {
		const struct column *column = &table->columns[i];
		void *member = (char *)record + column->offset;

		if (column->type == COLUMN_LABEL) {
			struct label *label = member;

			label->json =
				arena_copy(arena, label->json, label->length);
		} else if (column->type == COLUMN_IDS) {
			struct id_list *ids = member;

			ids->items =
				arena_copy(arena, ids->items,
					   ids->count * sizeof(*ids->items));
		} else if (column->type == COLUMN_ROWS) {
			keep_rows(column->table, member, arena);
		}
	}
}

bool label_equal(struct label a, struct label b)
{
	return a.length == b.length &&
	       (!a.length || memcmp(a.json, b.json, a.length) == 0);
}
