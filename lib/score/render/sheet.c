#include "score/render/sheet.h"

#include <math.h>
#include <stdio.h>

#include "io/csv.h"

enum {
	BAR_LENGTH = 30
};

static struct grouped rounded(double value)
{
	if (value > 0 && value < 0.1)
		return number_grouped(value, value < 0.001 ? 6 : 4);
	return number_grouped(value, (value < 100) + (value < 10));
}

struct grouped figure_text(double value, enum look look)
{
	bool is_percent = look == LOOK_SHARE || look == LOOK_CHANGE;
	struct grouped figure;

	if (!isfinite(is_percent ? 100 * value : value))
		return (struct grouped){ "-" };
	if (look == LOOK_RANK) {
		snprintf(figure.text, sizeof(figure.text), "%.15g", value);
		return figure;
	}
	if (look == LOOK_WHOLE)
		return number_grouped(value, 0);
	if (look == LOOK_FIGURE || look == LOOK_SCORE)
		return rounded(look == LOOK_SCORE ? fabs(value) : value);
	/* One failure in 10,000 must not round to none. */
	if (look == LOOK_SHARE && value > 0.999 && value < 1)
		value = 0.999;
	snprintf(figure.text, sizeof(figure.text), "%s%.40s%%",
		 look != LOOK_CHANGE ? ""
		 : value < 0	     ? "-"
				     : "+",
		 number_grouped(100 * fabs(value),
				look == LOOK_CHANGE || value != 1)
			 .text);
	return figure;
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
	json_t *value = json_at(row, column->key);
	double figure = json_number_at(row, column->key);

	if (column->look == LOOK_TEXT)
		return json_is_string(value) ? json_incref(value)
					     : json_string("");
	return column->look == LOOK_BAR
		       ? bar_of(figure)
		       : json_string(figure_text(figure, column->look).text);
}

static double aside(const json_t *row, const char *prefix,
		    const struct sheet_column *column)
{
	char key[96];

	snprintf(key, sizeof(key), "%s%s", prefix, column->key);
	return json_number_at(row, key);
}

static json_t *cell_of(const json_t *row, const struct sheet_column *column)
{
	json_t *cell = json_object();
	double value = json_number_at(row, column->key);

	json_put(cell, "text", text_of(row, column));
	if (isnan(value))
		return cell;

	double versus = aside(row, VERSUS, column);
	double low = aside(row, LOW, column);

	json_put(cell, "value",
		 json_real(column->look == LOOK_SCORE ? fabs(value) : value));
	if (!isnan(versus))
		json_put(cell, "versus",
			 json_string(figure_text(versus, LOOK_CHANGE).text));
	if (!isnan(low))
		json_put(cell, "range",
			 json_sprintf("%s to %s",
				      figure_text(low, column->look).text,
				      figure_text(aside(row, HIGH, column),
						  column->look)
					      .text));
	return cell;
}

static bool is_wanted(const struct sheet_column *column, const json_t *rows,
		      bool roomy)
{
	const json_t *first = json_at(json_array_get(rows, 0), column->key);
	bool varied = false;

	for (size_t i = 1; !varied && i < json_array_size(rows); i++) {
		const json_t *value =
			json_at(json_array_get(rows, i), column->key);

		varied = value != first && !json_equal(value, first);
	}
	return (roomy || !(column->flags & COLUMN_IF_ROOM)) &&
	       (varied || !(column->flags & COLUMN_IF_VARIED)) &&
	       (varied || first || !(column->flags & COLUMN_IF_ANY));
}

json_t *sheet_new(const json_t *rows, const struct sheet_column *const *columns,
		  bool roomy)
{
	json_t *heads = json_array();
	json_t *lines = json_array();

	for (size_t i = 0; i < json_array_size(rows); i++)
		json_array_append_new(
			lines,
			json_pack("{s:O*, s:[]}", "group",
				  json_at(json_array_get(rows, i), "group"),
				  "cells"));
	for (; *columns; columns++) {
		const struct sheet_column *column = *columns;

		if (!is_wanted(column, rows, roomy))
			continue;
		json_array_append_new(
			heads,
			json_pack("{s:s, s:s*, s:b}", "title", column->title,
				  "band", column->band, "left",
				  column->look == LOOK_TEXT ||
					  column->look == LOOK_BAR));
		for (size_t i = 0; i < json_array_size(rows); i++)
			json_array_append_new(
				json_at(json_array_get(lines, i), "cells"),
				cell_of(json_array_get(rows, i), column));
	}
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

/* An object for its ordered keys. */
static json_t *csv_names(const json_t *rows, const char *const *keys,
			 const struct sheet_column *const *columns)
{
	json_t *names = json_object();
	const char *name;
	json_t *value;

	for (; *keys; keys++)
		json_put(names, *keys, json_null());
	for (; columns && *columns; columns++)
		if ((*columns)->look != LOOK_TEXT)
			json_put(names, (*columns)->key, json_null());
	for (size_t i = 0; i < json_array_size(rows); i++)
		json_object_foreach(json_array_get(rows, i), name, value)
			if (json_is_number(value))
				json_put(names, name, json_null());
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
		(is_plain_name(name) ? buffer_puts : csv_put_text)(out, name);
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
