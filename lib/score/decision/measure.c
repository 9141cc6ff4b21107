/*
 * This file picks the real runs that are most likely to change the decision.
 * The choice's own speed always comes first, as the others are read against
 * it. Each other doubt is weighed by how far real servers stray from such a
 * prediction, over how far they would have to for the decision to flip.
 */
#include "score/decision/figures.h"
#include "score/decision/margins.h"
#include "score/decision/parts.h"
#include "score/decision/sample.h"
#include "score/decision/words.h"
#include "score/metrics/outlook.h"
#include "score/metrics/report.h"
#include "score/ranking/candidate.h"

enum {
	MOST_RUNS = 3
};

/* Stands in for the error range of a prediction that has none. */
static const double usual_error = 0.25;

/* A doubt that weighs less than this is not worth a GPU's time. */
static const double least_weight = 0.5;

/* What the last command of a run prints "against the baseline". */
#define READING "the predicted tokens/s are"

struct doubt {
	const json_t *report; /* whose servers to run */
	double strain;	      /* on the clients, as for sample_of() */
	bool own_prompts;
	const char *reason, *flips;
	double weight;
};

struct planner {
	struct decision *decision;
	const struct answer *answer;
	struct arena *arena;
	const json_t *choice;
	VECTOR(struct doubt) doubts;
};

static double error_of(const json_t *report)
{
	double slow_end = report_slow_end(report);

	return slow_end > 0 ? slow_end : usual_error;
}

/* Returns a share in per cent, for "%.0f". */
static double percent(double share)
{
	return 100 * fmax(0, share);
}

/* Returns the sample's servers in words. */
static const char *servers_of(struct planner *planner, const json_t *report)
{
	struct sample sample = sample_of(report, 1);
	json_t *wrapped = json_pack("{s:o}", "config", sample.config);
	const char *words =
		words_fleet(planner->arena, wrapped, planner->choice);

	json_decref(wrapped);
	return words;
}

static bool has_same_servers(struct planner *planner, const json_t *report)
{
	return strcmp(servers_of(planner, report),
		      servers_of(planner, planner->choice)) == 0;
}

/* Returns by what share a run that misses must be faster, or NAN. */
static double speed_lacking(const json_t *report)
{
	struct load_outlook load = outlook_of_load(json_at(report, "metrics"));
	double ratio = report_latency_ratio(report);

	if (load.backlog == BACKLOG_GROWS)
		ratio = load.offered_rps /
			report_metric(report, METRIC_REQUEST_THROUGHPUT_RPS);
	return ratio > 1 ? ratio - 1 : NAN;
}

static bool could_be_that_fast(const json_t *report)
{
	return speed_lacking(report) <=
	       fmax(report_fast_end(report), usual_error);
}

static const char *flips_if_faster(struct planner *planner,
				   const json_t *report)
{
	double lacking = speed_lacking(report);

	return arena_printf(
		planner->arena,
		"If " READING
		" %.0f%% or more below the measured, %s may qualify after all.",
		ceil(percent(lacking / (1 + lacking))),
		words_offer(planner->arena, report, planner->choice));
}

/* Returns a sentence on how much slower than predicted a run may be. */
static const char *flips_if_slower(struct planner *planner,
				   const json_t *report)
{
	double slack = json_number_at(report, "search.slack.percent");
	double room = 1 / report_latency_ratio(report) - 1;
	const struct beside *robust =
		decision_beside(planner->decision, BESIDE_ROBUST);
	struct arena *arena = planner->arena;

	if (!isnan(slack))
		return arena_printf(
			arena,
			"If " READING " more than %.0f%% above the measured, "
			"it misses the SLA: %s.",
			slack,
			robust ? arena_printf(arena, "take %s",
					      words_offer(arena, robust->report,
							  report))
			       : "calibrate with this run, and search again");
	if (report_holds(report) && report_is_held_to_sla(report) &&
	    room >= 0 && room < error_of(report))
		return arena_printf(arena,
				    "If " READING
				    " %.0f%% above the measured, it misses the "
				    "SLA, and queues may make it miss sooner.",
				    percent(room));
	return arena_printf(
		arena,
		"If " READING
		" more than %.0f%% above the measured, it is further off than "
		"usual: calibrate with this run before you trust this page.",
		percent(error_of(report)));
}

static void doubt_the_choice(struct planner *planner)
{
	const json_t *choice = planner->choice;
	const json_t *cheaper =
		decision_cheaper_miss(planner->decision, planner->answer);
	struct doubt doubt = {
		.report = choice,
		.strain = 1,
		.reason = "Every figure of the decision rests on these "
			  "servers' speed.",
		.flips = flips_if_slower(planner, choice),
		.weight = INFINITY,
	};

	if (!planner->decision->qualifies && !isnan(speed_lacking(choice)))
		doubt.flips = flips_if_faster(planner, choice);
	if (cheaper && could_be_that_fast(cheaper) &&
	    has_same_servers(planner, cheaper))
		doubt.flips = arena_printf(planner->arena, "%s %s", doubt.flips,
					   flips_if_faster(planner, cheaper));
	VECTOR_PUSH(planner->doubts, doubt);
}

/* Returns the share by which a rival must gain on the choice to replace it. */
static double lead_over(const struct planner *planner, const json_t *rival)
{
	double best = json_number_at(planner->choice, "score");

	return fmax(0, (best - json_number_at(rival, "score")) / fabs(best));
}

static void doubt_a_rival(struct planner *planner, const json_t *rival)
{
	struct arena *arena = planner->arena;
	const char *offer = words_offer(arena, rival, planner->choice);
	double slack = planner->decision->headroom.slower_percent / 100;
	double lead = lead_over(planner, rival);
	struct doubt doubt = { .report = rival, .strain = 1 };

	if (!report_is_feasible(rival)) {
		if (report_only_fails_scenario(rival) ||
		    !could_be_that_fast(rival) ||
		    (planner->decision->qualifies &&
		     !(answer_seeks_least(planner->answer) && lead == 0)))
			return;
		doubt.reason = arena_printf(arena, "%s narrowly %s.", offer,
					    words_verdict(arena, rival));
		doubt.flips = flips_if_faster(planner, rival);
		doubt.weight = usual_error / (speed_lacking(rival) + 0.05);
	} else if (answer_seeks_least(planner->answer)) {
		/* Prices are certain, so it matters only if the choice fails.
		 */
		doubt.reason = arena_printf(arena,
					    "If the first run disappoints, you "
					    "could fall back on %s.",
					    offer);
		doubt.flips = flips_if_slower(planner, rival);
		doubt.weight = error_of(planner->choice) /
			       (fmax(0, slack) + lead + 0.05);
	} else {
		doubt.reason = arena_printf(arena, "%s is only %s behind.",
					    offer, figure_share(lead).text);
		doubt.flips =
			arena_printf(arena,
				     "It takes the lead if its prediction "
				     "overstates the measured tokens/s by %.0f "
				     "points less than in the first run.",
				     ceil(percent(lead)));
		doubt.weight = fmax(json_number_at(rival, "margin"), 0.1) /
			       (lead + 0.01);
	}
	if (report_borrows_timings(rival))
		doubt.weight *= 2;
	VECTOR_PUSH(planner->doubts, doubt);
}

static void doubt_acceptance(struct planner *planner, const json_t *report)
{
	double length = report_assumed_acceptance(report);
	double slack = json_number_at(report, "search.slack.percent") / 100;
	bool has_slack = !isnan(slack);

	if (isnan(length))
		return;
	if (!has_slack)
		slack = fmin(fmax(0, 1 / report_latency_ratio(report) - 1),
			     usual_error);

	struct doubt doubt = {
		.report = report,
		.strain = 1,
		.own_prompts = true,
		.reason = arena_printf(
			planner->arena,
			"Speculation is assumed to yield %.2f tokens a pass, "
			"but that depends on the text. Put some of your own "
			"prompts in prompts.json, in ShareGPT's format.",
			length),
		.flips = arena_printf(
			planner->arena,
			"If the server reports a mean acceptance length below "
			"%.2f, set engine.speculation.acceptance_length to it "
			"and decide again.",
			fmax(1, length / (1 + slack))),
		.weight = 2 * usual_error / (slack + 0.05),
	};

	VECTOR_PUSH(planner->doubts, doubt);
}

static void doubt_the_best_lever(struct planner *planner)
{
	const struct effect *lever = planner->decision->levers.items;

	if (!lever || !(lever->gpus_saved > 0))
		return;
	if (isnan(report_assumed_acceptance(planner->choice)) &&
	    !isnan(report_assumed_acceptance(lever->best))) {
		doubt_acceptance(planner, lever->best);
		return;
	}

	struct doubt doubt = {
		.report = lever->best,
		.strain = 1,
		.reason = arena_printf(
			planner->arena,
			"These have '%s', which is predicted to save %s.",
			lever->scenario,
			words_count(planner->arena, lever->gpus_saved, "GPU")),
		.flips = arena_printf(planner->arena,
				      "Adopt it if the two agree. %s",
				      flips_if_slower(planner, lever->best)),
		.weight = 2 +
			  10 * lever->gpus_saved /
				  json_number_at(planner->choice, "used_gpus"),
	};

	VECTOR_PUSH(planner->doubts, doubt);
}

/* Large batches are timed by other kernels, and may fill the KV cache. */
static void doubt_the_peak(struct planner *planner)
{
	struct doubt doubt = {
		.report = planner->choice,
		.strain = 2,
		.reason = "A burst, or the loss of a worker, puts twice the "
			  "requests on these servers, and a full batch may be "
			  "slower than predicted when a light one is not.",
		.flips = flips_if_slower(planner, planner->choice),
		.weight = least_weight,
	};

	VECTOR_PUSH(planner->doubts, doubt);
}

static bool needs_a_drafter(const json_t *config)
{
	const json_t *speculation = json_at(config, "engine.speculation");
	const char *kind = json_text_at(speculation, "kind");

	return *kind && strcmp(kind, "mtp") != 0 &&
	       strcmp(kind, "ngram") != 0 &&
	       !json_at(speculation, "draft_model_path");
}

static void add_run(struct planner *planner, const struct doubt *doubt)
{
	struct arena *arena = planner->arena;
	struct sample sample = sample_of(doubt->report, doubt->strain);
	const char *name = arena_printf(
		arena, "measure-%zu", planner->decision->to_measure.count + 1);
	const char *lever = json_text_at(doubt->report, "scenario");
	struct real_run run = { .flips = doubt->flips };
	struct buffer text = { 0 };

	run.title = arena_printf(
		arena, "%s%s, under %s%s", servers_of(planner, doubt->report),
		*lever ? arena_printf(arena, " ('%s')", lever) : "",
		words_count(arena, sample.clients, "client"),
		doubt->own_prompts ? " with your own prompts" : "");
	buffer_puts(&text, doubt->reason);
	if (report_borrows_timings(doubt->report) && doubt->strain == 1 &&
	    !doubt->own_prompts)
		buffer_puts(&text,
			    " Some of their timings are only estimated.");
	if (sample.stands_in && !doubt->own_prompts &&
	    !planner->decision->to_measure.count)
		buffer_puts(&text, " Random text of the same mean lengths "
				   "stands in for your traffic.");
	if (needs_a_drafter(sample.config))
		buffer_puts(&text,
			    " First name the drafter's checkpoint in the YAML, "
			    "as engine.speculation.draft_model_path.");
	run.reason = words_take(arena, &text);
	sample_write_server(&text, &sample, name);
	run.server = words_take(arena, &text);
	if (doubt->own_prompts)
		sample_write_own_client(&text, name);
	else
		sample_write_client(&text, name);
	run.client = words_take(arena, &text);
	VECTOR_PUSH(planner->decision->to_measure, run);
	json_decref(sample.config);
}

/* Returns the heaviest doubt that is left, the first of equals, or NULL. */
static struct doubt *heaviest(const struct planner *planner)
{
	struct doubt *best = NULL;

	for (size_t i = 0; i < planner->doubts.count; i++) {
		struct doubt *doubt = &planner->doubts.items[i];

		if (doubt->weight >= least_weight &&
		    (!best || doubt->weight > best->weight))
			best = doubt;
	}
	return best;
}

/* Of rivals with the same servers, one run tells all. */
static void doubt_the_rivals(struct planner *planner)
{
	json_t *seen = json_object();
	json_t *report;
	size_t i;

	json_put(seen, servers_of(planner, planner->choice), json_true());
	json_array_foreach(planner->answer->reports, i, report) {
		size_t before = planner->doubts.count;

		if (!report_is_proposed(report) || !report_completed(report) ||
		    !json_at(report, "fleet_rank"))
			continue;
		doubt_a_rival(planner, report);
		if (planner->doubts.count == before)
			continue;

		const char *servers = servers_of(planner, report);

		if (json_object_get(seen, servers))
			planner->doubts.count = before;
		json_put(seen, servers, json_true());
	}
	json_decref(seen);
}

void decide_measurements(struct decision *decision, const struct answer *answer)
{
	struct planner planner = {
		.decision = decision,
		.answer = answer,
		.arena = &decision->arena,
		.choice = decision->choice,
	};

	if (!report_completed(decision->choice))
		return;
	doubt_the_choice(&planner);
	doubt_acceptance(&planner, decision->choice);
	doubt_the_best_lever(&planner);
	doubt_the_rivals(&planner);
	for (struct doubt *doubt; decision->to_measure.count < MOST_RUNS &&
				  (doubt = heaviest(&planner));) {
		add_run(&planner, doubt);
		doubt->weight = 0;
	}
	if (decision->to_measure.count == 1) {
		doubt_the_peak(&planner);
		add_run(&planner,
			&planner.doubts.items[planner.doubts.count - 1]);
	}
	free(planner.doubts.items);
}
