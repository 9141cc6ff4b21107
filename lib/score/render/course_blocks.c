#include "score/render/course_blocks.h"

#include "record/engine_spec.h"
#include "score/metrics/report.h"
#include "score/render/columns.h"
#include "score/render/facts.h"

static bool has_losses(const json_t *report)
{
	return json_array_size(json_at(report, "over_time.events")) > 0;
}

bool course_is_eventful(const json_t *report)
{
	return has_losses(report) ||
	       report_metric_json(report, METRIC_MEAN_GPUS);
}

static void describe_losses(struct buffer *out, const json_t *report)
{
	double retried = report_metric(report, METRIC_RETRIED_REQUESTS);

	buffer_printf(out, "%s of %s requests",
		      figure_text(report_metric(report, METRIC_FAILED_REQUESTS),
				  CELL_WHOLE)
			      .text,
		      figure_text(report_metric(report, METRIC_NUM_REQUESTS),
				  CELL_WHOLE)
			      .text);
	if (retried > 0)
		buffer_printf(out, "; %s were sent again",
			      figure_text(retried, CELL_WHOLE).text);
}

static void describe_recovery(struct buffer *out, const json_t *report)
{
	double seconds = report_metric(report, METRIC_TIME_TO_RECOVER_SECONDS);

	if (isnan(seconds))
		buffer_puts(out, "not within the run");
	else if (seconds == 0)
		buffer_puts(out, "at once");
	else
		buffer_printf(out, "%s s after the loss",
			      figure_text(seconds, CELL_WHOLE).text);
}

static json_t *facts_of_course(const json_t *report)
{
	double minutes = report_metric(report, METRIC_MINUTES_OUTSIDE_SLA);
	double during = json_number_at(
		report_metric_json(report, METRIC_OUTAGE), "sla_attainment");
	json_t *facts = json_array();
	struct buffer text = { 0 };

	if (has_losses(report))
		describe_losses(&text, report);
	facts_add(facts, "Lost", &text);
	/* Beside a fixed fleet, the table has this figure. */
	if (!isnan(minutes) && !report_metric_json(report, METRIC_FIXED_FLEET))
		buffer_printf(&text, "%s minute%s",
			      figure_text(minutes, CELL_WHOLE).text,
			      minutes == 1 ? "" : "s");
	facts_add(facts, "Outside SLA", &text);
	if (has_losses(report))
		describe_recovery(&text, report);
	facts_add(facts, "Recovered", &text);
	if (!isnan(during))
		buffer_printf(&text,
			      "%s meet the SLA once the loss is noticed, until "
			      "the workers are back and caught up",
			      figure_text(during, CELL_SHARE).text);
	facts_add(facts, "Outage", &text);
	return facts;
}

/* Returns a name such as "Fixed, 2 prefill + 4 decode replicas". */
static json_t *name_of_fixed(const json_t *fixed)
{
	const char *separator = "Fixed,";
	struct buffer name = { 0 };

	for (enum role_kind role = 0; role < ROLES; role++) {
		double count = json_number_at(json_at(fixed, "replicas"),
					      role_names[role]);

		if (isnan(count))
			continue;
		buffer_printf(&name, "%s %.0f", separator, count);
		if (role != ROLE_AGGREGATED)
			buffer_printf(&name, " %s", role_names[role]);
		separator = " +";
	}
	buffer_puts(&name, " replicas");
	return json_take_text(&name);
}

/* Returns the rows of an autoscaled run and of the fixed fleet beside it. */
static json_t *rows_of_scaling(const json_t *report)
{
	json_t *fixed = report_metric_json(report, METRIC_FIXED_FLEET);
	json_t *rows = json_array();

	if (!json_is_object(fixed))
		return rows;

	json_t *scaled = row_of_report(report);

	json_put(scaled, "name", json_string("Autoscaled"));
	json_array_append_new(rows, scaled);
	fixed = json_copy(fixed);
	json_put(fixed, "name", name_of_fixed(fixed));
	json_object_set(fixed, metric_key(METRIC_MEAN_GPUS),
			metric_get_json(fixed, METRIC_TOTAL_GPUS));
	json_array_append_new(rows, fixed);
	return rows;
}

/* Says whether the autoscaler is cheaper, and what its users pay for that. */
static void judge_scaling(struct buffer *out, const json_t *report)
{
	const json_t *fixed = report_metric_json(report, METRIC_FIXED_FLEET);
	double ratio = report_metric(report, METRIC_GPU_HOURS) /
		       metric_get(fixed, METRIC_GPU_HOURS);
	double own = report_metric(report, METRIC_MINUTES_OUTSIDE_SLA);
	double other = metric_get(fixed, METRIC_MINUTES_OUTSIDE_SLA);

	if (!isfinite(ratio))
		return;
	buffer_printf(out,
		      "The autoscaler uses %.0f%% %s GPU hours than the fixed "
		      "fleet below",
		      100 * fabs(ratio - 1), ratio > 1 ? "more" : "fewer");
	if (own > 0 && other > 0)
		buffer_printf(out,
			      ", but neither always meets the SLA: it is "
			      "outside for %s min, and the fixed fleet for %s",
			      figure_text(own, CELL_WHOLE).text,
			      figure_text(other, CELL_WHOLE).text);
	else if (own > 0)
		buffer_printf(out,
			      ", and spends %s min outside the SLA, where the "
			      "fixed fleet spends none",
			      figure_text(own, CELL_WHOLE).text);
	else if (other > 0)
		buffer_printf(out,
			      ", and stays within the SLA, which the fixed "
			      "fleet misses for %s min",
			      figure_text(other, CELL_WHOLE).text);
	else if (own == 0)
		buffer_puts(out, ", and both stay within the SLA");
	buffer_puts(out, ".");
}

void course_add(struct blocks *blocks, const json_t *report, const char *title)
{
	const json_t *over_time = json_at(report, "over_time");

	if (!json_is_object(over_time))
		return;
	if (blocks->full_page)
		blocks_say(blocks, "subheading", title);
	judge_scaling(&blocks->text, report);
	blocks_add_text(blocks, "text");
	blocks_add_table(blocks, rows_of_scaling(report), scaling_columns);
	blocks_add(blocks, "facts", facts_of_course(report));
	if (blocks->full_page || course_is_eventful(report))
		blocks_add(blocks, "course",
			   json_pack("{s:O, s:O*}", "over_time", over_time,
				     "sla",
				     json_at(report, "config.evaluation.sla")));
}

void course_add_of_decision(struct blocks *blocks,
			    const struct decision *decision)
{
	bool own_is_eventful = course_is_eventful(decision->choice);
	size_t added = 0;

	if (own_is_eventful)
		course_add(blocks, decision->choice,
			   decision->outcomes.count ? "As it is" : NULL);
	for (size_t i = 0; i < decision->outcomes.count; i++) {
		const struct effect *effect = &decision->outcomes.items[i];
		struct buffer title = { 0 };

		/* An autoscaler's other scenarios would each repeat it. */
		if (own_is_eventful ? !has_losses(effect->report)
				    : !course_is_eventful(effect->report))
			continue;
		buffer_printf(&title, "What if: %s", effect->scenario);
		course_add(blocks, effect->report, buffer_string(&title));
		buffer_release(&title);
		added++;
	}
	if (!added && !own_is_eventful)
		course_add(blocks, decision->choice, NULL);
}
