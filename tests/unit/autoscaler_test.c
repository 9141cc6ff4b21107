/* The policies of autoscaling, against cases that were worked by hand. */
#include "check.h"
#include "replay/scaling/forecast.h"
#include "replay/scaling/policy.h"
#include "replay/scaling/worker_limits.h"

enum {
	PODS_MAX = 100
};

/* Pods that share a total, and that serve a while after they are added. */
struct pods {
	struct worker_spec worker;
	struct metric_target metrics[2];
	struct scaling_spec scaling;
	struct autoscaler_spec autoscaler;
	struct engine_spec engine;
	void *hpa;
	int64_t count;
	int64_t ready_second[PODS_MAX];
};

static const struct scaling_behavior usual_behavior = {
	.scale_up = { .period_seconds = 15, .pods = 4, .percent = 100 },
	.scale_down = { .window_seconds = 300,
			.period_seconds = 15,
			.pods = UNSET,
			.percent = 100 },
};

static void pods_start(struct pods *pods, int64_t count,
		       struct scaling_behavior *behavior,
		       double startup_seconds)
{
	*pods = (struct pods){
		.worker = { .replicas = count },
		.metrics = { { .metric = SCALE_ON_CONCURRENT, .target = 10 } },
		.scaling = { .min_replicas = 1,
			     .max_replicas = PODS_MAX,
			     .startup_seconds = startup_seconds,
			     .metrics = { .items = pods->metrics, .count = 1 },
			     .behavior = behavior },
		.autoscaler = { .interval_seconds = 15,
				.tolerance = 0.1,
				.roles[ROLE_AGGREGATED] = &pods->scaling },
		.engine = { .workers[ROLE_AGGREGATED] = &pods->worker,
			    .autoscaler = &pods->autoscaler },
		.count = count,
	};
	pods->hpa = hpa_ops.create(&pods->engine);
}

/* Makes every decision up to this second, and returns the pods then. */
static int64_t pods_at(struct pods *pods, int64_t second, double total)
{
	while (hpa_ops.due_ns(pods->hpa) <= second * NS_PER_SECOND) {
		struct reading reading = { .now_ns =
						   hpa_ops.due_ns(pods->hpa) };
		struct role_reading *role = &reading.roles[ROLE_AGGREGATED];
		int64_t now = reading.now_ns / NS_PER_SECOND;
		int64_t wanted[LANGUAGE_ROLES] = { [ROLE_AGGREGATED] =
							   pods->count };

		role->replicas = pods->count;
		role->total[SCALE_ON_CONCURRENT] = total;
		role->total[SCALE_ON_RATE] = 12;
		for (int64_t i = 0; i < pods->count; i++)
			role->serving += pods->ready_second[i] <= now;
		hpa_ops.decide(pods->hpa, &reading, wanted);
		for (int64_t i = pods->count; i < wanted[ROLE_AGGREGATED]; i++)
			pods->ready_second[i] =
				now + (int64_t)pods->scaling.startup_seconds;
		pods->count = wanted[ROLE_AGGREGATED];
	}
	return pods->count;
}

static void test_growth(void)
{
	struct scaling_behavior behavior = usual_behavior;
	struct pods pods;

	pods_start(&pods, 2, &behavior, 100);
	CHECK_EQUAL(pods_at(&pods, 0, 90), 6);
	CHECK_EQUAL(pods_at(&pods, 15, 90), 9);
	CHECK_EQUAL(pods_at(&pods, 600, 95), 9);
	CHECK_EQUAL(pods_at(&pods, 615, 100), 10);
	hpa_ops.destroy(pods.hpa);

	pods_start(&pods, 2, NULL, 100);
	CHECK_EQUAL(pods_at(&pods, 0, 90), 4);
	CHECK_EQUAL(pods_at(&pods, 15, 90), 8);
	CHECK_EQUAL(pods_at(&pods, 30, 90), 9);
	CHECK_EQUAL(pods_at(&pods, 600, 95), 9);
	hpa_ops.destroy(pods.hpa);
}

static void test_shrinking(struct scaling_behavior *behavior)
{
	struct pods pods;

	pods_start(&pods, 2, behavior, 0);
	CHECK_EQUAL(pods_at(&pods, 100, 90), 9);
	CHECK_EQUAL(pods_at(&pods, 389, 20), 9);
	CHECK_EQUAL(pods_at(&pods, 390, 20), 2);
	hpa_ops.destroy(pods.hpa);

	/* The size at the start holds for a window too. */
	pods_start(&pods, 9, behavior, 0);
	CHECK_EQUAL(pods_at(&pods, 299, 0), 9);
	CHECK_EQUAL(pods_at(&pods, 300, 0), 1);
	hpa_ops.destroy(pods.hpa);
}

/* At 105 s three pods still load, and count as on target: (20 + 30) / 10. */
static void test_shrinking_while_pods_start(void)
{
	struct scaling_behavior behavior = usual_behavior;
	struct pods pods;

	pods_start(&pods, 2, &behavior, 100);
	CHECK_EQUAL(pods_at(&pods, 100, 90), 9);
	CHECK_EQUAL(pods_at(&pods, 390, 20), 5);
	CHECK_EQUAL(pods_at(&pods, 405, 20), 2);
	hpa_ops.destroy(pods.hpa);
}

static void test_paces(void)
{
	struct scaling_behavior behavior = {
		.scale_up = { .window_seconds = 30,
			      .period_seconds = 60,
			      .pods = 3,
			      .percent = 50,
			      .takes_least = true },
		.scale_down = { .period_seconds = 60,
				.pods = UNSET,
				.percent = UNSET },
	};
	struct pods pods;

	pods_start(&pods, 4, &behavior, 0);
	CHECK_EQUAL(pods_at(&pods, 15, 500), 4);
	CHECK_EQUAL(pods_at(&pods, 30, 500), 6);
	CHECK_EQUAL(pods_at(&pods, 75, 500), 6);
	CHECK_EQUAL(pods_at(&pods, 90, 500), 9);
	CHECK_EQUAL(pods_at(&pods, 150, 500), 12);
	CHECK_EQUAL(pods_at(&pods, 900, 0), 12);
	hpa_ops.destroy(pods.hpa);

	/* The example of Kubernetes's manual: 80, 72, 64, a minute apart. */
	behavior.scale_down.pods = 4;
	behavior.scale_down.percent = 10;
	pods_start(&pods, 80, &behavior, 0);
	CHECK_EQUAL(pods_at(&pods, 59, 100), 72);
	CHECK_EQUAL(pods_at(&pods, 60, 100), 64);
	hpa_ops.destroy(pods.hpa);
}

static void test_largest_answer_wins(void)
{
	struct pods pods;

	pods_start(&pods, 2, NULL, 0);
	pods.metrics[1] =
		(struct metric_target){ .metric = SCALE_ON_RATE, .target = 4 };
	pods.scaling.metrics.count = 2;
	CHECK_EQUAL(pods_at(&pods, 600, 10), 3);
	CHECK_EQUAL(pods_at(&pods, 615, 50), 5);
	hpa_ops.destroy(pods.hpa);
}

/* Split workers whose prefill takes 250 ms, and whose decode takes 20. */
struct fleet {
	struct worker_spec worker;
	struct scaling_spec scaling;
	struct autoscaler_spec autoscaler;
	struct engine_spec engine;
	struct reading reading;
	int64_t wanted[LANGUAGE_ROLES];
};

static void fleet_init(struct fleet *fleet)
{
	*fleet = (struct fleet){
		.worker = { .backend = BACKEND_SGLANG,
			    .gpus = 1,
			    .ranks = 1,
			    .pipeline = 1,
			    .scheduler = { .max_batched_tokens = 8192,
					   .max_sequences = 12 },
			    .kv = { .tokens = 1000000, .block_size = 1 },
			    .cost = { .kind = COST_FIXED,
				      .prefill_ms = 250,
				      .decode_ms = 20 } },
		.scaling = { .min_replicas = 1,
			     .max_replicas = PODS_MAX,
			     .prefill_tokens_per_second = UNSET,
			     .decode_tokens_per_second = UNSET },
		.autoscaler = { .interval_seconds = 180,
				.load_interval_seconds = 5,
				.ttft_ms = 1000,
				.itl_ms = 30,
				.predictor = PREDICTOR_CONSTANT,
				.max_gpus = UNSET,
				.throughput_scaling = true },
		.engine = { .autoscaler = &fleet->autoscaler },
	};
	for (size_t role = ROLE_PREFILL; role <= ROLE_DECODE; role++) {
		fleet->engine.workers[role] = &fleet->worker;
		fleet->autoscaler.roles[role] = &fleet->scaling;
		fleet->reading.roles[role].replicas = 2;
		fleet->reading.roles[role].serving = 2;
	}
	fleet->reading.traffic = (struct traffic_counts){
		.arrived = 1800,
		.completed = 1000,
		.prompt_tokens = 1000 * 3000,
		.output_tokens = 1000 * 150,
	};
}

/* Checks the first decision of a new planner. */
static void check_plan(struct fleet *fleet, int64_t prefill, int64_t decode)
{
	void *planner = planner_ops.create(&fleet->engine);

	fleet->reading.now_ns = planner_ops.due_ns(planner);
	for (size_t role = 0; role < LANGUAGE_ROLES; role++)
		fleet->wanted[role] = fleet->reading.roles[role].replicas;
	planner_ops.decide(planner, &fleet->reading, fleet->wanted);
	planner_ops.destroy(planner);
	CHECK_EQUAL(fleet->wanted[ROLE_PREFILL], prefill);
	CHECK_EQUAL(fleet->wanted[ROLE_DECODE], decode);
}

static void test_throughput_scaling(void)
{
	struct fleet fleet;

	/* 3,000 tokens in 250 ms, and 12 in 20 ms: 12,000 and 600 a second. */
	fleet_init(&fleet);
	check_plan(&fleet, 3, 3);
	CHECK_EQUAL(fleet.reading.now_ns, 180 * NS_PER_SECOND);

	fleet.scaling.prefill_tokens_per_second = 4000;
	fleet.scaling.decode_tokens_per_second = 300;
	check_plan(&fleet, 8, 5);

	/* The prefill workers get 8 x 8 / 13, rounded down. */
	fleet.autoscaler.max_gpus = 8;
	check_plan(&fleet, 4, 4);

	fleet.reading.roles[ROLE_DECODE].serving = 1;
	check_plan(&fleet, 2, 2);
}

/* A prefill worker may queue 1000 / 250 - 1, and a decode worker run 12. */
static void test_load_scaling(void)
{
	struct fleet fleet;
	struct role_reading *prefill = &fleet.reading.roles[ROLE_PREFILL];
	struct role_reading *decode = &fleet.reading.roles[ROLE_DECODE];

	fleet_init(&fleet);
	fleet.autoscaler.throughput_scaling = false;
	fleet.autoscaler.load_scaling = true;
	prefill->least[SCALE_ON_QUEUED] = 3;
	prefill->most[SCALE_ON_QUEUED] = 50;
	decode->most[SCALE_ON_CONCURRENT] = 5;
	check_plan(&fleet, 2, 2);

	/* One of two goes under 0.8 x 1 / 2 x 12. */
	prefill->least[SCALE_ON_QUEUED] = 4;
	decode->most[SCALE_ON_CONCURRENT] = 4;
	check_plan(&fleet, 3, 1);
}

/* With b rows the gap is 20 + 250 b / 150 ms, so the target of 30 allows 6. */
static void test_aggregated_limits(void)
{
	struct mean_request request = { .prompt = 3000, .output = 150 };
	struct fleet fleet;

	fleet_init(&fleet);
	fleet.engine.workers[ROLE_AGGREGATED] = &fleet.worker;
	fleet.autoscaler.roles[ROLE_AGGREGATED] = &fleet.scaling;

	struct worker_limits limits =
		worker_limits(&fleet.engine, ROLE_AGGREGATED, request);

	CHECK_EQUAL(limits.concurrent, 6);
	CHECK_NEAR(limits.request_seconds, 150 * 0.030 / 6, 1e-9);
}

static void test_forecast(void)
{
	struct forecast forecast = { 0 };

	forecast_add(&forecast, 0);
	for (int i = 1; i <= 4; i++)
		forecast_add(&forecast, 100 * i);
	CHECK_EQUAL(forecast_next(&forecast), 400);
	forecast_add(&forecast, 500);
	CHECK_NEAR(forecast_next(&forecast), 600, 0.005);
	for (int i = 0; i < 100; i++) {
		forecast_add(&forecast, 0);
		CHECK(forecast_next(&forecast) >= 0);
	}
	CHECK(forecast_next(&forecast) < 0.01);
}

int main(void)
{
	struct scaling_behavior behavior = usual_behavior;

	test_growth();
	test_shrinking(&behavior);
	test_shrinking(NULL);
	test_shrinking_while_pods_start();
	test_paces();
	test_largest_answer_wins();
	test_throughput_scaling();
	test_load_scaling();
	test_aggregated_limits();
	test_forecast();
	return 0;
}
