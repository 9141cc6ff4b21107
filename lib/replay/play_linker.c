#include "replay/play_linker.h"

#include <inttypes.h>

#include "base/hash.h"

/* The keys by which `after` may name a line, in the order they are tried. */
enum name_kind {
	NAME_REQUEST_ID,
	NAME_ID,
	NAME_KINDS
};

struct name {
	struct hash_node node;
	struct label label;
	struct job *job;
};

struct names {
	struct hash_table tables[NAME_KINDS];
	bool listed[NAME_KINDS];
};

struct play_line {
	struct job *job; /* its turn is the index of this line */
	ARRAY(struct dependency_record) after;
	const char *file;
	size_t number;

	/* The search for a cycle uses these. */
	int64_t unmet;
	struct play_line *next_ready;
	struct play_line *blocker; /* it waits for this, which is never sent */
};

enum {
	LABEL_SHOWN = 80 /* the most bytes of an id that an error quotes */
};

static int shown_length(struct label label)
{
	return (int)min64((int64_t)label.length, LABEL_SHOWN);
}

void play_linker_add(struct play_linker *linker, struct job *job,
		     const struct request_record *record,
		     const struct request_source *source)
{
	struct arena *arena = &linker->arena;
	struct play_line line = { .job = job };
	struct error place; /* too large to zero for each line */

	place.file[0] = '\0';
	place.line = 0;
	request_source_blame(source, &place);
	line.file = arena_string(arena, place.file);
	line.number = place.line;
	line.after.count = record->after.count;
	line.after.items =
		arena_copy(arena, record->after.items,
			   line.after.count * sizeof(*line.after.items));
	for (size_t i = 0; i < line.after.count; i++) {
		struct label *id = &line.after.items[i].id;

		id->json = arena_copy(arena, id->json, id->length);
	}
	VECTOR_PUSH(linker->lines, line);
}

bool play_linker_blame(const struct play_linker *linker, const struct job *job,
		       struct error *error)
{
	const struct play_line *line = &linker->lines.items[job->turn];

	return error_at(error, line->file, line->number);
}

static void add_name(struct hash_table *names, struct label label,
		     struct job *job, struct arena *arena)
{
	struct name *name = arena_alloc(arena, sizeof(*name));

	*name = (struct name){ .label = label, .job = job };
	hash_insert(names, &name->node, hash_bytes(label.json, label.length));
}

/*
 * Returns the play's names of one kind. They are listed only once they are
 * needed, as most plays use one kind alone.
 */
static const struct hash_table *
names_of(struct play_linker *linker, struct names *names, enum name_kind kind)
{
	struct hash_table *table = &names->tables[kind];

	if (names->listed[kind])
		return table;
	names->listed[kind] = true;
	for (size_t i = 0; i < linker->lines.count; i++) {
		struct job *job = linker->lines.items[i].job;
		struct label label = job->request_id;

		if (kind == NAME_ID) {
			label.json = arena_printf(&linker->arena, "%" PRId64,
						  job->id);
			label.length = strlen(label.json);
		}
		if (label.length)
			add_name(table, label, job, &linker->arena);
	}
	return table;
}

/* Returns the one job that has this id, or sets the error and returns NULL. */
static struct job *find_job(struct play_linker *linker, struct names *names,
			    struct label id, struct error *error)
{
	uint64_t hash = hash_bytes(id.json, id.length);
	struct job *found = NULL;

	for (enum name_kind kind = 0; !found && kind < NAME_KINDS; kind++) {
		const struct hash_table *table = names_of(linker, names, kind);

		for (struct hash_node *node = hash_first(table, hash); node;
		     node = hash_next(node)) {
			const struct name *name =
				CONTAINER_OF(node, struct name, node);

			if (!label_equal(name->label, id))
				continue;
			if (found) {
				error_key(error, "id",
					  "several requests of this play have "
					  "the id %.*s",
					  shown_length(id), id.json);
				error_hint(error, "give each its own");
				return NULL;
			}
			found = name->job;
		}
	}
	if (!found) {
		error_key(error, "id",
			  "no request of this play has the id %.*s",
			  shown_length(id), id.json);
		error_hint(error, "name a request_id or an id among the "
				  "adjacent lines with this play_id");
	}
	return found;
}

static bool link_line(struct play_linker *linker, const struct play_line *line,
		      struct names *names, struct error *error)
{
	for (size_t i = 0; i < line->after.count; i++) {
		const struct dependency_record *after = &line->after.items[i];
		struct job *earlier = find_job(linker, names, after->id, error);

		if (!earlier) {
			error_under_index(error, i);
			error_under(error, "after");
			return error_at(error, line->file, line->number);
		}
		job_wait_for(line->job, earlier,
			     after->on == TRIGGER_DISPATCH ? WAIT_DISPATCH
							   : WAIT_END,
			     max64(after->delay_ns, 0));
	}
	return true;
}

/*
 * Leaves unmet above 0 on just the lines that could never be sent. This is
 * Kahn's algorithm.
 */
static void rehearse(struct play_linker *linker)
{
	struct play_line *lines = linker->lines.items;
	struct play_line *ready = NULL;

	for (size_t i = 0; i < linker->lines.count; i++) {
		lines[i].unmet = lines[i].job->unmet;
		if (lines[i].unmet)
			continue;
		lines[i].next_ready = ready;
		ready = &lines[i];
	}
	while (ready) {
		const struct successor *successor = ready->job->successors;

		ready = ready->next_ready;
		for (; successor; successor = successor->next) {
			struct play_line *line = &lines[successor->job->turn];

			if (--line->unmet)
				continue;
			line->next_ready = ready;
			ready = line;
		}
	}
}

/* Returns the first line of some cycle, or NULL if there is no cycle. */
static const struct play_line *find_cycle(struct play_linker *linker)
{
	struct play_line *lines = linker->lines.items;
	const struct play_line *stuck = NULL;

	rehearse(linker);
	for (size_t i = 0; i < linker->lines.count; i++) {
		if (!lines[i].unmet)
			continue;
		stuck = &lines[i];
		for (const struct successor *successor = stuck->job->successors;
		     successor; successor = successor->next)
			lines[successor->job->turn].blocker = &lines[i];
	}
	if (!stuck)
		return NULL;
	/* It may only follow a cycle, but a long enough walk back is in one. */
	for (size_t i = 0; i < linker->lines.count; i++)
		stuck = stuck->blocker;

	/* The first line waits for a later one, so it has an `after`. */
	const struct play_line *first = stuck;

	for (const struct play_line *line = stuck->blocker; line != stuck;
	     line = line->blocker)
		if (line < first)
			first = line;
	return first;
}

static bool check_cycles(struct play_linker *linker, struct error *error)
{
	const struct play_line *line = find_cycle(linker);

	if (!line)
		return true;
	if (line->blocker == line)
		error_key(error, "after",
			  "a cycle: the request waits for itself");
	else
		error_key(error, "after",
			  "a cycle: the request waits for that of line %zu, "
			  "which in turn depends on it",
			  line->blocker->number);
	error_hint(error, "remove one dependency of the cycle");
	return error_at(error, line->file, line->number);
}

bool play_linker_link(struct play_linker *linker, struct error *error)
{
	struct names names = { 0 };
	bool ok = true;

	for (size_t i = 0; ok && i < linker->lines.count; i++)
		ok = link_line(linker, &linker->lines.items[i], &names, error);
	for (size_t kind = 0; kind < NAME_KINDS; kind++)
		hash_release(&names.tables[kind]);
	return ok && check_cycles(linker, error);
}

void play_linker_reset(struct play_linker *linker)
{
	linker->lines.count = 0;
	arena_reset(&linker->arena);
}

void play_linker_release(struct play_linker *linker)
{
	free(linker->lines.items);
	arena_release(&linker->arena);
}
