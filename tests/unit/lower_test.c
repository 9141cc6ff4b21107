/* The lowered curves against pricing each kernel of a random batch directly. */
#include "base/random.h"
#include "check.h"
#include "cost/lower.h"
#include "cost/roofline.h"

static int64_t log_uniform(struct random *random, double most)
{
	return (int64_t)pow(most, random_unit(random));
}

static struct step random_step(struct random *random, bool images)
{
	struct step step = { 0 };

	if (random_between(random, 0, 1)) {
		step.decode_rows = step.sampled_rows =
			log_uniform(random, 4096);
		step.decode_keys =
			step.decode_rows * log_uniform(random, 200000);
	}
	for (int64_t chunks = random_between(random, !step.decode_rows, 3);
	     chunks > 0; chunks--) {
		step_add_chunk(&step, log_uniform(random, 200000) - 1,
			       log_uniform(random, 200000));
		step.sampled_rows++;
	}
	if (images && step.prompt_tokens) {
		step.image_outputs = log_uniform(random, 100000);
		step.patches = 4 * step.image_outputs;
		step.patch_pairs = (double)step.patches * (double)step.patches;
	}
	return step;
}

static double direct_ms(const struct role *role, const struct step *step)
{
	const struct forward *forward = &role->forward;
	const struct gpu *gpu = &role->gpu;
	double ms = roofline_ops_ms(
			    gpu, &forward->tokens,
			    (double)(step->prompt_tokens + step->decode_rows)) +
		    roofline_ops_ms(gpu, &forward->sampling,
				    (double)step->sampled_rows) +
		    roofline_attention_ms(gpu, &forward->attention,
					  (double)step->prompt_keys,
					  step->prompt_pairs) +
		    roofline_attention_ms(gpu, &forward->attention,
					  (double)step->decode_keys,
					  (double)step->decode_keys);

	if (step->patches)
		ms += roofline_ops_ms(gpu, &forward->patches,
				      (double)step->patches) +
		      roofline_attention_ms(gpu, &forward->tower_attention,
					    (double)step->patches,
					    step->patch_pairs) +
		      roofline_ops_ms(gpu, &forward->image_outputs,
				      (double)step->image_outputs);
	return ms;
}

static void test_deployment(const char *model, const char *hardware, int tensor,
			    const char *encoder_parallel)
{
	struct arena arena = { 0 };
	struct error error = { 0 };
	struct random random = random_stream(1, 0);
	struct document document = {
		json_pack("{s:{s:s, s:s, s:s, s:{s:{s:{s:i}, s:{s:s}}}}}",
			  "engine", "model", model, "hardware", hardware,
			  "backend", "sglang", "workers", "aggregated",
			  "parallelism", "tensor", tensor, "vision",
			  "encoder_parallel", encoder_parallel),
	};
	struct config config;
	struct role role;
	struct memory memory;

	SUBJECT("%s on %d x %s", model, tensor, hardware);
	CHECK(config_read(&config, &document,
			  &(struct field_context){ &arena, NULL, &error }));
	CHECK(role_resolve(&role, &config, &arena, &error) &&
	      memory_account(&memory, &role, &error));

	struct worker_spec spec = lower_role(&role, &memory, &arena);

	for (int i = 0; i < 5000; i++) {
		struct step step =
			random_step(&random, role.model.tower && i % 2);

		CHECK_NEAR(ms_from_ns(cost_step_ns(&spec.cost, &step)),
			   direct_ms(&role, &step), 0.005);
	}
	document_release(&document);
	arena_release(&arena);
}

int main(void)
{
	test_deployment("Qwen3-0.6B", "l40s", 1, "tp");
	test_deployment("Qwen3-VL-8B-Instruct", "h200_sxm", 1, "tp");
	test_deployment("Qwen3-VL-32B-Instruct", "b200_sxm", 4, "tp");
	test_deployment("Qwen3-VL-32B-Instruct", "a100_sxm", 8, "dp");
	test_deployment("Llama-3.1-405B", "h100_sxm", 16, "tp");
	return EXIT_SUCCESS;
}
