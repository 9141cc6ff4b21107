#include "score/render/background_blocks.h"

#include "score/metrics/bottleneck.h"
#include "score/metrics/report.h"
#include "score/render/columns.h"
#include "score/render/facts.h"
#include "score/render/rerun.h"
#include "score/render/rows.h"

/* Starts a section that a reader of a decision seldom needs. */
static void start_appendix(struct page *page, const char *heading)
{
	if (page->decides)
		blocks_appendix(&page->out, heading);
	else
		blocks_section(&page->out, heading);
}

/*
 * Returns the index of the run that is described in full. That is the first, or
 * in a comparison the first simulated one, if there is any.
 */
static size_t featured_index(const struct page *page)
{
	for (size_t i = 0;
	     page_is_comparison(page) && i < json_array_size(page->rows); i++)
		if (!report_is_measured(page_report(page, i)))
			return i;
	return 0;
}

void page_add_bottlenecks(struct page *page)
{
	json_t *facts = json_array();

	start_appendix(page, "What limits it");
	if (page_is_comparison(page)) {
		for (size_t i = 0; i < json_array_size(page->rows); i++) {
			bottleneck_explain(&page->out.text,
					   page_report(page, i));
			facts_add(facts,
				  page_name_of(page, "Bottleneck of ", i).text,
				  &page->out.text);
		}
	} else {
		bottleneck_explain(&page->out.text, page_report(page, 0));
		facts_add(facts, "Bottleneck", &page->out.text);
		blocks_add_table(&page->out,
				 rows_of_stages(json_array_get(page->rows, 0)),
				 stage_columns);
	}
	blocks_add(&page->out, "facts", facts);
	blocks_section(&page->out, NULL);
}

/* Maps each warning of the first count reports to the indexes that have it. */
static json_t *warned_reports(const struct page *page, size_t count)
{
	json_t *warned = json_object();

	for (size_t i = 0; i < count; i++) {
		const json_t *warnings =
			json_at(page_report(page, i), "warnings");

		for (size_t j = 0; j < json_array_size(warnings); j++) {
			const char *text =
				json_string_value(json_array_get(warnings, j));

			if (text)
				json_append_under(warned, text,
						  json_integer((json_int_t)i));
		}
	}
	return warned;
}

void page_add_warnings(struct page *page)
{
	json_t *shown = answer_shown(page->answer);
	size_t count = json_array_size(page->listed);

	/* Only HTML lists more than those, and it can select a run. */
	if (count > json_array_size(shown))
		count = answer_leaders(page->answer);
	json_decref(shown);

	json_t *warned = warned_reports(page, count);
	json_t *warnings = json_array();
	const char *text;
	json_t *indexes;

	json_object_foreach(warned, text, indexes) {
		size_t size = json_array_size(indexes);

		for (size_t i = 0; size < count && i < size; i++) {
			size_t index = (size_t)json_integer_value(
				json_array_get(indexes, i));

			buffer_printf(&page->out.text, "%s%s ",
				      page_name_of(page, "", index).text,
				      i + 1 < size ? "," : ":");
		}
		buffer_puts(&page->out.text, text);
		json_array_append_new(warnings,
				      json_take_text(&page->out.text));
	}
	blocks_section(&page->out, "Warnings");
	if (count < json_array_size(page->rows))
		buffer_printf(
			&page->out.text,
			"Of the first %zu%s Select another run to see its own.",
			count, json_array_size(warnings) ? "." : ": none.");
	else if (page->out.full_page && !json_array_size(warnings))
		buffer_puts(&page->out.text, "None.");
	blocks_add_text(&page->out, "text");
	blocks_add(&page->out, "warnings", warnings);
	json_decref(warned);
}

static void add_assumptions(struct page *page)
{
	size_t featured = featured_index(page);
	json_t *files = json_array();

	start_appendix(page, "Assumptions");
	if (!page_is_single(page)) {
		buffer_printf(&page->out.text, "%s:",
			      page_name_of(page, "Those of ", featured).text);
		blocks_add_text(&page->out, "text");
	}
	blocks_add(&page->out, "facts",
		   facts_of_assumptions(page_report(page, featured)));
	blocks_section(&page->out, "Measurements");
	for (size_t i = 0; i < json_array_size(page->rows); i++) {
		const json_t *report = page_report(page, i);

		if (!report_is_measured(report))
			continue;
		buffer_printf(&page->out.text, "%s, from %s",
			      json_text_at(report, "client"),
			      json_text_at(report, "file"));
		facts_add(files, page_name_of(page, "", i).text,
			  &page->out.text);
	}
	blocks_add(&page->out, "facts", files);
}

static void add_rerun(struct page *page)
{
	size_t featured = featured_index(page);
	const json_t *report = page_report(page, featured);

	if (report_is_measured(report))
		return;
	start_appendix(page, "To rerun it");
	buffer_printf(
		&page->out.text,
		"This simulates %s again, with every setting written out.",
		page_is_single(page) ? "the run"
				     : page_name_of(page, "", featured).text);
	rerun_caveats(&page->out.text, report);
	blocks_add_text(&page->out, "text");

	json_t *command = rerun_command(report);

	blocks_add_code(&page->out, "The command, with its YAML",
			json_string_value(command));
	json_decref(command);
}

void page_add_background(struct page *page)
{
	blocks_add_chart(&page->out, "detail");
	page_add_bottlenecks(page);
	if (!page->decides)
		page_add_warnings(page);
	add_assumptions(page);
	add_rerun(page);
}
