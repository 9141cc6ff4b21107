/* This is the command line of aisim-collect calibrate. */
#include "collect/calibrate/calibrate.h"

#include <stdint.h>

#include "collect.h"
#include "settings/field.h"

#define AT(member) offsetof(struct calibrate_options, member)

static const struct option option_table[] = {
	{ "--runs", OPTION_TEXT, AT(table_path), "FILE",
	  "a CSV table of predictions and measured figures" },
	{ "--fit", OPTION_SETTING, AT(names), "NAME",
	  "fit just this constant; repeatable" },
	{ "--from", OPTION_TEXT, AT(from_path), "FILE",
	  "refit this calibration, with nothing else applied" },
	{ "--rounds", OPTION_TEXT, AT(rounds), "N",
	  "the most steps of the fit (" TEXT_OF(CALIBRATE_ROUNDS) ")" },
	{ "--jobs", OPTION_TEXT, AT(jobs), "N",
	  "replay on N threads (one for each core)" },
	{ "--skip-failed", OPTION_FLAG, AT(skip_failed),
	  .help = "leave out runs that do not compile or complete" },
	{ "--folds", OPTION_TEXT, AT(folds_folder), "DIR",
	  "write there the fit without each group" },
	{ "--slopes", OPTION_TEXT, AT(slopes_path), "FILE",
	  "write each run's residuals and slopes, as CSV" },
	{ .name = NULL },
};

static int calibrate_main(int argc, char **argv);

const struct command calibrate_command = {
	.name = "aisim-collect",
	.part = "calibrate",
	.usage = "calibrate RUN.yaml RESULT... [RUN.yaml RESULT...]... -o FILE "
		 "[OPTION]...\ncalibrate --runs FILE.csv -o FILE [OPTION]...",
	.about = "Fits the few constants that your benchmarks or logs can tell "
		 "apart. It prints\n"
		 "the errors on runs left out of the fit, what the runs leave "
		 "open, and which\n"
		 "run would settle it. Each prediction is followed by the "
		 "results that measured\n"
		 "it. A prediction's engine.calibration then names the file.",
	.example = "aisim-collect calibrate c1.yaml c1.json c32.yaml c32.json "
		   "-o mine.yaml",
	.options = option_table,
	.main = calibrate_main,
	.files_max = SIZE_MAX,
};

static bool run(struct calibrate_options *options,
		const struct arguments *arguments, json_t *notes,
		struct error *error)
{
	if (!arguments->file_count && !options->table_path) {
		error_set(error, "no runs: give predictions and their results, "
				 "or --runs");
		return error_hint(error, "%s", calibrate_command.example);
	}
	options->paths = arguments->files;
	options->path_count = arguments->file_count;
	options->output_path = arguments->output;

	struct buffer summary = { 0 };
	bool ok = calibrate(options, &summary, notes, error) &&
		  print_summary(&summary, arguments, error);

	buffer_release(&summary);
	return ok;
}

static int calibrate_main(int argc, char **argv)
{
	struct calibrate_options options = { 0 };
	struct arguments arguments;
	struct error error = { 0 };
	json_t *notes = json_array();

	if (cli_parse(&calibrate_command, argc, argv, &arguments, &options,
		      &error) &&
	    !arguments.answered)
		run(&options, &arguments, notes, &error);
	free(options.names.items);
	return cli_finish(&calibrate_command, notes, &error);
}
