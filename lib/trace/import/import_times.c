/*
 * These steps follow the reading of a trace. They decide which rows stay, in
 * what order, and when each arrives.
 */
#include "trace/import/importers.h"
#include "trace/import/notation.h"

void import_part_timed_sessions(struct import *import)
{
	json_t *waiting = json_object(); /* a set of session ids */

	for (size_t i = 0; i < import->rows.count; i++) {
		const struct request_record *request =
			&import->rows.items[i].request;
		struct label id = request->session_id;

		if (id.length && (request->delay_ns != UNSET ||
				  request->arrival_ns == UNSET))
			json_object_setn_new_nocheck(waiting, id.json,
						     id.length, json_true());
	}
	for (size_t i = 0; i < import->rows.count; i++) {
		struct label *id = &import->rows.items[i].request.session_id;

		if (id->length &&
		    !json_object_getn(waiting, id->json, id->length))
			*id = (struct label){ 0 };
	}
	json_decref(waiting);
}

void import_find_sessions(struct import *import)
{
	json_t *firsts = json_object(); /* each session's first row, by id */

	for (size_t i = 0; i < import->rows.count; i++) {
		struct import_row *row = &import->rows.items[i];
		struct label id = row->request.session_id;

		row->place = row->session_place = (uint32_t)i;
		row->session_ns = row->request.arrival_ns;
		if (!id.length)
			continue;

		const json_t *first =
			json_object_getn(firsts, id.json, id.length);

		if (first) {
			const struct import_row *opener =
				&import->rows.items[json_integer_value(first)];

			row->session_line = opener->line;
			row->session_place = opener->place;
			row->session_ns = opener->session_ns;
		} else {
			json_object_setn_new_nocheck(
				firsts, id.json, id.length,
				json_integer((json_int_t)i));
		}
	}
	json_decref(firsts);
}

bool import_refuse_untimed(size_t line, const char *cure, struct error *error)
{
	error_set(error, "the row has no time of arrival");
	error->line = line;
	return error_hint(
		error,
		"add one, name its column with --column arrival_ms=NAME (in "
		"YAML, traffic.source.columns: {arrival_ms: NAME}), or %s",
		cure);
}

/* Returns when the earliest session starts, or UNSET if none has a time. */
static int64_t first_arrival_ns(const struct import *import)
{
	int64_t first_ns = UNSET;

	for (size_t i = 0; i < import->rows.count; i++) {
		int64_t ns = import->rows.items[i].session_ns;

		if (ns != UNSET && (first_ns == UNSET || ns < first_ns))
			first_ns = ns;
	}
	return first_ns;
}

void import_note_window(struct import *import, const struct source *source,
			const struct window *window, size_t rows_outside,
			json_t *notes)
{
	import->is_cut = true;
	import->window_start_ns =
		max64(window->first_ns, window->from_ns) - window->first_ns;
	if (source->peak > 0)
		json_append_printf(
			notes,
			"the busiest %g s start %.3f s after the first request",
			source->peak,
			ms_from_ns(import->window_start_ns) / 1000);
	import_note_dropped(import, rows_outside, "outside the window", notes);
}

/* A later turn's tokens count when its session starts. */
static bool narrow_to_peak(const struct import *import,
			   const struct source *source, struct window *window,
			   struct error *error)
{
	struct peak_finder *finder = peak_finder_new();

	for (size_t i = 0; i < import->rows.count; i++) {
		const struct import_row *row = &import->rows.items[i];

		if (row->session_ns != UNSET &&
		    window_holds(window, row->session_ns))
			peak_finder_add(finder, row->session_ns,
					row->request.input_tokens +
						row->request.output_tokens);
	}

	bool ok = window_narrow(window, source, finder, error);

	peak_finder_free(finder);
	return ok;
}

bool import_cut_window(struct import *import, const struct source *source,
		       json_t *notes, struct error *error)
{
	struct window window = window_of(source, first_arrival_ns(import));
	int64_t last_ns = window.first_ns;
	size_t kept = 0;

	if (source->peak > 0 && !narrow_to_peak(import, source, &window, error))
		return false;
	for (size_t i = 0; i < import->rows.count; i++) {
		const struct import_row *row = &import->rows.items[i];

		if (row->session_ns == UNSET && !row->request.warmup)
			return import_refuse_untimed(
				row->line, "leave out the window", error);
		last_ns = max64(last_ns, row->session_ns);
		if (row->request.warmup ||
		    window_holds(&window, row->session_ns))
			import->rows.items[kept++] = *row;
	}
	import_note_window(import, source, &window, import->rows.count - kept,
			   notes);
	import->rows.count = kept;
	return first_arrival_ns(import) != UNSET ||
	       window_refuse_empty(&window, last_ns, error);
}

void import_note_disorder(size_t rows, json_t *notes)
{
	if (rows)
		json_append_printf(notes,
				   "sorted the rows by time, as %zu came "
				   "before the row above",
				   rows);
}

static void note_disorder(const struct import *import, json_t *notes)
{
	int64_t previous_ns = UNSET;
	size_t steps_back = 0;

	for (size_t i = 0; i < import->rows.count; i++) {
		const struct import_row *row = &import->rows.items[i];

		if (row->place != row->session_place ||
		    row->session_ns == UNSET)
			continue;
		if (row->session_ns < previous_ns)
			steps_back++;
		previous_ns = row->session_ns;
	}
	import_note_disorder(steps_back, notes);
}

/* What decides a row's order. Rows are too large to be quick to sort. */
struct sort_key {
	int64_t session_ns; /* warm-up rows have none, and so come first */
	uint32_t session_place, index;
};

static int by_key(const void *left, const void *right)
{
	const struct sort_key *a = left;
	const struct sort_key *b = right;

	if (a->session_ns != b->session_ns)
		return compare64(a->session_ns, b->session_ns);
	if (a->session_place != b->session_place)
		return compare64(a->session_place, b->session_place);
	return compare64(a->index, b->index);
}

/* Puts at each index the row that the key there names, following each cycle. */
static void permute(struct import_row *rows, struct sort_key *keys,
		    size_t count)
{
	for (size_t start = 0; start < count; start++) {
		if (keys[start].index == start)
			continue;

		struct import_row displaced = rows[start];

		for (size_t to = start; keys[to].index != to;) {
			size_t from = keys[to].index;

			rows[to] = from == start ? displaced : rows[from];
			keys[to].index = (uint32_t)to;
			to = from;
		}
	}
}

/* Brings each session's turns together, and may order sessions by time. */
static void sort_rows(struct import *import, bool by_time)
{
	size_t count = import->rows.count;
	struct sort_key *keys = xcalloc(count, sizeof(*keys));
	bool sorted = true;

	for (size_t i = 0; i < count; i++) {
		const struct import_row *row = &import->rows.items[i];

		keys[i] = (struct sort_key){
			.session_ns = by_time ? row->session_ns : 0,
			.session_place = row->session_place,
			.index = (uint32_t)i,
		};
		if (i && by_key(&keys[i - 1], &keys[i]) > 0)
			sorted = false;
	}
	if (!sorted) {
		qsort(keys, count, sizeof(*keys), by_key);
		permute(import->rows.items, keys, count);
	}
	free(keys);
}

/*
 * Turns a later turn's timestamp into a delay, unless it has one. In a delta
 * format, a row holds only what the turn adds to its session's history.
 */
static bool link_turn(struct request_record *request, int64_t previous_ns,
		      bool delta, struct error *error)
{
	if (request->delay_ns == UNSET && request->arrival_ns != UNSET) {
		if (previous_ns == UNSET) {
			error_set(error, "this turn has a timestamp, but the "
					 "one before it has none");
			return error_hint(error, "give this one a delay");
		}
		if (request->arrival_ns < previous_ns) {
			error_set(error, "this turn is stamped earlier than "
					 "the one before it");
			return error_hint(error, "put a session's rows in "
						 "order, or give each a delay");
		}
		request->delay_ns = request->arrival_ns - previous_ns;
	}
	request->arrival_ns = UNSET;
	if (delta)
		request->extends = true;
	return true;
}

/* How a trace's timestamps become the times of a run. */
struct pace {
	bool timed;	   /* false drops the arrival times */
	int64_t origin_ns; /* the timestamp that becomes time 0 */
	double speedup;
};

bool import_rescale(int64_t *ns, int64_t origin_ns, double speedup,
		    struct error *error)
{
	if (*ns == UNSET)
		return true;
	*ns = max64(0, *ns - origin_ns);
	if ((double)*ns / speedup > (double)TIME_MAX_NS) {
		error_limit(error, "at this speedup the time is past %lld ms",
			    (long long)TIME_MAX_MS);
		return error_hint(
			error,
			"raise the speedup, or keep a window of the trace");
	}
	if (speedup != 1)
		*ns = llround((double)*ns / speedup);
	return true;
}

static bool place_in_time(struct import_row *row, const struct pace *pace,
			  struct error *error)
{
	struct request_record *request = &row->request;

	if (!pace->timed) {
		request->arrival_ns = UNSET;
		return true;
	}
	if (row->session_ns == UNSET && !request->warmup &&
	    row->place == row->session_place)
		return import_refuse_untimed(
			row->line, "replay the trace under a concurrency",
			error);
	return import_rescale(&request->arrival_ns, pace->origin_ns,
			      pace->speedup, error) &&
	       import_rescale(&request->cancel_ns, pace->origin_ns,
			      pace->speedup, error) &&
	       import_rescale(&request->delay_ns, 0, pace->speedup, error);
}

static bool check_first_turn(const struct request_record *request,
			     struct error *error)
{
	if (request->delay_ns <= 0)
		return true;
	error_set(error, "the first row of a session has a delay");
	return error_hint(error, "only a later turn waits for a reply");
}

/* previous_ns is the timestamp that the row before this one had in the file. */
static bool arrange_row(struct import_row *row, int64_t previous_ns, bool delta,
			const struct pace *pace, struct error *error)
{
	struct request_record *request = &row->request;
	bool first = row->place == row->session_place;

	if (first && !check_first_turn(request, error))
		return false;
	if (!first && !link_turn(request, previous_ns, delta, error))
		return false;
	return request_record_check(request, error) &&
	       request_record_check_turn(request, first, error) &&
	       place_in_time(row, pace, error);
}

bool import_arrange(struct import *import, const struct load *load,
		    json_t *notes, struct error *error)
{
	if (!import->earlier_rows)
		import->origin_ns = first_arrival_ns(import);

	int64_t origin_ns = import->origin_ns;
	struct pace pace = {
		.timed = load->type != LOAD_CONCURRENCY &&
			 (origin_ns != UNSET || !import->for_stats),
		.origin_ns = origin_ns,
		.speedup = load->speedup == UNSET ? 1 : load->speedup,
	};
	bool delta = format_description_of(import->format)->extends;
	bool extended = false;
	bool stamped_turn = false;
	int64_t previous_ns = UNSET;

	if (pace.timed && import->lacks_seconds && !import->for_stats) {
		error_set(error, "the dates have no seconds, so each minute's "
				 "requests would arrive at once");
		return notation_ask_for_seconds(error);
	}
	if (pace.timed && !import->rest)
		note_disorder(import, notes);
	sort_rows(import, pace.timed);
	if (pace.timed && import->in_whole_seconds)
		import_spread_seconds(import, notes);
	for (size_t i = 0; i < import->rows.count; i++) {
		struct import_row *row = &import->rows.items[i];
		struct request_record *request = &row->request;
		int64_t stamp_ns = request->arrival_ns;

		if (row->place != row->session_place && stamp_ns != UNSET &&
		    request->delay_ns == UNSET)
			stamped_turn = true;
		if (!arrange_row(row, previous_ns, delta, &pace, error)) {
			error->line = row->line;
			return false;
		}
		previous_ns = stamp_ns;
		if (request->extends)
			extended = true;
		if (request->id == UNSET)
			request->id = (int64_t)(import->earlier_rows + i);
	}
	if (stamped_turn && format_description_of(import->format)->turns_wait)
		json_append_printf(notes,
				   "the gap between two turns' timestamps is "
				   "taken as a wait "
				   "after the reply; to keep the recorded "
				   "times, use the format jsonl");
	if (extended && import->format == TRACE_AIPERF)
		json_append_printf(
			notes,
			"as in AIPerf, a later turn's input is added to its "
			"history; if it includes that, use the format jsonl");
	return true;
}
