#include "score/decision/words.h"

#include "record/fleet.h"
#include "score/decision/figures.h"
#include "score/decision/margins.h"
#include "score/decision/why.h"
#include "score/metrics/features.h"
#include "score/metrics/report.h"

const char *words_take(struct arena *arena, struct buffer *text)
{
	const char *copy = arena_string(arena, buffer_string(text));

	buffer_release(text);
	return copy;
}

const char *words_count(struct arena *arena, double count, const char *noun)
{
	if (isnan(count))
		return arena_printf(arena, "an unknown number of %ss", noun);

	bool is_whole = fabs(count - round(count)) < 0.05;

	return arena_printf(arena, "%s %s%s",
			    number_grouped(count, is_whole ? 0 : 1).text, noun,
			    is_whole && round(count) == 1 ? "" : "s");
}

/* Appends what comes before an item of a list such as "a, b and c". */
static void separate(struct buffer *out, size_t index, size_t count)
{
	if (index > 0)
		buffer_puts(out, index + 1 < count ? ", " : " and ");
}

const char *words_names(struct arena *arena, const json_t *names)
{
	struct buffer text = { 0 };
	json_t *name;
	size_t i;

	json_array_foreach(names, i, name) {
		separate(&text, i, json_array_size(names));
		buffer_printf(&text, "'%s'", json_string_value(name));
	}
	return words_take(arena, &text);
}

const char *words_survived(struct arena *arena, const json_t *report)
{
	const json_t *names = json_at(report, "search.constraints.survive");

	if (!json_array_size(names))
		return "";
	return arena_printf(arena, ", counting %s", words_names(arena, names));
}

static void describe_autoscaler(struct buffer *out, const json_t *config)
{
	if (json_at(config, "autoscaler"))
		buffer_puts(out, "an autoscaler");
}

const char *words_fleet(struct arena *arena, const json_t *report,
			const json_t *choice)
{
	static void (*const features[])(struct buffer *, const json_t *) = {
		features_describe_drafts,
		features_describe_offload,
		features_describe_pixels,
		describe_autoscaler,
	};
	const json_t *config = json_at(report, "config");
	const char *model = json_text_at(config, "engine.model");
	const char *joint = " with ";
	struct buffer text = { 0 }, feature = { 0 };

	if (strcmp(model, json_text_at(choice, "config.engine.model")) != 0)
		buffer_printf(&text, "%s with ", model);
	fleet_describe(&text, config);
	for (size_t i = 0; i < COUNT_OF(features); i++) {
		feature.length = 0;
		features[i](&feature, config);
		if (!feature.length)
			continue;
		buffer_printf(&text, "%s%s", joint, buffer_string(&feature));
		joint = " and ";
	}
	buffer_release(&feature);
	return words_take(arena, &text);
}

const char *words_bill(struct arena *arena, const json_t *report)
{
	double most = json_number_at(report, "used_gpus");
	double mean = report_metric(report, METRIC_MEAN_GPUS);
	double cost = report_metric(report, METRIC_COST_PER_HOUR);
	struct buffer text = { 0 };

	if (mean < most - 0.05)
		buffer_printf(&text, "%s on average and %s at most",
			      words_count(arena, mean, "GPU"),
			      figure_whole(most).text);
	else
		buffer_puts(&text, words_count(arena, most, "GPU"));
	if (!isnan(cost))
		buffer_printf(&text, ", costing %s an hour",
			      figure_rounded(cost).text);
	return words_take(arena, &text);
}

const char *words_offer(struct arena *arena, const json_t *report,
			const json_t *choice)
{
	return arena_printf(arena, "%s (%s)",
			    words_fleet(arena, report, choice),
			    words_bill(arena, report));
}

const char *words_bounds(struct arena *arena, const json_t *report)
{
	static const char *const names[BOUNDS] = {
		[BOUND_TTFT] = "the first token",
		[BOUND_ITL] = "a mean gap between tokens",
		[BOUND_E2E] = "the whole reply",
		[BOUND_MAX_ITL] = "a longest gap",
	};
	struct sla sla = report_sla(report);
	struct buffer text = { 0 };

	for (enum bound bound = 0; bound < BOUNDS; bound++)
		if (sla_bound_ms(&sla, bound) != UNSET)
			buffer_printf(&text, "%s%s within %.6g ms",
				      text.length ? " and " : "", names[bound],
				      sla_bound_ms(&sla, bound));
	return words_take(arena, &text);
}

const char *words_shortfalls(struct arena *arena, const json_t *report)
{
	if (!report_completed(report))
		return "no request completed";

	json_t *misses = report_shortfalls(report);
	struct buffer text = { 0 };

	why_it_misses(&text, misses, report);
	json_decref(misses);
	return words_take(arena, &text);
}

const char *words_verdict(struct arena *arena, const json_t *report)
{
	double attainment = report_attainment(report);

	if (!report_holds(report))
		return arena_printf(arena, "falls short: %s",
				    words_shortfalls(arena, report));
	if (report_is_held_to_sla(report))
		return "meets the SLA";
	if (!isnan(attainment))
		return arena_printf(arena, "has %s of requests in the SLA",
				    figure_share(attainment).text);
	return arena_printf(
		arena, "serves %s tokens/s",
		figure_rounded(
			report_metric(report, METRIC_OUTPUT_THROUGHPUT_TOK_S))
			.text);
}

const char *words_losses(struct arena *arena, const json_t *report)
{
	const char *key = metric_key(METRIC_TIME_TO_RECOVER_SECONDS);
	const json_t *recovery =
		json_object_get(json_at(report, "metrics"), key);
	double lost = report_metric(report, METRIC_FAILED_REQUESTS);
	struct buffer text = { 0 };

	if (!report_has_faults(report) || isnan(lost))
		return "";
	buffer_printf(&text, "%s lost",
		      lost > 0 ? words_count(arena, lost, "request")
			       : "no request");
	if (json_is_null(recovery))
		buffer_puts(&text, ", and no recovery within the run");
	else if (json_number_value(recovery) > 0)
		buffer_printf(&text, ", and recovery after %s s",
			      figure_whole(json_number_value(recovery)).text);
	return words_take(arena, &text);
}
