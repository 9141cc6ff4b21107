#include "score/render/page.h"

#include "score/metrics/report.h"
#include "score/render/background_blocks.h"
#include "score/render/columns.h"
#include "score/render/course_blocks.h"
#include "score/render/decision_blocks.h"
#include "score/render/facts.h"
#include "score/render/run_blocks.h"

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

	if (page_is_single(&page)) {
		page_add_single(&page);
		decision_add_headroom(&page.out, &page.decision);
		page_add_latencies(&page);
		page_add_bottlenecks(&page);
		blocks_add(&page.out, "facts", facts_of_rates(first));
		page_add_misses(&page);
		if (course_is_eventful(page_report(&page, 0)))
			course_add(&page.out, page_report(&page, 0), NULL);
		page_add_notes(&page);
	} else {
		page_add_title(&page, "title");
		page_add_listing(&page, NULL);
		if (first && report_completed(first) &&
		    !page_is_comparison(&page)) {
			page_add_first(&page);
			decision_add_headroom(&page.out, &page.decision);
			page_add_tie(&page);
			page_add_compared(&page);
		}
		page_add_bottlenecks(&page);
	}
	decision_add_scenarios(&page.out, &page.decision);
	page_add_warnings(&page);
	return page_finish(&page);
}

/* Leads with what to do, and ends with how to make sure of it. */
static void write_decision(struct page *page)
{
	const struct decision *decision = &page->decision;
	struct blocks *out = &page->out;

	blocks_say(out, "title", decision->sentence);
	if (page_is_single(page))
		blocks_add(out, "origin",
			   report_deployment(page_report(page, 0)));
	else
		page_add_title(page, "origin");
	blocks_add_chart(out, "tiles");
	decision_add_summary(out, decision);
	decision_add_fleets(out, decision);
	if (!page_is_single(page)) {
		blocks_section(out, "The fleets");
		page_add_runs(page, ranking_columns);
		blocks_add_chart(out, "cost");
		page_add_tie(page);
		page_add_notes(page);
	}
	decision_add_headroom(out, decision);
	decision_add_scenarios(out, decision);
	blocks_section(out, "Over time");
	course_add_of_decision(out, decision);
	page_add_warnings(page);
	blocks_appendix(out, "The choice");
	if (page_is_single(page))
		page_add_roles_and_origin(page);
	else
		page_add_first(page);
	page_add_misses(page);
	page_add_results(page);
	if (page_is_single(page))
		page_add_notes(page);
	blocks_add_chart(out, "trade-offs");
	page_add_background(page);
	decision_add_measurements(out, decision);
}

static void write_single(struct page *page)
{
	page_add_single(page);
	page_add_misses(page);
	blocks_add_chart(&page->out, "tiles");
	blocks_section(&page->out, "Over time");
	course_add(&page->out, page_report(page, 0), NULL);
	blocks_section(&page->out, "Results");
	page_add_results(page);
	page_add_notes(page);
	page_add_background(page);
}

static void write_sweep(struct page *page)
{
	page_add_title(page, "title");
	blocks_add_chart(&page->out, "tiles");
	blocks_section(&page->out, "The choice");
	page_add_first(page);
	page_add_tie(page);
	page_add_misses(page);
	page_add_results(page);
	blocks_add_chart(&page->out, "trade-offs");
	page_add_listing(page, "Runners-up");
	page_add_background(page);
}

static void write_comparison(struct page *page)
{
	page_add_title(page, "title");
	blocks_add_chart(&page->out, "trade-offs");
	page_add_listing(page, "Throughput and quality");
	page_add_background(page);
}

json_t *page_full(const struct answer *answer, const json_t *listed,
		  const json_t *rows)
{
	struct page page = page_start(answer, listed, rows, true);

	if (!json_array_size(rows)) {
		page_add_title(&page, "title");
		page_add_notes(&page);
	} else if (page.decides) {
		write_decision(&page);
	} else if (page_is_single(&page)) {
		write_single(&page);
	} else if (page_is_comparison(&page)) {
		write_comparison(&page);
	} else {
		write_sweep(&page);
	}
	return page_finish(&page);
}
