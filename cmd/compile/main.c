/*
 * aisim-compile checks a deployment, and writes the spec that the rest of the
 * pipeline simulates. This file has its options; lib/compile does the work.
 */
#include <string.h>
#include <unistd.h>

#include "base/number.h"
#include "compile/compile.h"
#include "compile/listing.h"

struct options {
	struct compile_options compile;
	int listing;
};

#define SETTING OPTION_SETTING, offsetof(struct options, compile.settings)
#define MODEL_KEY "engine.model"

static const struct option option_table[] = {
	{ "--model", SETTING, "NAME", "set engine.model", .key = MODEL_KEY,
	  .literal = true, .listing = "models" },
	{ "--hardware", SETTING, "NAME", "set engine.hardware",
	  .key = "engine.hardware", .literal = true, .listing = "hardware" },
	{ "--backend", SETTING, "NAME", "set engine.backend",
	  .key = "engine.backend", .literal = true, .choices = backend_names },
	{ "--tp", SETTING, "N", "split each worker over N GPUs",
	  .key = "engine.workers.aggregated.parallelism.tensor" },
	{ "--replicas", SETTING, "N", "run N workers",
	  .key = "engine.workers.aggregated.parallelism.replicas" },
	{ "--set", SETTING, "KEY=VALUE",
	  "set a dotted key to a YAML value; repeatable" },
	{ "--from-launch", OPTION_SETTING,
	  offsetof(struct options, compile.launches), "TEXT",
	  "read commands or a manifest, or @FILE; repeatable" },
	{ "--emit", OPTION_CHOICE, offsetof(struct options, compile.emit),
	  "WHAT", "spec, config, memory, estimate, launch, kubernetes",
	  .choices =
		  (const char *const[]){ "spec", "config", "memory", "estimate",
					 "launch", "kubernetes", NULL } },
	{ "--what-if", OPTION_FLAG, offsetof(struct options, compile.what_if),
	  .help = "also run the usual levers and risks that apply" },
	{ "--shard", OPTION_TEXT, offsetof(struct options, compile.shard),
	  "I/N", "do part I of N, from 0, of a search or scenarios" },
	{ "--jobs", OPTION_TEXT, offsetof(struct options, compile.jobs), "N",
	  "search on N threads (one for each core)" },
	{ "--explain", OPTION_FLAG, offsetof(struct options, compile.explain),
	  .help = "list the candidates that a search skips" },
	{ "--list", OPTION_CHOICE, offsetof(struct options, listing), "WHAT",
	  "models, hardware, keys, their schema, or records",
	  .choices = (const char *const[]){ "models", "hardware", "keys",
					    "schema", "records", NULL } },
	{ .name = NULL },
};

static const struct command command = {
	.name = "aisim-compile",
	.summary = "check a deployment of a language model, and lower it to a "
		   "spec",
	.usage = "[FILE] [OPTION]...\n--list "
		 "models|hardware|keys|schema|records",
	.about = "Checks a deployment and its traffic, written in YAML, and "
		 "lowers them to a spec\n"
		 "line for aisim-trace. Options apply after the file, from "
		 "left to right. Without\n"
		 "FILE, standard input is read, unless an option names the "
		 "model.",
	.example = "aisim-compile run.yaml --tp 2 | aisim-trace | aisim-replay "
		   "| aisim-score",
	.options = option_table,
	.files_max = 1,
};

/* Returns whether an option sets the model, so that no file is needed. */
static bool names_model(const struct settings *settings)
{
	for (size_t i = 0; i < settings->count; i++) {
		const struct setting *setting = &settings->items[i];
		const char *path = setting->option->key ? setting->option->key
							: setting->value;
		size_t length = strcspn(path, "=");

		/* Setting the whole of engine names it too. */
		if (strncmp(path, MODEL_KEY, length) == 0 &&
		    strchr(".", MODEL_KEY[length]))
			return true;
	}
	return false;
}

static bool run(struct options *options, const struct arguments *arguments,
		json_t *notes, struct error *error)
{
	struct compile_options *compiling = &options->compile;
	bool listing = options->listing != UNSET;
	bool described = compiling->settings.count || compiling->launches.count;

	if (listing &&
	    (arguments->file_count || described ||
	     compiling->emit != EMIT_SPEC || compiling->shard ||
	     compiling->jobs || compiling->explain || compiling->what_if))
		return error_set(
			error,
			"--list goes with no file and no other option but -o");
	if (arguments->file_count)
		compiling->path = arguments->files[0];
	else if (!names_model(&compiling->settings) &&
		 !compiling->launches.count && !isatty(STDIN_FILENO))
		compiling->path = "-";
	else if (!listing && !described)
		return cli_refuse_terminal(&command, error);

	struct output *output = output_open(arguments->output, error);

	if (!output)
		return false;
	if (listing) {
		bool ok = listing_write((enum listing)options->listing, output,
					error);

		return output_finish(output, ok, error);
	}

	enum compile_result result = compile(compiling, output, notes, error);

	return output_finish(output, result != COMPILE_FAILED, error) &&
	       result == COMPILE_DONE;
}

int main(int argc, char **argv)
{
	json_recycle_memory();

	struct options options = { .listing = UNSET };
	struct arguments arguments;
	struct error error = { 0 };
	json_t *notes = json_array();

	if (cli_parse(&command, argc, argv, &arguments, &options, &error) &&
	    !arguments.answered)
		run(&options, &arguments, notes, &error);
	free(options.compile.settings.items);
	free(options.compile.launches.items);
	return cli_finish(&command, notes, &error);
}
