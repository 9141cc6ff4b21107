#include "score/metrics/bottleneck.h"

#include <string.h>

#include "base/number.h"
#include "record/engine_spec.h"
#include "score/metrics/advice.h"
#include "score/metrics/outlook.h"
#include "score/metrics/report.h"
#include "score/metrics/stations.h"
#include "score/metrics/stored_evidence.h"

/* Below this use of every station, a server is far from any cap. */
static const double roomy = 0.5;

/* A run shows its steady load once it lasts this many mean latencies. */
static const double settling = 5;

static const double preemptions_allowed = 0.01; /* for each request */

/* A saving below this share is not worth a mention. */
static const double notable = 0.1;

struct verdict {
	const char *name, *role;
	const struct role_profile *profile; /* of that role, or NULL */
	struct role_profile of_states;	    /* what profile may point to */
	struct buffer why, cure;
};

/* For the hardware, what is waited for; for a limit, what is short. */
static const char *const resource_words[RESOURCES] = {
	[RESOURCE_MEMORY_BANDWIDTH] = "reading weights and KV from memory",
	[RESOURCE_ARITHMETIC] = "arithmetic",
	[RESOURCE_GPU_LINK] = "moving data between a worker's GPUs",
	[RESOURCE_HOST_CPU] = "waiting for the scheduler's CPU",
	[RESOURCE_KV_CACHE] = "KV memory",
	[RESOURCE_STATE_POOL] = "memory for recurrent states",
	[RESOURCE_WINDOW_POOL] = "memory for sliding windows",
	[RESOURCE_MAX_SEQUENCES] = "places in the batch",
	[RESOURCE_MAX_BATCHED_TOKENS] = "tokens in a pass",
};

static struct grouped percent(double share)
{
	return number_grouped(100 * fmin(1, share), 0);
}

static void describe_resource(struct verdict *verdict, enum resource resource)
{
	const struct role_profile *profile = verdict->profile;
	double saving = profile->savings[resource];
	enum resource next = profile_best_resource(profile, 0, resource);
	enum resource limit = profile_best_resource(
		profile, RESOURCE_FIRST_LIMIT, RESOURCE_MAX_BATCHED_TOKENS);
	double fixed = 1;

	for (enum resource i = 0; i < RESOURCE_FIRST_LIMIT; i++)
		fixed -= 2 * profile->savings[i];
	if (resource < RESOURCE_FIRST_LIMIT)
		buffer_printf(&verdict->why,
			      "%s takes about %s%% of the %s workers' time",
			      resource_words[resource],
			      percent(2 * saving).text, verdict->role);
	else
		buffer_printf(&verdict->why,
			      "requests wait for %s, and with twice the room "
			      "the %s workers would take about %s%% less time",
			      resource_words[resource], verdict->role,
			      percent(saving).text);
	if (resource < RESOURCE_FIRST_LIMIT && fixed > 2 * saving)
		buffer_printf(&verdict->why,
			      ", and the fixed latency of kernels %s%%",
			      percent(fixed).text);
	if (profile->savings[next] >= fmax(notable, saving / 2))
		buffer_printf(&verdict->why, " (next is %s)",
			      resource_name(next));
	if (resource < RESOURCE_FIRST_LIMIT &&
	    profile->held_back >= STATION_OFTEN && profile->savings[limit] > 0)
		buffer_printf(&verdict->why, "; requests also wait for %s",
			      resource_words[limit]);
}

/* Returns the sequences that the file allows a role in all, or NAN if auto. */
static double sequences_asked(const struct evidence *evidence, const char *role)
{
	const json_t *worker =
		json_at(json_at(evidence->config, "engine.workers"), role);

	return json_number_at(worker, "scheduler.max_sequences") *
	       json_number_at(worker, "parallelism.replicas") *
	       json_number_at(worker, "parallelism.attention_data");
}

/* SGLang lowers its own limit on requests to suit its pool of states. */
static bool states_set_sequences(const struct evidence *evidence,
				 const char *role)
{
	return evidence_metric(evidence, METRIC_STATE_LIMIT) > 0 &&
	       evidence_metric(evidence, METRIC_SEQUENCE_LIMIT) !=
		       sequences_asked(evidence, role);
}

static bool ever_runs(const json_t *report, double requests)
{
	struct error ignored; /* a verbatim series is valid */
	json_t *series = json_expand(json_at(report, "series"), &ignored);
	const json_t *running = json_at(series, "running_requests");
	bool found = false;

	for (size_t i = 0; !found && i < json_array_size(running); i++)
		found = json_number_value(json_array_get(running, i)) >=
			requests;
	json_decref(series);
	return found;
}

/* Without a profile, a limit shows only in the run's totals and series. */
static enum resource limit_in_totals(const struct evidence *evidence)
{
	double limit = metric_get(evidence->metrics, METRIC_SEQUENCE_LIMIT);

	if (isnan(limit))
		limit = sequences_asked(evidence, role_names[ROLE_AGGREGATED]);
	if (evidence_metric(evidence, METRIC_PREEMPTIONS) >
	    preemptions_allowed *
		    evidence_metric(evidence, METRIC_NUM_REQUESTS))
		return RESOURCE_KV_CACHE;
	if (ever_runs(evidence->report, limit))
		return RESOURCE_MAX_SEQUENCES;
	return RESOURCES;
}

/* Without a timing by kernels, only the kind of pass can be named. */
static void blame_passes(const struct evidence *evidence, enum station station,
			 struct verdict *verdict)
{
	double decoding =
		1 -
		evidence_metric(evidence, METRIC_MEAN_TTFT_MS) /
			evidence_metric(evidence, METRIC_MEAN_E2E_LATENCY_MS);
	double prompts =
		verdict->profile ? verdict->profile->prompts : 1 - decoding;

	if (evidence->split)
		prompts = station == AT_PREFILL;
	verdict->name = prompts > 0.5 ? "prefill" : "decode";
	buffer_printf(&verdict->why,
		      "%s passes take about %s%% of the %s workers' time, and "
		      "this run's timing does not say what they wait for",
		      verdict->name, percent(fmax(prompts, 1 - prompts)).text,
		      verdict->role);
	buffer_puts(&verdict->cure, "more parallelism.replicas");
}

/* Returns the workers' scarcest resource, or RESOURCES if none stands out. */
static enum resource scarcest(const struct evidence *evidence,
			      const struct role_profile *profile)
{
	if (!profile)
		return limit_in_totals(evidence);

	enum resource best = profile_best_resource(profile, 0, RESOURCES);

	if (!profile_knows_hardware(profile) &&
	    profile->savings[best] < notable)
		return RESOURCES;
	return best;
}

static void blame_workers(const struct evidence *evidence, enum station station,
			  struct verdict *verdict)
{
	verdict->profile = evidence_profile(evidence, station);
	if (verdict->profile && states_set_sequences(evidence, verdict->role)) {
		double *savings = verdict->of_states.savings;

		verdict->of_states = *verdict->profile;
		verdict->profile = &verdict->of_states;
		savings[RESOURCE_STATE_POOL] += savings[RESOURCE_MAX_SEQUENCES];
		savings[RESOURCE_MAX_SEQUENCES] = 0;
	}

	enum resource best = scarcest(evidence, verdict->profile);

	if (best == RESOURCES) {
		blame_passes(evidence, station, verdict);
		return;
	}
	if (verdict->profile)
		describe_resource(verdict, best);
	else
		buffer_printf(&verdict->why, "the run uses up its %s",
			      resource_words[best]);
	verdict->name = resource_name(best);
	advise_resource(&verdict->cure, evidence->report, verdict->role, best);
}

static void blame(const struct evidence *evidence, enum station station,
		  struct verdict *verdict)
{
	static const struct {
		const char *name, *work, *cure;
	} others[STATIONS] = {
		[AT_FRONTEND] = { .name = "frontend",
				  .work = "preparing requests on the CPU" },
		[AT_STREAMING] = { .name = "frontend",
				   .work = "waiting for the API server to "
					   "stream tokens",
				   .cure = "a higher stream_interval, or more "
					   "api_servers" },
		[AT_ENCODER] = { .name = "encoder",
				 .work = "the encoder pool",
				 .cure = "more encoder.replicas, or a lower "
					 "max_pixels" },
		[AT_HOST_LINK] = { .name = "host_link",
				   .work = "waiting for copies of KV to or "
					   "from the host or storage",
				   .cure = "a higher h2d_bandwidth_gbps under "
					   "kv_cache.host_offload if the bus "
					   "allows, or more KV on the GPUs" },
		[AT_HANDOFF] = { .name = "handoff",
				 .work = "the fixed delay of a hand-off to a "
					 "decode worker",
				 .cure = "mode: aggregated" },
		[AT_KV_TRANSFER] = { .name = "kv_transfer",
				     .work = "moving KV to the decode "
					     "workers",
				     .cure = "a higher "
					     "kv_transfer.bandwidth_gb_per_"
					     "second" },
	};
	const struct station_load *load = &evidence->stations[station];
	enum role_kind role = evidence->split ? ROLE_PREFILL : ROLE_AGGREGATED;

	if (station == AT_ENCODER)
		role = ROLE_ENCODER;
	else if (station == AT_HANDOFF ||
		 (station == AT_WORKERS && evidence->split))
		role = ROLE_DECODE;
	verdict->role = role_names[role];
	if (!others[station].name) {
		blame_workers(evidence, station, verdict);
		return;
	}
	verdict->name = others[station].name;
	buffer_printf(&verdict->why, "%s is %s%% of the mean %s",
		      others[station].work, percent(load->share).text,
		      evidence->latency);
	if (load->use >= STATION_SATURATED)
		buffer_printf(&verdict->why,
			      ", and that part is about %s%% used",
			      percent(load->use).text);
	if (station == AT_FRONTEND)
		advise_frontend(&verdict->cure, evidence->config);
	else if (station == AT_ENCODER && load->use < STATION_SATURATED)
		buffer_puts(&verdict->cure,
			    "a higher encoder.tensor, or a lower max_pixels");
	else
		buffer_puts(&verdict->cure, others[station].cure);
}

static bool is_closed(const json_t *config)
{
	return strcmp(json_text_at(config, "traffic.load.type"),
		      "concurrency") == 0;
}

/* Returns whether an open load is served in full, and within any SLA. */
static bool keeps_up(const struct evidence *evidence)
{
	const json_t *metrics = evidence->metrics;
	struct load_outlook load = outlook_of_load(metrics);

	if (metrics_attainment(metrics) < ALL_SERVED ||
	    *json_text_at(metrics, metric_key(METRIC_CAPACITY_LIMIT)))
		return false;
	/* A run of a few latencies ends before its batches have filled. */
	if (evidence_metric(evidence, METRIC_DURATION_MS) <
	    settling * evidence_metric(evidence, METRIC_MEAN_E2E_LATENCY_MS))
		return false;
	return !isnan(load.offered_rps) && load.backlog != BACKLOG_GROWS;
}

static void judge(const struct evidence *evidence, struct verdict *verdict)
{
	enum station station = station_limiting(evidence);
	double use =
		evidence->stations[station_most_used(evidence, AT_WORKERS)].use;
	bool has_room = use < roomy &&
			evidence->stations[AT_HOST_LINK].share <= STATION_OFTEN;

	blame(evidence, station, verdict);
	if (!keeps_up(evidence)) {
		if (has_room && is_closed(evidence->config))
			buffer_puts(&verdict->why,
				    "; the server is far from any cap, and has "
				    "room for more clients");
	} else if (!has_room) {
		buffer_printf(&verdict->why,
			      "; the server keeps up, with its fullest part "
			      "about %s%% used",
			      percent(use).text);
	} else {
		buffer_release(&verdict->why);
		buffer_release(&verdict->cure);
		buffer_printf(
			&verdict->why,
			"the server is far from any cap, with its fullest part "
			"about %s%% used; latency owes most to %s",
			percent(use).text, verdict->name);
		buffer_puts(&verdict->cure,
			    "traffic.load.type: capacity, to find the cap");
		verdict->name = "load";
	}
}

static json_t *detail_of(struct verdict *verdict)
{
	json_t *detail = json_object();
	json_t *savings = json_object();

	for (enum resource i = 0; verdict->profile && i < RESOURCES; i++)
		if (verdict->profile->savings[i] > 0)
			json_put(savings, resource_name(i),
				 json_real(verdict->profile->savings[i]));
	json_put(detail, "role", json_string(verdict->role));
	json_put(detail, "evidence", json_string(buffer_string(&verdict->why)));
	json_put(detail, "try", json_string(buffer_string(&verdict->cure)));
	json_put(detail, "savings", savings);
	return detail;
}

void bottleneck_put(json_t *report, const struct profile *profile)
{
	const json_t *metrics = json_at(report, "metrics");

	json_put(report, "bottleneck", json_null());
	json_put(report, "bottleneck_detail", json_null());
	if (isnan(metric_get(metrics, METRIC_MEAN_PREFILL_ELAPSED_MS)))
		return;

	struct evidence evidence = evidence_of(report, profile);
	struct verdict verdict = { 0 };

	judge(&evidence, &verdict);
	json_put(report, "bottleneck", json_string(verdict.name));
	json_put(report, "bottleneck_detail", detail_of(&verdict));
	buffer_release(&verdict.why);
	buffer_release(&verdict.cure);
}

json_t *bottleneck_name(const json_t *report)
{
	const char *name = json_text_at(report, "bottleneck");

	return *name ? json_string(name) : json_null();
}

void bottleneck_explain(struct buffer *out, const json_t *report)
{
	const json_t *detail = json_at(report, "bottleneck_detail");

	buffer_puts(out, json_text_at(report, "bottleneck"));
	if (detail)
		buffer_printf(out, ": %s; try %s",
			      json_text_at(detail, "evidence"),
			      json_text_at(detail, "try"));
	else
		stored_evidence_print(out, report);
}
