/* This file works out what each scenario does to the choice. */
#include "record/what_if.h"
#include "score/decision/changes.h"
#include "score/decision/figures.h"
#include "score/decision/margins.h"
#include "score/decision/parts.h"
#include "score/decision/words.h"
#include "score/metrics/report.h"
#include "score/ranking/candidate.h"
#include "score/ranking/derived.h"
#include "score/ranking/order.h"
#include "score/ranking/scenario_ranking.h"

struct study {
	struct arena *arena;
	const struct answer *answer;
	const json_t *choice;

	/*
	 * What a lever's saving is counted from. For a prediction, that is its
	 * own layout sized anew, so that no lever is credited with spare GPUs.
	 */
	const json_t *yardstick;
};

/* The name "" stands for the configuration as it is. */
static const json_t *find_run(const struct study *study, const char *name,
			      bool wants_best)
{
	json_t *run;
	size_t i;

	json_array_foreach(study->answer->scenarios, i, run) {
		if (strcmp(json_text_at(run, "scenario"), name) != 0)
			continue;
		if (!wants_best && run_is_of(run, study->choice))
			return run;
		if (wants_best && report_is_best_under_scenario(run) &&
		    scenario_run_concerns(run, study->choice))
			return run;
	}
	return NULL;
}

/* An autoscaled fleet counts by its mean. */
static double gpus_of(const json_t *report)
{
	double mean = report_metric(report, METRIC_MEAN_GPUS);

	return isnan(mean) ? json_number_at(report, "used_gpus") : mean;
}

/* Returns whether a rival's run is better by more than a prediction errs. */
static bool beats(const struct study *study, const json_t *rival,
		  const json_t *own)
{
	double score = json_number_at(own, "score");
	double margin = fmax(0, json_number_at(own, "margin"));

	if (!report_is_searched(study->choice))
		return gpus_of(rival) < gpus_of(own);
	if (answer_seeks_least(study->answer))
		margin = 0;
	return json_number_at(rival, "score") > score + margin * fabs(score);
}

static const char *describe_changes(const struct study *study,
				    const json_t *run)
{
	struct buffer text = { 0 };

	changes_describe(&text, run, json_at(study->choice, "config"));
	return text.length ? words_take(study->arena, &text) : NULL;
}

/* Returns how a run's speed differs from the choice's as it is. */
static const char *describe_speed(const struct study *study, const json_t *run)
{
	static const struct {
		enum metric metric;
		const char *name;
	} figures[] = {
		{ .metric = METRIC_OUTPUT_THROUGHPUT_TOK_S,
		  .name = "throughput" },
		{ .metric = METRIC_MEAN_TTFT_MS, .name = "mean TTFT" },
		{ .metric = METRIC_MEAN_TPOT_MS, .name = "mean TPOT" },
	};
	struct buffer text = { 0 };

	for (size_t i = 0; i < COUNT_OF(figures); i++) {
		enum metric metric = figures[i].metric;
		double change = report_metric(run, metric) /
					report_metric(study->choice, metric) -
				1;

		if (fabs(change) >= 0.02)
			buffer_printf(&text, "%s%s %s", text.length ? ", " : "",
				      figures[i].name,
				      figure_change(change).text);
	}
	return text.length ? words_take(study->arena, &text) : "changes little";
}

/* Returns why compile sized no fleet anew under a scenario, or NULL. */
static const char *why_not_resized(const json_t *choice, const char *name)
{
	json_t *entry;
	size_t i;

	json_array_foreach(json_at(choice, "what_if.left_out"), i, entry)
		if (json_is_true(json_at(entry, "resized")) &&
		    strcmp(json_text_at(entry, "scenario"), name) == 0)
			return json_text_at(entry, "reason");
	return NULL;
}

static const char *advise(const struct study *study,
			  const struct effect *effect)
{
	struct arena *arena = study->arena;

	if (!effect->best)
		return why_not_resized(study->choice, effect->scenario);
	/* A scenario that changes the fleet has no fleet to keep. */
	if (effect->best == effect->report && effect->holds &&
	    json_number_at(effect->report, "used_gpus") !=
		    json_number_at(study->choice, "used_gpus"))
		return describe_speed(study, effect->report);
	if (effect->best == effect->report && effect->gpus_saved > 0)
		return arena_printf(arena, "this fleet would then do (%s)",
				    describe_speed(study, effect->report));
	if (effect->best == effect->report)
		return "keep the same fleet";

	const char *offer = words_offer(arena, effect->best, study->choice);

	if (!effect->holds)
		return arena_printf(arena, "it needs %s", offer);
	if (answer_seeks_least(study->answer) ||
	    !report_is_searched(study->choice))
		return arena_printf(arena, "%s would do", offer);
	return arena_printf(arena, "%s does better", offer);
}

/* The choice holds under the scenario, but then survives no more. */
static void warn_of_survival(const struct study *study, struct effect *effect,
			     const json_t *resized)
{
	const json_t *names =
		json_at(study->choice, "search.constraints.survive");

	if (json_array_size(names) && report_is_resized(resized))
		effect->advice = arena_printf(
			study->arena, "to survive %s as well, it needs %s",
			words_names(study->arena, names),
			words_offer(study->arena, resized, study->choice));
}

static struct effect effect_of(const struct study *study, const char *name,
			       bool is_lever)
{
	const json_t *run = find_run(study, name, false);
	const json_t *best = find_run(study, name, true);
	const json_t *before = is_lever ? study->yardstick : study->choice;
	const char *left_out = report_left_out(study->choice, name);
	struct effect effect = {
		.scenario = name,
		.change = describe_changes(study, run),
		.caveat = json_string_value(json_at(run, "what_if.caveat")),
		.required = report_must_survive(study->choice, name),
		.report = run,
		.holds = report_holds(run),
		.verdict = "is untested: its run is not in the input",
		.gpus_saved = NAN,
		.cost_saved = NAN,
	};

	if (run)
		effect.verdict = words_verdict(study->arena, run);
	else if (left_out)
		effect.verdict =
			arena_printf(study->arena, "cannot run: %s", left_out);
	if (effect.holds && report_ends_before_faults(run)) {
		effect.holds = false;
		effect.verdict =
			"is untested: the run ends before any worker is lost";
		return effect;
	}
	/* A fleet that only such a scenario suits is no choice at all. */
	if (effect.required)
		best = NULL;
	effect.best = best;
	if (effect.holds && (!best || !beats(study, best, run)))
		effect.best = run;
	effect.changes_choice =
		(run || left_out) && (!effect.holds || effect.best != run);
	if (best && before) {
		effect.gpus_saved = gpus_of(before) - gpus_of(effect.best);
		effect.cost_saved =
			report_metric(before, METRIC_COST_PER_HOUR) -
			report_metric(effect.best, METRIC_COST_PER_HOUR);
	}
	effect.advice = advise(study, &effect);
	if (!is_lever && effect.holds && best && beats(study, run, best))
		warn_of_survival(study, &effect, best);
	if (is_lever && run && report_completed(run) &&
	    !(effect.gpus_saved > 0))
		effect.advice = describe_speed(study, run);
	return effect;
}

static int most_saved_first(const void *left, const void *right)
{
	const struct effect *a = left, *b = right;
	int order = higher_first(a->gpus_saved, b->gpus_saved);

	if (!order)
		order = higher_first(a->cost_saved, b->cost_saved);
	if (!order)
		order = higher_first(
			-report_metric(a->report, METRIC_MEAN_E2E_LATENCY_MS),
			-report_metric(b->report, METRIC_MEAN_E2E_LATENCY_MS));
	return order ? order : strcmp(a->scenario, b->scenario);
}

static void add_effect(struct decision *decision, const struct study *study,
		       const char *name, const char *kind)
{
	bool is_lever = strcmp(kind, scenario_kind_names[SCENARIO_LEVER]) == 0;
	struct effect effect = effect_of(study, name, is_lever);

	if (is_lever)
		VECTOR_PUSH(decision->levers, effect);
	else
		VECTOR_PUSH(decision->outcomes, effect);
}

void decide_effects(struct decision *decision, const struct answer *answer)
{
	const json_t *tie = json_at(decision->choice, "what_if");
	struct study study = {
		.arena = &decision->arena,
		.answer = answer,
		.choice = decision->choice,
	};
	json_t *entry;
	size_t i;

	study.yardstick = find_run(&study, "", true);
	if (!study.yardstick && decision->qualifies)
		study.yardstick = decision->choice;
	decision->right_size = study.yardstick;
	json_array_foreach(json_at(tie, "scenarios"), i, entry) {
		const char *name = json_string_value(entry);

		if (name)
			add_effect(decision, &study, name,
				   json_text_at(find_run(&study, name, false),
						"what_if.kind"));
	}
	json_array_foreach(json_at(tie, "left_out"), i, entry)
		if (!json_is_true(json_at(entry, "resized")))
			add_effect(decision, &study,
				   json_text_at(entry, "scenario"),
				   json_text_at(entry, "kind"));
	if (decision->levers.count)
		qsort(decision->levers.items, decision->levers.count,
		      sizeof(struct effect), most_saved_first);
}
