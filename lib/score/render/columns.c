#include "score/render/columns.h"

#define COLUMN(...) (&(const struct sheet_column){ __VA_ARGS__ })
#define FIGURE(key, title) COLUMN(key, title, CELL_FIGURE)

/* A latency that no client measured is left out. */
#define STATISTICS(name, band)                                               \
	COLUMN("mean_" name, "mean", CELL_FIGURE, COLUMN_IF_ANY, band),      \
		COLUMN("median_" name, "median", CELL_FIGURE, COLUMN_IF_ANY, \
		       band),                                                \
		COLUMN("p99_" name, "p99", CELL_FIGURE, COLUMN_IF_ANY, band)

static const struct sheet_column rank = { "rank", "#", CELL_RANK };
static const struct sheet_column run = { "run", "run", CELL_TEXT };
static const struct sheet_column source = { "source", "source", CELL_TEXT };
static const struct sheet_column mixed_source = { "source", "source", CELL_TEXT,
						  COLUMN_IF_VARIED };
static const struct sheet_column gpus = { "used_gpus", "GPUs", CELL_WHOLE };
static const struct sheet_column completed = { "completed_requests", "done",
					       CELL_WHOLE, 0, "prompts" };
static const struct sheet_column share = { "completed_ratio", "share",
					   CELL_SHARE, 0, "prompts" };
static const struct sheet_column requests = { "request_throughput_rps",
					      "requests/s", CELL_FIGURE };
static const struct sheet_column tokens = { "output_throughput_tok_s", "total",
					    CELL_FIGURE, 0, "output tokens/s" };
static const struct sheet_column per_gpu = { "output_tok_s_per_gpu", "per GPU",
					     CELL_FIGURE, 0,
					     "output tokens/s" };
static const struct sheet_column per_user = { "output_tok_s_per_user",
					      "per user", CELL_FIGURE, 0,
					      "output tokens/s" };
static const struct sheet_column ttft = { "mean_ttft_ms", "TTFT", CELL_FIGURE,
					  0, "mean, ms" };
static const struct sheet_column tpot = { "mean_tpot_ms", "TPOT", CELL_FIGURE,
					  0, "mean, ms" };
static const struct sheet_column quality = { "gsm8k_accuracy", "GSM8K",
					     CELL_SHARE, COLUMN_IF_ANY };
static const struct sheet_column bottleneck = { "bottleneck", "bottleneck",
						CELL_TEXT, COLUMN_IF_ANY };

const struct sheet_column *const latency_columns[] = {
	COLUMN("name", "Latency, ms", CELL_TEXT),
	FIGURE("mean", "mean"),
	FIGURE("median", "median"),
	FIGURE("p90", "p90"),
	FIGURE("p99", "p99"),
	FIGURE("max", "max"),
	NULL,
};

const struct sheet_column *const stage_columns[] = {
	COLUMN("name", "Mean TTFT by stage", CELL_TEXT),
	FIGURE("ms", "ms"),
	COLUMN("share", "share", CELL_SHARE),
	COLUMN("share", "", CELL_BAR),
	NULL,
};

const struct sheet_column *const sweep_columns[] = {
	&rank,
	&run,
	&mixed_source,
	&gpus,
	&completed,
	&share,
	&tokens,
	&per_gpu,
	&per_user,
	&ttft,
	&tpot,
	COLUMN("mean_e2e_latency_ms", "end to end", CELL_FIGURE, 0, "mean, ms"),
	&quality,
	&bottleneck,
	COLUMN("timing", "timing", CELL_TEXT, COLUMN_IF_VARIED),
	NULL,
};

const struct sheet_column *const ranking_columns[] = {
	&rank,
	COLUMN("score", "score", CELL_SCORE),
	&gpus,
	&requests,
	COLUMN("capacity_rps", "capacity/s", CELL_FIGURE, COLUMN_IF_ANY),
	&per_gpu,
	&per_user,
	&ttft,
	&tpot,
	COLUMN("sla_attainment", "in SLA", CELL_SHARE,
	       COLUMN_IF_ANY | COLUMN_IF_FULL_PAGE),
	COLUMN("cost_per_hour", "cost/hour", CELL_FIGURE,
	       COLUMN_IF_ANY | COLUMN_IF_FULL_PAGE),
	&bottleneck,
	&mixed_source,
	COLUMN("run", "candidate", CELL_TEXT),
	NULL,
};

const struct sheet_column *const throughput_columns[] = {
	&rank,	 &run,	   &source,   &completed, &share, &requests,
	&tokens, &per_gpu, &per_user, &quality,	  NULL,
};

const struct sheet_column *const request_latency_columns[] = {
	&rank,
	&run,
	&source,
	STATISTICS("ttft_ms", "TTFT, ms"),
	STATISTICS("e2e_latency_ms", "end to end, ms"),
	NULL,
};

const struct sheet_column *const token_latency_columns[] = {
	&rank,
	&run,
	&source,
	STATISTICS("tpot_ms", "TPOT, ms"),
	STATISTICS("itl_ms", "ITL, ms"),
	NULL,
};
