#include "score/decision/sample.h"

#include "base/number.h"
#include "io/yaml.h"
#include "record/upkeep/role_kind.h"
#include "score/metrics/report.h"

/* Each client sends this many requests, so that the start weighs little. */
static const double rounds = 10;
static const double least_requests = 50, most_clients = 10000;

/* Returns the section that holds a worker's "replicas". */
static json_t *sizes_of(const char *role, json_t *worker)
{
	if (strcmp(role, role_names[ROLE_ENCODER]) == 0)
		return worker;
	return json_at(worker, "parallelism");
}

static int64_t replicas_in(const json_t *sizes)
{
	return (int64_t)fmin(fmax(1, json_number_at(sizes, "replicas")),
			     INT32_MAX);
}

static int64_t common_divisor(int64_t a, int64_t b)
{
	return b ? common_divisor(b, a % b) : a;
}

/* Divides the replicas, and returns how many prefill or decode after that. */
static double shrink_fleet(json_t *config)
{
	json_t *workers = json_at(config, "engine.workers"), *worker;
	int64_t divisor = 0, left = 0;
	const char *role;

	json_object_foreach(workers, role, worker)
		divisor = common_divisor(replicas_in(sizes_of(role, worker)),
					 divisor);
	json_object_foreach(workers, role, worker) {
		json_t *sizes = sizes_of(role, worker);
		int64_t replicas = replicas_in(sizes) / max64(1, divisor);

		if (json_is_object(sizes))
			json_put(sizes, "replicas", json_integer(replicas));
		if (sizes != worker)
			left += replicas;
	}
	return (double)left;
}

/* By Little's law, the requests past the queue for each worker that was up. */
static double requests_per_worker(const json_t *report)
{
	double served_ms =
		report_metric(report, METRIC_MEAN_E2E_LATENCY_MS) -
		fmax(0, report_metric(report, METRIC_MEAN_RECEIVE_TO_ADMIT_MS));
	double request_seconds =
		report_metric(report, METRIC_COMPLETED_REQUESTS) * served_ms /
		1000;

	return request_seconds /
	       (fmax(0, report_metric(report, METRIC_PREFILL_WORKER_SECONDS)) +
		fmax(0, report_metric(report, METRIC_DECODE_WORKER_SECONDS)));
}

static json_t *whole_number(double value, double least)
{
	return json_integer(
		(json_int_t)fmin(fmax(round(value), least), INT32_MAX));
}

static json_t *mean_source(const json_t *report)
{
	double requests = report_metric(report, METRIC_COMPLETED_REQUESTS);
	double input =
		report_metric(report, METRIC_TOTAL_INPUT_TOKENS) / requests;
	double output =
		report_metric(report, METRIC_TOTAL_OUTPUT_TOKENS) / requests;
	double reused = report_metric(
		report, METRIC_FIRST_ADMISSION_PREFIX_CACHE_REUSED_RATIO);

	return json_pack("{s:o, s:o, s:o}", "input_tokens",
			 whole_number(floor(input), 1), "output_tokens",
			 whole_number(floor(output), 1), "cached_prefix_tokens",
			 whole_number(fmin(reused * input, input - 2), 0));
}

struct sample sample_of(const json_t *report, double strain)
{
	const json_t *own = json_at(report, "config.traffic");
	struct sample sample = {
		.config = json_object(),
		.stands_in = strcmp(json_text_at(own, "source.type"),
				    "synthetic") != 0 ||
			     json_at(own, "source.video"),
	};
	json_t *traffic = json_object();

	json_put(sample.config, "engine", json_object());
	json_object_update_new(
		json_at(sample.config, "engine"),
		json_deep_copy(json_at(report, "config.engine")));
	sample.clients =
		shrink_fleet(sample.config) * requests_per_worker(report);
	sample.clients =
		fmin(fmax(1, round(sample.clients)) * strain, most_clients);
	if (sample.stands_in) {
		json_put(traffic, "source", mean_source(report));
	} else {
		json_object_set(traffic, "source", json_at(own, "source"));
		json_object_set_new(traffic, "scale",
				    json_copy(json_at(own, "scale")));
		json_object_del(json_at(traffic, "scale"), "rate");
	}
	json_object_set(traffic, "endpoint", json_at(own, "endpoint"));
	json_put_at(traffic, "load.concurrency",
		    whole_number(sample.clients, 1));
	json_put_at(traffic, "stop.requests",
		    whole_number(rounds * sample.clients, least_requests));
	json_put(sample.config, "traffic", traffic);
	return sample;
}

/*
 * Nothing expands in a here-document whose delimiter is quoted. No line of the
 * YAML can be that delimiter, since each has a colon or is indented.
 */
void sample_write_server(struct buffer *out, const struct sample *sample,
			 const char *name)
{
	buffer_printf(out, "cat >%s.yaml <<'END'\n", name);
	yaml_write(out, sample->config);
	buffer_printf(out,
		      "END\naisim-compile %s.yaml --emit launch -o %s.sh && "
		      "bash %s.sh\n",
		      name, name, name);
}

void sample_write_client(struct buffer *out, const char *name)
{
	buffer_printf(out,
		      "bash %s.sh bench | tee %s.txt\n"
		      "aisim-compile %s.yaml | aisim-trace | aisim-replay |\n"
		      "    aisim-score --format table - %s.txt\n",
		      name, name, name, name);
}

/* Every engine's client has these two flags. */
void sample_write_own_client(struct buffer *out, const char *name)
{
	buffer_printf(out,
		      "sed 's/--dataset-name [a-z_-]*/--dataset-name sharegpt "
		      "--dataset-path prompts.json/' \\\n"
		      "    %s.sh | bash -s bench\n",
		      name);
}
