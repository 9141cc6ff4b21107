/* This file makes the case for the choice: what to buy, and why. */
#include "record/goal.h"
#include "record/upkeep/role_kind.h"
#include "score/decision/changes.h"
#include "score/decision/figures.h"
#include "score/decision/margins.h"
#include "score/decision/parts.h"
#include "score/decision/why.h"
#include "score/decision/words.h"
#include "score/metrics/chunks.h"
#include "score/metrics/outlook.h"
#include "score/metrics/report.h"
#include "score/ranking/candidate.h"

static const char *merit_of(int target)
{
	switch (target) {
	case TARGET_MIN_GPUS:
		return "the smallest fleet";
	case TARGET_COST:
		return "the cheapest fleet";
	case TARGET_THROUGHPUT_PER_GPU:
	case TARGET_PARETO:
		return "the fleet with the most tokens per GPU";
	case TARGET_GOODPUT:
		return "the fleet with the most goodput";
	case TARGET_GOODPUT_PER_GPU:
		return "the fleet with the most goodput per GPU";
	case TARGET_THROUGHPUT_PER_USER:
		return "the fastest fleet for each user";
	case TARGET_TTFT:
		return "the quickest fleet to the first token";
	case TARGET_E2E_LATENCY:
		return "the quickest fleet to a whole reply";
	case TARGET_COST_PER_TOKEN:
		return "the fleet with the cheapest tokens";
	case TARGET_ENERGY_PER_TOKEN:
		return "the fleet with the least energy per token";
	default:
		return "the fleet with the most throughput";
	}
}

/* Appends how the choice's bill differs from that of the user's own fleet. */
static void compare_bills(struct buffer *out, struct decision *decision)
{
	const struct beside *own = decision_beside(decision, BESIDE_COMPARED);

	if (!own)
		return;

	double cost = report_metric(decision->choice, METRIC_COST_PER_HOUR) /
			      report_metric(own->report, METRIC_COST_PER_HOUR) -
		      1;
	double gpus = json_number_at(decision->choice, "used_gpus") -
		      json_number_at(own->report, "used_gpus");

	if (fabs(cost) >= 0.005)
		buffer_printf(out, ", and costs %.0f%% %s than %s",
			      100 * fabs(cost), cost < 0 ? "less" : "more",
			      own->name);
	else if (isnan(cost) && gpus != 0)
		buffer_printf(out, ", and has %s %s than %s",
			      words_count(&decision->arena, fabs(gpus), "GPU"),
			      gpus < 0 ? "fewer" : "more", own->name);
	else
		return;
	if (!report_is_feasible(own->report))
		buffer_puts(out, ", which does not qualify");
}

static void propose(struct buffer *out, struct decision *decision,
		    const struct answer *answer)
{
	struct arena *arena = &decision->arena;
	const json_t *choice = decision->choice;
	const json_t *survived = json_at(choice, "search.constraints.survive");
	const char *offer = words_offer(arena, choice, choice);
	bool is_held = report_is_held_to_sla(choice);

	if (report_is_compared(choice))
		buffer_printf(out, "Keep the fleet of %s, %s",
			      json_text_at(choice, "search.compared"), offer);
	else
		buffer_printf(out, "Serve %s with %s",
			      json_text_at(choice, "config.engine.model"),
			      offer);
	buffer_printf(out, ": it is %s", merit_of(answer->target));
	if (is_held)
		buffer_puts(out, " that meets the SLA");
	if (json_array_size(survived))
		buffer_printf(out, " %s under %s",
			      is_held ? "even" : "that holds",
			      words_names(arena, survived));
	compare_bills(out, decision);
}

static void decline(struct buffer *out, struct decision *decision)
{
	const json_t *choice = decision->choice;
	double budget =
		json_number_at(choice, "search.constraints.max_candidate_gpus");

	buffer_puts(out, "Nothing qualifies");
	if (budget > 0)
		buffer_printf(out, " within %s",
			      words_count(&decision->arena, budget, "GPU"));
	buffer_printf(out, ", so buy nothing yet: the nearest is %s, which %s",
		      words_offer(&decision->arena, choice, choice),
		      words_verdict(&decision->arena, choice));
}

static void assess_prediction(struct buffer *out, struct decision *decision)
{
	struct arena *arena = &decision->arena;
	const json_t *choice = decision->choice;
	json_t *failed = json_array();
	size_t held = 0;

	for (size_t i = 0; i < decision->outcomes.count; i++) {
		const struct effect *effect = &decision->outcomes.items[i];

		if (effect->holds)
			held++;
		else if (effect->changes_choice)
			json_array_append_new(
				failed, json_string_nocheck(effect->scenario));
	}
	buffer_printf(out, "For %s, %s %s",
		      json_text_at(choice, "config.engine.model"),
		      words_offer(arena, choice, choice),
		      words_verdict(arena, choice));
	if (report_has_faults(choice)) {
		buffer_puts(out,
			    decision->qualifies ? " although " : ", when ");
		changes_describe_faults(out, json_at(choice, "config.faults"));
	}
	if (decision->qualifies && json_array_size(failed))
		buffer_printf(out, ", but falls short under %s",
			      words_names(arena, failed));
	else if (decision->qualifies && held &&
		 held == decision->outcomes.count)
		buffer_printf(out, ", and %s under every scenario",
			      report_is_held_to_sla(choice) ? "still does"
							    : "keeps up");
	json_decref(failed);
}

#define ADD_REASON(decision, ...)        \
	VECTOR_PUSH((decision)->reasons, \
		    arena_printf(&(decision)->arena, __VA_ARGS__))

static const char *load_of(struct arena *arena, const json_t *report)
{
	double offered =
		outlook_of_load(json_at(report, "metrics")).offered_rps;
	double capacity = report_metric(report, METRIC_CAPACITY_RPS);
	struct buffer text = { 0 };

	if (!isnan(capacity))
		return arena_printf(arena, "its capacity of %s requests/s",
				    figure_rounded(capacity).text);
	if (!isnan(offered) && !json_at(report, "config.traffic.load.schedule"))
		return arena_printf(arena, "%s requests/s",
				    figure_rounded(offered).text);
	candidate_describe_load(&text, report);
	return text.length ? words_take(arena, &text) : "this load";
}

/* Spells out the fleet's name, as "3 x TP8" means little to a newcomer. */
static void explain_layout(struct decision *decision)
{
	struct arena *arena = &decision->arena;
	const json_t *choice = decision->choice;
	const char *router = json_text_at(choice, "config.router.policy");
	struct buffer text = { 0 };
	double servers = 0;

	for (enum role_kind role = 0; role < ROLES; role++) {
		const json_t *worker =
			json_at(json_at(choice, "config.engine.workers"),
				role_names[role]);
		double count = json_number_at(worker, "parallelism.replicas");
		double gpus = report_metric(
			choice, role == ROLE_PREFILL
					? METRIC_PREFILL_GPUS_PER_WORKER
					: METRIC_DECODE_GPUS_PER_WORKER);
		const char *noun = "server";

		if (role == ROLE_ENCODER) {
			count = json_number_at(worker, "replicas");
			gpus = fmax(1, json_number_at(worker, "tensor"));
		}
		if (isnan(count))
			continue;
		if (role != ROLE_AGGREGATED)
			noun = arena_printf(arena, "%s server",
					    role_names[role]);
		buffer_printf(&text, "%s%s on %s%s", text.length ? " and " : "",
			      words_count(arena, count, noun),
			      words_count(arena, gpus, "GPU"),
			      count > 1 ? " each" : "");
		servers += count;
	}
	if (servers > 1 && *router)
		buffer_printf(&text, ", with %s routing", router);
	if (servers > 1 || json_number_at(choice, "used_gpus") > 1)
		ADD_REASON(decision, "%s %s.",
			   json_at(choice, "config.autoscaler")
				   ? "It starts with"
				   : "That is",
			   buffer_string(&text));
	buffer_release(&text);
}

static void explain_service(struct decision *decision)
{
	struct arena *arena = &decision->arena;
	const json_t *choice = decision->choice;
	double attainment = report_attainment(choice);
	double needed = report_sla(choice).attainment;
	struct buffer text = { 0 };

	buffer_printf(
		&text, "At %s it serves %s tokens/s", load_of(arena, choice),
		figure_rounded(
			report_metric(choice, METRIC_OUTPUT_THROUGHPUT_TOK_S))
			.text);
	if (isnan(attainment))
		buffer_printf(&text,
			      ", and a request waits %s ms on average for its "
			      "first token",
			      figure_rounded(report_metric(choice,
							   METRIC_MEAN_TTFT_MS))
				      .text);
	else
		buffer_printf(&text, ", and %s of requests have %s",
			      figure_share(attainment).text,
			      words_bounds(arena, choice));
	if (!isnan(attainment) && needed != UNSET)
		buffer_printf(&text, "; the SLA asks for %.6g%%", 100 * needed);
	else if (!isnan(attainment) && report_is_held_to_sla(choice))
		buffer_puts(&text, "; the SLA sets no attainment, so only the "
				   "mean latencies must meet it");
	ADD_REASON(decision, "%s.", buffer_string(&text));
	buffer_release(&text);
}

/* Names the front's other end, since no one point of it is the answer. */
static void explain_front(struct decision *decision,
			  const struct answer *answer)
{
	struct arena *arena = &decision->arena;
	const json_t *choice = decision->choice, *fastest = choice;
	json_t *report;
	size_t i;

	json_array_foreach(answer->reports, i, report)
		if (json_is_true(json_at(report, "pareto")))
			fastest = report;
	if (fastest == choice)
		return;
	ADD_REASON(
		decision,
		"That is one end of a trade-off. Each user gets %s tokens/s "
		"from it, and %s from %s at %s, which has %s of its tokens per "
		"GPU.",
		figure_rounded(metrics_user_speed(json_at(choice, "metrics")))
			.text,
		figure_rounded(metrics_user_speed(json_at(fastest, "metrics")))
			.text,
		words_fleet(arena, fastest, choice), load_of(arena, fastest),
		figure_share(json_number_at(fastest, "score") /
			     json_number_at(choice, "score"))
			.text);
}

static void explain_rivals(struct decision *decision,
			   const struct answer *answer)
{
	struct arena *arena = &decision->arena;
	const json_t *choice = decision->choice;
	const json_t *next = decision_runner_up(decision, answer);
	const json_t *cheaper = decision_cheaper_miss(decision, answer);
	const struct beside *bare =
		decision_beside(decision, BESIDE_UNPROTECTED);
	struct buffer why = { 0 };

	if (bare)
		ADD_REASON(decision,
			   "If nothing went wrong, %s would do; but %s.",
			   words_offer(arena, bare->report, choice),
			   words_shortfalls(arena, bare->report));
	else if (cheaper)
		ADD_REASON(decision, "Less is not enough: %s %s.",
			   words_offer(arena, cheaper, choice),
			   words_verdict(arena, cheaper));
	if (answer->target == TARGET_PARETO) {
		explain_front(decision, answer);
	} else if (next) {
		why_it_lost(&why, next, choice, answer->target);
		ADD_REASON(decision, "The next best is %s: %s.",
			   words_fleet(arena, next, choice),
			   buffer_string(&why));
	}
	buffer_release(&why);
}

/* A compared fleet keeps its own router, so it lacks the search's retries. */
static bool may_lack_retries(const json_t *compared, const json_t *choice)
{
	return report_only_fails_scenario(compared) &&
	       json_number_at(choice, "config.router.retries") > 0 &&
	       !(json_number_at(compared, "config.router.retries") > 0);
}

static void explain_compared(struct decision *decision)
{
	for (size_t i = 0; i < decision->fleets.count; i++) {
		const struct beside *own = &decision->fleets.items[i];

		if (own->kind != BESIDE_COMPARED)
			continue;
		ADD_REASON(decision, "The fleet of %s, %s, %s.%s", own->name,
			   words_offer(&decision->arena, own->report,
				       decision->choice),
			   own->verdict,
			   may_lack_retries(own->report, decision->choice)
				   ? " Unlike the proposal it retries no "
				     "request, and router.retries may be all "
				     "that it needs."
				   : "");
	}
}

static void explain_autoscaler(struct decision *decision)
{
	const json_t *fixed =
		report_metric_json(decision->choice, METRIC_FIXED_FLEET);
	double change =
		report_metric(decision->choice, METRIC_GPU_HOURS) /
			json_number_at(fixed, metric_key(METRIC_GPU_HOURS)) -
		1;
	double gpus = json_number_at(fixed, metric_key(METRIC_TOTAL_GPUS));

	if (isfinite(change) && isfinite(gpus))
		ADD_REASON(decision,
			   "Its autoscaler takes %.0f%% %s GPU hours than a "
			   "fixed fleet of %s.",
			   100 * fabs(change), change < 0 ? "fewer" : "more",
			   words_count(&decision->arena, gpus, "GPU"));
}

/* Says what would make do with fewer GPUs, or what would make it qualify. */
static void explain_changes(struct decision *decision)
{
	struct arena *arena = &decision->arena;
	const json_t *choice = decision->choice, *sized = decision->right_size;
	const struct effect *lever = decision->levers.items;
	const char *cure = json_text_at(choice, "bottleneck_detail.try");

	if (sized && !decision->qualifies)
		ADD_REASON(decision, "To meet the SLA it needs %s.",
			   words_offer(arena, sized, choice));
	else if (sized && json_number_at(sized, "used_gpus") <
				  json_number_at(choice, "used_gpus"))
		ADD_REASON(decision,
			   "It is larger than this load needs: %s would do.",
			   words_offer(arena, sized, choice));
	else if (!decision->qualifies && report_only_fails_scenario(choice))
		ADD_REASON(decision, "It qualifies while nothing goes wrong. "
				     "Allow more GPUs, or ease the SLA.");
	else if (!decision->qualifies && *cure)
		ADD_REASON(decision,
			   "Allow more GPUs, ease the SLA, or try: %s.", cure);
	if (lever && lever->gpus_saved > 0)
		ADD_REASON(decision,
			   "The change that saves most is '%s': %s fewer.%s%s",
			   lever->scenario,
			   words_count(arena, lever->gpus_saved, "GPU"),
			   lever->caveat ? " " : "",
			   lever->caveat ? lever->caveat : "");
}

void decide_case(struct decision *decision, const struct answer *answer)
{
	struct buffer sentence = { 0 };

	if (!report_is_searched(decision->choice))
		assess_prediction(&sentence, decision);
	else if (decision->qualifies)
		propose(&sentence, decision, answer);
	else
		decline(&sentence, decision);
	buffer_puts(&sentence, ".");
	decision->sentence = words_take(&decision->arena, &sentence);
	if (!report_completed(decision->choice))
		return;
	explain_layout(decision);
	explain_service(decision);
	explain_autoscaler(decision);
	explain_rivals(decision, answer);
	explain_compared(decision);
	explain_changes(decision);
}
