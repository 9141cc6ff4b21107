#include "score/metrics/bottleneck.h"

#include "base/number.h"

static const double full = 0.9; /* of a cache, or of a role's time */
static const double idle = 0.5;
static const double preemptions_allowed = 0.01;	 /* for each request */
static const double queued_share_allowed = 0.25; /* of the TTFT */

/* The TTFT stages that the rule tells apart. */
enum delay {
	PREFILL,
	ENCODER,
	FRONTEND,
	INBOX,
	QUEUE,
	HANDOFF,
	DELAYS
};

static const struct {
	const char *key, *blamed, *words;
} delays[DELAYS] = {
	{ "mean_prefill_elapsed_ms", "prefill", "computing the prompt" },
	{ "encoder_latency_ms", "encoder", "the encoder pool" },
	{ "mean_frontend_ms", "frontend", "preparing requests on the CPU" },
	{ "mean_scheduler_inbox_wait_ms", "prefill",
	  "waiting for the pass in progress" },
	{ "mean_receive_to_admit_ms", "prefill",
	  "queueing behind other prompts" },
	{ "mean_handoff_to_first_token_ms", "decode",
	  "the hand-off to a decode worker" },
};

/* Evidence that a report lacks is NAN, which meets no condition. */
struct inquiry {
	const json_t *report, *metrics;
	double shares[DELAYS]; /* of the mean TTFT */
	enum delay longest;
	struct buffer *why;
};

static double metric(const struct inquiry *inquiry, const char *key)
{
	return json_number_at(inquiry->metrics, key);
}

static struct grouped percent(double share)
{
	if (!isfinite(100 * share))
		return (struct grouped){ "-" };
	return number_grouped(100 * share, 0);
}

static double peak(const struct inquiry *inquiry, const char *path)
{
	const json_t *samples = json_at(inquiry->report, path);
	double most = NAN;

	for (size_t i = 0; i < json_array_size(samples); i++)
		most = fmax(most,
			    json_number_value(json_array_get(samples, i)));
	return most;
}

static const char *full_cache(const struct inquiry *inquiry)
{
	double preemptions = metric(inquiry, "preemptions");
	double requests = metric(inquiry, "num_requests");
	double used = peak(inquiry, "series.kv_used_tokens") /
		      metric(inquiry, "kv_capacity_tokens");

	if (preemptions > preemptions_allowed * requests)
		buffer_printf(
			inquiry->why,
			"it ran out, with %.0f preemption%s in %.0f requests",
			preemptions, preemptions == 1 ? "" : "s", requests);
	else if (used >= full && inquiry->shares[QUEUE] >= queued_share_allowed)
		buffer_printf(inquiry->why,
			      "it gets %s%% full, and queueing is %s%% of "
			      "the mean TTFT",
			      percent(used).text,
			      percent(inquiry->shares[QUEUE]).text);
	else
		return NULL;
	return "kv_cache";
}

/* One request keeps a decoding worker busy, so its time tells nothing. */
static const char *busy_role(const struct inquiry *inquiry)
{
	double encoder = metric(inquiry, "encoder_busy_ratio");
	double prefill = metric(inquiry, "prefill_busy_ratio");
	double busiest = fmax(encoder, prefill);

	if (!(busiest >= full))
		return NULL;
	buffer_printf(inquiry->why, "its workers are busy %s%% of the time",
		      percent(busiest).text);
	return busiest == encoder ? "encoder" : "prefill";
}

static const char *full_batch(const struct inquiry *inquiry)
{
	const json_t *worker =
		json_at(inquiry->report, "config.engine.workers.aggregated");
	double rows = json_number_at(worker, "scheduler.max_sequences") *
		      json_number_at(worker, "parallelism.replicas") *
		      json_number_at(worker, "parallelism.attention_data");

	if (inquiry->longest != QUEUE ||
	    !(peak(inquiry, "series.running_requests") >= rows))
		return NULL;
	buffer_printf(inquiry->why,
		      "running requests reach its limit of %.0f, and queueing "
		      "is %s%% of the mean TTFT",
		      rows, percent(inquiry->shares[QUEUE]).text);
	return "max_sequences";
}

static const char *slow_link(const struct inquiry *inquiry)
{
	double share = metric(inquiry, "mean_kv_transfer_ms") /
		       metric(inquiry, "mean_ttft_ms");

	if (inquiry->longest != HANDOFF ||
	    !(share >= inquiry->shares[HANDOFF] / 2))
		return NULL;
	buffer_printf(
		inquiry->why,
		"moving KV to the decode workers is %s%% of the mean TTFT",
		percent(share).text);
	return "kv_transfer";
}

/* An SGLang prefill worker takes a request once a decode worker has room. */
static const char *no_reservation(const struct inquiry *inquiry)
{
	if (inquiry->longest != INBOX ||
	    !json_at(inquiry->report, "config.engine.workers.prefill") ||
	    strcmp(json_text_at(inquiry->report, "config.engine.backend"),
		   "sglang") != 0)
		return NULL;
	buffer_printf(inquiry->why,
		      "waiting for a decode worker to reserve is %s%% of the "
		      "mean TTFT",
		      percent(inquiry->shares[INBOX]).text);
	return "decode";
}

static const char *no_waiting(const struct inquiry *inquiry)
{
	double busy = fmax(fmax(metric(inquiry, "gpu_busy_ratio"),
				metric(inquiry, "decode_busy_ratio")),
			   fmax(metric(inquiry, "prefill_busy_ratio"),
				metric(inquiry, "encoder_busy_ratio")));
	double decoding = 1 - metric(inquiry, "mean_ttft_ms") /
				      metric(inquiry, "mean_e2e_latency_ms");

	if (inquiry->longest != PREFILL)
		return NULL;
	if (busy < idle) {
		buffer_printf(inquiry->why,
			      "there is room for more, as no role is busy over "
			      "%s%% of the time",
			      percent(busy).text);
		return "load";
	}
	if (!(decoding > 0.5) || inquiry->shares[PREFILL] < 0.5)
		return NULL;
	buffer_printf(inquiry->why,
		      "generating the reply is %s%% of the mean latency, and "
		      "requests wait less than their prefill takes",
		      percent(decoding).text);
	return "decode";
}

static const char *longest_stage(const struct inquiry *inquiry)
{
	double share = inquiry->shares[inquiry->longest];
	double of_latency = share * metric(inquiry, "mean_ttft_ms") /
			    metric(inquiry, "mean_e2e_latency_ms");

	buffer_printf(
		inquiry->why,
		"%s is %s%% of the mean TTFT, and %s%% of the mean latency",
		delays[inquiry->longest].words, percent(share).text,
		percent(of_latency).text);
	return delays[inquiry->longest].blamed;
}

static const char *find(const json_t *report, struct buffer *why)
{
	/* The first that holds names it and says why. The last always holds. */
	static const char *(*const tests[])(const struct inquiry *) = {
		full_cache,	busy_role,  full_batch,	   slow_link,
		no_reservation, no_waiting, longest_stage,
	};
	struct inquiry inquiry = { report, json_at(report, "metrics"),
				   .why = why };
	const char *name = NULL;

	for (enum delay i = 0; i < DELAYS; i++) {
		inquiry.shares[i] = metric(&inquiry, delays[i].key) /
				    metric(&inquiry, "mean_ttft_ms");
		if (inquiry.shares[i] > inquiry.shares[inquiry.longest])
			inquiry.longest = i;
	}
	if (!isfinite(inquiry.shares[PREFILL]))
		return NULL;
	for (size_t i = 0; !name && i < COUNT_OF(tests); i++)
		name = tests[i](&inquiry);
	return name;
}

json_t *bottleneck_name(const json_t *report)
{
	struct buffer why = { 0 };
	const char *name = find(report, &why);

	buffer_release(&why);
	return name ? json_string(name) : json_null();
}

void bottleneck_explain(struct buffer *out, const json_t *report)
{
	struct buffer why = { 0 };
	const char *name = find(report, &why);

	if (name)
		buffer_printf(out, "%s: %s", name, buffer_string(&why));
	buffer_release(&why);
}
