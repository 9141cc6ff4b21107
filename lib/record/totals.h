/*
 * This is the "end" line that aisim-replay writes after a run's results. It
 * holds what no single result can tell, such as the workers' busy time, the
 * counts of passes and the state of the caches. aisim-score reads it to
 * complete the report.
 *
 * A worker is one replica of the model server. A pass is one forward pass of
 * the model over a batch, and a row is one decoding request in a pass. The SLA
 * is the set of latency bounds that a request should meet.
 */
#ifndef RECORD_TOTALS_H
#define RECORD_TOTALS_H

#include "base/histogram.h"
#include "pricing/power.h"
#include "pricing/profile.h"
#include "pricing/speculation.h"
#include "record/evaluation.h"
#include "settings/field.h"

/*
 * Counts of work, summed over every scheduler of every worker. A forward pass
 * counts once the scheduler, on the CPU, has read its results.
 */
struct counters {
	int64_t prefill_passes; /* those with any prompt tokens */
	int64_t decode_passes;	/* those that only decode */
	/*
	 * The prompt tokens computed, including those computed again after a
	 * preemption.
	 */
	int64_t prefill_tokens;
	/*
	 * The rows of all passes, summed, whether or not a pass also had prompt
	 * tokens. It includes ghost rows, which were launched for a request
	 * that had finished but was not yet known to have.
	 */
	int64_t decode_rows;
	int64_t preemptions;
	int64_t images_encoded;
	int64_t embedding_hits; /* images found in a cache of embeddings */
	int64_t evicted_tokens; /* from the prefix caches */
};

/* What the simulated client saw as it sent the requests. */
struct client_counts {
	int64_t warmup_requests;
	int64_t image_requests; /* the requests that had images */
	/* What those carried. The frames are those that the server samples. */
	int64_t images, clips, clip_frames;
	/*
	 * The requests that had more hash ids than blocks of text. A hash id
	 * names the content of one block of a prompt, so a surplus suggests a
	 * wrong block size.
	 */
	int64_t surplus_id_requests;
	int64_t timed_arrivals; /* the requests that had an arrival time */

	/* These show whether the load was more than could be served. */
	int64_t backlog; /* the requests queued at the last arrival */
	int64_t running; /* the requests being served at that time */
	/*
	 * How long the last request that had an arrival time waited for a free
	 * client, as a share of the time from the start until it was sent.
	 */
	double held_share;
};

/* A histogram of every gap between two consecutive tokens of a request. */
struct token_gaps {
	double min_ms, max_ms;
	struct bins bins; /* in milliseconds, rising */
};

/*
 * The deployment's load over time. Entry i of each list is the state just
 * before i times the interval.
 */
struct series {
	double interval_ms;
	ARRAY(int64_t) queued_requests, running_requests, kv_used_tokens;
};

/* The size of one kind of worker's pool, and how much it was used. */
struct usage {
	int64_t workers; /* at the start of the run */
	int64_t gpus_per_worker;
	double busy_ms;		  /* summed over the workers */
	struct power_draw *power; /* of each GPU; NULL if it is not known */

	/*
	 * The time that is paid for, summed over the workers: each from its
	 * start to its end, whether it loads, serves, drains or is down. If it
	 * is not above 0, as on a stored line, it is workers times the clock.
	 */
	double worker_ms;
};

/* What can happen to a worker in the course of a run. */
enum fleet_change {
	FLEET_LOST,	/* it died */
	FLEET_NOTICED,	/* the router stopped sending requests to it */
	FLEET_RETURNED, /* after a loss, it is given requests again */
	FLEET_STARTED,	/* the autoscaler added it, and it is paid for */
	FLEET_READY,	/* after that start, it is given requests */
	FLEET_DRAINING, /* the autoscaler removed it; it ends what it has */
	FLEET_STOPPED,	/* it is no longer paid for */
};

/* The name of each enum fleet_change, and then NULL. */
extern const char *const fleet_change_names[];

struct fleet_event {
	double at_ms;
	int change;	 /* an enum fleet_change */
	int role;	 /* an enum role_kind */
	int64_t replica; /* among the role's workers, from 0 */

	/*
	 * The role's workers just after the event: those that are alive and
	 * take new requests, and those that are paid for.
	 */
	int64_t serving, paid;
};

/* A run's events, in order of time. */
struct fleet_events {
	struct fleet_event *items;
	size_t count;
};

/*
 * How an autoscaled run's requests fare on a fleet of a fixed size, which is
 * chosen for the peak of the load.
 */
struct fixed_fleet {
	int64_t workers;	 /* aggregated or decode */
	int64_t prefill_workers; /* 0 where there are none */
	double clock_ms;	 /* the time at which its run ended */

	/* Both are UNSET without an SLA. See record/course/windows.h. */
	double attainment;
	int64_t minutes_outside_sla;
};

/*
 * The effect of an encoder pool that is estimated and not simulated. An encoder
 * pool is a set of servers that only encode images. aisim-score adds the effect
 * to the run's mean latencies and throughput afterwards.
 */
struct overlay {
	/* A batch's encoding time, times the share of requests with images. */
	double latency_ms;
	/* The most requests a second that it can serve; UNSET for no limit. */
	double capacity_rps;
};

/*
 * Why a deployment cannot take a higher rate. A value below BOUNDS is an enum
 * bound, such as BOUND_TTFT, and means that too many requests
 * miss that bound of the SLA.
 */
enum capacity_limit {
	LIMIT_FAILURES = BOUNDS, /* too many requests do not complete */
	LIMIT_BACKLOG,		 /* the queue keeps growing */
	LIMIT_ENCODER,		 /* an analytical encoder pool cannot keep up */
	LIMIT_RUN_LENGTH,	 /* the requests are too few to tell */
	LIMIT_NONE,		 /* no rate that was tried failed */
};

/* The name of each enum capacity_limit, bounds included, and then NULL. */
extern const char *const capacity_limit_names[];

/*
 * What a search for the highest rate that meets the SLA found. If no rate
 * passes, rps and speedup are UNSET (-1), and the results are those of the
 * slowest rate tried.
 */
struct capacity {
	double rps;	/* the most requests a second that passed */
	double speedup; /* for a trace, that rate over the trace's own */
	int limit;	/* the enum capacity_limit of the next higher rate */
	int64_t laps;	/* how often a short trace was played; UNSET for once */
	bool unsettled; /* the rate still depends on the length of the run */
};

/*
 * The next four structs count a run's KV offload (pricing/offload_spec.h). The
 * names are AISimulate's, in which G2 is the host's memory and G3 is storage. A
 * block is the unit that a tier stores, and bytes are one GPU's share. This one
 * counts the copies in one direction, out of a kind of tier or into it.
 */
struct copy_totals {
	int64_t submitted_jobs, completed_jobs, cancelled_jobs;
	int64_t completed_bytes;
	double transfer_ms; /* from submission to end, summed over the copies */
};

/* All the tiers of one kind together. */
struct tier_totals {
	/* Blocks that were looked for, found, and found still being written. */
	int64_t lookup_probes, lookup_hits, lookup_pending;
	int64_t evictions; /* in blocks */
	/* What the tiers can hold, hold, and are being sent, at the end. */
	int64_t capacity_blocks, resident_blocks, pending_blocks;
	int64_t cross_worker_read_blocks; /* that another worker had written */
	double stall_ms; /* that passes waited for copies, summed over workers
			  */
	struct copy_totals read, write;
};

/* One host tier that the whole deployment shares, at the end of the run. */
struct host_domain {
	int64_t capacity_blocks;
	int64_t resident_blocks; /* that can be loaded */
	int64_t used_blocks;	 /* those, and any that are being written */
};

struct host_domains {
	struct host_domain *items;
	size_t count;
};

/* These describe a struct tier_totals, and one struct host_domain of a list. */
extern const struct field tier_totals_fields[];
extern const struct field host_domain_field;

/*
 * The whole end line. A number that the line leaves out, as one written by hand
 * may, is UNSET.
 */
struct totals {
	bool cut_short;	 /* the input's requests had no end line of their own */
	double clock_ms; /* the simulated time at which the run ended */
	struct usage usage; /* of the aggregated or decode workers */
	struct usage *prefill, *encoder; /* NULL where there are none */
	struct overlay *overlay;   /* NULL without an analytical encoder pool */
	struct capacity *capacity; /* NULL without a search for capacity */
	struct fleet_events events;	 /* empty if the fleet never changed */
	struct fixed_fleet *fixed_fleet; /* NULL unless one was tried */
	/*
	 * The requests with images of a size or number for which the CPU time
	 * of preprocessing was not measured.
	 */
	int64_t unmeasured_requests;
	int64_t kv_capacity_tokens; /* of all the workers */
	int64_t kv_cached_tokens;   /* in the prefix caches at the end */
	int64_t kv_held_tokens;	    /* still held by requests at the end */
	/*
	 * How many requests all the aggregated or decode workers may run at
	 * once: by their schedulers' limit, and by their pools of recurrent
	 * states. The second is UNSET without such pools.
	 */
	int64_t sequence_limit, state_limit;

	/* The full windows that their window pools hold; UNSET without any. */
	int64_t window_limit;
	/* The host tiers and the storage of KV offload; NULL without them. */
	struct tier_totals *g2_offload, *g3_offload;
	struct host_domains g2_domains; /* empty unless a host is shared */
	struct counters counters;
	struct verify_counts *speculation; /* NULL if no worker speculates */
	struct client_counts client;
	struct token_gaps token_gaps;
	struct series series;
	struct profile profile;
};

/*
 * Reads a parsed end line into *totals, whose lists and pointers are then in
 * the arena. A NULL record reads as an empty line. A verbatim series is left
 * out. On a bad value, sets the error and returns false.
 */
bool totals_read(const json_t *record, struct totals *totals,
		 struct arena *arena, struct error *error);

/* Appends the totals to out as an end line. */
void totals_write(struct buffer *out, const struct totals *totals);

#endif
