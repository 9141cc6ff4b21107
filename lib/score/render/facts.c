#include "score/render/facts.h"

#include "record/engine_spec.h"
#include "score/metrics/features.h"
#include "score/metrics/report.h"
#include "score/ranking/candidate.h"
#include "score/render/sheet.h"

void facts_add(json_t *facts, const char *name, struct buffer *text)
{
	if (text->length)
		json_array_append_new(
			facts, json_pack("[s, o]", name, json_take_text(text)));
	buffer_release(text);
}

static struct grouped whole(double value)
{
	return figure_text(value, CELL_WHOLE);
}

/*
 * Appends one role's workers, as in "2 x h200_sxm (vllm, 1 x TP 2)". The
 * backend may be "".
 */
static void describe_workers(struct buffer *out, const json_t *engine,
			     enum role_kind role, const char *backend)
{
	static const struct {
		const char *key, *word;
		bool adds_gpus;
	} splits[] = {
		{ .key = "attention_data", .word = "DP", .adds_gpus = true },
		{ .key = "pipeline", .word = "PP", .adds_gpus = true },
		{ .key = "prefill_context", .word = "PCP", .adds_gpus = true },
		{ .key = "decode_context", .word = "DCP" },
	};
	const json_t *worker =
		json_at(json_at(engine, "workers"), role_names[role]);
	const json_t *sizes =
		role == ROLE_ENCODER ? worker : json_at(worker, "parallelism");
	const json_t *gpu_owner = json_at(worker, "hardware") ? worker : engine;
	double replicas = json_number_at(sizes, "replicas");
	double tensor = json_number_at(sizes, "tensor");
	double gpus = replicas * tensor;

	for (size_t i = 0; i < COUNT_OF(splits); i++)
		if (splits[i].adds_gpus)
			gpus *= fmax(1, json_number_at(sizes, splits[i].key));
	buffer_printf(out, "%s x %s (%s%s%s x TP %s", whole(gpus).text,
		      json_text_at(gpu_owner, "hardware"), backend,
		      *backend ? ", " : "", whole(replicas).text,
		      whole(tensor).text);
	for (size_t i = 0; i < COUNT_OF(splits); i++) {
		double size = json_number_at(sizes, splits[i].key);

		if (size > 1)
			buffer_printf(out, " x %s %s", splits[i].word,
				      whole(size).text);
	}
	buffer_puts(out, ")");
}

json_t *report_deployment(const json_t *report)
{
	const json_t *engine = json_at(report, "config.engine");
	const char *model = json_text_at(engine, "model");
	const char *backend = json_text_at(engine, "backend");
	struct buffer text = { 0 };

	if (report_is_measured(report)) {
		const char *label = json_text_at(report, "label");

		buffer_puts(&text, label);
		if (!strstr(label, model))
			buffer_printf(&text, " (%s)", model);
	} else if (json_object_size(json_at(engine, "workers")) > 1) {
		buffer_printf(
			&text, "%s on %s GPUs (%s)", model,
			whole(report_metric(report, METRIC_TOTAL_GPUS)).text,
			backend);
	} else {
		buffer_printf(&text, "%s on ", model);
		describe_workers(&text, engine, ROLE_AGGREGATED, backend);
		if (report_metric_json(report, METRIC_MEAN_GPUS))
			buffer_puts(&text, " at first, then autoscaled");
	}
	return json_take_text(&text);
}

json_t *facts_of_roles(const json_t *report)
{
	const json_t *engine = json_at(report, "config.engine");
	const json_t *workers = json_at(engine, "workers");
	json_t *facts = json_array();
	struct buffer text = { 0 };

	if (json_object_size(workers) <= 1)
		return facts;
	for (enum role_kind role = 0; role < ROLES; role++) {
		if (json_at(workers, role_names[role]))
			describe_workers(&text, engine, role, "");
		facts_add(facts, role_names[role], &text);
	}
	return facts;
}

static void describe_limits(struct buffer *out, const json_t *worker,
			    enum role_kind role)
{
	static const char *const keys[] = { "max_batched_tokens",
					    "max_sequences" };
	const json_t *scheduler = json_at(worker, "scheduler");
	size_t said = 0;

	for (size_t i = 0; i < COUNT_OF(keys); i++) {
		double limit = json_number_at(scheduler, keys[i]);

		if (isnan(limit))
			continue;
		if (out->length)
			buffer_puts(out, said ? ", " : "; ");
		if (!said++ && role != ROLE_AGGREGATED)
			buffer_printf(out, "%s ", role_names[role]);
		buffer_printf(out, "%s %.0f", keys[i], limit);
	}
}

/* Appends a phrase as one more setting, unless it is empty, and frees it. */
static void add_feature(struct buffer *out, struct buffer *phrase)
{
	if (phrase->length)
		buffer_printf(out, "%s%s", out->length ? "; " : "",
			      buffer_string(phrase));
	buffer_release(phrase);
}

json_t *report_settings(const json_t *report)
{
	static void (*const features[])(struct buffer *, const json_t *) = {
		features_describe_drafts,
		features_describe_offload,
		features_describe_pixels,
		features_describe_cores,
	};
	const json_t *workers = json_at(report, "config.engine.workers");
	const char *policy = json_text_at(report, "config.router.policy");
	struct buffer text = { 0 };

	candidate_describe_load(&text, report);
	if (*policy)
		buffer_printf(&text, "%s%s routing", text.length ? "; " : "",
			      policy);
	for (enum role_kind role = 0; role < ROLES; role++)
		describe_limits(&text, json_at(workers, role_names[role]),
				role);
	for (size_t i = 0; i < COUNT_OF(features); i++) {
		struct buffer phrase = { 0 };

		features[i](&phrase, json_at(report, "config"));
		add_feature(&text, &phrase);
	}
	return json_take_text(&text);
}

void describe_beside(struct buffer *out, const json_t *row, const json_t *first)
{
	double cost = metric_get(row, METRIC_COST_PER_HOUR);

	buffer_printf(out, ". GPUs: %s against the first's %s.",
		      whole(json_number_at(row, "used_gpus")).text,
		      whole(json_number_at(first, "used_gpus")).text);
	if (!isnan(cost))
		buffer_printf(
			out, " Cost: %s an hour against %s.",
			figure_text(cost, CELL_FIGURE).text,
			figure_text(metric_get(first, METRIC_COST_PER_HOUR),
				    CELL_FIGURE)
				.text);
	if (report_is_feasible(row))
		buffer_puts(out, " It qualifies.");
	else
		buffer_printf(out, " It does not qualify: %s.",
			      json_text_at(row, "why"));
}

json_t *row_origin(const json_t *row)
{
	struct buffer text = { 0 };
	double seconds = metric_get(row, METRIC_DURATION_MS) / 1000;

	if (report_is_measured(row))
		buffer_printf(&text, "Measured by %s",
			      json_text_at(row, "client"));
	else
		buffer_printf(&text, "Simulated with %s timing",
			      json_text_at(row, "timing"));
	buffer_printf(&text, ": %s%s",
		      report_completed(row) ? "" : "failed, as ",
		      whole(metric_get(row, METRIC_COMPLETED_REQUESTS)).text);
	if (metric_get_json(row, METRIC_NUM_REQUESTS))
		buffer_printf(&text, " of %s",
			      whole(metric_get(row, METRIC_NUM_REQUESTS)).text);
	buffer_puts(&text, " requests completed");
	if (!isnan(seconds))
		buffer_printf(&text, " in %s s",
			      figure_text(seconds, CELL_FIGURE).text);
	return json_take_text(&text);
}

/* A number is followed by its words, and a text follows them. */
struct phrase {
	struct row_key key;
	enum cell_style style;
	const char *words; /* NULL for figure_caption() of the key's metric */
};

static const struct {
	const char *name;
	struct phrase phrases[4]; /* end with one that has no key */
} rates[] = {
	{ "Throughput",
	  { { { METRIC_REQUEST_THROUGHPUT_RPS }, CELL_FIGURE },
	    { { METRIC_OUTPUT_THROUGHPUT_TOK_S }, CELL_FIGURE } } },
	{ "Tokens/s",
	  { { { .name = ROW_TOKENS_PER_GPU }, CELL_FIGURE, "for each GPU" },
	    { { .name = ROW_TOKENS_PER_USER },
	      CELL_FIGURE,
	      "for each user" } } },
	{ "Goodput",
	  { { { METRIC_GOODPUT_REQUEST_THROUGHPUT_RPS }, CELL_FIGURE },
	    { { METRIC_GOODPUT_OUTPUT_THROUGHPUT_TOK_S }, CELL_FIGURE },
	    { { .name = ROW_SLA_ATTAINMENT }, CELL_SHARE, "meet the SLA" } } },
	{ "Tasks",
	  { { { METRIC_COMPLETED_TRAJECTORIES }, CELL_WHOLE, "completed" },
	    { { METRIC_INCOMPLETE_TRAJECTORIES },
	      CELL_WHOLE,
	      "incomplete" } } },
	{ "Media",
	  { { { METRIC_TOTAL_IMAGES }, CELL_WHOLE },
	    { { METRIC_TOTAL_CLIPS }, CELL_WHOLE },
	    { { METRIC_TOTAL_CLIP_FRAMES }, CELL_WHOLE, "sampled frames" } } },
	{ "Quality",
	  { { { METRIC_GSM8K_ACCURACY }, CELL_SHARE, "on GSM8K" } } },
	{ "Prefix reuse",
	  { { { METRIC_FIRST_ADMISSION_PREFIX_CACHE_REUSED_RATIO },
	      CELL_SHARE,
	      "at first admission" },
	    { { METRIC_PREFIX_CACHE_REUSED_RATIO }, CELL_SHARE, "at any" },
	    { { METRIC_PREEMPTIONS }, CELL_WHOLE } } },
	{ "By tier",
	  { { { METRIC_FIRST_ADMISSION_G1_REUSED_RATIO }, CELL_SHARE },
	    { { METRIC_FIRST_ADMISSION_HOST_REUSED_RATIO }, CELL_SHARE },
	    { { METRIC_FIRST_ADMISSION_G3_REUSED_RATIO }, CELL_SHARE } } },
	{ "Speculation",
	  { { { METRIC_MEAN_ACCEPTANCE_LENGTH }, CELL_FIGURE } } },
	{ "GPU time",
	  { { { METRIC_GPU_HOURS }, CELL_FIGURE, "hours" },
	    { { METRIC_GPU_BUSY_RATIO }, CELL_SHARE },
	    { { METRIC_KV_COPY_STALL_RATIO },
	      CELL_SHARE,
	      "of that waiting for KV copies" } } },
	{ "Busy time",
	  { { { METRIC_ENCODER_BUSY_RATIO }, CELL_SHARE, "of encoders" },
	    { { METRIC_PREFILL_BUSY_RATIO }, CELL_SHARE, "of prefill workers" },
	    { { METRIC_DECODE_BUSY_RATIO },
	      CELL_SHARE,
	      "of decoding ones" } } },
	{ "Power",
	  { { { METRIC_POWER_W }, CELL_WHOLE, "W for each GPU" },
	    { { METRIC_ENERGY_J_PER_OUTPUT_TOKEN },
	      CELL_FIGURE,
	      "J for an output token" },
	    { { METRIC_POWER_COVERAGE },
	      CELL_SHARE,
	      "of kernel time has measured power" } } },
	{ "Cost",
	  { { { METRIC_COST_PER_HOUR }, CELL_FIGURE },
	    { { METRIC_COST_PER_MILLION_OUTPUT_TOKENS },
	      CELL_FIGURE,
	      "for a million output tokens" } } },
	{ "Capacity",
	  { { { METRIC_CAPACITY_RPS }, CELL_FIGURE },
	    { { METRIC_CAPACITY_SPEEDUP }, CELL_FIGURE },
	    { { METRIC_CAPACITY_LIMIT }, CELL_TEXT } } },
};

static void add_phrase(struct buffer *text, const json_t *row,
		       const struct phrase *phrase)
{
	const char *key = row_key_text(phrase->key);
	const char *words = phrase->words;

	if (!json_at(row, key))
		return;
	if (!words)
		words = figure_caption(phrase->key.metric);
	if (text->length)
		buffer_puts(text, ", ");
	if (phrase->style == CELL_TEXT) {
		buffer_printf(text, "%s %s", words, json_text_at(row, key));
		return;
	}

	double value = json_number_at(row, key);

	buffer_printf(text, "%s %s", figure_text(value, phrase->style).text,
		      words);
}

static void add_range(json_t *facts, const json_t *row)
{
	const struct metric_info *rate =
		metric_info(METRIC_OUTPUT_THROUGHPUT_TOK_S);
	double low = row_annotation(row, LOW, rate->key);
	double high = row_annotation(row, HIGH, rate->key);
	struct buffer text = { 0 };

	if (!isnan(low))
		buffer_printf(&text, "%s to %s %s in %s",
			      figure_text(low, CELL_FIGURE).text,
			      figure_text(high, CELL_FIGURE).text, rate->unit,
			      RANGE_TITLE);
	facts_add(facts, "Its range", &text);
}

json_t *facts_of_rates(const json_t *row)
{
	json_t *facts = json_array();
	struct buffer text = { 0 };

	for (size_t i = 0; i < COUNT_OF(rates); i++) {
		for (const struct phrase *phrase = rates[i].phrases;
		     row_key_text(phrase->key); phrase++)
			add_phrase(&text, row, phrase);
		facts_add(facts, rates[i].name, &text);
		if (i == 0) /* the range is that of the throughput */
			add_range(facts, row);
	}
	return facts;
}

/* Appends settings, as in "type poisson, images (width 640, height 480)". */
static void describe_settings(struct buffer *out, json_t *settings)
{
	const char *separator = "";
	const char *key;
	json_t *value;

	if (json_is_string(settings))
		buffer_puts(out, json_string_value(settings));
	else if (settings && !json_is_object(settings))
		json_write(out, settings, JSON_LINE);
	json_object_foreach(settings, key, value) {
		if (json_is_null(value))
			continue;
		buffer_printf(out, "%s%s %s", separator, key,
			      json_is_object(value) ? "(" : "");
		describe_settings(out, value);
		buffer_puts(out, json_is_object(value) ? ")" : "");
		separator = ", ";
	}
}

static void describe_timing(struct buffer *out, const json_t *provenance)
{
	const json_t *kernels = json_at(provenance, "kernels");
	double worst = NAN;

	for (size_t i = 0; i < json_array_size(kernels); i++)
		worst = fmax(worst, json_number_at(json_array_get(kernels, i),
						   "median_error_percent"));
	buffer_puts(out, json_text_at(provenance, "timing_source"));
	if (json_at(provenance, "data_version"))
		buffer_printf(out, ", from kernels of version %s",
			      json_text_at(provenance, "data_version"));
	if (!isnan(worst))
		buffer_printf(out, " (the worst fit's median error is %.1f%%)",
			      worst);
	if (json_at(provenance, "host_source"))
		buffer_printf(out, ", frontend times: %s",
			      json_text_at(provenance, "host_source"));
}

json_t *facts_of_assumptions(const json_t *report)
{
	static const struct {
		const char *name, *path;
	} settings[] = {
		{ "Requests", "config.traffic.source" },
		{ "Load", "config.traffic.load" },
		{ "Length", "config.traffic.stop" },
		{ "Speculation", "config.engine.speculation" },
		{ "SLA", "config.evaluation.sla" },
		{ "Prices", "config.evaluation.cost" },
		{ "Constraints", "search.constraints" },
	};
	json_t *facts = json_array();
	struct buffer text = { 0 };
	json_t *by_role =
		report_metric_json(report, METRIC_PREDICTION_PROVENANCE);
	const char *role;
	json_t *provenance;

	for (size_t i = 0; i < COUNT_OF(settings); i++) {
		describe_settings(&text, json_at(report, settings[i].path));
		facts_add(facts, settings[i].name, &text);
	}
	features_describe_offload(&text, json_at(report, "config"));
	facts_add(facts, "KV offload", &text);
	features_describe_pixels(&text, json_at(report, "config"));
	facts_add(facts, "Pixel budget", &text);
	features_describe_cores(&text, json_at(report, "config"));
	facts_add(facts, "Frontend CPU", &text);
	describe_settings(
		&text, report_metric_json(report, METRIC_KV_CACHE_PRECISION));
	facts_add(facts, metric_info(METRIC_KV_CACHE_PRECISION)->title, &text);
	json_object_foreach(by_role, role, provenance) {
		buffer_printf(&text, "%s%s: ", text.length ? "; " : "", role);
		describe_timing(&text, provenance);
	}
	facts_add(facts, "Timing", &text);
	return facts;
}
