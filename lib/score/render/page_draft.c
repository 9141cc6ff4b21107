#include "score/render/page_draft.h"

#include <stdio.h>

#include "score/render/sheet.h"

const json_t *page_report(const struct page *page, size_t index)
{
	return json_array_get(page->listed, index);
}

bool page_is_single(const struct page *page)
{
	return answer_run_count(page->answer) == 1;
}

bool page_is_comparison(const struct page *page)
{
	return !page_is_single(page) && answer_is_comparison(page->answer);
}

struct run_name page_name_of(const struct page *page, const char *words,
			     size_t index)
{
	double rank = json_number_at(page_report(page, index), "rank");
	struct run_name name;

	snprintf(name.text, sizeof(name.text), "%s#%s", words,
		 figure_text(rank, CELL_RANK).text);
	return name;
}
