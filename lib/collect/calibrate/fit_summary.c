#include "collect/calibrate/fit_summary.h"

#include "collect/kernels/solver.h"
#include "io/csv.h"
#include "io/text_table.h"

/* The absolute errors of one figure, as shares of what was measured. */
struct errors {
	size_t count;
	double mean, median;
};

/* Returns a title such as "gemm vllm <0.14 hopper", held in the buffer. */
static const char *name_entry(struct buffer *name, const struct constant *entry)
{
	name->length = 0;
	buffer_puts(name, constant_names[entry->name]);
	if (entry->backend != UNSET)
		buffer_printf(name, " %s", backend_names[entry->backend]);
	if (entry->before)
		buffer_printf(name, " <%s", entry->before);
	if (entry->generation != UNSET)
		buffer_printf(name, " %s", generation_names[entry->generation]);
	return buffer_string(name);
}

static void add_constants(const struct fit_summary *summary,
			  const struct study *study, struct buffer *out)
{
	struct text_table table = { 0 };
	struct buffer name = { 0 };

	text_table_row(&table, "constant|runs|before|after");
	for (size_t i = 0; i < study_entry_count(study); i++) {
		const struct constant *entry = study_entry(study, i);

		if (!summary->after.fitted[entry->name])
			continue;

		text_table_cell(&table, "%s", name_entry(&name, entry));
		text_table_number(&table, (double)study_affected_runs(study, i),
				  0);
		text_table_cell(&table, "%g", entry->value);
		text_table_cell(&table, "%g", summary->after.values[i]);
		text_table_end_row(&table);
	}
	text_table_finish(&table, out, "");
	buffer_release(&name);
}

/* A measured figure that the replay lacks counts as an error of 100%. */
static double error_of(const struct measured_run *run,
		       const struct reading *reading, enum figure figure)
{
	double size = fabs(
		reading->figures[figure] / run->measured.figures[figure] - 1);

	return isnan(size) ? 1 : size;
}

static struct errors errors_of(const struct runs *runs,
			       const struct reading *readings,
			       enum figure figure)
{
	double *sizes = xcalloc(runs->count, sizeof(*sizes));
	struct errors errors = { 0 };

	for (size_t i = 0; i < runs->count; i++)
		if (!isnan(runs->items[i].measured.figures[figure]))
			sizes[errors.count++] =
				error_of(&runs->items[i], &readings[i], figure);
	for (size_t i = 0; i < errors.count; i++)
		errors.mean += sizes[i] / (double)errors.count;
	/* Of two in the middle, quantile() gives the upper. */
	if (errors.count) {
		double upper = quantile(sizes, errors.count, 0.5);

		errors.median = (sizes[(errors.count - 1) / 2] + upper) / 2;
	}
	free(sizes);
	return errors;
}

static void add_errors(const struct fit_summary *summary,
		       const struct runs *runs, struct buffer *out)
{
	static const char *const titles[] = { "before", "fitted", "left out" };
	const struct reading *stages[] = { summary->before.readings,
					   summary->after.readings,
					   summary->left_out };
	size_t count = COUNT_OF(stages);
	const char *header = "error|runs|mean|median|mean|median|mean|median";
	struct text_table table = { 0 };

	if (!summary->left_out) {
		count--;
		header = "error|runs|mean|median|mean|median";
	}
	text_table_cell(&table, "%s", "");
	text_table_cell(&table, "%s", "");
	for (size_t i = 0; i < count; i++) {
		text_table_cell(&table, "%s", titles[i]);
		text_table_span(&table);
	}
	text_table_end_row(&table);
	text_table_row(&table, header);
	for (enum figure figure = 0; figure < FIGURES; figure++) {
		size_t measured = errors_of(runs, *stages, figure).count;

		if (!measured)
			continue;
		text_table_cell(&table, "%s", figure_names[figure].title);
		text_table_number(&table, (double)measured, 0);
		for (size_t i = 0; i < count; i++) {
			struct errors errors =
				errors_of(runs, stages[i], figure);

			text_table_cell(&table, "%.1f%%", 100 * errors.mean);
			text_table_cell(&table, "%.1f%%", 100 * errors.median);
		}
		text_table_end_row(&table);
	}
	text_table_finish(&table, out, "");
}

/* The errors of all the figures that test the constants. */
struct overall {
	double mean, worst;
	const struct measured_run *worst_run;
	enum figure worst_figure;
};

static struct overall overall_of(const struct runs *runs,
				 const struct reading *readings)
{
	struct overall overall = { .worst_run = runs->items };
	size_t count = 0;

	for (size_t i = 0; i < runs->count; i++) {
		for (enum figure figure = 0; figure < FIGURES; figure++) {
			if (!run_tests_constants(&runs->items[i], figure))
				continue;

			double size =
				error_of(&runs->items[i], &readings[i], figure);

			overall.mean += size;
			count++;
			if (size > overall.worst) {
				overall.worst = size;
				overall.worst_run = &runs->items[i];
				overall.worst_figure = figure;
			}
		}
	}
	overall.mean /= (double)count;
	return overall;
}

static void add_conclusion(const struct fit_summary *summary,
			   const struct runs *runs, struct buffer *out)
{
	if (!summary->left_out) {
		buffer_puts(out,
			    "There are too few runs to leave any out, so "
			    "nothing shows that the fit holds\nfor others. "
			    "Measure a second load, or name a second group.\n");
		return;
	}

	struct overall left_out = overall_of(runs, summary->left_out);
	double before = 100 * overall_of(runs, summary->before.readings).mean;
	double after = 100 * left_out.mean;
	bool helps = round(10 * after) < round(10 * before);

	buffer_printf(out,
		      "The fit %s on runs left out: their mean error goes from "
		      "%.1f%% to %.1f%%.\nEach of %zu groups was predicted by "
		      "constants fitted without it.\n",
		      helps ? "helps" : "does not help", before, after,
		      runs->groups.count);
	buffer_printf(out,
		      "The worst error is %.1f%%, in the %s of %s.\n"
		      "These errors speak only for loads and lengths like "
		      "those of the runs.\n",
		      100 * left_out.worst,
		      figure_names[left_out.worst_figure].title,
		      left_out.worst_run->prediction.path);
	if (!helps)
		buffer_puts(out, "Keep the constants that you had, or measure "
				 "more runs.\n");
}

void fit_summary_write(const struct fit_summary *summary,
		       const struct study *study, struct buffer *out)
{
	add_constants(summary, study, out);
	buffer_puts(out, "\n");
	add_errors(summary, study->runs, out);
	buffer_puts(out, "\n");
	add_conclusion(summary, study->runs, out);
	doubts_write(&summary->doubts, out);
}

static void put_number(struct buffer *out, double number)
{
	buffer_puts(out, ",");
	if (!isnan(number))
		buffer_printf(out, "%.6g", number);
}

static void write_row(const struct fit_summary *summary,
		      const struct study *study, size_t index,
		      enum figure figure, struct buffer *out)
{
	const struct measured_run *run = &study->runs->items[index];
	const struct reading *stages[] = { summary->before.readings,
					   summary->after.readings,
					   summary->left_out };
	double measured = run->measured.figures[figure];

	csv_put_text(out, run->prediction.path);
	buffer_puts(out, ",");
	csv_put_text(out, run->group_name);
	buffer_printf(out, ",%s", figure_names[figure].column);
	put_number(out, measured);
	for (size_t i = 0; i < COUNT_OF(stages); i++) {
		double predicted = NAN;

		if (stages[i])
			predicted = stages[i][index].figures[figure];
		put_number(out, log_ratio(predicted, measured));
	}
	for (size_t i = 0; i < study_entry_count(study); i++)
		put_number(out, study_slope_of_value(study, index, i, figure));
	buffer_puts(out, "\n");
}

void fit_summary_write_slopes(const struct fit_summary *summary,
			      const struct study *study, struct buffer *out)
{
	struct buffer name = { 0 };

	buffer_puts(out,
		    "prediction,group,figure,measured,before,fitted,left_out");
	for (size_t i = 0; i < study_entry_count(study); i++) {
		buffer_puts(out, ",");
		csv_put_text(out, name_entry(&name, study_entry(study, i)));
	}
	buffer_puts(out, "\n");
	for (size_t run = 0; run < study->runs->count; run++)
		for (enum figure figure = 0; figure < FIGURES; figure++)
			if (!isnan(study->runs->items[run]
					   .measured.figures[figure]))
				write_row(summary, study, run, figure, out);
	buffer_release(&name);
}
