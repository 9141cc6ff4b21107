#include <unistd.h>

#include "base/cli.h"
#include "cluster/replay.h"

#define AT(member) offsetof(struct replay_options, member)

static const struct option option_table[] = {
	{ "--spec", OPTION_TEXT, AT(spec_path), "FILE",
	  "replay on each spec in FILE" },
	{ "--check", OPTION_FLAG, AT(check),
	  .help = "take every step, and verify every invariant" },
	{ "--allow-truncated", OPTION_FLAG, AT(allow_truncated),
	  .help = "accept a run without its end line" },
	{ .name = NULL },
};

static const struct command command = {
	.name = "aisim-replay",
	.usage = "[FILE]... [OPTION]...",
	.about = "Serves each run of requests on a simulated deployment, and "
		 "writes a result for\n"
		 "every request. The deployment is that of --spec, else the "
		 "stream's own spec,\n"
		 "else that of the file which AISIM_SPEC names.",
	.example = "aisim-compile run.yaml | aisim-trace | aisim-replay | "
		   "aisim-score",
	.options = option_table,
	.files_max = SIZE_MAX,
};

static bool run(struct replay_options *options,
		const struct arguments *arguments, struct error *error)
{
	const char *fallback = getenv("AISIM_SPEC");

	if (!arguments->file_count && isatty(STDIN_FILENO))
		return cli_refuse_terminal(&command, error);

	struct output *output = output_open(arguments->output, error);

	if (!output)
		return false;
	options->fallback_spec_path = fallback && *fallback ? fallback : NULL;
	options->progress_label =
		output_is_terminal(output) ? NULL : "aisim-replay: results";

	struct stream *stream =
		stream_open(arguments->files, arguments->file_count);
	bool ok = replay_stream(options, stream, output, error);

	stream_close(stream);
	return output_finish(output, ok, error);
}

int main(int argc, char **argv)
{
	json_recycle_memory();

	struct replay_options options = { 0 };
	struct arguments arguments;
	struct error error = { 0 };

	if (cli_parse(&command, argc, argv, &arguments, &options, &error) &&
	    !arguments.answered)
		run(&options, &arguments, &error);
	return cli_finish(&command, NULL, &error);
}
