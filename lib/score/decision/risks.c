/* This file says what could go wrong with the choice, the worst first. */
#include "score/decision/margins.h"
#include "score/decision/parts.h"
#include "score/decision/words.h"
#include "score/metrics/report.h"

/* Less room for growth than this, in per cent, is worth a warning. */
static const double thin_headroom = 15;

#define ADD_RISK(decision, ...)        \
	VECTOR_PUSH((decision)->risks, \
		    arena_printf(&(decision)->arena, __VA_ARGS__))

static void add_failed_scenario(struct decision *decision,
				const struct effect *effect)
{
	const char *losses = words_losses(&decision->arena, effect->report);
	struct buffer text = { 0 };

	buffer_printf(&text, "Under '%s' it %s", effect->scenario,
		      effect->verdict);
	if (*losses)
		buffer_printf(&text, "; %s", losses);
	if (effect->best)
		buffer_printf(&text, ". Then %s", effect->advice);
	else if (effect->advice)
		buffer_printf(&text, ". No other size was found to hold: %s",
			      effect->advice);
	ADD_RISK(decision, "%s.", buffer_string(&text));
	buffer_release(&text);
}

static void add_scenarios(struct decision *decision)
{
	const struct effect *effects = decision->outcomes.items;

	for (size_t i = 0; i < decision->outcomes.count; i++)
		if (!effects[i].holds && effects[i].changes_choice &&
		    decision->qualifies)
			add_failed_scenario(decision, &effects[i]);
	for (size_t i = 0; i < decision->outcomes.count; i++) {
		const struct effect *effect = &effects[i];

		if (!effect->holds && !effect->changes_choice)
			ADD_RISK(decision, "Under '%s' it %s.",
				 effect->scenario, effect->verdict);
		if (effect->holds &&
		    report_metric(effect->report, METRIC_FAILED_REQUESTS) > 0)
			ADD_RISK(
				decision, "It holds under '%s', but with %s.",
				effect->scenario,
				words_losses(&decision->arena, effect->report));
	}
}

static void add_margins(struct decision *decision)
{
	const struct headroom *headroom = &decision->headroom;
	const struct beside *robust = decision_beside(decision, BESIDE_ROBUST);
	double slow_end = round(100 * report_slow_end(decision->choice));
	struct buffer text = { 0 };

	if (headroom->slower_percent < slow_end) {
		buffer_printf(
			&text,
			"One real server in ten is over %.0f%% slower "
			"than such a prediction, and this fleet misses "
			"the SLA at %.0f%% slower%s.",
			slow_end, headroom->slower_percent + 1,
			words_survived(&decision->arena, decision->choice));
		if (robust)
			buffer_printf(&text, " The safe choice is %s.",
				      words_offer(&decision->arena,
						  robust->report,
						  decision->choice));
		ADD_RISK(decision, "%s", buffer_string(&text));
	} else if (isnan(headroom->slower_percent) && slow_end > 0) {
		ADD_RISK(decision,
			 "One real server in ten is over %.0f%% slower than "
			 "such a prediction.",
			 slow_end);
	}
	if (headroom->load_percent == 0)
		ADD_RISK(decision, "It has no room for growth: a little more "
				   "load, and it misses.");
	else if (headroom->load_percent < thin_headroom)
		ADD_RISK(decision, "It has room for only %.0f%% more load.",
			 headroom->load_percent);
	buffer_release(&text);
}

static void add_own_losses(struct decision *decision)
{
	const json_t *choice = decision->choice;

	if (!report_has_faults(choice) ||
	    !(report_metric(choice, METRIC_FAILED_REQUESTS) > 0))
		return;
	ADD_RISK(decision, "The failure means %s.%s",
		 words_losses(&decision->arena, choice),
		 json_number_at(choice, "config.router.retries") > 0
			 ? ""
			 : " With router.retries, another worker would be "
			   "tried.");
}

static void add_autoscaler(struct decision *decision)
{
	struct arena *arena = &decision->arena;
	const json_t *choice = decision->choice;
	double minutes = report_metric(choice, METRIC_MINUTES_OUTSIDE_SLA);

	if (!json_at(choice, "config.autoscaler"))
		return;
	if (minutes > 0)
		ADD_RISK(decision, "It spends %s outside the SLA.",
			 words_count(arena, minutes, "minute"));
	ADD_RISK(decision,
		 "It counts on getting up to %s when it asks, and on workers "
		 "that start within autoscaler.startup_seconds. A new node "
		 "can take minutes.",
		 words_count(arena, report_metric(choice, METRIC_TOTAL_GPUS),
			     "GPU"));
}

static void add_untried_failure(struct decision *decision)
{
	if (report_has_faults(decision->choice))
		return;
	for (size_t i = 0; i < decision->outcomes.count; i++)
		if (report_has_faults(decision->outcomes.items[i].report) ||
		    !decision->outcomes.items[i].report)
			return;
	if (report_metric(decision->choice, METRIC_TOTAL_GPUS) ==
	    report_metric(decision->choice, METRIC_DECODE_GPUS_PER_WORKER))
		ADD_RISK(decision, "It is a single server, so any failure "
				   "stops all service.");
	else
		ADD_RISK(decision,
			 "No failure was simulated, so a lost worker may "
			 "break it. aisim-compile --what-if tries one.");
}

static void add_doubts(struct decision *decision, const struct answer *answer)
{
	const json_t *choice = decision->choice;
	double acceptance = report_assumed_acceptance(choice);

	if (!isnan(acceptance))
		ADD_RISK(decision,
			 "Speculation is assumed to yield %.2f tokens a pass, "
			 "and your text may give fewer.",
			 acceptance);
	if (report_borrows_timings(choice))
		ADD_RISK(decision,
			 "Some of its timings are estimated, as they were not "
			 "measured for this GPU and engine.");
	if (json_is_false(json_at(choice, "steady")) && decision->qualifies)
		ADD_RISK(decision, "The run was not steady, so a longer one "
				   "may end otherwise.");
	if (json_is_true(json_at(choice, "too_close_to_call")) &&
	    !answer_seeks_least(answer))
		ADD_RISK(decision, "The next best is so close that real "
				   "servers may come out in another order.");
	if (answer->tally.effort.timed_out)
		ADD_RISK(decision, "The search ran out of time, so a better "
				   "fleet may exist.");
}

void decide_risks(struct decision *decision, const struct answer *answer)
{
	if (!report_completed(decision->choice))
		return;
	add_own_losses(decision);
	add_scenarios(decision);
	add_autoscaler(decision);
	if (decision->qualifies) {
		add_margins(decision);
		add_untried_failure(decision);
	}
	add_doubts(decision, answer);
}
