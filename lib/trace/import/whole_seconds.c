/*
 * A log that is stamped in whole seconds would replay each second's requests as
 * one burst, which multiplies their TTFT. This file gives them times within
 * their second instead, as a Poisson process would have sent that many.
 */
#include "base/logarithm.h"
#include "base/random.h"
#include "trace/import/importers.h"

static const char warning[] =
	"the log's times are whole seconds, so each second's requests arrive "
	"at random within it; real bursts may be sharper";

/*
 * Draws the rows' times as sorted uniform samples, so they keep their order.
 * Of n such samples, the least leaves the share u^(1/n) of the span after it.
 * The draws depend on the second alone, and so not on the window or the batch.
 */
static void spread_second(struct import_row *rows, size_t count)
{
	int64_t second_ns = rows->request.arrival_ns;
	struct random random = random_stream(0, (uint64_t)second_ns);
	double left = 1;

	for (size_t i = 0; i < count; i++) {
		left *= portable_exp2(portable_log2(1 - random_unit(&random)) /
				      (double)(count - i));

		int64_t ms = min64(999, (int64_t)(1000 * (1 - left)));

		rows[i].request.arrival_ns = second_ns + ms * NS_PER_MS;
	}
}

void import_spread_seconds(struct import *import, json_t *notes)
{
	struct import_row *rows = import->rows.items;

	for (size_t first = 0, end = 0; first < import->rows.count;
	     first = end) {
		int64_t second_ns = rows[first].request.arrival_ns;

		while (end < import->rows.count &&
		       rows[end].request.arrival_ns == second_ns)
			end++;
		if (second_ns != UNSET)
			spread_second(rows + first, end - first);
	}
	if (!import->rows.count || import->earlier_rows)
		return;
	rows->request.arrival_ns = import->origin_ns;
	json_append_printf(notes, "%s", warning);
	VECTOR_PUSH(import->warnings, warning);
}
