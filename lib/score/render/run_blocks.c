#include "score/render/run_blocks.h"

#include <stdio.h>

#include "record/goal.h"
#include "score/metrics/report.h"
#include "score/ranking/candidate.h"
#include "score/render/columns.h"
#include "score/render/coverage.h"
#include "score/render/facts.h"
#include "score/render/rows.h"

/* Appends a JSON string to the text, and releases the string. */
static void add_words(struct page *page, json_t *string)
{
	buffer_puts(&page->out.text, json_string_value(string));
	json_decref(string);
}

void page_add_runs(struct page *page, const struct sheet_column *const *columns)
{
	blocks_add(&page->out, "runs",
		   sheet_new(page->rows, columns, page->out.full_page));
}

static size_t count_of(const json_t *reports,
		       bool (*holds)(const json_t *report))
{
	size_t count = 0;

	for (size_t i = 0; i < json_array_size(reports); i++)
		if (holds(json_array_get(reports, i)))
			count++;
	return count;
}

/* Returns whether a listed report has this key, other than as false. */
static bool any_has(const struct page *page, const char *key)
{
	for (size_t i = 0; i < json_array_size(page->rows); i++)
		if (json_at(page_report(page, i), key) &&
		    !json_is_false(json_at(page_report(page, i), key)))
			return true;
	return false;
}

void page_add_title(struct page *page, const char *kind)
{
	const struct answer *answer = page->answer;
	size_t count = json_array_size(answer->reports);
	size_t measured = count_of(answer->reports, report_is_measured);

	if (!measured)
		buffer_puts(&page->out.text, "Simulated");
	else if (measured == count)
		buffer_puts(&page->out.text, "Measured");
	else
		buffer_puts(&page->out.text, "Measured and simulated");
	if (page_is_comparison(page))
		buffer_puts(&page->out.text, " runs, side by side");
	else if (answer->target == UNSET)
		buffer_printf(
			&page->out.text, " runs, by %s",
			metric_info(METRIC_OUTPUT_THROUGHPUT_TOK_S)->unit);
	else
		buffer_printf(&page->out.text,
			      " candidates, by %s: %zu of %zu qualify",
			      target_names[answer->target],
			      answer_count(answer, "feasible"),
			      answer_run_count(answer));
	blocks_add_text(&page->out, kind);
}

void page_add_latencies(struct page *page)
{
	const json_t *basis =
		json_at(json_array_get(page->listed, 0), "range_basis");

	blocks_add_table(&page->out,
			 rows_of_latencies(json_array_get(page->rows, 0)),
			 latency_columns);
	if (json_is_true(json_at(basis, "unchecked_percentiles")))
		buffer_puts(
			&page->out.text,
			"Too few measured runs of this kind state percentiles, "
			"so their ranges are unchecked.");
	blocks_add_text(&page->out, "text");
}

void page_add_results(struct page *page)
{
	blocks_add(&page->out, "facts",
		   facts_of_rates(json_array_get(page->rows, 0)));
	page_add_latencies(page);
}

void page_add_notes(struct page *page)
{
	const json_t *skipped = page->answer->skipped;
	json_t *facts = json_array();

	coverage_of_search(&page->out.text, page->answer);
	coverage_of_rows(&page->out.text, page->answer, page->listed);
	if (page_is_comparison(page))
		buffer_puts(&page->out.text,
			    "Tokens/s per user are 1000 / mean TPOT. ");
	if (page->out.full_page && any_has(page, "versus"))
		buffer_puts(&page->out.text,
			    "A signed percentage is the difference from the "
			    "group's baseline. ");
	if (page->out.full_page && any_has(page, "ranges"))
		buffer_puts(&page->out.text,
			    "A range in brackets holds " RANGE_TITLE ". ");
	if (page->out.text.length)
		page->out.text.length--; /* the space after the last sentence */
	blocks_add_text(&page->out, "text");
	for (size_t i = 0; i < json_array_size(skipped); i++) {
		const json_t *line = json_array_get(skipped, i);
		char name[64];

		snprintf(name, sizeof(name), "%s skipped%s",
			 figure_text(json_number_at(line, "count"), CELL_WHOLE)
				 .text,
			 page->out.full_page ? "" : ":");
		buffer_puts(&page->out.text, json_text_at(line, "reason"));
		facts_add(facts, name, &page->out.text);
	}
	blocks_add(&page->out, "facts", facts);
}

void page_add_listing(struct page *page, const char *heading)
{
	blocks_section(&page->out, heading);
	if (page_is_comparison(page)) {
		page_add_runs(page, throughput_columns);
		blocks_section(&page->out, "Latency of a request");
		page_add_runs(page, request_latency_columns);
		blocks_section(&page->out, "Latency of a token");
		page_add_runs(page, token_latency_columns);
	} else if (!page_is_single(page)) {
		page_add_runs(page, page->answer->target == UNSET
					    ? sweep_columns
					    : ranking_columns);
	}
	page_add_notes(page);
}

void page_add_roles_and_origin(struct page *page)
{
	blocks_add(&page->out, "roles", facts_of_roles(page_report(page, 0)));
	blocks_add(&page->out, "origin",
		   row_origin(json_array_get(page->rows, 0)));
}

void page_add_single(struct page *page)
{
	blocks_add(&page->out, "title",
		   report_deployment(page_report(page, 0)));
	page_add_roles_and_origin(page);
}

static bool is_tied(const json_t *report)
{
	return json_is_true(json_at(report, "too_close_to_call"));
}

void page_add_tie(struct page *page)
{
	size_t tied = count_of(page->answer->reports, is_tied);

	if (!tied)
		return;
	if (tied == 1) {
		buffer_puts(&page->out.text,
			    "This is too close to call: the next differs by so "
			    "little that real servers may come out in another "
			    "order.");
		blocks_add_text(&page->out, "text");
		return;
	}
	buffer_printf(&page->out.text,
		      "This is too close to call: the %zu marked (tied) differ "
		      "by so little that real servers may come out in another "
		      "order.",
		      tied);
	blocks_add_text(&page->out, "text");
}

/* Adds what the sentence about the first run leaves out. */
static void add_details(struct page *page)
{
	const json_t *first = page_report(page, 0);

	if (!json_at(first, "fleet")) {
		blocks_add(&page->out, "roles", facts_of_roles(first));
		return;
	}

	json_t *facts = json_array();

	add_words(page, report_settings(first));
	facts_add(facts, "Settings", &page->out.text);
	blocks_add(&page->out, "roles", facts);
}

void page_add_compared(struct page *page)
{
	json_t *facts = json_array();

	for (size_t i = 1; i < json_array_size(page->rows); i++) {
		const json_t *row = json_array_get(page->rows, i);

		if (!report_is_compared(page_report(page, i)))
			continue;
		buffer_puts(&page->out.text, json_text_at(row, "label"));
		describe_beside(&page->out.text, row,
				json_array_get(page->rows, 0));
		facts_add(facts, page_name_of(page, "Beside ", i).text,
			  &page->out.text);
	}
	blocks_add(&page->out, "facts", facts);
}

void page_add_first(struct page *page)
{
	const json_t *first = page_report(page, 0);

	if (!report_is_feasible(first))
		buffer_puts(&page->out.text,
			    "Nothing qualifies. The nearest is ");
	else if (json_is_true(json_at(first, "pareto")))
		buffer_puts(&page->out.text, "On the Pareto front, the most "
					     "tokens per GPU come from ");
	else
		buffer_puts(&page->out.text, "First is ");
	if (json_at(first, "fleet")) {
		buffer_printf(&page->out.text, "%s, serving %s",
			      json_text_at(first, "fleet"),
			      json_text_at(first, "config.engine.model"));
		if (report_is_compared(first))
			buffer_printf(&page->out.text, ": the fleet of %s",
				      json_text_at(first, "search.compared"));
	} else {
		add_words(page, report_deployment(first));
		if (page->out.full_page)
			buffer_printf(&page->out.text, ": %s",
				      json_text_at(first, "label"));
	}
	blocks_add_text(&page->out, "text");
	add_details(page);
	blocks_add(&page->out, "origin",
		   row_origin(json_array_get(page->rows, 0)));
}

void page_add_misses(struct page *page)
{
	json_t *facts = json_array();

	report_describe_misses(&page->out.text, page_report(page, 0));
	facts_add(facts, "Misses", &page->out.text);
	blocks_add(&page->out, "facts", facts);
}
