/*
 * This module handles the options of aisim-score that describe one input file:
 * --label, --gpus and --quality. Each applies to the file before it on the
 * command line, and adds to that file's reports what the file itself does not
 * say.
 *
 * A report is the JSON object with the configuration and metrics of one run,
 * simulated or benchmarked. --label names the runs, --gpus says how many GPUs
 * served them, and --quality names a file of accuracy scores.
 */
#ifndef SCORE_FILE_OPTIONS_H
#define SCORE_FILE_OPTIONS_H

#include "score/measured/quality.h"
#include "settings/cli.h"

/* The options given for one file. All zeros means that there were none. */
struct file_options {
	/* The name of the last one given, for messages; NULL if none was. */
	const char *option;
	const char *label;	/* borrowed; NULL without --label */
	size_t gpus;		/* 0 without --gpus */
	struct quality quality; /* has no scores without --quality */
};

/*
 * Sorts the command line's settings into by_file, a zeroed array with an item
 * for each file. If file_count is 0, it has one item, for standard input. The
 * file that --quality names is read here. Fails on a bad value, and on an
 * option that comes before any file or twice for one file.
 */
bool file_options_read(struct file_options *by_file, size_t file_count,
		       const struct settings *settings, struct error *error);

/* Applies a file's options to the report of one of its runs. */
void file_options_apply(const struct file_options *options, json_t *report);

/*
 * Call this at the end of a file that had so many runs. Fails if the file has
 * options but no run, or has --gpus but no measured run.
 */
bool file_options_check(const struct file_options *options, size_t runs,
			bool any_measured, struct error *error);

#endif
