#include "score/render/coverage.h"

#include "score/ranking/candidate.h"
#include "score/render/sheet.h"

static struct grouped whole(size_t count)
{
	return figure_text((double)count, CELL_WHOLE);
}

void coverage_of_search(struct buffer *out, const struct answer *answer)
{
	const struct effort *effort = &answer->tally.effort;
	size_t proposed = answer_run_count(answer);

	for (size_t i = 0; i < json_array_size(answer->reports); i++)
		if (!report_is_proposed(json_array_get(answer->reports, i)))
			proposed--;
	if (!effort->replayed &&
	    !report_is_searched(json_array_get(answer->reports, 0)))
		return;
	buffer_printf(
		out,
		"Candidates: %s replayed, %s %s, %s "
		"skipped. ",
		whole(effort->replayed ? effort->replayed : proposed).text,
		whole(effort->ruled_out).text,
		effort->timed_out ? "ruled out or not reached"
				  : "ruled out without a replay",
		whole(answer_skipped(answer)).text);
	if (json_at(json_array_get(answer->reports, 0), "search.billed"))
		buffer_puts(out, "GPUs and costs are those of whole nodes. ");
	if (effort->timed_out)
		buffer_puts(out,
			    "optimizer.max_seconds cut the search short, so "
			    "a better fleet may exist. ");
}

void coverage_of_rows(struct buffer *out, const struct answer *answer,
		      const json_t *listed)
{
	size_t runs = answer_run_count(answer);
	size_t rows = json_array_size(listed);
	bool has_more =
		answer->is_cut || rows < json_array_size(answer->reports);

	if (rows == runs)
		return;
	if (!answer->by_fleet) {
		buffer_printf(
			out,
			"These are the first %zu of %zu; --top shows more. ",
			rows, runs);
		return;
	}
	buffer_puts(out, "Each fleet is shown with its best settings; --all "
			 "shows the others");
	buffer_puts(out, has_more ? ", and --top more fleets. " : ". ");
}
