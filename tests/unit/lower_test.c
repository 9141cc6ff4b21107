/*
 * A spec's curves stand in for the sum of a pass's kernels. This test compares
 * the two on random batches. For each deployment, it prints the median and p99
 * error, and the size of the engine as JSON.
 */
#include "base/random.h"
#include "check.h"
#include "collect/kernels/solver.h"
#include "compile/role/lower.h"

enum {
	BATCHES = 3000,
	RANKS = 8
};

struct deployment {
	const char *model, *hardware, *backend;
	/* A dotted key under engine, '=' and a value; may be NULL. */
	const char *more;
	const char *parallelism;
};

static const struct deployment deployments[] = {
	{ "Qwen3-0.6B", "l40s", "sglang", NULL, "{}" },
	{ "Qwen3-VL-8B-Instruct", "h200_sxm", "sglang", NULL, "{}" },
	{ "Qwen3-VL-8B-Instruct", "h200_sxm", "sglang", "database_mode=SOL",
	  "{}" },
	{ "Qwen3-VL-32B-Instruct", "a100_sxm", "sglang",
	  "workers.aggregated.vision.encoder_parallel=dp", "{tensor: 8}" },
	{ "Qwen3-32B-FP8", "h100_sxm", "vllm", "kvcache_quant_mode=fp8",
	  "{tensor: 2}" },
	{ "Llama-3.1-8B", "b200_sxm", "trtllm", NULL, "{}" },
	{ "Llama-3.1-405B", "h100_sxm", "trtllm", NULL, "{tensor: 16}" },
	{ "Qwen2.5-VL-7B-Instruct", "rtx_pro_6000_server", "vllm", NULL, "{}" },
	{ "gemma-3-27b-it", "h200_sxm", "sglang", NULL, "{tensor: 2}" },
	{ "InternVL3-38B", "b300_sxm", "sglang", NULL, "{tensor: 2}" },
	{ "gpt-oss-120b", "b200_sxm", "vllm", NULL, "{}" },
	{ "Llama-4-Scout-17B-16E-Instruct", "h200_sxm", "sglang", NULL,
	  "{tensor: 8}" },
	{ "Qwen3-235B-A22B-NVFP4", "gb200", "trtllm", "moe_backend=deepep_moe",
	  "{attention_data: 8}" },
	{ "DeepSeek-R1", "h200_sxm", "sglang", NULL, "{tensor: 8}" },
	{ "DeepSeek-R1", "b200_sxm", "sglang", "moe_backend=deepep_moe",
	  "{attention_data: 8}" },
	{ "Kimi-K2.5", "gb300", "vllm", NULL,
	  "{tensor: 2, attention_data: 4, moe_expert: 8}" },
	{ "Qwen3.5-35B-A3B", "h200_sxm", "sglang", NULL, "{}" },
	{ "Qwen3.5-397B-A17B-FP8", "b200_sxm", "sglang", NULL,
	  "{tensor: 2, attention_data: 4}" },
};

static int64_t log_uniform(struct random *random, double least, double most)
{
	return (int64_t)(least * pow(most / least, random_unit(random)));
}

static struct step random_step(struct random *random, bool images)
{
	struct step step = { 0 };

	if (random_between(random, 0, 1)) {
		step.decode_rows = step.sampled_rows =
			log_uniform(random, 1, 1024);
		step.decode_keys =
			step.decode_rows *
			log_uniform(random, 16,
				    131072 / sqrt((double)step.decode_rows));
	}
	if (step.decode_rows && random_between(random, 0, 2))
		return step;
	for (int64_t chunks = log_uniform(random, 1, 33), most = 32768 / chunks;
	     chunks > 0; chunks--) {
		step_add_chunk(&step,
			       random_between(random, 0, 2)
				       ? 0
				       : log_uniform(random, 16, 65536),
			       log_uniform(random, 1, (double)most));
		step.sampled_rows++;
	}
	for (int64_t count = images ? log_uniform(random, 1, 9) : 0; count > 0;
	     count--) {
		int64_t outputs = log_uniform(random, 64, 8192);

		step.image_outputs += outputs;
		step.patches += 4 * outputs;
		step.patch_pairs += 16 * (double)(outputs * outputs);
	}
	return step;
}

static double rows_ms(const struct role *role, enum list list, int64_t rows)
{
	if (!rows)
		return 0;
	return ops_ms(&role->forward.lists[list], &role->gpu,
		      (struct batch){ .sequences = (double)rows, .tokens = 1 });
}

/*
 * Returns one rank's time for a step, kernel by kernel. A ragged batch is
 * priced as the even one with the same sequences, tokens and pairs.
 */
static double rank_ms(const struct role *role, const struct step *step)
{
	const struct ops *lists = role->forward.lists;
	double ms = rows_ms(role, LIST_TOKENS,
			    step->prompt_tokens + step->decode_rows) +
		    rows_ms(role, LIST_SAMPLING, step->sampled_rows) +
		    rows_ms(role, LIST_PATCHES, step->patches) +
		    rows_ms(role, LIST_IMAGE_OUTPUTS, step->image_outputs);

	if (step->chunks) {
		double length =
			(double)step->prompt_tokens / (double)step->chunks;
		double prefix =
			step->prompt_pairs / (double)step->prompt_tokens -
			(length + 1) / 2;

		ms += ops_ms(&lists[LIST_PREFILL], &role->gpu,
			     (struct batch){ .sequences = (double)step->chunks,
					     .tokens = length,
					     .prefix = fmax(0, prefix) });
	}
	if (step->decode_rows) {
		double rows = (double)step->decode_rows;
		double prefix = (double)step->decode_keys / rows - 1;

		ms += ops_ms(&lists[LIST_DECODE], &role->gpu,
			     (struct batch){ .sequences = rows,
					     .tokens = 1,
					     .prefix = prefix });
	}
	if (step->patches) {
		double length = step->patch_pairs / (double)step->patches;

		ms += ops_ms(
			&lists[LIST_PATCH_ATTENTION], &role->gpu,
			(struct batch){ .sequences =
						(double)step->patches / length,
					.tokens = length });
	}
	return ms;
}

/* Returns the curves' relative error on a random step of each rank. */
static double random_error(const struct role *role,
			   const struct cost_model *cost, struct random *random)
{
	size_t ranks = (size_t)role->layout.ranks;
	struct step steps[RANKS];
	int64_t tokens = 0;
	double ms = 0;

	for (size_t i = 0; i < ranks; i++) {
		steps[i] = random_step(random,
				       role->model.tower &&
					       random_between(random, 0, 1));
		tokens += steps[i].prompt_tokens + steps[i].decode_rows;
		ms = fmax(ms, rank_ms(role, &steps[i]));
	}
	return fabs(ms_from_ns(cost_step_ns(cost, steps, ranks)) /
			    (ms + rows_ms(role, LIST_SHARED, tokens)) -
		    1);
}

static void set(struct document *document, const char *key, const char *value,
		struct arena *arena)
{
	static const struct option option = { "--set" };
	struct error error;

	CHECK(document_apply(
		document,
		&(struct setting){ &option, arena_printf(arena, "engine.%s%s",
							 key, value) },
		&error));
}

static size_t written_size(const struct engine_spec *spec)
{
	json_t *engine = field_write(&engine_field, spec);
	struct buffer text = { 0 };

	json_write(&text, engine, JSON_LINE);

	size_t size = text.length;

	buffer_release(&text);
	json_decref(engine);
	return size;
}

static void test_deployment(const struct deployment *deployment)
{
	struct arena arena = { 0 };
	struct error error = { 0 };
	struct random random = random_stream(1, 0);
	struct document document;
	struct config config;
	struct compile_cache cache = { 0 };
	struct role role;
	struct memory memory;
	double errors[BATCHES];

	SUBJECT("%s on %s with %s", deployment->model, deployment->hardware,
		deployment->backend);
	CHECK(document_read(&document, NULL, &error));
	set(&document, "model=", deployment->model, &arena);
	set(&document, "hardware=", deployment->hardware, &arena);
	set(&document, "backend=", deployment->backend, &arena);
	set(&document, "calibration.alone=", "true", &arena);
	set(&document,
	    "workers.aggregated.parallelism=", deployment->parallelism, &arena);
	if (deployment->more)
		set(&document, deployment->more, "", &arena);
	CHECK(config_read(
		&config, document.root,
		&(struct field_context){ .arena = &arena, .error = &error }));
	CHECK(role_resolve(&role, &config, ROLE_AGGREGATED, &cache, &arena,
			   &error) &&
	      memory_account(&memory, &role, &error) &&
	      role_find_kernels(&role, &error));

	struct engine_spec engine = { .version = ENGINE_VERSION };

	CHECK(lower_role(&engine, &role, &memory, &error));

	/* Graph padding changes the batch, and is no error of the curves. */
	for (size_t i = 0; i < BATCHES; i++)
		errors[i] = random_error(&role, role.curves, &random);
	printf("%.2f%% %.2f%% %zu bytes: %s\n",
	       100 * quantile(errors, BATCHES, 0.5),
	       100 * quantile(errors, BATCHES, 0.99), written_size(&engine),
	       check_subject);
	CHECK(quantile(errors, BATCHES, 0.5) <= 0.01);
	CHECK(quantile(errors, BATCHES, 0.99) <= 0.05);
	CHECK(written_size(&engine) < 24000);
	document_release(&document);
	compile_cache_release(&cache);
	arena_release(&arena);
}

int main(void)
{
	for (size_t i = 0; i < COUNT_OF(deployments); i++)
		test_deployment(&deployments[i]);
	return EXIT_SUCCESS;
}
