/* Runs from a CSV table, with their measured figures in its cells. */
#include "base/suggest.h"
#include "collect/calibrate/runs.h"
#include "io/named_row.h"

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

/* Names match in any letter case, and with spaces for underscores. */
static bool place_column(struct sheet *sheet, size_t index, struct error *error)
{
	const char *name = sheet->csv.header.cells.items[index];
	struct suggestion nearest = { name };

	for (size_t i = 0; i < COLUMNS; i++) {
		if (!names_alike(name, column_name(i))) {
			suggest_offer(&nearest, column_name(i));
		} else if (sheet->columns[i] == UNSET) {
			sheet->columns[i] = (int)index;
			return true;
		} else {
			error_key(error, name, "two columns have this name");
			return error_hint(error, "remove one");
		}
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

	for (size_t i = 0; i < COLUMNS; i++)
		sheet->columns[i] = UNSET;
	for (size_t i = 0; i < sheet->csv.header.cells.count; i++)
		if (!place_column(sheet, i, error))
			return false;
	for (size_t i = 0; i < FIGURES; i++)
		has_figure |= sheet->columns[i] != UNSET;
	if (has_figure && sheet->columns[COLUMN_PREDICTION] != UNSET)
		return true;
	error_set(error, "the header has no column of %s",
		  has_figure ? "predictions" : "measured figures");
	return error_hint(
		error, "the first line must be one such as "
		       "prediction,group,ttft_ms,tpot_ms,request_throughput");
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
	struct arena *arena = &runs->cache.arena;
	const struct csv *csv = &sheet->csv;
	const char *path = csv_text(csv, sheet->columns[COLUMN_PREDICTION]);
	const char *group = csv_text(csv, sheet->columns[COLUMN_GROUP]);
	struct measured_run run = {
		.measured = reading_of(NULL),
		.weight = 1,
		.group_name = *group ? arena_string(arena, group) : NULL,
		.file = sheet->path,
		.line = input_line_number(csv->input)
	};

	for (size_t i = 0; i < FIGURES; i++)
		if (!read_positive(sheet, i, &run.measured.figures[i], error))
			return false;
	if (!read_positive(sheet, COLUMN_WEIGHT, &run.weight, error))
		return false;
	if (!*path || !run_has_figures(&run)) {
		error_set(error, "the row has no %s",
			  *path ? "measured figure" : "prediction");
		return error_hint(error, "complete the row, or remove it");
	}
	if (!runs_predict(runs, &run, beside(sheet->path, path, arena),
			  error)) {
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
