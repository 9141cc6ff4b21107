#include "score/render/sheet.h"

#include <math.h>
#include <stdio.h>

#include "io/csv.h"
#include "score/decision/figures.h"

enum {
	BAR_LENGTH = 30
};

struct grouped figure_text(double value, enum cell_style style)
{
	struct grouped figure = { "-" };

	if (style == CELL_RANK) {
		if (isfinite(value))
			snprintf(figure.text, sizeof(figure.text), "%.15g",
				 value);
		return figure;
	}
	if (style == CELL_WHOLE)
		return figure_whole(value);
	if (style == CELL_FIGURE || style == CELL_SCORE)
		return figure_rounded(style == CELL_SCORE ? fabs(value)
							  : value);
	return style == CELL_CHANGE ? figure_change(value)
				    : figure_share(value);
}

const char *figure_caption(enum metric metric)
{
	const struct metric_info *info = metric_info(metric);

	return *info->unit ? info->unit : info->title;
}

static const char *title_of(const struct sheet_column *column)
{
	if (column->title)
		return column->title;
	return figure_caption(column->key.metric);
}

static json_t *bar_of(double share)
{
	struct buffer bar = { 0 };

	for (int i = 0; i < BAR_LENGTH && i + 0.5 <= share * BAR_LENGTH; i++)
		buffer_puts(&bar, "█");
	return json_take_text(&bar);
}

static json_t *text_of(const json_t *row, const struct sheet_column *column)
{
	const char *key = row_key_text(column->key);
	json_t *value = json_at(row, key);
	double figure = json_number_at(row, key);

	if (column->style == CELL_TEXT)
		return json_is_string(value) ? json_incref(value)
					     : json_string("");
	if (column->style == CELL_BAR)
		return bar_of(figure);
	return json_string(figure_text(figure, column->style).text);
}

static json_t *cell_of(const json_t *row, const struct sheet_column *column)
{
	const char *key = row_key_text(column->key);
	json_t *cell = json_object();
	double value = json_number_at(row, key);

	json_put(cell, "text", text_of(row, column));
	if (isnan(value))
		return cell;

	double versus = row_annotation(row, VERSUS, key);
	double low = row_annotation(row, LOW, key);

	json_put(cell, "value",
		 json_real(column->style == CELL_SCORE ? fabs(value) : value));
	if (!isnan(versus))
		json_put(cell, "versus",
			 json_string(figure_text(versus, CELL_CHANGE).text));
	if (!isnan(low))
		json_put(
			cell, "range",
			json_sprintf("%s to %s",
				     figure_text(low, column->style).text,
				     figure_text(row_annotation(row, HIGH, key),
						 column->style)
					     .text));
	return cell;
}

static bool varies(const json_t *rows, const char *key)
{
	const json_t *first = json_at(json_array_get(rows, 0), key);

	for (size_t i = 1; i < json_array_size(rows); i++) {
		const json_t *value = json_at(json_array_get(rows, i), key);

		if (value != first && !json_equal(value, first))
			return true;
	}
	return false;
}

static bool is_wanted(const struct sheet_column *column, const json_t *rows,
		      bool full_page)
{
	const char *key = row_key_text(column->key);

	if ((column->flags & COLUMN_IF_FULL_PAGE) && !full_page)
		return false;
	if (column->flags & COLUMN_IF_VARIED)
		return varies(rows, key);
	if (column->flags & COLUMN_IF_ANY)
		return json_at(json_array_get(rows, 0), key) ||
		       varies(rows, key);
	return true;
}

static json_t *head_of(const struct sheet_column *column)
{
	bool left = column->style == CELL_TEXT || column->style == CELL_BAR;
	json_t *head = json_pack("{s:s, s:s*, s:b}", "title", title_of(column),
				 "band", column->band, "left", left);

	if (column->flags & COLUMN_CAPTION)
		json_put(head, "caption", json_true());
	return head;
}

json_t *sheet_new(const json_t *rows, const struct sheet_column *const *columns,
		  bool full_page)
{
	VECTOR(const struct sheet_column *) wanted = { 0 };
	json_t *heads = json_array();
	json_t *lines = json_array();

	for (; *columns; columns++) {
		if (!is_wanted(*columns, rows, full_page))
			continue;
		VECTOR_PUSH(wanted, *columns);
		json_array_append_new(heads, head_of(*columns));
	}
	for (size_t i = 0; i < json_array_size(rows); i++) {
		const json_t *row = json_array_get(rows, i);
		json_t *cells = json_array();

		for (size_t k = 0; k < wanted.count; k++)
			json_array_append_new(cells,
					      cell_of(row, wanted.items[k]));
		json_array_append_new(
			lines, json_pack("{s:O*, s:O*, s:o}", "group",
					 json_at(row, "group"), "tone",
					 json_at(row, "tone"), "cells", cells));
	}
	free(wanted.items);
	return alloc_checked(
		json_pack("{s:o, s:o}", "columns", heads, "rows", lines));
}

static void put_value(struct buffer *out, const json_t *value)
{
	if (json_is_string(value))
		csv_put_text(out, json_string_value(value));
	else if (json_is_number(value) || json_is_boolean(value))
		json_write(out, value, JSON_LINE);
}

/*
 * Returns the names of the CSV's columns as the keys of an object, which keeps
 * them in order and without repeats.
 */
static json_t *csv_names(const json_t *rows, const char *const *keys,
			 const struct sheet_column *const *columns)
{
	static const char *const of_scenarios[] = { "scenario", "resized" };
	json_t *names = json_object();
	const char *name;
	json_t *value;

	for (; *keys; keys++)
		json_put(names, *keys, json_null());
	for (; columns && *columns; columns++)
		if ((*columns)->style != CELL_TEXT &&
		    !((*columns)->flags & COLUMN_UNFIXED))
			json_put(names, row_key_text((*columns)->key),
				 json_null());
	for (size_t i = 0; i < json_array_size(rows); i++)
		json_object_foreach(json_array_get(rows, i), name, value)
			if (json_is_number(value) &&
			    !json_object_get(names, name))
				json_put(names, name, json_null());
	for (size_t i = 0; i < json_array_size(rows); i++)
		for (size_t j = 0; j < COUNT_OF(of_scenarios); j++)
			if (json_at(json_array_get(rows, i), of_scenarios[j]))
				json_put(names, of_scenarios[j], json_null());
	/* This long text goes last, where it hides no figure. */
	if (json_object_get(json_array_get(rows, 0), "warnings"))
		json_put(names, "warnings", json_null());
	return names;
}

static bool is_plain_name(const char *name)
{
	return !name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_")];
}

void sheet_write_csv(struct buffer *out, const json_t *rows,
		     const char *const *keys,
		     const struct sheet_column *const *columns)
{
	json_t *names = csv_names(rows, keys, columns);
	const char *separator = "";
	const char *name;
	json_t *unused;

	json_object_foreach(names, name, unused) {
		buffer_puts(out, separator);
		if (is_plain_name(name))
			buffer_puts(out, name);
		else
			csv_put_text(out, name);
		separator = ",";
	}
	for (size_t i = 0; i < json_array_size(rows); i++) {
		separator = "\n";
		json_object_foreach(names, name, unused) {
			buffer_puts(out, separator);
			put_value(out, json_object_get(json_array_get(rows, i),
						       name));
			separator = ",";
		}
	}
	buffer_puts(out, "\n");
	json_decref(names);
}
