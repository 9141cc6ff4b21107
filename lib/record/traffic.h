/*
 * This is the traffic section of a configuration: what the requests are (the
 * source), when they arrive (the load), and when the run stops. aisim-compile
 * reads it and sends it down the pipeline, aisim-trace makes requests from it,
 * and aisim-score repeats it in the report.
 *
 * Most members are users' keys, which the tables in traffic_fields.c explain
 * one by one. A number that is not given and has no default is UNSET (-1).
 */
#ifndef RECORD_TRAFFIC_H
#define RECORD_TRAFFIC_H

#include "record/images/image_fields.h"
#include "record/load/schedule.h"
#include "record/request.h"
#include "settings/field.h"

/*
 * The burstiness that stands for evenly spaced arrivals in benchmark tools.
 * Gaps from a gamma distribution of this shape vary by only 0.1%.
 */
#define EVEN_BURSTINESS 1e6

enum source_type {
	SOURCE_SYNTHETIC, /* generated single requests */
	SOURCE_SESSION,	  /* generated conversations of several turns */
	SOURCE_TRACE	  /* requests from a recorded file */
};

/* The layout of a trace file. TRACE_AUTO tells it from the file's columns. */
enum trace_format {
	TRACE_AUTO,
	TRACE_MOONCAKE,
	TRACE_MOONCAKE_DELTA,
	TRACE_AISIM,
	TRACE_AIPERF,
	TRACE_AZURE,
	TRACE_BAILIAN,
	TRACE_BURSTGPT,
	TRACE_VIDUR,
	TRACE_OTLP,
	TRACE_DYNAMO,
	TRACE_AGENTIC_MOONCAKE,
	TRACE_WEKA,
	TRACE_APPLIED_COMPUTE,
	TRACE_CSV,
	TRACE_JSONL
};

/*
 * What a column of a trace can hold. The user may name the column for each of
 * these, except TRACE_OUTPUT_IDS.
 */
enum trace_field {
	TRACE_ARRIVAL,
	TRACE_DELAY,
	TRACE_INPUT,
	TRACE_OUTPUT,
	TRACE_IMAGES,
	TRACE_HASH_IDS,
	TRACE_SESSION_ID,
	TRACE_REQUEST_ID,
	TRACE_CACHED,
	TRACE_TTFT,
	TRACE_E2E_LATENCY,
	TRACE_STATUS,
	TRACE_MODEL,
	TRACE_OUTPUT_IDS,
	TRACE_FIELDS
};

/* What the times of a subagent's requests count from, in a weka trace. */
enum nested_basis {
	NESTED_AUTO,	 /* told from the trace */
	NESTED_ABSOLUTE, /* the same origin as the parent's times */
	NESTED_RELATIVE	 /* the start of the subagent */
};

/* How requests arrive. */
enum load_type {
	LOAD_CONCURRENCY, /* a fixed number of clients, each sending in turn */
	LOAD_POISSON,	  /* at random, at a mean rate */
	LOAD_CONSTANT_RATE,    /* evenly spaced */
	LOAD_TRACE_TIMESTAMPS, /* at a trace's own times */
	/*
	 * At the highest rate that meets the latency targets (the SLA), which
	 * aisim-replay searches for. The requests are made at one a second, or
	 * at a trace's own pace, and replay scales their times.
	 */
	LOAD_CAPACITY,
	/*
	 * From as many clients as fill a share of the KV cache. aisim-compile
	 * turns this into LOAD_CONCURRENCY.
	 */
	LOAD_KV_FRACTION
};

/* A lognormal distribution, by the mean and deviation of its values. */
struct lognormal {
	double mean, std;
};

/* A distribution of lengths in tokens. Exactly one member is set. */
struct length {
	int64_t fixed;
	ARRAY(int64_t) uniform; /* the shortest and the longest, inclusive */
	struct lognormal *lognormal;
};

/* Where a request's images and clips stand in its text. */
enum image_position {
	IMAGES_FIRST,
	IMAGES_AFTER_PREFIX, /* after the text that requests may share */
	IMAGES_LAST
};

/* The shape of a generated conversation. */
struct session_shape {
	int64_t turns;
	double inter_turn_delay_ms; /* from a reply's end to the next turn */
	/*
	 * The sessions of one prefix group start with the same text. This is
	 * the length of that text, as a share of the first turn's mean length.
	 */
	double shared_prefix_ratio;
	int64_t prefix_groups; /* the number of groups; a session draws one */
};

/* The user's names for a trace's columns, indexed by enum trace_field. */
struct trace_columns {
	const char *names[TRACE_FIELDS]; /* NULL for the format's own name */
};

/* The names of each enum trace_format and of the time units, then NULL. */
extern const char *const trace_format_names[], *const time_unit_names[];

/* The keys of a struct trace_columns, indexed by enum trace_field. */
extern const struct field trace_column_fields[];

/* What the requests are. Its type says which members apply. */
struct source {
	int type;     /* an enum source_type */
	int64_t seed; /* for all that a generated source draws */

	/* These are for SOURCE_SYNTHETIC. A trace may have images too. */
	struct length input_tokens, output_tokens;
	int64_t cached_prefix_tokens; /* leading text common to all requests */
	struct images *images;	      /* NULL if none were given */
	struct video *video;	      /* likewise */
	int image_position;	      /* an enum image_position, or UNSET */
	bool add_template;	      /* see struct request_record */

	/* These are for SOURCE_SESSION. */
	struct length new_input_tokens_per_turn, output_tokens_per_turn;
	struct session_shape session;

	/* These are for SOURCE_TRACE. */
	ARRAY(const char *) paths; /* one, or several for TRACE_DYNAMO */
	int format;		   /* an enum trace_format */
	/*
	 * The prompt tokens in a block. A trace names each block's content by a
	 * number, its hash id.
	 */
	int64_t block_size;
	struct trace_columns *columns; /* NULL if the user named none */
	int time_unit; /* an index into time_unit_names, or UNSET */
	/*
	 * The part of the trace to keep, in seconds after its first request:
	 * empty, a start, or a start and an end.
	 */
	ARRAY(double) window;
	/* Keep only the busiest window of this many seconds, or UNSET. */
	double peak;
	/* The rows to keep. Each is COLUMN=VALUE, with a COLUMN not empty. */
	ARRAY(const char *) where;
	int nested_timestamp_basis; /* an enum nested_basis */
	bool repeat; /* a short trace is played until a backlog could show */
};

/* When the requests arrive. Its type says which members apply. */
struct load {
	int type;	     /* an enum load_type */
	int64_t concurrency; /* the clients of LOAD_CONCURRENCY */
	double requests_per_second,
		sessions_per_second; /* see traffic_rate() */
	struct schedule schedule;    /* in place of either of those */
	double burstiness; /* the gamma shape of random gaps; 1 is Poisson */
	int64_t seed;	   /* for the random gaps between arrivals */
	double speedup;	   /* divides a trace's times */
	double fraction;   /* of the KV cache, for LOAD_KV_FRACTION */
	/*
	 * The most requests or sessions open at once. The client holds back
	 * further arrivals until one ends.
	 */
	int64_t max_concurrency;
	int64_t warmup_requests; /* run first, and not reported */
	/* The most tasks of an agent trace that run at once, or UNSET. */
	int64_t agentic_lanes;
};

/* When the run ends. traffic_count() resolves the four counts into one. */
struct stop {
	int64_t requests, sessions;
	/* These give the count as a multiple of the concurrency or the rate. */
	double requests_per_load_unit, sessions_per_load_unit;
	double max_virtual_time_seconds;
};

/* What the traffic is multiplied by, to ask "what if". 1 changes nothing. */
struct scale_factors {
	double input_tokens, output_tokens;
	double images; /* on the number of them in a request */
	double reuse;  /* on the tokens that a prefix cache could supply */
	double rate;   /* on the arrival rate, or on the number of clients */
};

enum {
	/* The most sizes, over all kinds, in a mix whose images are scaled. */
	SCALED_MIX_MAX = 32
};

/* The section traffic.scale. Read it through the functions below. */
struct scale {
	struct scale_factors factors;
	/*
	 * A generated source's kinds of image, scaled by traffic_check(). A
	 * count that is not whole makes two kinds, for its two neighbours.
	 */
	struct image_kind kinds[2 * SCALED_MIX_MAX];
	size_t kind_count;
};

/* What the clients send: messages for the chat template, or a whole prompt. */
enum endpoint {
	ENDPOINT_CHAT,
	ENDPOINT_COMPLETIONS
};

/* The YAML's words for an enum endpoint. The list ends in NULL. */
extern const char *const endpoint_names[];

/*
 * Returns the enum endpoint that a benchmark client means by a path, such as
 * "/v1/completions", or by a protocol's name, such as "openai-chat". Returns
 * UNSET for any other text.
 */
int endpoint_named(const char *text);

/*
 * The source and the load hold what the user wrote. The functions below give
 * their values with the scale applied.
 */
struct traffic {
	struct source source;
	struct load load;
	struct stop stop;
	struct scale *scale; /* NULL if none was given */
	int endpoint;	     /* an enum endpoint, or UNSET */
};

/* The keys of a struct traffic; see settings/field.h. */
extern const struct field traffic_fields[];

/*
 * Checks that the source, load and stop go together in the struct traffic at
 * section. If they do not, sets the error and returns false. If they do, it
 * also fills in the scaled kinds of image in traffic->scale. given, the JSON
 * that the struct was read from, is not used.
 */
bool traffic_check(void *section, const json_t *given, struct error *error);

/* Starts a field table's entry for the key "traffic", with its default. */
#define TRAFFIC_FIELD                                                      \
	.key = "traffic", .type = FIELD_SECTION, .fields = traffic_fields, \
	.check = traffic_check,                                            \
	.default_text = "{source: {}, load: {}, stop: {requests: 100}}"

/* The field that reads and writes a struct traffic outside any table. */
extern const struct field traffic_field;

/* Returns the factors of traffic.scale, which are all 1 if there is none. */
struct scale_factors traffic_factors(const struct traffic *traffic);

/*
 * Returns what a trace's times are divided by under LOAD_TRACE_TIMESTAMPS, or
 * UNSET for any other load.
 */
double traffic_speedup(const struct traffic *traffic);

/* Returns the clients of LOAD_CONCURRENCY, or UNSET for any other load. */
int64_t traffic_clients(const struct traffic *traffic);

/*
 * These return the mean tokens of a generated request's text and of its reply.
 * For a session's turn, the text is only what the turn adds.
 */
double traffic_mean_input(const struct traffic *traffic);
double traffic_mean_output(const struct traffic *traffic);

/*
 * Returns a guess at the seconds from a request to the end of a reply of this
 * many tokens, which suits any fleet. It sets the lengths of runs.
 */
double usual_reply_seconds(double output_tokens);

/* Returns the leading tokens common to all requests of SOURCE_SYNTHETIC. */
double traffic_shared_prefix(const struct traffic *traffic);

/*
 * Returns the requests a second of a Poisson or constant load, or the sessions
 * a second if the source makes sessions. Under a schedule it is the run's mean.
 * It is 1 for LOAD_CAPACITY, and UNSET for any other load.
 */
double traffic_rate(const struct traffic *traffic);

/* Returns traffic_rate(), or under a schedule the rate at its highest point. */
double traffic_peak_rate(const struct traffic *traffic);

/*
 * Returns whether the requests are generated under a load that never changes,
 * so that a longer run is more of the same. A trace or a schedule is not.
 */
bool traffic_is_stationary(const struct traffic *traffic);

/*
 * Returns the time in seconds by which the load's schedule, with the scale
 * applied, has sent this many requests or sessions. The cursor is as for
 * schedule_seconds().
 */
double traffic_scheduled_seconds(const struct traffic *traffic, double arrivals,
				 struct schedule_cursor *cursor);

/*
 * Returns how many requests or sessions a generated source makes, not counting
 * the warm-up. Unless stop has a count, a schedule makes all that are due by
 * stop.max_virtual_time_seconds, or else by its last point.
 */
int64_t traffic_count(const struct traffic *traffic);

/*
 * Returns the requests a second that a Poisson or constant load offers, every
 * turn of a session included, or UNSET for any other load.
 */
double traffic_offered_rps(const struct traffic *traffic);

/* Makes a generated source stop after this many requests or sessions. */
void traffic_set_count(struct traffic *traffic, int64_t count);

/* Returns the turns of a generated session, or 1 for any other source. */
int64_t traffic_turns(const struct traffic *traffic);

/*
 * Returns the most requests or sessions that the client keeps open at once, or
 * UNSET for no limit.
 */
int64_t traffic_slots(const struct traffic *traffic);

/*
 * Returns stop.max_virtual_time_seconds in nanoseconds, which is the last
 * simulated instant that runs, or UNSET for no limit.
 */
int64_t traffic_limit_ns(const struct traffic *traffic);

/*
 * Returns the kinds of image that generated requests draw from, which point
 * into the traffic, and sets *count. For text or a trace, returns NULL and sets
 * 0.
 */
const struct image_kind *traffic_image_kinds(const struct traffic *traffic,
					     size_t *count);

/*
 * Returns how many images of one of a kind's sizes the requests take turns
 * through, or UNSET if each is unique. index is as for image_kind_size().
 */
int64_t traffic_image_pool(const struct traffic *traffic,
			   const struct image_kind *kind, size_t index);

/*
 * Returns the prompt tokens of a kind of request besides its text: its images
 * and clips, and the chat template if the source adds it. Those that the
 * processor refuses count for nothing.
 */
int64_t traffic_kind_tokens(const struct traffic *traffic,
			    const struct image_kind *kind,
			    const struct image_geometry *geometry);

/* Returns whether any generated request has a video clip. */
bool traffic_has_clips(const struct traffic *traffic);

/*
 * Sets the members of a request with images that the source decides: whether
 * the chat template is added, and unless the request says, where they stand.
 */
void traffic_place_images(const struct source *source,
			  struct request_record *request);

/* Returns the mean of a distribution of lengths, in tokens, unscaled. */
double length_mean(const struct length *length);

#endif
