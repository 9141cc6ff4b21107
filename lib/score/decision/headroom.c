/* This file words what compile found by replaying the choice under strain. */
#include "score/decision/figures.h"
#include "score/decision/parts.h"
#include "score/decision/words.h"
#include "score/metrics/outlook.h"
#include "score/ranking/candidate.h"

/* More load is tried on the choice as it is, not under what it must survive. */
static const char *condition_of(const json_t *choice)
{
	if (json_array_size(json_at(choice, "search.constraints.survive")))
		return ", if nothing else goes wrong";
	return "";
}

/* A fleet absorbs an overload that lasts only a few times a request's life. */
static bool is_brief_trace(const json_t *choice, double offered_rps)
{
	const double enough_lives = 10;
	double span_ms = 1000 * json_number_at(choice, "metrics.num_requests") /
			 offered_rps;
	double life_ms = json_number_at(choice, "metrics.mean_e2e_latency_ms");

	return json_at(choice, "config.traffic.source.paths") &&
	       span_ms < enough_lives * life_ms;
}

static const char *describe_load(struct arena *arena, const json_t *choice,
				 double percent)
{
	double offered =
		outlook_of_load(json_at(choice, "metrics")).offered_rps;
	bool or_more = json_is_true(json_at(choice, "search.headroom.or_more"));
	struct buffer text = { 0 };

	if (percent == 0)
		return "It has no room for more load.";
	buffer_printf(&text, "It takes %s %.0f%% more load",
		      or_more ? "at least" : "up to", percent);
	if (!isnan(offered))
		buffer_printf(
			&text, ": %s requests/s in place of %s",
			figure_rounded(offered * (1 + percent / 100)).text,
			figure_rounded(offered).text);
	buffer_puts(&text, condition_of(choice));
	buffer_puts(&text, ".");
	if (is_brief_trace(choice, offered))
		buffer_puts(&text, " But the trace ends before a queue can "
				   "build, so traffic that lasts may need more "
				   "GPUs: replay a longer one.");
	return words_take(arena, &text);
}

static const char *describe_slack(struct arena *arena, const json_t *choice,
				  double percent)
{
	if (json_is_true(json_at(choice, "search.slack.or_more")))
		return arena_printf(arena,
				    "It meets the SLA even if the real server "
				    "is %.0f%% slower.",
				    percent);
	if (percent == 0)
		return "It misses the SLA if the real server is 1% slower.";
	return arena_printf(arena,
			    "The real server may be %.0f%% slower before it "
			    "misses the SLA%s.",
			    percent, words_survived(arena, choice));
}

static const char *describe_robust(struct decision *decision,
				   const struct answer *answer)
{
	const json_t *robust = reports_robust(answer->reports);
	struct arena *arena = &decision->arena;
	double percent = json_number_at(robust ? robust : decision->choice,
					"search.slow_end.percent");

	if (isnan(percent))
		return NULL;
	if (!robust)
		return arena_printf(arena,
				    "No candidate was found that holds across "
				    "the range, to %.0f%% slower.",
				    percent);
	if (robust == decision->choice)
		return arena_printf(
			arena, "It holds across the range, to %.0f%% slower.",
			percent);
	return arena_printf(arena,
			    "The %s that holds across the range, to %.0f%% "
			    "slower, is number %.0f: %s.",
			    answer_seeks_least(answer) ? "cheapest" : "best",
			    percent, json_number_at(robust, "rank"),
			    words_offer(arena, robust, decision->choice));
}

void decide_headroom(struct decision *decision, const struct answer *answer)
{
	struct headroom *headroom = &decision->headroom;
	const json_t *choice = decision->choice;

	if (!decision->qualifies)
		return;
	headroom->load_percent =
		json_number_at(choice, "search.headroom.percent");
	headroom->slower_percent =
		json_number_at(choice, "search.slack.percent");
	if (!isnan(headroom->load_percent))
		headroom->load = describe_load(&decision->arena, choice,
					       headroom->load_percent);
	if (isnan(headroom->slower_percent))
		return;
	headroom->slower = describe_slack(&decision->arena, choice,
					  headroom->slower_percent);
	headroom->robust = describe_robust(decision, answer);
}
