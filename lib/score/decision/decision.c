#include "score/decision/decision.h"

#include "record/goal.h"
#include "score/decision/margins.h"
#include "score/decision/parts.h"
#include "score/decision/words.h"
#include "score/metrics/report.h"
#include "score/ranking/candidate.h"
#include "score/ranking/derived.h"

bool answer_seeks_least(const struct answer *answer)
{
	return answer->target != UNSET &&
	       target_seeks_least((enum target)answer->target);
}

const json_t *decision_runner_up(const struct decision *decision,
				 const struct answer *answer)
{
	json_t *report;
	size_t i;

	json_array_foreach(answer->reports, i, report)
		if (report_is_proposed(report) && report_is_feasible(report) &&
		    json_at(report, "fleet_rank") &&
		    !json_equal(json_at(report, "fleet"),
				json_at(decision->choice, "fleet")))
			return report;
	return NULL;
}

const json_t *decision_cheaper_miss(const struct decision *decision,
				    const struct answer *answer)
{
	double chosen = json_number_at(decision->choice, "score");
	const json_t *next = NULL;
	json_t *report;
	size_t i;

	if (!answer_seeks_least(answer) || !decision->qualifies)
		return NULL;
	json_array_foreach(answer->reports, i, report) {
		double score = json_number_at(report, "score");

		if (report_is_proposed(report) && json_at(report, "misses") &&
		    !report_only_fails_scenario(report) && score > chosen &&
		    (!next || score < json_number_at(next, "score")))
			next = report;
	}
	return next;
}

const struct beside *decision_beside(const struct decision *decision,
				     enum beside_kind kind)
{
	for (size_t i = 0; i < decision->fleets.count; i++)
		if (decision->fleets.items[i].kind == kind)
			return &decision->fleets.items[i];
	return NULL;
}

static void add_beside(struct decision *decision, enum beside_kind kind,
		       const json_t *report, const char *name)
{
	struct beside beside = {
		.kind = kind,
		.report = report,
		.name = name,
		.fleet =
			words_fleet(&decision->arena, report, decision->choice),
		.verdict = words_verdict(&decision->arena, report),
	};

	VECTOR_PUSH(decision->fleets, beside);
}

static const char *name_of_choice(const struct decision *decision)
{
	if (report_is_compared(decision->choice))
		return json_text_at(decision->choice, "search.compared");
	return decision->qualifies ? "Proposed" : "Nearest";
}

static void decide_fleets(struct decision *decision,
			  const struct answer *answer)
{
	const json_t *choice = decision->choice;
	const json_t *robust = reports_robust(answer->reports);
	json_t *report;
	size_t i;

	add_beside(decision, BESIDE_CHOICE, choice, name_of_choice(decision));
	json_array_foreach(answer->reports, i, report)
		if (report != choice && report_is_compared(report))
			add_beside(decision, BESIDE_COMPARED, report,
				   json_text_at(report, "search.compared"));
	json_array_foreach(answer->reports, i, report)
		if (report != choice && report_is_unprotected(report))
			add_beside(decision, BESIDE_UNPROTECTED, report,
				   "If nothing went wrong");
	if (robust && robust != choice)
		add_beside(decision, BESIDE_ROBUST, robust,
			   "If servers are slower");
	if (decision->fleets.count == 1)
		decision->fleets.count = 0;
}

static bool has_scenarios(const json_t *report)
{
	return json_array_size(json_at(report, "what_if.scenarios")) ||
	       json_array_size(json_at(report, "what_if.left_out"));
}

static bool raises_a_question(const json_t *report)
{
	return report_is_searched(report) || has_scenarios(report) ||
	       report_has_faults(report) ||
	       json_at(report, "config.autoscaler");
}

bool decision_make(struct decision *decision, const struct answer *answer)
{
	const json_t *first = json_array_get(answer->reports, 0);

	*decision = (struct decision){
		.choice = first,
		.headroom = { .load_percent = NAN, .slower_percent = NAN },
	};
	if (!first || answer_is_comparison(answer) ||
	    report_is_derived(first) || !raises_a_question(first))
		return false;
	if (!report_is_searched(first) && !has_scenarios(first) &&
	    answer_run_count(answer) > 1)
		return false;
	decision->qualifies = report_holds(first);
	decide_fleets(decision, answer);
	decide_effects(decision, answer);
	decide_headroom(decision, answer);
	decide_case(decision, answer);
	decide_risks(decision, answer);
	decide_measurements(decision, answer);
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
