#include "score/metrics/warnings.h"

#include <inttypes.h>
#include <string.h>

#include "score/metrics/outlook.h"

static const int64_t day_ns = 86400 * NS_PER_SECOND;

static const char *plural(int64_t count)
{
	return count == 1 ? "" : "s";
}

/*
 * Warns of the requests that did not complete: with advice where replay gave a
 * reason that it knows, and by their status alone otherwise.
 */
static void warn_of_endings(json_t *warnings, const struct summary *summary)
{
	int64_t unexplained[TERMINAL_STATUSES];

	memcpy(unexplained, summary->by_status, sizeof(unexplained));
	for (size_t i = 0; i < OUTCOMES; i++) {
		const struct outcome_text *text = &outcome_texts[i];
		int64_t count = summary->by_outcome[i];

		/* by_status leaves out the requests that never arrived. */
		if (i != OUTCOME_NOT_ARRIVED)
			unexplained[text->status] -= count;
		if (count)
			json_append_printf(warnings,
					   "%" PRId64 " request%s %s: %s",
					   count, plural(count),
					   terminal_status_names[text->status],
					   text->advice);
	}
	for (size_t status = 0; status < TERMINAL_STATUSES; status++)
		if (status != TERMINAL_COMPLETED && unexplained[status] > 0)
			json_append_printf(warnings, "%" PRId64 " request%s %s",
					   unexplained[status],
					   plural(unexplained[status]),
					   terminal_status_names[status]);
	if (summary->shortened)
		json_append_printf(
			warnings,
			"%" PRId64
			" request%s shortened: the reply stopped at the "
			"context length or the size of the KV cache",
			summary->shortened, plural(summary->shortened));
}

static void warn_of_plays(json_t *warnings, const struct summary *summary)
{
	int64_t incomplete = summary->plays[PLAY_INCOMPLETE];

	if (incomplete)
		json_append_printf(
			warnings,
			"%" PRId64 " task%s did not complete: the "
			"latency of whole tasks covers only those that did",
			incomplete, plural(incomplete));
}

static bool is_mostly_unfinished(const struct client_counts *client)
{
	return (double)client->backlog + (double)client->running >
	       fmax(10, (double)client->timed_arrivals / 2);
}

static void warn_of_backlog(json_t *warnings, const json_t *metrics,
			    const struct totals *totals)
{
	const struct client_counts *client = &totals->client;
	struct load_outlook load = outlook_of_load(metrics);

	if (load.pool_saturated)
		json_append_printf(
			warnings,
			"the load saturates the encoder pool, which serves "
			"%.3g requests/s: the latencies leave out its queue. "
			"Add encoders",
			totals->overlay->capacity_rps);
	if (load.backlog_growth > 0)
		json_append_printf(warnings,
				   "the load saturates the system, so the run "
				   "is not steady: "
				   "the wait grows by %.2g s each second. Add "
				   "GPUs, or lower the load",
				   load.backlog_growth);
	else if (client_is_held_back(client))
		json_append_printf(
			warnings,
			"the load saturates the client's concurrency: "
			"requests were sent at %.0f%% of the rate asked for",
			100 * (1 - client->held_share));
	else if (load.backlog == BACKLOG_UNKNOWN &&
		 is_mostly_unfinished(client))
		json_append_printf(warnings,
				   "the load saturates the system, or the run "
				   "is too short to tell: most requests were "
				   "unfinished at the last arrival, so it is "
				   "not steady. " LONGER_RUN_CURE);
	else if (load.backlog == BACKLOG_UNKNOWN &&
		 metric_get(metrics, METRIC_COMPLETED_REQUESTS) > 0)
		json_append_printf(
			warnings,
			"the run is not steady: it is too short to show "
			"that the deployment keeps up. " LONGER_RUN_CURE);
}

static void warn_of_requests(json_t *warnings, const struct summary *summary,
			     const struct client_counts *client)
{
	if (summary->by_status[TERMINAL_COMPLETED] &&
	    summary->start_ns > day_ns)
		json_append_printf(warnings,
				   "the first request arrives days after time "
				   "0, which rates count from: aisim-trace "
				   "--import moves it there");
	if (client->surplus_id_requests > 0)
		json_append_printf(
			warnings,
			"%" PRId64
			" request%s had more hash_ids than blocks of text, so "
			"reuse may be wrong: check block_size",
			client->surplus_id_requests,
			plural(client->surplus_id_requests));
}

static bool has_loss_at(const struct fleet_events *events, double seconds)
{
	for (size_t i = 0; i < events->count; i++)
		if (events->items[i].change == FLEET_LOST &&
		    fabs(events->items[i].at_ms - 1000 * seconds) < 1e-3)
			return true;
	return false;
}

/* Warns of the first fault that comes too late, and the first without effect.
 */
static void warn_of_faults(json_t *warnings, const json_t *spec,
			   const struct summary *summary,
			   const struct totals *totals)
{
	const json_t *faults = json_at(spec, "config.faults");
	double end_seconds =
		ms_from_ns(summary->steadiness.last_arrival_ns) / 1000;
	double late_seconds = NAN, idle_seconds = NAN;

	for (size_t i = 0; i < json_array_size(faults); i++) {
		double seconds =
			json_number_at(json_array_get(faults, i), "at_seconds");

		if (seconds > end_seconds)
			late_seconds = fmin(late_seconds, seconds);
		else if (!has_loss_at(&totals->events, seconds))
			idle_seconds = fmin(idle_seconds, seconds);
	}
	if (!isnan(late_seconds))
		json_append_printf(
			warnings,
			"the fault at %.7g s comes after the last request, at "
			"%.1f s, so the run does not show what it does: send "
			"more requests, or move it earlier",
			late_seconds, end_seconds);
	if (!isnan(idle_seconds))
		json_append_printf(warnings,
				   "the fault at %.7g s did nothing, as its "
				   "worker was not serving then",
				   idle_seconds);
}

static void warn_of_schedule(json_t *warnings, const json_t *spec,
			     const struct summary *summary)
{
	const json_t *schedule = json_at(spec, "config.traffic.load.schedule");
	const json_t *stop = json_at(spec, "config.traffic.stop");
	const json_t *last =
		json_array_get(schedule, json_array_size(schedule) - 1);
	double end_seconds = json_number_value(json_array_get(last, 0));
	double last_seconds =
		ms_from_ns(summary->steadiness.last_arrival_ns) / 1000;

	if ((json_at(stop, "requests") || json_at(stop, "sessions")) &&
	    last_seconds < 0.9 * end_seconds)
		json_append_printf(
			warnings,
			"the count in traffic.stop ends the run %.0f s into a "
			"schedule of %.0f s: leave it out to run all of it",
			last_seconds, end_seconds);
}

static void warn_of_capacity(json_t *warnings, const struct capacity *capacity)
{
	if (capacity->laps != UNSET)
		json_append_printf(warnings,
				   "the requests end before a backlog can "
				   "build, so they are played %" PRId64
				   " times; a longer trace has rarer bursts, "
				   "which may lower the capacity",
				   capacity->laps);
	if (capacity->rps == UNSET && capacity->limit < BOUNDS)
		json_append_printf(
			warnings,
			"no rate meets the SLA: %s fails even for requests "
			"that come alone",
			capacity_limit_names[capacity->limit]);
	else if (capacity->rps == UNSET && capacity->limit == LIMIT_FAILURES)
		json_append_printf(warnings,
				   "no rate passes, because of requests that "
				   "do not complete");
	else if (capacity->rps == UNSET && capacity->limit == LIMIT_RUN_LENGTH)
		json_append_printf(
			warnings,
			"the requests are too few to load this deployment, so "
			"it has no capacity figure: send more of them");
	else if (capacity->rps == UNSET)
		json_append_printf(
			warnings,
			"no rate passes, because of a growing backlog");
	else if (capacity->limit == LIMIT_NONE)
		json_append_printf(
			warnings,
			"no rate fails, so the capacity is only where the "
			"search stopped: send more requests, or set an SLA");
	else if (capacity->unsettled)
		json_append_printf(warnings,
				   "the capacity still depends on the length "
				   "of the run: send more requests");
}

static void warn_of_lengths(json_t *warnings, const json_t *provenance,
			    const struct summary *summary)
{
	int64_t context =
		json_integer_value(json_at(provenance, "model_context_length"));
	int64_t measured = json_integer_value(
		json_at(provenance, "measured_prompt_length"));

	if (measured && summary->longest_prompt > measured)
		json_append_printf(
			warnings,
			"attention is extrapolated: prompts reach %" PRId64
			" tokens, and kernels were measured to %" PRId64,
			summary->longest_prompt, measured);
	if (context && summary->longest_sequence > context)
		json_append_printf(warnings,
				   "sequences reach %" PRId64
				   " tokens, beyond the model's own %" PRId64
				   ": a real server needs its context extended",
				   summary->longest_sequence, context);
}

/* The provenance is that of the role that encodes the images. */
static void warn_of_images(json_t *warnings, const json_t *provenance,
			   const struct totals *totals)
{
	const char *host = json_text_at(provenance, "host_source");
	bool calibrated = strcmp(host, "calibrated") == 0;

	if (totals->encoder && totals->client.image_requests == 0)
		json_append_printf(
			warnings,
			"no request has an image, so the encoder pool is idle");
	if (totals->client.image_requests <= 0 ||
	    !json_at(provenance, "vision_source"))
		return;
	if (totals->overlay)
		json_append_printf(
			warnings,
			"the encoder pool is analytical: it adds one batch's "
			"time to the means and caps the rates, without "
			"queueing%s or transfer; mode: native simulates it",
			calibrated ? "" : ", preprocessing");
	else if (strcmp(host, "none") == 0)
		json_append_printf(
			warnings,
			"image preprocessing is not priced, so TTFT is "
			"optimistic: add host_profile or frontend.stages%s",
			totals->encoder ? " to the encoder" : "");
	else if (calibrated)
		json_append_printf(
			warnings,
			"image preprocessing is priced by calibrated "
			"constants: aisim-collect host measures your own host");
	if (strcmp(host, "builtin") == 0)
		json_append_printf(
			warnings,
			"the frontend's times are the built-in ones, from %s: "
			"aisim-collect host measures your own",
			json_text_at(provenance, "host.cpu"));
	if (totals->unmeasured_requests > 0)
		json_append_printf(warnings,
				   "%" PRId64
				   " request%s had images of a size or number "
				   "that the frontend was not measured for",
				   totals->unmeasured_requests,
				   plural(totals->unmeasured_requests));
	if (strcmp(json_text_at(provenance, "vision_source"), "none") == 0)
		json_append_printf(warnings,
				   "image encoding is not priced, so TTFT is "
				   "optimistic: add timing.vision_ms");
}

/* Tokens that were held back arrive together, which flatters TPOT. */
static void warn_of_held_tokens(json_t *warnings, const json_t *metrics,
				const struct totals *totals)
{
	const double noticeable = 0.25; /* of the time that a reply streams */
	double held_ms =
		metric_get(metrics, METRIC_MEAN_RESULT_OBSERVATION_DELAY_MS);
	double stream_ms = metric_get(metrics, METRIC_MEAN_E2E_LATENCY_MS) -
			   metric_get(metrics, METRIC_MEAN_TTFT_MS);

	if (totals->client.image_requests > 0 && stream_ms > 0 &&
	    held_ms > noticeable * stream_ms)
		json_append_printf(
			warnings,
			"images keep the API server from streaming, so tokens "
			"arrive in bunches and TPOT is low: judge by the "
			"end-to-end latency, or add api_servers");
}

void warn_of_run(json_t *warnings, const json_t *spec, const json_t *metrics,
		 const struct summary *summary, const struct totals *totals)
{
	const json_t *prompt_role = json_at(spec, "provenance.aggregated");

	if (totals->prefill)
		prompt_role = json_at(spec, "provenance.prefill");

	const json_t *image_role = prompt_role;

	if (totals->encoder)
		image_role = json_at(spec, "provenance.encoder");
	warn_of_endings(warnings, summary);
	warn_of_faults(warnings, spec, summary, totals);
	warn_of_schedule(warnings, spec, summary);
	warn_of_plays(warnings, summary);
	if (totals->capacity)
		warn_of_capacity(warnings, totals->capacity);
	else
		warn_of_backlog(warnings, metrics, totals);
	warn_of_requests(warnings, summary, &totals->client);
	warn_of_lengths(warnings, prompt_role, summary);
	warn_of_images(warnings, image_role, totals);
	warn_of_held_tokens(warnings, metrics, totals);
}
