/*
 * This header is private to its folder. It says what the reader of one format
 * of agent trace provides, and declares the helpers that the readers share.
 * agent_trace.h explains the terms.
 */
#ifndef TRACE_AGENTS_READERS_H
#define TRACE_AGENTS_READERS_H

#include "trace/agents/timeline.h"

/* The state of one agent_trace_read(). */
struct reading {
	struct agent_trace *trace;
	const char *file; /* where the present JSON value starts */
	size_t line;
	size_t value_index; /* of that value in its file, from 0 */

	struct agents agents; /* of the formats that record only times */
	json_t *names;	      /* an object, for the reader's own index of ids */
	int64_t block_size;   /* as the trace has stated it, or UNSET */
	struct arena scratch; /* for the reader to use as it likes */

	/* What reading_keep_ids() last gave, and the ids that fit from its
	 * start. */
	struct id_list last_ids;
	size_t id_room;
};

struct agent_reader {
	enum trace_format format;
	bool several_files;  /* one trace may be spread over files */
	const char *ids_key; /* the key of its lists of hash ids, or NULL */

	/* Returns whether a file that opens with this object has the format. */
	bool (*recognises)(const json_t *first);

	/* Takes in one JSON object. The caller locates an error. */
	bool (*read)(struct reading *reading, const json_t *object,
		     struct error *error);

	/*
	 * Runs after the last file, and leaves each request with its task, its
	 * arrival and its dependencies. It locates its own errors. May be NULL.
	 */
	bool (*finish)(struct reading *reading, struct error *error);
};

extern const struct agent_reader applied_compute_reader, dynamo_reader,
	agentic_mooncake_reader, weka_reader;

/*
 * Appends a request, as a task of its own at the present file and line, and
 * returns it. The pointer is valid until the next call. object is the JSON that
 * describes the request, and may name its model.
 */
struct agent_request *reading_add(struct reading *reading,
				  const struct request_record *request,
				  const json_t *object);

/*
 * Returns a copy of a prompt's hash ids in the trace's arena, which must not be
 * changed. If they continue the last ones, as a conversation's do, the two
 * share their memory.
 */
struct id_list reading_keep_ids(struct reading *reading, struct id_list ids);

/*
 * Returns whether the JSON object of a request meets source.where, and counts
 * the request if it does not.
 */
bool reading_selects(struct reading *reading, const json_t *object);

/* Returns the index that an object of ids holds for the id, or UNSET. */
int64_t names_find(const json_t *names, struct label id);

/* Makes an object of ids hold this index for the id. */
void names_set(json_t *names, struct label id, size_t index);

/*
 * Fills names, an empty object, with the index of each request by its
 * request_id. Fails with a located error if two requests share one.
 */
bool names_of_requests(json_t *names, const struct agent_trace *trace,
		       struct error *error);

/* Reads a JSON number of seconds as nanoseconds. The caller adds the key. */
bool read_seconds(const json_t *value, int64_t *ns, struct error *error);

#endif
