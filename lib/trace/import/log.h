/*
 * A log holds the rows of a table between their reading and their import. No
 * row can be judged before the last is read, since that may be the earliest, or
 * may show how to read the dates. The rows wait in a spool, so that only those
 * of the user's window ever take memory.
 */
#ifndef TRACE_IMPORT_LOG_H
#define TRACE_IMPORT_LOG_H

#include "io/spool.h"
#include "trace/import/batches.h"
#include "trace/import/calendar.h"
#include "trace/import/import.h"

/* What becomes of a row. All but the first are reasons to drop it. */
enum verdict {
	ROW_REQUEST,
	ROW_FAILED,
	ROW_UNCOUNTED, /* it lacks a count of tokens */
	ROW_EMPTY,     /* its prompt has no tokens */
	ROW_ANSWERED,  /* from the gateway's own cache, so no server saw it */
	ROW_REPEATED,  /* another span of the same call came first */
	ROW_VERDICTS
};

/* The numbers of a row. Any that it lacks is UNSET. */
struct log_row {
	int64_t arrival_ns[DATE_ORDERS];
	int64_t delay_ns, ttft_ns, e2e_latency_ns;
	size_t line;
	int32_t input_tokens, output_tokens, cached_tokens, images;
	int32_t model; /* from log_model() */
	enum verdict verdict;

	/* The lengths of the members of its struct log_names. */
	uint32_t request_id_bytes, session_id_bytes, hash_ids;
};

/* The parts of a row that vary in length. */
struct log_names {
	struct label request_id, session_id;
	struct id_list hash_ids;
};

/* Set the first three members, and zero the rest, which callers only read. */
struct log {
	struct import *import;
	int64_t block_size; /* the tokens for each hash id */
	bool turns_wait;    /* as in struct format_description */

	struct spool spool;
	size_t requests;
	int64_t first_ns[DATE_ORDERS]; /* the earliest of their times, or 0 */
	size_t timed_requests;
	bool has_waiting_turn;
	bool needs_checks;     /* some request could still be refused */
	json_t *model_indexes; /* into import->models, by name */

	/* log_import() sets these. */
	enum date_order order;
	bool in_batches;
	struct batches batches;
	struct arena batch_arena; /* holds what one batch's requests point to */
};

/* Returns the number that stands for a model's name, or UNSET for NULL. */
int32_t log_model(struct log *log, const char *name);

/* Appends a copy of a row, and sets its lengths from the names. */
void log_add(struct log *log, struct log_row *row,
	     const struct log_names *names);

/*
 * Moves the requests of the source's window into the import, with their dates
 * read in this order. It counts the rows that it drops, and adds remarks on
 * them to notes, a JSON array. An error may have a line, and the caller adds
 * the file.
 *
 * A request that arrives at its own recorded time loses its session id. If any
 * turn waits for another instead, all requests are moved, and the window is
 * left to import_cut_window().
 */
bool log_import(struct log *log, const struct source *source,
		enum date_order order, json_t *notes, struct error *error);

/*
 * If log_import() has set log->in_batches, it has moved only the earliest
 * requests. This replaces the import's rows with the next ones, or with none at
 * the end. It fails only if the spool does.
 */
bool log_next_batch(struct log *log, struct error *error);

/*
 * Sorts import->models by their requests, and drops those that have none. If
 * several remain, it adds a warning to the import and to notes.
 */
void log_rank_models(struct import *import, json_t *notes);

/* Frees the log's memory and its spool, but not the import. */
void log_release(struct log *log);

#endif
