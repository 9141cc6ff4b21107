/* aisim-score's command line. lib/score/score.h does the work. */
#include <unistd.h>

#include "record/goal.h"
#include "score/score.h"
#include "settings/cli.h"

#define AT(member) offsetof(struct score_options, member)

static const struct option option_table[] = {
	{ "--label", OPTION_SETTING, AT(file_options), "NAME",
	  "name the runs of the file before it" },
	{ "--gpus", OPTION_SETTING, AT(file_options), "N",
	  "how many GPUs served those runs" },
	{ "--quality", OPTION_SETTING, AT(file_options), "FILE",
	  "their GSM8K score, from lm-eval or SGLang" },
	{ "--group-by", OPTION_TEXT, AT(group_by), "KEY",
	  "compare runs that share this setting, not their load" },
	{ "--baseline", OPTION_TEXT, AT(baseline), "LABEL",
	  "state each group's runs against this one" },
	{ "--target", OPTION_CHOICE, AT(target), "NAME",
	  "rank by this, such as throughput_per_gpu or pareto",
	  .choices = target_names },
	{ "--sla", OPTION_SETTING, AT(sla), "KEY=VALUE",
	  "a key of evaluation.sla, such as ttft_ms, or strict" },
	{ "--top", OPTION_TEXT, AT(top), "N",
	  "print and save only the first N runs or fleets" },
	{ "--all", OPTION_FLAG, AT(all),
	  .help = "list every candidate, not only each fleet's best" },
	{ "--format", OPTION_CHOICE, AT(format), "NAME",
	  "table (on a terminal), json, csv, markdown or html",
	  .choices = format_names },
	{ "--save", OPTION_TEXT, AT(save_folder), "DIR",
	  "write the prediction or the recommendation there" },
	{ "--allow-truncated", OPTION_FLAG, AT(allow_truncated),
	  .help = "accept a run without its end line" },
	{ .name = NULL },
};

static const struct command command = {
	.name = "aisim-score",
	.summary = "sum up, rank and compare simulated and measured runs",
	.usage = "[FILE [--label NAME] [--gpus N] [--quality FILE]]... "
		 "[OPTION]...",
	.about = "Sums up each run of results as a report. Several runs, and "
		 "report lines from\n"
		 "earlier ones, are ranked by their search's target, or by "
		 "output tokens a second.\n"
		 "The results of vLLM's and SGLang's benchmarks, AIPerf, "
		 "GenAI-Perf, GuideLLM,\n"
		 "inference-perf and LLMPerf, and logs from aisim-trace "
		 "--measured, are read as\n"
		 "measured runs, and compared with the others.",
	.example = "aisim-compile run.yaml | aisim-trace | aisim-replay | "
		   "aisim-score --save out",
	.options = option_table,
	.files_max = SIZE_MAX,
};

static bool run(const struct score_options *options,
		const struct arguments *arguments, struct error *error)
{
	if (!arguments->file_count && isatty(STDIN_FILENO))
		return cli_refuse_terminal(&command, error);

	struct output *output = output_open(arguments->output, error);

	if (!output)
		return false;

	enum score_result result =
		score_files(options, arguments->files, arguments->file_count,
			    output, error);

	/* After a shortfall the reports are kept, and the error stands. */
	return output_finish(output, result != SCORE_FAILED, error) &&
	       result == SCORE_OK;
}

int main(int argc, char **argv)
{
	json_recycle_memory();

	struct score_options options = { .format = UNSET, .target = UNSET };
	struct arguments arguments;
	struct error error = { 0 };

	if (cli_parse(&command, argc, argv, &arguments, &options, &error) &&
	    !arguments.answered)
		run(&options, &arguments, &error);
	free(options.sla.items);
	free(options.file_options.items);
	return cli_finish(&command, NULL, &error);
}
