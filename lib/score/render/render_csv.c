#include "score/render/render.h"

#include "score/render/columns.h"
#include "score/render/rows.h"

/* The first columns are always the same, so that scripts can rely on them. */
void render_csv(struct buffer *out, const struct answer *answer)
{
	static const char *const keys[] = {
		"rank",	      "label",	"source",
		"status",     "reason", "group",
		"baseline",   "pareto", "too_close_to_call",
		"bottleneck", "timing", "client",
		"file",	      "score",	NULL
	};
	json_t *reports = answer_with_scenarios(answer);
	json_t *rows = rows_of_reports(reports, UNSET);

	sheet_write_csv(out, rows, keys, sweep_columns);
	json_abandon(rows);
	json_decref(reports);
}
