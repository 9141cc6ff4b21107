/*
 * This header declares the steps of import_read(), which turns a recorded trace
 * into requests. It is private to this folder. A trace is a log of requests,
 * and a row is one request in it. import_table() or import_requests() reads the
 * rows. import_find_sessions(), import_cut_window() and import_arrange() then
 * put them in order. A session is a conversation of several requests.
 *
 * Wherever there are notes, they are a JSON array to which a step appends what
 * the user should know. A source parameter holds the user's settings for the
 * trace, such as its format and the names of its columns.
 */
#ifndef TRACE_IMPORT_IMPORTERS_H
#define TRACE_IMPORT_IMPORTERS_H

#include "io/data_path.h"
#include "trace/import/import.h"
#include "trace/import/trace_table.h"
#include "trace/import/window.h"

/*
 * Appends a row to the import for each request in an open table of CSV or JSON
 * lines. It fails at the first bad row, and may cut the window itself.
 */
bool import_table(struct import *import, struct trace_table *table,
		  const struct source *source, json_t *notes,
		  struct error *error);

/*
 * Appends a row to the import for each of aisim's own request lines in the
 * input. It fails at the first bad line, or if the input holds the requests of
 * more than one simulated run.
 */
bool import_requests(struct import *import, struct input *input,
		     const struct source *source, json_t *notes,
		     struct error *error);

/*
 * Fills the import from an agent trace, whose format is in import->format. The
 * input is the first of the files, opened. The rows are then ready to replay,
 * and need none of the steps below. An error has its file.
 */
bool import_agents(struct import *import, struct input *input,
		   struct paths files, const struct traffic *traffic,
		   json_t *notes, struct error *error);

/*
 * Returns the files of a trace, at least one: the source's paths, with each
 * folder replaced by its JSON files in the order of their names, unless the
 * format is that of a table. Their names last as long as the arena and the
 * source. The caller frees the items.
 */
struct paths import_list_files(const struct source *source,
			       struct arena *arena);

/* Appends a copy of the request, marked with the input's present line. */
void import_add(struct import *import, const struct request_record *request,
		const struct input *input);

/*
 * Adds rows, a number of rows that were left out, to import->dropped_rows, and
 * appends the note "dropped N rows" followed by the text why. If rows is 0, it
 * does nothing.
 */
void import_note_dropped(struct import *import, size_t rows, const char *why,
			 json_t *notes);

/*
 * Records that the import holds only the rows of this window, and remarks on
 * where a peak was found and on how many rows lay outside.
 */
void import_note_window(struct import *import, const struct source *source,
			const struct window *window, size_t rows_outside,
			json_t *notes);

/*
 * Moves a time, unless it is UNSET, to count from origin_ns, and divides it by
 * the speed-up. It fails if the result is past the end of simulated time.
 */
bool import_rescale(int64_t *ns, int64_t origin_ns, double speedup,
		    struct error *error);

/* Remarks that so many rows are earlier than the row above, unless none is. */
void import_note_disorder(size_t rows, json_t *notes);

/* Sets the error for a row without a time. cure ends the hint's sentence. */
bool import_refuse_untimed(size_t line, const char *cure, struct error *error);

/*
 * Takes the session id from the rows of each session in which every row has a
 * time and none a delay, so that each arrives when it was recorded.
 */
void import_part_timed_sessions(struct import *import);

/*
 * The three steps below run in this order, once all rows are read. Their errors
 * may have a line, and the caller adds the file.
 */

/* Gives each row the line and the time of its session's first row. */
void import_find_sessions(struct import *import);

/*
 * Drops the rows outside the source's window or peak. A session
 * stays or goes as a whole, by the time of its first row, and warm-up requests
 * always stay. It fails if no request arrives in the window, or if any other
 * session has no time.
 */
bool import_cut_window(struct import *import, const struct source *source,
		       json_t *notes, struct error *error);

/*
 * Sorts and checks the rows, and gives its index as an id to each that has
 * none. Under LOAD_CONCURRENCY, sessions keep the file's order. Under any other
 * load they are sorted by time, and their times are moved to start at 0 and
 * divided by load->speedup. Such a load is refused if the dates lack seconds.
 */
bool import_arrange(struct import *import, const struct load *load,
		    json_t *notes, struct error *error);

/*
 * Moves each row to a random time within its second, and keeps their order. The
 * rows must be sorted by time, and none may wait for another. The trace's very
 * first row stays at origin_ns. The first batch adds a warning to the import,
 * and to notes.
 */
void import_spread_seconds(struct import *import, json_t *notes);

#endif
