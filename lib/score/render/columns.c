#include "score/render/columns.h"

#define COLUMN(...) (&(const struct sheet_column){ __VA_ARGS__ })

/* A column of rows_of_latencies(), whose key is also its title. */
#define STATISTIC(word) \
	COLUMN(.key.name = (word), .title = (word), .style = CELL_FIGURE)

/* One statistic of a latency. It is left out if no client measured it. */
#define LATENCY(family, statistic, word, words)                             \
	COLUMN(.key.metric = METRIC_OF(family, statistic), .title = (word), \
	       .style = CELL_FIGURE, .flags = COLUMN_IF_ANY, .band = (words))

#define LATENCIES(family, band)                                    \
	LATENCY(family, STATISTIC_MEAN, "mean", band),             \
		LATENCY(family, STATISTIC_MEDIAN, "median", band), \
		LATENCY(family, STATISTIC_P99, "p99", band)

/* A column of phrases, which wrap. It is left out if all are empty. */
#define PHRASE(word, words)                                              \
	COLUMN(.key.name = (word), .title = (words), .style = CELL_TEXT, \
	       .flags = COLUMN_IF_ANY | COLUMN_CAPTION)

/* The bands, each a title over several columns. */
static const char prompts_band[] = "prompts";
static const char tokens_band[] = "output tokens/s";
static const char means_band[] = "mean, ms";
static const char tails_band[] = "p99, ms";
static const char saved_band[] = "saved";

static const struct sheet_column rank = {
	.key.name = "rank",
	.title = "#",
	.style = CELL_RANK,
};

static const struct sheet_column run = {
	.key.name = "run",
	.title = "run",
	.style = CELL_TEXT,
};

static const struct sheet_column source = {
	.key.name = "source",
	.title = "source",
	.style = CELL_TEXT,
};

static const struct sheet_column mixed_source = {
	.key.name = "source",
	.title = "source",
	.style = CELL_TEXT,
	.flags = COLUMN_IF_VARIED,
};

static const struct sheet_column gpus = {
	.key.name = "used_gpus",
	.title = "GPUs",
	.style = CELL_WHOLE,
};

static const struct sheet_column completed = {
	.key.metric = METRIC_COMPLETED_REQUESTS,
	.title = "done",
	.style = CELL_WHOLE,
	.band = prompts_band,
};

static const struct sheet_column share = {
	.key.name = ROW_COMPLETED_SHARE,
	.title = "share",
	.style = CELL_SHARE,
	.band = prompts_band,
};

static const struct sheet_column requests = {
	.key.metric = METRIC_REQUEST_THROUGHPUT_RPS,
	.style = CELL_FIGURE,
};

static const struct sheet_column tokens = {
	.key.metric = METRIC_OUTPUT_THROUGHPUT_TOK_S,
	.title = "total",
	.style = CELL_FIGURE,
	.band = tokens_band,
};

static const struct sheet_column per_gpu = {
	.key.name = ROW_TOKENS_PER_GPU,
	.title = "per GPU",
	.style = CELL_FIGURE,
	.band = tokens_band,
};

static const struct sheet_column per_user = {
	.key.name = ROW_TOKENS_PER_USER,
	.title = "per user",
	.style = CELL_FIGURE,
	.band = tokens_band,
};

static const struct sheet_column ttft = {
	.key.metric = METRIC_MEAN_TTFT_MS,
	.title = "TTFT",
	.style = CELL_FIGURE,
	.band = means_band,
};

static const struct sheet_column tpot = {
	.key.metric = METRIC_MEAN_TPOT_MS,
	.title = "TPOT",
	.style = CELL_FIGURE,
	.band = means_band,
};

static const struct sheet_column task = {
	.key.metric = METRIC_OF(FAMILY_TRAJECTORY, STATISTIC_MEAN),
	.title = "task",
	.style = CELL_FIGURE,
	.flags = COLUMN_IF_ANY | COLUMN_UNFIXED,
	.band = means_band,
};

static const struct sheet_column quality = {
	.key.metric = METRIC_GSM8K_ACCURACY,
	.style = CELL_SHARE,
	.flags = COLUMN_IF_ANY,
};

static const struct sheet_column bottleneck = {
	.key.name = "bottleneck",
	.title = "bottleneck",
	.style = CELL_TEXT,
	.flags = COLUMN_IF_ANY,
};

static const struct sheet_column cost = {
	.key.metric = METRIC_COST_PER_HOUR,
	.title = "cost/h",
	.style = CELL_FIGURE,
	.flags = COLUMN_IF_ANY,
};

static const struct sheet_column attainment = {
	.key.name = ROW_SLA_ATTAINMENT,
	.title = "in SLA",
	.style = CELL_SHARE,
	.flags = COLUMN_IF_ANY,
};

static const struct sheet_column minutes_outside = {
	.key.metric = METRIC_MINUTES_OUTSIDE_SLA,
	.title = "minutes outside",
	.style = CELL_WHOLE,
	.flags = COLUMN_IF_ANY,
};

const struct sheet_column *const latency_columns[] = {
	COLUMN(.key.name = "name", .title = "Latency, ms", .style = CELL_TEXT),
	STATISTIC("mean"),
	STATISTIC("median"),
	STATISTIC("p90"),
	STATISTIC("p99"),
	STATISTIC("max"),
	NULL,
};

const struct sheet_column *const stage_columns[] = {
	COLUMN(.key.name = "name", .title = "Mean TTFT by stage",
	       .style = CELL_TEXT),
	COLUMN(.key.name = "ms", .title = "ms", .style = CELL_FIGURE),
	COLUMN(.key.name = "share", .title = "share", .style = CELL_SHARE),
	COLUMN(.key.name = "share", .title = "", .style = CELL_BAR),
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
	COLUMN(.key.metric = METRIC_MEAN_E2E_LATENCY_MS, .title = "end to end",
	       .style = CELL_FIGURE, .band = means_band),
	&task,
	&quality,
	&bottleneck,
	COLUMN(.key.name = "timing", .title = "timing", .style = CELL_TEXT,
	       .flags = COLUMN_IF_VARIED),
	NULL,
};

const struct sheet_column *const ranking_columns[] = {
	&rank,
	COLUMN(.key.name = "run", .title = "candidate", .style = CELL_TEXT,
	       .flags = COLUMN_CAPTION),
	COLUMN(.key.name = "why", .title = "why it lost", .style = CELL_TEXT,
	       .flags = COLUMN_IF_ANY | COLUMN_CAPTION),
	COLUMN(.key.name = "score", .title = "score", .style = CELL_SCORE),
	&gpus,
	&cost,
	COLUMN(.key.metric = METRIC_ENERGY_J_PER_OUTPUT_TOKEN,
	       .title = "J/token", .style = CELL_FIGURE,
	       .flags = COLUMN_IF_ANY | COLUMN_IF_FULL_PAGE),
	COLUMN(.key.metric = METRIC_REQUEST_THROUGHPUT_RPS, .title = "req/s",
	       .style = CELL_FIGURE),
	COLUMN(.key.metric = METRIC_CAPACITY_RPS, .title = "capacity",
	       .style = CELL_FIGURE, .flags = COLUMN_IF_ANY),
	&per_gpu,
	&per_user,
	&ttft,
	&tpot,
	&task,
	&attainment,
	COLUMN(.key.name = "bottleneck", .title = "bottleneck",
	       .style = CELL_TEXT,
	       .flags = COLUMN_IF_ANY | COLUMN_IF_FULL_PAGE),
	&mixed_source,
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
	LATENCIES(FAMILY_TTFT, "TTFT, ms"),
	LATENCIES(FAMILY_E2E_LATENCY, "end to end, ms"),
	LATENCIES(FAMILY_TRAJECTORY, "whole task, ms"),
	NULL,
};

const struct sheet_column *const token_latency_columns[] = {
	&rank,
	&run,
	&source,
	LATENCIES(FAMILY_TPOT, "TPOT, ms"),
	LATENCIES(FAMILY_ITL, "ITL, ms"),
	LATENCIES(FAMILY_CHUNK_GAP, "chunk gap, ms"),
	LATENCIES(FAMILY_LONGEST_ITL, "longest ITL, ms"),
	NULL,
};

const struct sheet_column *const beside_columns[] = {
	PHRASE("name", ""),
	PHRASE("fleet", "fleet"),
	&gpus,
	&cost,
	&per_gpu,
	&attainment,
	LATENCY(FAMILY_TTFT, STATISTIC_P99, "TTFT", tails_band),
	LATENCY(FAMILY_TPOT, STATISTIC_P99, "TPOT", tails_band),
	PHRASE("verdict", "verdict"),
	NULL,
};

const struct sheet_column *const outcome_columns[] = {
	PHRASE("name", "scenario"),
	PHRASE("change", "what changes"),
	&attainment,
	LATENCY(FAMILY_TTFT, STATISTIC_P99, "TTFT", tails_band),
	LATENCY(FAMILY_TPOT, STATISTIC_P99, "TPOT", tails_band),
	PHRASE("verdict", "this fleet"),
	PHRASE("advice", "the choice then"),
	NULL,
};

const struct sheet_column *const lever_columns[] = {
	PHRASE("name", "lever"),
	PHRASE("change", "what changes"),
	COLUMN(.key.name = "gpus_saved", .title = "GPUs", .style = CELL_WHOLE,
	       .flags = COLUMN_IF_ANY, .band = saved_band),
	COLUMN(.key.name = "cost_saved", .title = "cost/h",
	       .style = CELL_FIGURE, .flags = COLUMN_IF_ANY,
	       .band = saved_band),
	PHRASE("verdict", "this fleet"),
	PHRASE("advice", "the choice then"),
	PHRASE("caveat", "but"),
	NULL,
};

const struct sheet_column *const scaling_columns[] = {
	COLUMN(.key.name = "name", .title = "Fleet", .style = CELL_TEXT),
	COLUMN(.key.metric = METRIC_TOTAL_GPUS, .title = "peak",
	       .style = CELL_WHOLE, .band = "GPUs"),
	COLUMN(.key.metric = METRIC_MEAN_GPUS, .title = "mean",
	       .style = CELL_FIGURE, .band = "GPUs"),
	COLUMN(.key.metric = METRIC_GPU_HOURS, .title = "hours",
	       .style = CELL_FIGURE, .band = "GPUs"),
	COLUMN(.key.metric = METRIC_TOTAL_COST, .title = "cost",
	       .style = CELL_FIGURE, .flags = COLUMN_IF_ANY),
	&attainment,
	&minutes_outside,
	NULL,
};
