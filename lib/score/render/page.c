#include "score/render/page.h"

#include <stdio.h>

#include "record/goal.h"
#include "score/metrics/bottleneck.h"
#include "score/metrics/report.h"
#include "score/ranking/candidate.h"
#include "score/render/columns.h"
#include "score/render/course_blocks.h"
#include "score/render/coverage.h"
#include "score/render/decision_blocks.h"
#include "score/render/facts.h"
#include "score/render/rerun.h"
#include "score/render/rows.h"

struct page {
	const struct answer *answer;
	const json_t *listed; /* the reports that the tables have */
	const json_t *rows;   /* one for each of those */
	struct decision decision;
	bool decides; /* false if there is nothing to decide, as in a sweep */
	struct blocks out;
};

/* Appends a JSON string to the text, and releases the string. */
static void add_words(struct page *page, json_t *string)
{
	buffer_puts(&page->out.text, json_string_value(string));
	json_decref(string);
}

static void add_runs(struct page *page,
		     const struct sheet_column *const *columns)
{
	blocks_add(&page->out, "runs",
		   sheet_new(page->rows, columns, page->out.full_page));
}

static const json_t *report_at(const struct page *page, size_t index)
{
	return json_array_get(page->listed, index);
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
		if (json_at(report_at(page, i), key) &&
		    !json_is_false(json_at(report_at(page, i), key)))
			return true;
	return false;
}

/* Starts a section that a reader of a decision seldom needs. */
static void start_appendix(struct page *page, const char *heading)
{
	if (page->decides)
		blocks_appendix(&page->out, heading);
	else
		blocks_section(&page->out, heading);
}

static bool is_single(const struct page *page)
{
	return answer_run_count(page->answer) == 1;
}

static bool is_comparison(const struct page *page)
{
	return !is_single(page) && answer_is_comparison(page->answer);
}

/*
 * Returns the index of the run that is described in full. That is the first, or
 * in a comparison the first simulated one, if there is any.
 */
static size_t featured_index(const struct page *page)
{
	for (size_t i = 0;
	     is_comparison(page) && i < json_array_size(page->rows); i++)
		if (!report_is_measured(report_at(page, i)))
			return i;
	return 0;
}

struct name {
	char text[80];
};

/* Returns the words followed by the report's rank, as in "Those of #3". */
static struct name name_of(const struct page *page, const char *words,
			   size_t index)
{
	double rank = json_number_at(report_at(page, index), "rank");
	struct name name;

	snprintf(name.text, sizeof(name.text), "%s#%s", words,
		 figure_text(rank, CELL_RANK).text);
	return name;
}

/* Says what was ranked, and by what, in a block of this kind. */
static void add_title(struct page *page, const char *kind)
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
	if (is_comparison(page))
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

/* Adds a run's latencies, and says if no measured run backs their ranges. */
static void add_latencies(struct page *page)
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

/* Says what was left out of the tables, and what their marks mean. */
static void add_notes(struct page *page)
{
	const json_t *skipped = page->answer->skipped;
	json_t *facts = json_array();

	coverage_of_search(&page->out.text, page->answer);
	coverage_of_rows(&page->out.text, page->answer, page->listed);
	if (is_comparison(page))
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

/* Adds the tables that have a row for each run, and their notes. */
static void add_listing(struct page *page, const char *heading)
{
	blocks_section(&page->out, heading);
	if (is_comparison(page)) {
		add_runs(page, throughput_columns);
		blocks_section(&page->out, "Latency of a request");
		add_runs(page, request_latency_columns);
		blocks_section(&page->out, "Latency of a token");
		add_runs(page, token_latency_columns);
	} else if (!is_single(page)) {
		add_runs(page, page->answer->target == UNSET ? sweep_columns
							     : ranking_columns);
	}
	add_notes(page);
}

static void add_roles_and_origin(struct page *page)
{
	blocks_add(&page->out, "roles", facts_of_roles(report_at(page, 0)));
	blocks_add(&page->out, "origin",
		   row_origin(json_array_get(page->rows, 0)));
}

static void add_single(struct page *page)
{
	blocks_add(&page->out, "title", report_deployment(report_at(page, 0)));
	add_roles_and_origin(page);
}

static bool is_tied(const json_t *report)
{
	return json_is_true(json_at(report, "too_close_to_call"));
}

static void add_tie(struct page *page)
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
	const json_t *first = report_at(page, 0);

	if (!json_at(first, "fleet")) {
		blocks_add(&page->out, "roles", facts_of_roles(first));
		return;
	}

	json_t *facts = json_array();

	add_words(page, report_settings(first));
	facts_add(facts, "Settings", &page->out.text);
	blocks_add(&page->out, "roles", facts);
}

/* Sets each run of optimization.compare beside the first. */
static void add_compared(struct page *page)
{
	json_t *facts = json_array();

	for (size_t i = 1; i < json_array_size(page->rows); i++) {
		const json_t *row = json_array_get(page->rows, i);

		if (!report_is_compared(report_at(page, i)))
			continue;
		buffer_puts(&page->out.text, json_text_at(row, "label"));
		describe_beside(&page->out.text, row,
				json_array_get(page->rows, 0));
		facts_add(facts, name_of(page, "Beside ", i).text,
			  &page->out.text);
	}
	blocks_add(&page->out, "facts", facts);
}

/* Introduces the best run of several. */
static void add_first(struct page *page)
{
	const json_t *first = report_at(page, 0);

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

static void add_misses(struct page *page)
{
	json_t *facts = json_array();

	report_describe_misses(&page->out.text, report_at(page, 0));
	facts_add(facts, "Misses", &page->out.text);
	blocks_add(&page->out, "facts", facts);
}

/* Explains the bottleneck of the best run, or of each run of a comparison. */
static void add_bottlenecks(struct page *page)
{
	json_t *facts = json_array();

	start_appendix(page, "What limits it");
	if (is_comparison(page)) {
		for (size_t i = 0; i < json_array_size(page->rows); i++) {
			bottleneck_explain(&page->out.text, report_at(page, i));
			facts_add(facts,
				  name_of(page, "Bottleneck of ", i).text,
				  &page->out.text);
		}
	} else {
		bottleneck_explain(&page->out.text, report_at(page, 0));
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
			json_at(report_at(page, i), "warnings");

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

/*
 * Gives each warning once, after the ranks of the runs that it concerns. One
 * that concerns all of them needs no ranks.
 */
static void add_warnings(struct page *page)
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
				      name_of(page, "", index).text,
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
	if (!is_single(page)) {
		buffer_printf(&page->out.text,
			      "%s:", name_of(page, "Those of ", featured).text);
		blocks_add_text(&page->out, "text");
	}
	blocks_add(&page->out, "facts",
		   facts_of_assumptions(report_at(page, featured)));
	blocks_section(&page->out, "Measurements");
	for (size_t i = 0; i < json_array_size(page->rows); i++) {
		const json_t *report = report_at(page, i);

		if (!report_is_measured(report))
			continue;
		buffer_printf(&page->out.text, "%s, from %s",
			      json_text_at(report, "client"),
			      json_text_at(report, "file"));
		facts_add(files, name_of(page, "", i).text, &page->out.text);
	}
	blocks_add(&page->out, "facts", files);
}

static void add_rerun(struct page *page)
{
	size_t featured = featured_index(page);
	const json_t *report = report_at(page, featured);

	if (report_is_measured(report))
		return;
	start_appendix(page, "To rerun it");
	buffer_printf(
		&page->out.text,
		"This simulates %s again, with every setting written out.",
		is_single(page) ? "the run" : name_of(page, "", featured).text);
	rerun_caveats(&page->out.text, report);
	blocks_add_text(&page->out, "text");

	json_t *command = rerun_command(report);

	blocks_add_code(&page->out, "The command, with its YAML",
			json_string_value(command));
	json_decref(command);
}

static struct page page_start(const struct answer *answer, const json_t *listed,
			      const json_t *rows, bool full_page)
{
	struct page page = {
		.answer = answer,
		.listed = listed,
		.rows = rows,
		.out = { .list = json_array(), .full_page = full_page },
	};

	page.decides = json_array_size(rows) > 0 &&
		       decision_make(&page.decision, answer);
	return page;
}

static json_t *page_finish(struct page *page)
{
	decision_release(&page->decision);
	buffer_release(&page->out.text);
	return page->out.list;
}

json_t *page_brief(const struct answer *answer, const json_t *listed,
		   const json_t *rows)
{
	struct page page = page_start(answer, listed, rows, false);
	const json_t *first = json_array_get(rows, 0);

	if (is_single(&page)) {
		add_single(&page);
		decision_add_headroom(&page.out, &page.decision);
		add_latencies(&page);
		add_bottlenecks(&page);
		blocks_add(&page.out, "facts", facts_of_rates(first));
		add_misses(&page);
		if (course_is_eventful(report_at(&page, 0)))
			course_add(&page.out, report_at(&page, 0), NULL);
		add_notes(&page);
	} else {
		add_title(&page, "title");
		add_listing(&page, NULL);
		if (first && report_completed(first) && !is_comparison(&page)) {
			add_first(&page);
			decision_add_headroom(&page.out, &page.decision);
			add_tie(&page);
			add_compared(&page);
		}
		add_bottlenecks(&page);
	}
	decision_add_scenarios(&page.out, &page.decision);
	add_warnings(&page);
	return page_finish(&page);
}

/* Adds the figures of the first run. */
static void add_results(struct page *page)
{
	blocks_add(&page->out, "facts",
		   facts_of_rates(json_array_get(page->rows, 0)));
	add_latencies(page);
}

/* Adds the sections that every full page has. */
static void add_background(struct page *page)
{
	blocks_add_chart(&page->out, "detail");
	add_bottlenecks(page);
	if (!page->decides) /* a decision has them above what is folded */
		add_warnings(page);
	add_assumptions(page);
	add_rerun(page);
}

/* Leads with what to do, and ends with how to make sure of it. */
static void write_decision(struct page *page)
{
	const struct decision *decision = &page->decision;
	struct blocks *out = &page->out;

	blocks_say(out, "title", decision->sentence);
	if (is_single(page))
		blocks_add(out, "origin",
			   report_deployment(report_at(page, 0)));
	else
		add_title(page, "origin");
	blocks_add_chart(out, "tiles");
	decision_add_summary(out, decision);
	decision_add_fleets(out, decision);
	if (!is_single(page)) {
		blocks_section(out, "The fleets");
		add_runs(page, ranking_columns);
		blocks_add_chart(out, "cost");
		add_tie(page);
		add_notes(page);
	}
	decision_add_headroom(out, decision);
	decision_add_scenarios(out, decision);
	blocks_section(out, "Over time");
	course_add_of_decision(out, decision);
	add_warnings(page);
	blocks_appendix(out, "The choice");
	if (is_single(page))
		add_roles_and_origin(page);
	else
		add_first(page);
	add_misses(page);
	add_results(page);
	if (is_single(page))
		add_notes(page);
	blocks_add_chart(out, "trade-offs");
	add_background(page);
	decision_add_measurements(out, decision);
}

static void write_single(struct page *page)
{
	add_single(page);
	add_misses(page);
	blocks_add_chart(&page->out, "tiles");
	blocks_section(&page->out, "Over time");
	course_add(&page->out, report_at(page, 0), NULL);
	blocks_section(&page->out, "Results");
	add_results(page);
	add_notes(page);
	add_background(page);
}

static void write_sweep(struct page *page)
{
	add_title(page, "title");
	blocks_add_chart(&page->out, "tiles");
	blocks_section(&page->out, "The choice");
	add_first(page);
	add_tie(page);
	add_misses(page);
	add_results(page);
	blocks_add_chart(&page->out, "trade-offs");
	add_listing(page, "Runners-up");
	add_background(page);
}

static void write_comparison(struct page *page)
{
	add_title(page, "title");
	blocks_add_chart(&page->out, "trade-offs");
	add_listing(page, "Throughput and quality");
	add_background(page);
}

json_t *page_full(const struct answer *answer, const json_t *listed,
		  const json_t *rows)
{
	struct page page = page_start(answer, listed, rows, true);

	if (!json_array_size(rows)) {
		add_title(&page, "title");
		add_notes(&page);
	} else if (page.decides) {
		write_decision(&page);
	} else if (is_single(&page)) {
		write_single(&page);
	} else if (is_comparison(&page)) {
		write_comparison(&page);
	} else {
		write_sweep(&page);
	}
	return page_finish(&page);
}
