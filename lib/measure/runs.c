#include "measure/runs.h"

#include <strings.h>

#include "base/csv.h"
#include "base/suggest.h"
#include "record/stream.h"
#include "report/measured.h"
#include "report/report.h"

enum {
	FOLDS_MAX = 10
};

/* Ratios between what was measured and what is predicted. */
static const double same_load = 1.02;
static const double same_length = 1.1;
static const double other_length = 1.5;

/* False if either is unknown. */
static bool differ(double a, double b, double ratio)
{
	return a > b * ratio || b > a * ratio;
}

bool runs_excuse(struct runs *runs, struct error *error)
{
	if (!runs->skip_failed || error->status != STATUS_BAD_INPUT)
		return false;
	json_say(runs->notes, "left out: %s: %s%s%s", error->file, error->key,
		 *error->key ? ": " : "", error->message);
	*error = (struct error){ 0 };
	return true;
}

static bool has_figures(const struct run *run)
{
	for (size_t i = 0; i < FIGURES; i++)
		if (!isnan(run->measured.figures[i]))
			return true;
	return false;
}

static bool check_load(const struct run *run, const json_t *report,
		       struct error *error)
{
	const struct traffic *traffic = &run->prediction.config.traffic;
	const json_t *load = json_at(report, "config.traffic.load");
	double rate = json_number_at(load, "requests_per_second");
	double clients = json_number_at(load, "concurrency");
	bool closed = traffic->load.type == LOAD_CONCURRENCY;

	if (traffic->load.type == LOAD_TRACE_TIMESTAMPS)
		return true;
	if (rate > 0 &&
	    (closed || differ(rate, traffic_rate(traffic), same_load)))
		error_set(error, "measured at %g requests a second", rate);
	else if (clients > 0 &&
		 (!closed ||
		  differ(clients, (double)traffic_slots(traffic), same_load)))
		error_set(error, "measured at a concurrency of %g", clients);
	else
		return true;
	return error_hint(error,
			  "%s has another traffic.load; give each load a "
			  "prediction and a result file of its own",
			  run->prediction.path);
}

static bool add_report(struct runs *runs, struct run run, const json_t *report,
		       struct error *error)
{
	const json_t *warnings = json_at(report, "warnings");

	if (!report_is_measured(report)) {
		error_set(error, "this report is simulated, not measured");
		return error_hint(error, "give the benchmark client's file");
	}
	run.measured = reading_of(json_at(report, "metrics"));
	if (!has_figures(&run)) {
		error_set(error, "the benchmark has no mean TTFT, TPOT or "
				 "throughput");
		error_hint(error, "run it again, or pass --skip-failed");
		error_at(error, run.file, run.line);
		return runs_excuse(runs, error);
	}
	if (!check_load(&run, report, error))
		return false;
	for (size_t i = 0; i < json_array_size(warnings); i++)
		json_say(runs->notes, "%s: %s", run.file,
			 json_string_value(json_array_get(warnings, i)));
	VECTOR_PUSH(*runs, run);
	return true;
}

static bool is_report(struct line line)
{
	struct error not_json;
	json_t *value = json_parse(line.text, line.length, &not_json);
	bool is = strcmp(json_text_at(value, "type"), "report") == 0;

	json_decref(value);
	return is;
}

static bool read_reports(struct runs *runs, struct run run, struct input *input,
			 struct error *error)
{
	struct stream *stream = stream_from_input(input);
	const struct record *record;
	bool ok;

	while ((ok = stream_next(stream, &record, error)) && record) {
		run.line = input_line_number(input);
		ok = record->type == RECORD_REPORT
			     ? report_check(record->json, error) &&
				       add_report(runs, run, record->json,
						  error)
			     : error_set(error, "expected only report lines");
		if (!ok)
			break;
	}
	stream_close(stream);
	return ok || input_locate(input, error);
}

static bool read_benchmarks(struct runs *runs, struct run run,
			    struct input *input, struct error *error)
{
	json_t *reports = json_array();
	enum read_result result = measured_read(input, reports, error);
	bool ok = result == READ_OK;

	if (result == READ_END) {
		error_set(error, "not a benchmark's results");
		error_hint(error, "give " MEASURED_FORMATS
				  "; a prediction's name ends in .yaml");
	}
	for (size_t i = 0; ok && i < json_array_size(reports); i++)
		ok = add_report(runs, run, json_array_get(reports, i), error);
	json_decref(reports);
	return ok || error_at(error, run.file, 0);
}

/* Reports may follow a client's results, as they may for aisim-score. */
static bool read_results(struct runs *runs, struct run run, const char *path,
			 struct error *error)
{
	struct input *input = input_open(path, error);
	struct line line;

	if (!input)
		return false;
	run.file = input_path_name(path);

	enum read_result result = input_line(input, &line, error);
	bool ok = result != READ_FAILED;
	bool is_clients = result != READ_OK || !is_report(line);

	if (result == READ_OK)
		input_unread(input);
	ok = ok && (!is_clients || read_benchmarks(runs, run, input, error)) &&
	     read_reports(runs, run, input, error);
	input_close(input);
	return ok;
}

static bool is_prediction(const char *path)
{
	const char *suffix = strrchr(path, '.');

	return suffix && (strcasecmp(suffix, ".yaml") == 0 ||
			  strcasecmp(suffix, ".yml") == 0);
}

/* The paths are a prediction's, then those of its results. */
static bool read_prediction(struct runs *runs, const char *const *paths,
			    size_t count, struct error *error)
{
	struct run run = { .weight = 1 };

	if (!is_prediction(*paths) || count == 1) {
		error_set(error, is_prediction(*paths)
					 ? "no result follows this prediction"
					 : "no prediction comes before this");
		error_hint(error, "give each RUN.yaml, then the results that "
				  "measured it");
		return error_at(error, input_path_name(*paths), 0);
	}
	if (!prediction_read(&run.prediction, *paths, &runs->catalog,
			     runs->notes, error))
		return runs_excuse(runs, error);
	for (size_t i = 1; i < count; i++)
		if (!read_results(runs, run, paths[i], error))
			return false;
	return true;
}

bool runs_read_files(struct runs *runs, const char *const *paths, size_t count,
		     struct error *error)
{
	for (size_t first = 0, end; first < count; first = end) {
		for (end = first + 1;
		     end < count && !is_prediction(paths[end]);)
			end++;
		if (!read_prediction(runs, paths + first, end - first, error))
			return false;
	}
	return true;
}

/* The figures' columns come first. */
enum {
	COLUMN_PREDICTION = FIGURES,
	COLUMN_GROUP,
	COLUMN_WEIGHT,
	COLUMNS
};

struct sheet {
	struct runs *runs;
	const char *path;
	struct csv csv;
	int columns[COLUMNS];
};

static const char *column_name(size_t column)
{
	static const char *const others[] = { "prediction", "group", "weight" };

	return column < FIGURES ? figure_names[column].column
				: others[column - FIGURES];
}

static bool check_column(const struct sheet *sheet, int index,
			 struct error *error)
{
	const char *name = sheet->csv.header.cells.items[index];
	struct suggestion nearest = { name };

	for (size_t i = 0; i < COLUMNS; i++) {
		if (sheet->columns[i] == index)
			return true;
		if (strcasecmp(name, column_name(i)) == 0) {
			error_key(error, name, "two columns have this name");
			return error_hint(error, "remove one");
		}
		if (sheet->columns[i] < 0)
			suggest_offer(&nearest, column_name(i));
	}
	if (nearest.best)
		json_say(sheet->runs->notes,
			 "%s: the column '%s' is not read; did you mean '%s'?",
			 sheet->path, name, nearest.best);
	else if (*name)
		json_say(sheet->runs->notes, "%s: the column '%s' is not read",
			 sheet->path, name);
	return true;
}

static bool find_columns(struct sheet *sheet, struct error *error)
{
	bool has_figure = false;

	for (size_t i = 0; i < COLUMNS; i++) {
		sheet->columns[i] = csv_column(&sheet->csv, column_name(i));
		has_figure |= i < FIGURES && sheet->columns[i] >= 0;
	}
	for (size_t i = 0; i < sheet->csv.header.cells.count; i++)
		if (!check_column(sheet, (int)i, error))
			return false;
	if (has_figure && sheet->columns[COLUMN_PREDICTION] >= 0)
		return true;
	error_set(error, "the header has no column of %s",
		  has_figure ? "predictions" : "measured figures");
	return error_hint(error,
			  "for example: prediction,group,ttft_ms,tpot_ms,"
			  "request_throughput");
}

/* An empty cell leaves the number alone. */
static bool read_positive(const struct sheet *sheet, size_t column,
			  double *number, struct error *error)
{
	const char *text = csv_text(&sheet->csv, sheet->columns[column]);

	if (!*text ||
	    (csv_number(&sheet->csv, sheet->columns[column], number, error) &&
	     *number >= 1e-9 && *number <= 1e9))
		return true;
	error_key(error, column_name(column),
		  "expected a number from 1e-9 to 1e9, got '%s'", text);
	return error_hint(error,
			  "write it as in 1234.5, or leave the cell empty");
}

static const char *beside(const char *file, const char *path,
			  struct arena *arena)
{
	const char *slash = strrchr(file, '/');

	return arena_printf(arena, "%.*s%s",
			    slash && *path != '/' ? (int)(slash + 1 - file) : 0,
			    file, path);
}

static bool read_row(const struct sheet *sheet, struct error *error)
{
	struct runs *runs = sheet->runs;
	struct arena *arena = &runs->catalog.arena;
	const struct csv *csv = &sheet->csv;
	const char *path = csv_text(csv, sheet->columns[COLUMN_PREDICTION]);
	const char *group = csv_text(csv, sheet->columns[COLUMN_GROUP]);
	struct run run = { .measured = reading_of(NULL),
			   .weight = 1,
			   .group_name =
				   *group ? arena_string(arena, group) : NULL,
			   .file = sheet->path,
			   .line = input_line_number(csv->input) };

	for (size_t i = 0; i < FIGURES; i++)
		if (!read_positive(sheet, i, &run.measured.figures[i], error))
			return false;
	if (!read_positive(sheet, COLUMN_WEIGHT, &run.weight, error))
		return false;
	if (!*path || !has_figures(&run)) {
		error_set(error, "the row has no %s",
			  *path ? "measured figure" : "prediction");
		return error_hint(error, "complete the row, or remove it");
	}
	if (!prediction_read(&run.prediction, beside(sheet->path, path, arena),
			     &runs->catalog, runs->notes, error)) {
		input_locate(csv->input, error);
		return runs_excuse(runs, error);
	}
	VECTOR_PUSH(*runs, run);
	return true;
}

bool runs_read_table(struct runs *runs, const char *path, struct error *error)
{
	struct input *input = input_open(path, error);
	struct sheet sheet = { runs, input_path_name(path) };
	enum read_result result = READ_FAILED;

	if (!input)
		return false;
	if (csv_start(&sheet.csv, input, error) && find_columns(&sheet, error))
		do
			result = csv_next(&sheet.csv, error);
		while (result == READ_OK && read_row(&sheet, error));

	bool ok = result == READ_END || input_locate(input, error);

	csv_release(&sheet.csv);
	input_close(input);
	return ok;
}

static bool check_length(const struct run *run, const char *what,
			 double measured, double replayed, double most,
			 json_t *notes, struct error *error)
{
	if (!differ(measured, replayed, same_length))
		return true;

	struct error doubt;

	error_set(&doubt,
		  "its %s have a mean of %.0f tokens, and those of %s %.0f",
		  what, measured, run->prediction.path, replayed);
	if (!differ(measured, replayed, most)) {
		json_say(notes, "%s: %s", run->file, doubt.message);
		return true;
	}
	*error = doubt;
	error_hint(error, "make traffic.source describe what was sent");
	return error_at(error, run->file, run->line);
}

bool run_check_reading(const struct run *run, const struct reading *replayed,
		       json_t *notes, struct error *error)
{
	const struct reading *measured = &run->measured;
	/* Only some clients count the tokens of images. */
	bool has_images = run->prediction.config.traffic.source.images;

	if (!check_length(run, "prompts", measured->input_tokens,
			  replayed->input_tokens,
			  has_images ? INFINITY : other_length, notes, error) ||
	    !check_length(run, "replies", measured->output_tokens,
			  replayed->output_tokens, other_length, notes, error))
		return false;
	for (size_t i = 0; i < FIGURES; i++) {
		if (isnan(measured->figures[i]) || !isnan(replayed->figures[i]))
			continue;
		error_set(error, "%s was measured, but %s predicts none",
			  figure_names[i].title, run->prediction.path);
		error_hint(error, "make traffic.source describe what was sent");
		return error_at(error, run->file, run->line);
	}
	return true;
}

/* Numbers names in the order that they first come. */
static size_t number_of(json_t *numbers, const char *name)
{
	if (!json_object_get(numbers, name))
		json_put(numbers, name,
			 json_integer((json_int_t)json_object_size(numbers)));
	return (size_t)json_integer_value(json_object_get(numbers, name));
}

void runs_group(struct runs *runs)
{
	json_t *files = json_object();
	json_t *groups = json_object();
	struct run *end = runs->items + runs->count;

	for (const struct run *run = runs->items; run < end; run++)
		if (!run->group_name)
			number_of(files, run->prediction.path);
	for (struct run *run = runs->items; run < end; run++) {
		const char *path = run->prediction.path;

		if (!run->group_name)
			run->group_name =
				json_object_size(files) <= FOLDS_MAX
					? path
					: arena_printf(
						  &runs->catalog.arena,
						  "fold-%zu",
						  number_of(files, path) %
								  FOLDS_MAX +
							  1);
		run->group = number_of(groups, run->group_name);
		if (run->group == runs->groups.count)
			VECTOR_PUSH(runs->groups, run->group_name);
	}
	json_decref(groups);
	json_decref(files);
}

void runs_release(struct runs *runs)
{
	free(runs->items);
	free(runs->groups.items);
	catalog_release(&runs->catalog);
}
