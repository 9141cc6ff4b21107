/* This is the command line of aisim-trace. The work is done in lib/trace. */
#include <unistd.h>

#include "trace/trace.h"

struct options {
	const char *spec_path;
	struct settings settings;
	bool stats, measured;
};

#define SETTING OPTION_SETTING, offsetof(struct options, settings)

static const struct option option_table[] = {
	{ "--spec", OPTION_TEXT, offsetof(struct options, spec_path), "FILE",
	  "read specs from FILE, not standard input" },
	{ "--requests", SETTING, "N", "make up N requests",
	  .key = TRACE_KEY_REQUESTS },
	{ "--input-tokens", SETTING, "N", "text tokens in each prompt (1024)",
	  .key = "traffic.source.input_tokens" },
	{ "--output-tokens", SETTING, "N", "tokens in each reply (128)",
	  .key = "traffic.source.output_tokens" },
	{ "--image", SETTING, "WxH",
	  "an image in each prompt, or the size of a trace's",
	  .key = TRACE_KEY_IMAGE },
	{ "--rate", SETTING, "R", "Poisson arrivals, R a second",
	  .key = TRACE_KEY_RATE },
	{ "--concurrency", SETTING, "C", "a closed loop of C clients (10)",
	  .key = TRACE_KEY_CONCURRENCY },
	{ "--seed", SETTING, "S", "seed the random lengths and arrivals (42)",
	  .key = TRACE_KEY_SEED },
	{ "--import", SETTING, "FILE",
	  "read a trace, at its own times by default",
	  .key = TRACE_KEY_IMPORT },
	{ "--format", SETTING, "NAME",
	  "mooncake, azure, csv and so on (from the content)",
	  .key = "traffic.source.format", .literal = true,
	  .choices = trace_format_names },
	{ "--column", SETTING, "FIELD=NAME",
	  "the trace's name for a field, such as input_tokens",
	  .key = TRACE_KEY_COLUMNS },
	{ "--time-unit", SETTING, "U", "of the trace's times: s, ms, us or ns",
	  .key = "traffic.source.time_unit", .literal = true,
	  .choices = time_unit_names },
	{ "--window", SETTING, "A:B",
	  "keep from A to B seconds after the first request",
	  .key = TRACE_KEY_WINDOW },
	{ "--peak", SETTING, "SECONDS",
	  "keep the window of that length with the most tokens",
	  .key = "traffic.source.peak" },
	{ "--where", SETTING, "COLUMN=VALUE",
	  "keep only the rows that match; may be repeated",
	  .key = TRACE_KEY_WHERE },
	{ "--block-size", SETTING, "N",
	  "tokens for each of the trace's hash ids (512)",
	  .key = "traffic.source.block_size" },
	{ "--speedup", SETTING, "X", "replay the trace X times as fast",
	  .key = "traffic.load.speedup" },
	{ "--lanes", SETTING, "N",
	  "run at most N of an agent trace's tasks at once",
	  .key = "traffic.load.agentic_lanes" },
	{ "--stats", OPTION_FLAG, offsetof(struct options, stats),
	  .help = "describe the trace, in place of its requests" },
	{ "--measured", OPTION_FLAG, offsetof(struct options, measured),
	  .help = "write the log's own latencies, as a measured run" },
	{ .name = NULL },
};

static const struct command command = {
	.name = "aisim-trace",
	.summary = "make up or import requests for a simulated deployment",
	.usage = "[--spec FILE]\n--requests N [OPTION]...\n--import FILE "
		 "[OPTION]...",
	.about = "Writes the requests for aisim-replay: those of each spec's "
		 "traffic, or those\n"
		 "that the options describe. A length may also be '{uniform: "
		 "[LOW, HIGH]}' or\n"
		 "'{lognormal: {mean: M, std: S}}'.",
	.example = "aisim-trace --requests 200 --rate 4 | aisim-replay --spec "
		   "spec.json | aisim-score",
	.options = option_table,
	.files_max = 1,
};

static enum trace_product product_of(const struct options *options)
{
	if (options->stats)
		return PRODUCT_STATS;
	return options->measured ? PRODUCT_MEASUREMENT : PRODUCT_REQUESTS;
}

static bool run(const struct options *options,
		const struct arguments *arguments, json_t *notes,
		struct error *error)
{
	const char *path = arguments->file_count ? arguments->files[0]
						 : options->spec_path;
	bool described = options->settings.count || options->stats;

	if (options->stats && options->measured)
		return error_set(error, "--stats does not go with --measured");
	if (arguments->file_count && options->spec_path)
		return error_set(error, "give one file of specs, not two");
	if (path && described) {
		const char *option = "--stats";

		if (!options->stats)
			option = options->settings.items[0].option->name;
		error_set(
			error,
			"%s does not go with a spec, which has its own traffic",
			option);
		return error_hint(
			error, "give the spec to aisim-replay --spec instead");
	}
	if (!path && !described && isatty(STDIN_FILENO))
		return cli_refuse_terminal(&command, error);

	struct output *output = output_open(arguments->output, error);

	if (!output)
		return false;
	if (described)
		return output_finish(output,
				     trace_settings(&options->settings,
						    product_of(options), output,
						    notes, error),
				     error);

	struct stream *stream = stream_open(&path, path ? 1 : 0);
	bool ok = options->measured
			  ? trace_measure_spec(stream, output, notes, error)
			  : trace_specs(stream, output, notes, error);

	stream_close(stream);
	return output_finish(output, ok, error);
}

int main(int argc, char **argv)
{
	json_recycle_memory();

	struct options options = { 0 };
	struct arguments arguments;
	struct error error = { 0 };
	json_t *notes = json_array();

	if (cli_parse(&command, argc, argv, &arguments, &options, &error) &&
	    !arguments.answered)
		run(&options, &arguments, notes, &error);
	free(options.settings.items);
	return cli_finish(&command, notes, &error);
}
