#include "score/ranking/tally.h"

#include <string.h>

size_t tally_count_at(const json_t *object, const char *key)
{
	json_int_t count = json_integer_value(json_at(object, key));

	return count > 0 ? (size_t)count : 0;
}

void effort_add(struct effort *effort, const json_t *counts)
{
	effort->replayed += tally_count_at(counts, "replayed");
	effort->ruled_out += tally_count_at(counts, "ruled_out");
	if (json_is_true(json_at(counts, "timed_out")))
		effort->timed_out = true;
}

json_t *effort_json(const struct effort *effort)
{
	return json_pack("{s:I, s:I, s:b}", "replayed",
			 (json_int_t)effort->replayed, "ruled_out",
			 (json_int_t)effort->ruled_out, "timed_out",
			 effort->timed_out);
}

void tally_add_run(struct tally *tally, const char *status)
{
	if (strcmp(status, "feasible") == 0)
		tally->feasible++;
	else if (strcmp(status, "infeasible") == 0)
		tally->infeasible++;
	else
		tally->failed++;
}

size_t tally_runs(const struct tally *tally, const char *status)
{
	if (strcmp(status, "feasible") == 0)
		return tally->feasible;
	if (strcmp(status, "infeasible") == 0)
		return tally->infeasible;
	return tally->failed;
}
