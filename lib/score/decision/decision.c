#include "score/decision/decision.h"

#include "score/metrics/report.h"
#include "score/ranking/candidate.h"

bool decision_make(struct decision *decision, const struct answer *answer)
{
	const json_t *first = json_array_get(answer->reports, 0);

	*decision = (struct decision){
		.choice = first,
		.qualifies = report_is_feasible(first),
		.headroom = { .load_percent = NAN, .slower_percent = NAN },
	};
	if (!report_is_searched(first) || answer_is_comparison(answer))
		return false;
	decision->sentence = arena_printf(
		&decision->arena, "%s %s.",
		decision->qualifies ? "Run"
				    : "Nothing qualifies; the nearest is",
		json_text_at(first, "fleet"));
	return true;
}

void decision_release(struct decision *decision)
{
	free(decision->reasons.items);
	free(decision->risks.items);
	free(decision->fleets.items);
	free(decision->outcomes.items);
	free(decision->levers.items);
	free(decision->to_measure.items);
	arena_release(&decision->arena);
}
