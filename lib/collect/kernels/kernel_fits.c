#include "collect/kernels/kernel_fits.h"

#include <string.h>

#include "collect/kernels/fitter.h"
#include "io/progress.h"
#include "io/text_table.h"
#include "record/engine_spec.h"
#include "record/stream.h"

static int compare_texts(const char *a, const char *b)
{
	return strcmp(a ? a : "", b ? b : "");
}

static int by_table(const struct group *a, const struct group *b)
{
	int order = compare64(a->fit.backend, b->fit.backend);

	return order ? order : strcmp(a->table, b->table);
}

static int by_name(const void *left, const void *right)
{
	const struct fit *a = &((const struct group *)left)->fit;
	const struct fit *b = &((const struct group *)right)->fit;
	const int orders[] = {
		by_table(left, right),
		compare64(a->kind, b->kind),
		compare64(a->dtype, b->dtype),
		compare64(a->size, b->size),
		compare_texts(a->source, b->source),
		compare_texts(a->version, b->version),
	};

	for (size_t i = 0; i < COUNT_OF(orders); i++)
		if (orders[i])
			return orders[i];
	return 0;
}

/* The line that sums up the errors of all the fits of one table. */
struct table_summary {
	int backend;
	const char *table;
	struct fit_error error;
};

static const struct field table_fields[] = {
	{ FIELD(CHOICE, table_summary, backend), .choices = backend_names },
	{ FIELD(STRING, table_summary, table) },
	{ FIELD(SECTION, table_summary, error), .fields = fit_error_fields },
	{ .key = NULL },
};

static const struct field table_field = { .type = FIELD_SECTION,
					  .fields = table_fields };

struct reporter {
	struct buffer *file, *summary;
	struct text_table *table; /* NULL for JSON lines */
	json_t *notes;
};

static void add_row(struct text_table *table, int backend, const char *name,
		    const struct fit_error *error, const char *remark)
{
	text_table_cell(table, "%s",
			backend == UNSET ? "any" : backend_names[backend]);
	text_table_cell(table, "%s", name);
	text_table_number(table, (double)error->rows, 0);
	text_table_number(table, error->median, 1);
	text_table_number(table, error->p90, 1);
	text_table_cell(table, "%s", remark);
	text_table_end_row(table);
}

static void report_fit(const struct reporter *reporter, const struct fit *fit)
{
	struct fit brief = *fit;
	struct buffer name = { 0 };

	record_write(reporter->file, "fit", &fit_field, fit);
	brief.coefficients.count = brief.layouts.count = 0;
	buffer_printf(&name, "  %s %s", kernel_kind_names[fit->kind],
		      dtype_names[fit->dtype]);
	if (fit->size != UNSET)
		buffer_printf(&name, " %lld", (long long)fit->size);
	if (fit->unsound)
		json_append_printf(
			reporter->notes,
			"the fit of %s in %s, version %s, will not be used: %s",
			kernel_kind_names[fit->kind], dtype_names[fit->dtype],
			fit->version, fit->unsound);
	if (reporter->table)
		add_row(reporter->table, fit->backend, name.data, &fit->error,
			fit->unsound  ? "unsound"
			: fit->source ? fit->source
				      : "");
	else
		record_write(reporter->summary, "fit", &fit_field, &brief);
	buffer_release(&name);
}

static void fit_table(struct group *groups, size_t count,
		      int64_t multiprocessors, const struct reporter *reporter,
		      struct arena *arena)
{
	struct misses misses = { 0 };

	for (size_t i = 0; i < count; i++)
		fit_group(&groups[i], multiprocessors, &misses, arena);

	struct table_summary summary = { groups->fit.backend, groups->table,
					 misses_summary(misses.items,
							misses.count) };

	record_write(reporter->file, "table", &table_field, &summary);
	if (reporter->table)
		add_row(reporter->table, summary.backend, summary.table,
			&summary.error, "");
	else
		record_write(reporter->summary, "table", &table_field,
			     &summary);
	for (size_t i = 0; i < count; i++)
		report_fit(reporter, &groups[i].fit);
	free(misses.items);
}

static void fit_all(struct kernel_tables *tables, int64_t multiprocessors,
		    const struct reporter *reporter)
{
	struct progress progress = progress_start("aisim-collect: rows fitted");
	struct group *groups = tables->groups.items;

	qsort(groups, tables->groups.count, sizeof(*groups), by_name);
	for (size_t first = 0, end = 0; first < tables->groups.count;
	     first = end) {
		for (; end < tables->groups.count &&
		       by_table(&groups[first], &groups[end]) == 0;
		     end++)
			for (size_t i = 0; i < groups[end].rows.count; i++)
				progress_tick(&progress);
		fit_table(groups + first, end - first, multiprocessors,
			  reporter, &tables->arena);
	}
	progress_clear(&progress);
}

void kernel_fits_write(struct kernel_tables *tables,
		       const struct fit_header *header, struct buffer *file,
		       struct buffer *summary, bool as_table, json_t *notes)
{
	struct text_table table = { .left = 1 << 1 | 1 << 5 };
	struct reporter reporter = { file, summary, as_table ? &table : NULL,
				     notes };

	if (as_table)
		text_table_row(&table,
			       "backend|held-out error, %|rows|median|p90");
	record_write(file, "fits", &fit_header_field, header);
	fit_all(tables, header->multiprocessors, &reporter);
	text_table_finish(&table, summary, "");
}
