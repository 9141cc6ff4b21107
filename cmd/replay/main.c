/*
 * aisim-replay: this parses the options and opens the files for
 * replay_stream().
 */
#include <unistd.h>

#include "replay/replay.h"
#include "settings/cli.h"

struct options {
	struct replay_options replay;
	const char *timeline_path;
};

#define AT(member) offsetof(struct options, member)

static const struct option option_table[] = {
	{ "--spec", OPTION_TEXT, AT(replay.spec_path), "FILE",
	  "replay on each spec in FILE" },
	{ "--check", OPTION_FLAG, AT(replay.check),
	  .help = "take every step, and verify every invariant" },
	{ "--timeline", OPTION_TEXT, AT(timeline_path), "FILE",
	  "draw what each worker does, for Perfetto" },
	{ "--allow-truncated", OPTION_FLAG, AT(replay.allow_truncated),
	  .help = "accept a run without its end line" },
	{ .name = NULL },
};

static const struct command command = {
	.name = "aisim-replay",
	.summary = "serve requests on a simulated deployment",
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

static bool replay(struct replay_options *options,
		   const struct arguments *arguments, struct error *error)
{
	const char *fallback = getenv("AISIM_SPEC");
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
	/* Neither file is replaced unless the other could be written. */
	if (ok && options->timeline)
		ok = output_close_draft(options->timeline, error);
	return output_finish(output, ok, error);
}

static bool run(struct options *options, const struct arguments *arguments,
		struct error *error)
{
	const char *path = options->timeline_path;

	if (!arguments->file_count && isatty(STDIN_FILENO))
		return cli_refuse_terminal(&command, error);
	if (!path)
		return replay(&options->replay, arguments, error);
	if (strcmp(path, arguments->output ? arguments->output : "-") == 0) {
		error_option(error, "--timeline", "the results go there too");
		return error_hint(error, "give it a file of its own");
	}
	options->replay.timeline = output_open(path, error);
	return options->replay.timeline &&
	       output_finish(options->replay.timeline,
			     replay(&options->replay, arguments, error), error);
}

int main(int argc, char **argv)
{
	json_recycle_memory();

	struct options options = { 0 };
	struct arguments arguments;
	struct error error = { 0 };

	if (cli_parse(&command, argc, argv, &arguments, &options, &error) &&
	    !arguments.answered)
		run(&options, &arguments, &error);
	return cli_finish(&command, NULL, &error);
}
