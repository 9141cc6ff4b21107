/*
 * aisim-score: runs of results, earlier reports and benchmarks' files in;
 * ranked reports out.
 */
#ifndef SCORE_SCORE_H
#define SCORE_SCORE_H

#include "io/output.h"
#include "score/render/render.h"
#include "settings/cli.h"

struct score_options {
	int format;		 /* UNSET: a table on a terminal, else JSON */
	const char *save_folder; /* may be NULL */
	bool allow_truncated;
	int target;			 /* UNSET: the reports' own */
	struct settings sla;		 /* KEY=VALUE */
	const char *top;		 /* may be NULL */
	struct settings file_notes;	 /* --label, --gpus and --quality */
	const char *group_by, *baseline; /* may be NULL */
};

/*
 * No paths means standard input. Records are read as if cat had joined the
 * files. Nothing is written until the whole input has been read. If nothing
 * qualifies, or a shard is missing, the reports are written all the same: that
 * returns true, and sets an error with STATUS_FAILED.
 */
bool score_files(const struct score_options *options, const char *const *paths,
		 size_t count, struct output *output, struct error *error);

#endif
