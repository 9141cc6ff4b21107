#include "record/flat/flat.h"

#include <string.h>

void flat_clear(const struct flat_table *table, void *record)
{
	table->clear(record);
}

bool flat_scan(const struct flat_table *table, struct line line, void *record,
	       struct arena *arena)
{
	return table->scan(line.text, record, arena) == line.text + line.length;
}

void flat_write(struct buffer *out, const struct flat_table *table,
		const void *record)
{
	char *end = table->put(out, buffer_room(out, 0), record);

	*end++ = '\n';
	out->length = (size_t)(end - out->data);
}

static void keep_rows(const struct flat_table *table, void *member,
		      struct arena *arena)
{
	struct flat_rows rows = flat_rows_of(member);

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

struct label label_of_json(const json_t *value, struct arena *arena)
{
	struct buffer text = { 0 };

	json_write(&text, value, JSON_LINE);

	struct label label = {
		.json = arena_copy(arena, text.data, text.length),
		.length = text.length,
	};

	buffer_release(&text);
	return label;
}

bool label_equal(struct label a, struct label b)
{
	return a.length == b.length &&
	       (!a.length || memcmp(a.json, b.json, a.length) == 0);
}
