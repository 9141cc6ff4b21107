/* Replay's end line: what a run's results cannot tell. */
#ifndef RECORD_TOTALS_H
#define RECORD_TOTALS_H

#include "base/histogram.h"
#include "record/evaluation.h"
#include "settings/field.h"

/* Summed over the workers. Passes count once they have been observed. */
struct counters {
	int64_t prefill_passes, decode_passes;
	int64_t prefill_tokens; /* recomputed ones included */
	int64_t decode_rows;	/* ghost rows included */
	int64_t preemptions;
	int64_t images_encoded, embedding_hits;
	int64_t evicted_tokens;
};

/* What the client saw. */
struct client_counts {
	int64_t warmup_requests;
	int64_t image_requests;
	int64_t surplus_id_requests; /* more hash ids than blocks of text */
	int64_t timed_arrivals;
	int64_t backlog;   /* requests queued at the last arrival */
	int64_t running;   /* and those being served then */
	double held_share; /* of its time, that arrival waited for a slot */
};

/* Every gap between two tokens of a request. */
struct token_gaps {
	double min_ms, max_ms;
	struct bins bins; /* rising */
};

/* The state just before each multiple of the interval, from 0. */
struct series {
	double interval_ms;
	ARRAY(int64_t) queued_requests, running_requests, kv_used_tokens;
};

struct usage {
	int64_t workers, gpus_per_worker;
	double busy_ms;
};

/* What an analytical encoder pool does to the means. */
struct overlay {
	double latency_ms;   /* a batch's, times the share that has images */
	double capacity_rps; /* UNSET if it sets no limit */
};

/* The first three are the SLA's bounds. */
enum capacity_limit {
	LIMIT_FAILURES = BOUNDS,
	LIMIT_BACKLOG,
	LIMIT_NONE,
};

extern const char *const capacity_limit_names[];

/* If no rate passes, both figures are UNSET, and the run is the slowest. */
struct capacity {
	double rps, speedup; /* the second is a trace's */
	int limit;	     /* what fails at the next higher rate */
};

/* A number that a line written by hand leaves out is UNSET. */
struct totals {
	bool cut_short; /* the requests had no end line */
	double clock_ms;
	struct usage usage; /* of the aggregated or decode workers */
	struct usage *prefill, *encoder; /* NULL where there are none */
	struct overlay *overlay;
	struct capacity *capacity;
	int64_t unmeasured_requests; /* with images that no cost covers */
	int64_t kv_capacity_tokens;
	int64_t kv_cached_tokens, kv_held_tokens; /* at the end */
	struct counters counters;
	struct client_counts client;
	struct token_gaps token_gaps;
	struct series series;
};

/* The record may be NULL, as an empty one. The lists are the arena's. */
bool totals_read(const json_t *record, struct totals *totals,
		 struct arena *arena, struct error *error);
void totals_write(struct buffer *out, const struct totals *totals);

#endif
