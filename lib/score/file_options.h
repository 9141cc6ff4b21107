/* --label, --gpus and --quality: what the user knows of one file's runs. */
#ifndef SCORE_FILE_OPTIONS_H
#define SCORE_FILE_OPTIONS_H

#include "score/measured/quality.h"
#include "settings/cli.h"

struct file_options {
	const char *option; /* one of those given; NULL if none was */
	const char *label;  /* may be NULL */
	size_t gpus;	    /* 0 if not given */
	struct quality quality;
};

/*
 * Reads the options that follow each of the files, into a zeroed array with an
 * item for each; or with one item, for standard input, if there are none.
 */
bool file_options_read(struct file_options *notes, size_t file_count,
		       const struct settings *settings, struct error *error);

/* Applies them to the reports from first on, which are the file's. */
bool file_options_apply(const struct file_options *notes, json_t *reports,
			size_t first, struct error *error);

#endif
