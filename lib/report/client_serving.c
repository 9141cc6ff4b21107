/* vllm bench serve and sglang.bench_serving, which began as one script. */
#include "report/client.h"

#define WORKER "engine.workers.aggregated."

static const struct rule figures[] = {
	{ "num_prompts", "num_requests" },
	{ "completed", "completed_requests" },
	{ "failed", "failed_requests" },
	{ "total_input_tokens", "total_input_tokens" },
	{ "total_output_tokens", "total_output_tokens" },
	{ "duration", "duration_ms", AS_SECONDS },
	{ "request_throughput", "request_throughput_rps" },
	{ "input_throughput", "input_throughput_tok_s" },
	{ "output_throughput", "output_throughput_tok_s" },
	{ "total_throughput", "total_throughput_tok_s" },
	{ "total_token_throughput", "total_throughput_tok_s" },
	{ 0 },
};

static const struct rule latencies[] = {
	{ "ttft_ms", "ttft_ms" },
	{ "tpot_ms", "tpot_ms" },
	{ "itl_ms", "itl_ms" },
	{ "e2el_ms", "e2e_latency_ms" },
	{ "e2e_latency_ms", "e2e_latency_ms" },
	{ 0 },
};

static const struct rule settings[] = {
	{ "model_id", "engine.model", AS_TEXT },
	{ "server_info.model_path", "engine.model", AS_TEXT },
	{ "server_info.version", "engine.backend_version", AS_TEXT },
	{ "request_rate", RATE },
	{ "burstiness", LOAD "burstiness" },
	{ "max_concurrency", LOAD "concurrency" },
	{ "endpoint_type", "client.backend", AS_TEXT },
	{ "backend", "client.backend", AS_TEXT },
	{ "dataset_name", "client.dataset", AS_TEXT },
	{ "sharegpt_output_len", "client.sharegpt_output_len" },
	{ "label", "client.tag", AS_TEXT },
	{ "tag", "client.tag", AS_TEXT },
	{ "ramp_up_strategy", "client.ramp_up_strategy", AS_TEXT },
	{ 0 },
};

static const struct rule server_settings[] = {
	{ "server_info.chunked_prefill_size",
	  WORKER "scheduler.max_batched_tokens" },
	{ "server_info.max_running_requests",
	  WORKER "scheduler.max_sequences" },
	{ "server_info.page_size", WORKER "kv_cache.block_size" },
	{ "server_info.quantization", "client.server.quantization", AS_TEXT },
	{ "server_info.speculative_algorithm",
	  "client.server.speculative_algorithm", AS_TEXT },
	{ 0 },
};

static bool starts_with(const char *text, const char *start)
{
	return strncmp(text, start, strlen(start)) == 0;
}

static bool take_latencies(struct measurement *measurement, const json_t *run)
{
	for (const struct rule *rule = latencies; rule->from; rule++) {
		for (size_t i = 0; i < STATISTICS; i++) {
			char key[32];
			double ms;

			snprintf(key, sizeof(key), "%s_%s", statistics[i].name,
				 rule->from);
			if (!client_number(json_at(run, key), key, &ms,
					   measurement->error))
				return false;
			measurement_put_statistic(measurement, &statistics[i],
						  rule->to, ms);
		}
	}
	return true;
}

/* The lists of --save-detailed and --output-details. */
static bool take_details(struct measurement *measurement, const json_t *run)
{
	const json_t *replies = json_at(run, "itls");
	const json_t *errors = json_at(run, "errors");
	struct gaps gaps = { 0 };
	bool ok = true;

	for (size_t i = 0; ok && i < json_array_size(replies); i++)
		if (!json_string_length(json_array_get(errors, i)))
			ok = gaps_add(&gaps, json_array_get(replies, i), 1000,
				      "itls", measurement->error);
	measurement_put_speeds(measurement, &gaps);
	gaps_release(&gaps);
	if (json_array_size(errors) && !json_at(run, "num_prompts"))
		measurement_put(measurement, "num_requests",
				(double)json_array_size(errors));
	return ok;
}

/* A backend such as "openai" is a protocol that any server may speak. */
static void name_engine(json_t *config)
{
	static const char *const engines[][2] = { { "vllm", "vllm" },
						  { "sglang", "sglang" },
						  { "trt", "trtllm" },
						  { "tensorrt", "trtllm" } };

	for (size_t i = 0; i < COUNT_OF(engines); i++)
		if (starts_with(json_text_at(config, "client.backend"),
				engines[i][0]))
			json_put_at(config, "engine.backend",
				    json_string(engines[i][1]));
}

static bool read_serving(struct measurement *measurement, const json_t *run)
{
	bool ok = measurement_take_figures(measurement, run, figures) &&
		  take_latencies(measurement, run) &&
		  take_details(measurement, run) &&
		  measurement_take_settings(measurement, run, settings);

	name_engine(measurement->config);
	return ok;
}

/* SGLang draws from a share of the nominal length up to all of it. */
static void put_length(json_t *config, const char *path, const json_t *run,
		       const char *key)
{
	json_int_t most = json_integer_value(json_at(run, key));
	double share = json_number_at(run, "random_range_ratio");

	if (most < 1 || most > TOKENS_MAX || !(share >= 0 && share <= 1))
		return;

	json_int_t least = max64(1, (json_int_t)((double)most * share));

	json_put_at(config, path,
		    least == most
			    ? json_integer(most)
			    : json_pack("{s:[II]}", "uniform", least, most));
}

/* 0 if the file does not say. */
static json_int_t size_of(const json_t *server, const char *key)
{
	json_int_t size = json_integer_value(json_at(server, key));

	return size > 0 && size <= UINT16_MAX ? size : 0;
}

/* With attention DP, the ranks divide tp_size; without, each has as many. */
static void put_layout(struct measurement *measurement, const json_t *server)
{
	json_int_t tensor = size_of(server, "tp_size");
	json_int_t data = size_of(server, "dp_size");
	json_int_t stages = max64(1, size_of(server, "pp_size"));
	json_int_t ranks =
		json_is_true(json_at(server, "enable_dp_attention")) ? data : 1;

	if (!tensor || !data)
		return;
	json_int_t replicas = data / ranks;

	json_put_at(measurement->config, WORKER "parallelism",
		    json_pack("{sIsIsIsI}", "replicas", replicas, "tensor",
			      tensor / ranks, "pipeline", stages,
			      "attention_data", ranks));
	measurement_put(measurement, "total_gpus",
			(double)(replicas * tensor * stages));
}

static bool read_sglang(struct measurement *measurement, const json_t *run)
{
	const char *dataset = json_text_at(run, "dataset_name");
	const char *role = json_text_at(run, "server_info.disaggregation_mode");

	if (!read_serving(measurement, run))
		return false;
	/* Other data sets leave these options at their defaults, unused. */
	if (starts_with(dataset, "random") || strcmp(dataset, "image") == 0) {
		put_length(measurement->config, "traffic.source.input_tokens",
			   run, "random_input_len");
		put_length(measurement->config, "traffic.source.output_tokens",
			   run, "random_output_len");
	}
	/* A prefill or decode server is only a part of the deployment. */
	if (*role && strcmp(role, "null") != 0)
		return true;
	put_layout(measurement, json_at(run, "server_info"));
	return measurement_take_settings(measurement, run, server_settings);
}

static bool is_serving(const json_t *run)
{
	return json_object_get(run, "completed") &&
	       json_object_get(run, "duration");
}

static bool is_sglang(const json_t *run)
{
	return is_serving(run) &&
	       json_object_get(run, "total_output_tokens_retokenized");
}

const struct client vllm_client = { "vllm", is_serving, read_serving };
const struct client sglang_client = { "sglang", is_sglang, read_sglang };
