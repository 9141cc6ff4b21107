/*
 * Kernel timings and power, runs, fits, host tables, recordings, calibrations,
 * GPUs and models. Every reader gets the input, and what one takes goes on into
 * a prediction.
 */
#include <unistd.h>

#include "collect/calibrate/runs.h"
#include "collect/host/probe_output.h"
#include "collect/kernels/kernels.h"
#include "compile/config/host_table.h"
#include "compile/kernel/fit.h"
#include "fuzz.h"

#define RUN "run.yaml"

static const char run[] =
	"engine: {model: Qwen/Qwen3-VL-2B-Instruct, hardware: h200_sxm,\n"
	"  backend: sglang, workers: {aggregated: {parallelism: {tensor: "
	"2}}}}\n"
	"traffic: {source: {images: {width: 256, height: 256}},\n"
	"  load: {}, stop: {requests: 4}}\n";

static const char small_model[] =
	"{\"model_type\":\"qwen3_vl\",\"text_config\":{\"num_hidden_layers\":2,"
	"\"hidden_size\":64,\"intermediate_size\":64,\"num_attention_heads\":2,"
	"\"vocab_size\":9},\"vision_config\":{\"depth\":1,\"hidden_size\":64,"
	"\"intermediate_size\":64,\"num_heads\":2,\"patch_size\":16,"
	"\"spatial_merge_size\":2,\"temporal_patch_size\":2}}";

static void compile_with(const char *key, const char *value)
{
	struct setting setting = SET(key, value);

	fuzz_compile(&(struct compile_options){ RUN, { &setting, 1 } });
}

static void fit_kernels(bool as_table)
{
	struct kernels_options options = { &(const char *){ INPUT }, 1,
					   .hardware = "h200_sxm" };
	struct output *output = fuzz_output();
	struct buffer summary = { 0 };
	struct error error = { 0 };
	json_t *notes = json_array();

	fuzz_verdict(collect_kernels(&options, output, &summary, as_table,
				     notes, &error),
		     &error);
	fuzz_verdict(collect_power(&options, output, &summary, as_table, notes,
				   &error),
		     &error);
	json_decref(notes);
	buffer_release(&summary);
	output_discard(output);
}

static void read_runs(bool skip_failed)
{
	struct runs runs = { .skip_failed = skip_failed,
			     .notes = json_array() };
	struct error error = { 0 };

	if (fuzz_verdict(runs_read_table(&runs, INPUT, &error), &error))
		runs_group(&runs);
	json_decref(runs.notes);
	runs_release(&runs);
}

static void use_as_fits(const char *text, size_t length, struct arena *arena)
{
	struct error error = { 0 };
	struct fit_header header;
	bool is_fits;

	if (!fit_header_read(&header, &is_fits, INPUT, arena, &error) ||
	    !is_fits)
		return;
	fuzz_write("fits.jsonl", text, length);
	compile_with("engine.database_mode", "SILICON");
	unlink("fits.jsonl");
}

static void use_as_host_table(bool interpolate, struct arena *arena)
{
	struct error error = { 0 };
	struct host_table table;
	json_t *file = host_table_load(&table, INPUT, arena, &error);

	if (fuzz_verdict(file, &error))
		compile_with("engine.workers.aggregated.host_profile",
			     interpolate ? "{path: " INPUT
					   ", interpolate: true}"
					 : INPUT);
	json_decref(file);
}

static void lower_recording(const char *text, size_t length,
			    struct arena *arena)
{
	struct error error = { 0 };
	struct probe_output recording;
	json_t *file = json_parse_python(text, length, &error);

	if (file)
		fuzz_verdict(
			probe_output_lower(&recording, file, arena, &error),
			&error);
	json_decref(file);
}

/* A file that lies beside a model's config.json. */
static void use_as_sidecar(const char *name, const char *text, size_t length,
			   struct arena *arena)
{
	struct error error = { 0 };
	struct model model;

	fuzz_write("model.json", small_model, strlen(small_model));
	fuzz_write(name, text, length);
	fuzz_verdict(model_load(&model, "model.json", arena, &error), &error);
	unlink(name);
}

void fuzz(const char *text, size_t length)
{
	struct arena arena = { 0 };
	struct error error = { 0 };
	struct calibration calibration = { 0 };
	struct model model;
	struct gpu gpu;

	fuzz_write(RUN, run, strlen(run));
	fit_kernels(length % 2);
	read_runs(length % 2);
	use_as_fits(text, length, &arena);
	use_as_host_table(length % 2, &arena);
	lower_recording(text, length, &arena);
	if (calibration_read(&calibration, INPUT, &arena, &error))
		compile_with("engine.calibration", INPUT);
	if (gpu_load(&gpu, INPUT, &arena, &error))
		compile_with("engine.hardware", INPUT);
	use_as_sidecar("model.preprocessor_config.json", text, length, &arena);
	use_as_sidecar("model.hf_quant_config.json", text, length, &arena);
	if (model_load(&model, INPUT, &arena, &error))
		fuzz_compile(&(struct compile_options){
			RUN,
			{ (struct setting[]){
				  SET("engine.model", INPUT),
				  SET("engine.workers.aggregated.parallelism",
				      length % 2 ? "{}" : "{tensor: 8}"),
				  SET("traffic", "null") },
			  3 } });
	arena_release(&arena);
}
