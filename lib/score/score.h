/*
 * This is all that aisim-score does, apart from parsing its command line. It is
 * the last filter of the pipeline. It reads aisim-replay's results, stored
 * reports and the result files of benchmark clients, and makes one report for
 * each run. Then it ranks or compares the reports, and writes them out.
 *
 * A report is the JSON object with the configuration and metrics of one run,
 * simulated or benchmarked. A target is the quantity to rank by, such as
 * throughput for each GPU. A search simulates many candidate deployments to
 * find the best. A shard is the part of a search that one "aisim-compile
 * --shard" lists. A run qualifies if it misses no limit, such as a strict SLA.
 * An end line is the last line that aisim-replay writes for a run.
 */
#ifndef SCORE_SCORE_H
#define SCORE_SCORE_H

#include "io/output.h"
#include "score/render/render.h"
#include "settings/cli.h"

/* The command's options. A text is NULL if its option was not given. */
struct score_options {
	/* An enum format; UNSET means a table on a terminal, and else JSON. */
	int format;
	const char *save_folder;
	bool allow_truncated; /* accept a run whose end line is missing */
	/* The enum target to rank by; UNSET means the one the reports name. */
	int target;
	struct settings sla; /* each --sla KEY=VALUE */
	const char *top;     /* the count after --top, not yet parsed */
	bool all; /* list every candidate, not only each fleet's best */
	/* Each --label, --gpus and --quality, in command-line order. */
	struct settings file_options;
	const char *group_by, *baseline; /* see struct comparison */
};

enum score_result {
	/* The error is set, and the caller should discard the output. */
	SCORE_FAILED,
	/*
	 * The reports were written, and the caller should keep them. But no run
	 * qualifies, or a shard of a search is missing, and the error says
	 * which. Its kind is ERROR_FAILED.
	 */
	SCORE_SHORTFALL,
	/* The reports were written, and no error is set. */
	SCORE_OK,
};

/*
 * Scores the files at the paths, or standard input if count is 0. Records are
 * read as if cat had joined the files. Nothing is written until the whole input
 * has been read. The output stays open, for the caller to commit or discard.
 */
enum score_result score_files(const struct score_options *options,
			      const char *const *paths, size_t count,
			      struct output *output, struct error *error);

#endif
