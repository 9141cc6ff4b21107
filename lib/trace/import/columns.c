#include "trace/import/columns.h"

#include <strings.h>

enum {
	LIST_BYTES = 300,     /* of the names or values in one message */
	BINDINGS_MAX = 200000 /* JSON may have new keys in every row */
};

/* A binding remembers what a column's name means, to save looking it up. */
struct binding {
	struct hash_node node;
	const char *name;
	struct column_meaning meaning;
	const char *unit; /* of a time; NULL if it is not known */
	bool has_value;	  /* in some row */
	bool filtered;	  /* source.where names it */
};

/* One COLUMN=VALUE of source.where. */
struct filter {
	const char *column, *value;

	/* Whose cell stands in if no column has the very name; may be UNSET. */
	int field;

	const char *text; /* of its column in the present row; NULL if empty */
	bool matches;	  /* the present row */
	bool has_column, has_matched; /* in any row */
	json_t *others; /* a set of values that it met before any match */
};

void columns_start(struct columns *columns)
{
	const struct source *source = columns->source;

	for (size_t i = 0; i < source->where.count; i++) {
		char *column =
			arena_string(&columns->arena, source->where.items[i]);
		char *equals = strchr(column, '=');
		struct filter filter = { .column = column,
					 .value = equals + 1,
					 .field = UNSET,
					 .others = json_object() };

		*equals = '\0';
		for (int field = 0; trace_column_fields[field].key; field++)
			if (names_alike(trace_column_fields[field].key, column))
				filter.field = field;
		VECTOR_PUSH(columns->filters, filter);
	}
}

void columns_release(struct columns *columns)
{
	for (size_t i = 0; i < columns->filters.count; i++)
		json_decref(columns->filters.items[i].others);
	free(columns->filters.items);
	free(columns->places.items);
	free(columns->bindings.items);
	hash_release(&columns->by_name);
	arena_release(&columns->arena);
}

/* Returns the unit with which a name such as delay_ms ends, or NULL. */
static const char *unit_in_name(const char *name)
{
	const char *suffix = name ? strrchr(name, '_') : NULL;

	for (const char *const *unit = time_unit_names; suffix && *unit; unit++)
		if (strcasecmp(suffix + 1, *unit) == 0)
			return *unit;
	return NULL;
}

static const char *unit_of(const struct source *source, const char *name,
			   const struct column_meaning *meaning)
{
	const struct format_description *format = meaning->format;
	bool is_latency = meaning->field == TRACE_TTFT ||
			  meaning->field == TRACE_E2E_LATENCY;

	if (unit_in_name(name))
		return unit_in_name(name);
	if (unit_in_name(meaning->name))
		return unit_in_name(meaning->name);
	if (format && is_latency)
		return format->latency_unit;
	if (source->time_unit != UNSET)
		return time_unit_names[source->time_unit];
	return format ? format->time_unit : NULL;
}

static struct binding *new_binding(struct columns *columns, const char *name)
{
	struct binding *binding =
		arena_alloc(&columns->arena, sizeof(*binding));

	binding->name = arena_string(&columns->arena, name);
	binding->meaning = column_meaning_of(columns->table->description,
					     columns->source->columns, name);
	binding->unit = unit_of(columns->source, name, &binding->meaning);
	if (binding->meaning.field != UNSET)
		columns->seen[binding->meaning.field] = true;
	for (size_t i = 0; i < columns->filters.count; i++) {
		struct filter *filter = &columns->filters.items[i];

		if (names_alike(filter->column, name))
			binding->filtered = filter->has_column = true;
	}
	VECTOR_PUSH(columns->bindings, binding);
	return binding;
}

/* Returns NULL for a new name once there are too many to remember. */
static struct binding *find_binding(struct columns *columns, const char *name)
{
	uint64_t hash = hash_bytes(name, strlen(name));

	for (struct hash_node *node = hash_first(&columns->by_name, hash); node;
	     node = hash_next(node))
		if (strcmp(((struct binding *)node)->name, name) == 0)
			return (struct binding *)node;
	if (columns->bindings.count == BINDINGS_MAX)
		return NULL;

	struct binding *binding = new_binding(columns, name);

	hash_insert(&columns->by_name, &binding->node, hash);
	return binding;
}

/* Rows mostly repeat the names of the row before, in the same order. */
static struct binding *bind(struct columns *columns, size_t index,
			    const char *name)
{
	if (index == columns->places.count)
		VECTOR_PUSH(columns->places, NULL);

	struct binding **place = &columns->places.items[index];

	if (!*place || strcmp((*place)->name, name) != 0)
		*place = find_binding(columns, name);
	return *place;
}

static bool agree(const char *a, const char *b)
{
	char *a_end, *b_end;

	return strcmp(a, b) == 0 ||
	       (strtod(a, &a_end) == strtod(b, &b_end) && !*a_end && !*b_end);
}

static bool refuse_disagreement(const struct named_cell *a,
				const struct named_cell *b, struct error *error)
{
	error_set(error, "%s and %s disagree", a->name, b->name);
	return error_hint(error, "they are two names for one thing; keep one, "
				 "or choose with --column");
}

static void show_to_filters(struct columns *columns,
			    const struct named_cell *cell)
{
	for (size_t i = 0; i < columns->filters.count; i++) {
		struct filter *filter = &columns->filters.items[i];

		if (columns->filters.count == 1 ||
		    names_alike(filter->column, cell->name))
			filter->text = cell->text;
	}
}

static void apply_filter(const struct columns *columns, struct filter *filter)
{
	const char *text = filter->text;

	if (!text && filter->field != UNSET && columns->cells[filter->field])
		text = columns->cells[filter->field]->text;
	filter->text = NULL;
	filter->matches = strcmp(text ? text : "", filter->value) == 0;
	if (filter->matches)
		filter->has_matched = true;
	if (text && !filter->has_matched &&
	    json_object_size(filter->others) < LIST_BYTES)
		json_object_set_new(filter->others, text, json_true());
}

/* Returns whether the row has any of the values that are given for a column. */
static bool passes(const struct columns *columns, const char *column)
{
	for (size_t i = 0; i < columns->filters.count; i++) {
		const struct filter *filter = &columns->filters.items[i];

		if (filter->matches && (filter->column == column ||
					names_alike(filter->column, column)))
			return true;
	}
	return false;
}

static bool is_kept(struct columns *columns)
{
	for (size_t i = 0; i < columns->filters.count; i++)
		apply_filter(columns, &columns->filters.items[i]);
	for (size_t i = 0; i < columns->filters.count; i++)
		if (!passes(columns, columns->filters.items[i].column))
			return false;
	return true;
}

bool columns_pick(struct columns *columns, bool *kept, struct error *error)
{
	const struct named_row *row = &columns->table->cells;
	int ranks[LOG_FIELDS] = { 0 };

	memset(columns->cells, 0, sizeof(columns->cells));
	for (size_t i = 0; i < row->row.count; i++) {
		const struct named_cell *cell = &row->row.items[i];
		struct binding *binding = bind(columns, i, cell->name);

		/* An access log writes a hyphen where it has no value. */
		if (!binding || !cell->text || strcmp(cell->text, "-") == 0)
			continue;
		binding->has_value = true;
		if (binding->filtered)
			show_to_filters(columns, cell);

		int field = binding->meaning.field;
		int rank = binding->meaning.rank;
		bool is_label =
			field == TRACE_SESSION_ID || field == TRACE_REQUEST_ID;

		/* A string such as "n/a" is a gap too, except in a name. */
		if (field == UNSET || (!is_label && text_is_gap(cell->text)))
			continue;

		const struct named_cell *other = columns->cells[field];
		bool shapes_load =
			field < TRACE_CACHED || field == TRACE_OUTPUT_IDS;

		if (other && rank == ranks[field] && shapes_load &&
		    !agree(other->text, cell->text))
			return refuse_disagreement(other, cell, error);
		if (other && rank >= ranks[field])
			continue;
		columns->cells[field] = cell;
		columns->units[field] = binding->unit;
		ranks[field] = rank;
	}
	*kept = is_kept(columns);
	return true;
}

/* Appends a name in quotes to a list. Returns false once the list is full. */
static bool list_name(struct buffer *list, const char *name)
{
	if (list->length > LIST_BYTES) {
		buffer_puts(list, " and more");
		return false;
	}

	json_t *text = json_string(name); /* unless it is not UTF-8 */

	buffer_printf(list, "%s'%s'", list->length ? ", " : "",
		      text ? name : "?");
	json_decref(text);
	return true;
}

static bool refuse_filter(const struct columns *columns,
			  const struct filter *filter, struct error *error)
{
	struct buffer list = { 0 };
	const char *text;
	json_t *value;

	if (filter->has_column ||
	    (filter->field != UNSET && columns->seen[filter->field])) {
		error_set(error, "no row has %s=%s", filter->column,
			  filter->value);
		json_object_foreach(filter->others, text, value)
			if (!list_name(&list, text))
				break;
	} else {
		error_set(error, "there is no column '%s' to keep rows by",
			  filter->column);
		for (size_t i = 0; i < columns->bindings.count; i++)
			if (!list_name(&list, columns->bindings.items[i]->name))
				break;
	}
	error_hint(error, "mend --where, or source.where; here are %s",
		   list.length ? buffer_string(&list) : "no values");
	buffer_release(&list);
	return error_at(error, input_name(columns->table->input), 0);
}

bool columns_check_filters(const struct columns *columns, struct error *error)
{
	for (size_t i = 0; i < columns->filters.count; i++) {
		const struct filter *filter = &columns->filters.items[i];

		if (!filter->has_matched ||
		    (!*filter->value && !filter->has_column))
			return refuse_filter(columns, filter, error);
	}
	return true;
}

/* Returns whether a field was read from the JSON in a column's cells. */
static bool holds_a_field(const struct columns *columns, const char *name)
{
	size_t length = strlen(name);

	for (size_t i = 0; i < columns->bindings.count; i++) {
		const struct binding *inner = columns->bindings.items[i];

		if (inner->meaning.field != UNSET &&
		    strncmp(inner->name, name, length) == 0 &&
		    inner->name[length] == '.')
			return true;
	}
	return false;
}

void columns_note_unread(const struct columns *columns, json_t *notes)
{
	struct buffer names = { 0 };
	size_t count = 0;

	for (size_t i = 0; i < columns->bindings.count; i++) {
		const struct binding *binding = columns->bindings.items[i];

		if (binding->meaning.field != UNSET || binding->filtered ||
		    !binding->has_value || !*binding->name ||
		    holds_a_field(columns, binding->name))
			continue;
		count++;
		if (!list_name(&names, binding->name))
			break;
	}
	if (count)
		json_append_printf(notes, "the trace's %s%s %s %s no effect",
				   columns->table->is_json ? "key" : "column",
				   count > 1 ? "s" : "", buffer_string(&names),
				   count > 1 ? "have" : "has");
	buffer_release(&names);
}
