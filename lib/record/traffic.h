/* The traffic section of a configuration, which also travels in the stream. */
#ifndef RECORD_TRAFFIC_H
#define RECORD_TRAFFIC_H

#include "settings/field.h"

/* Gaps from a gamma distribution of this shape stray by 0.1%. */
#define EVEN_BURSTINESS 1e6

enum source_type {
	SOURCE_SYNTHETIC,
	SOURCE_SESSION,
	SOURCE_TRACE
};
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
	TRACE_CSV,
	TRACE_JSONL
};

/* What a trace's columns can hold. The user may name all but the last. */
enum trace_field {
	TRACE_ARRIVAL,
	TRACE_DELAY,
	TRACE_INPUT,
	TRACE_OUTPUT,
	TRACE_IMAGES,
	TRACE_HASH_IDS,
	TRACE_SESSION_ID,
	TRACE_REQUEST_ID,
	TRACE_OUTPUT_IDS,
	TRACE_FIELDS
};
enum load_type {
	LOAD_CONCURRENCY,
	LOAD_POISSON,
	LOAD_CONSTANT_RATE,
	LOAD_TRACE_TIMESTAMPS,
	LOAD_CAPACITY,	 /* 1 a second or the trace's pace; replay scales it */
	LOAD_KV_FRACTION /* compile makes it a concurrency */
};

struct lognormal {
	double mean, std;
};

/* Exactly one of the three is set. */
struct length {
	int64_t fixed;
	ARRAY(int64_t) uniform;
	struct lognormal *lognormal;
};

struct image_kind {
	int64_t width, height, count;
	double weight;
};

extern const char *const image_encoding_names[];

struct image_identity {
	int unique;
	int64_t pool; /* UNSET when every image is unique */
};

struct images {
	struct image_kind only; /* unless there is a mix */
	ARRAY(struct image_kind) mix;
	int encoding;
	struct image_identity identity;
	int64_t min_pixels, max_pixels;
};

struct session_shape {
	int64_t turns;
	double inter_turn_delay_ms;
	double shared_prefix_ratio;
	int64_t prefix_groups;
};

struct trace_columns {
	const char *names[TRACE_FIELDS]; /* NULL leaves one to the format */
};

extern const char *const trace_format_names[], *const time_unit_names[];
extern const struct field trace_column_fields[]; /* by enum trace_field */

struct source {
	int type;
	int64_t seed;

	struct length input_tokens, output_tokens;
	int64_t cached_prefix_tokens;
	struct images *images;

	struct length new_input_tokens_per_turn, output_tokens_per_turn;
	struct session_shape session;

	ARRAY(const char *) paths;
	int format;
	int64_t block_size;
	struct trace_columns *columns;
	int time_unit;
	ARRAY(double) window; /* seconds: from, and perhaps until */
};

struct load {
	int type;
	int64_t concurrency;
	double requests_per_second, sessions_per_second;
	double burstiness;
	int64_t seed;
	double speedup, fraction;
	int64_t max_concurrency, warmup_requests;
};

struct stop {
	int64_t requests, sessions;
	double requests_per_load_unit, sessions_per_load_unit;
	double max_virtual_time_seconds;
};

struct traffic {
	struct source source;
	struct load load;
	struct stop stop;
};

extern const struct field traffic_fields[];
bool traffic_check(void *section, const json_t *given, struct error *error);

/* The row for a member named traffic, in any table. */
#define TRAFFIC_FIELD                                                      \
	.key = "traffic", .type = FIELD_SECTION, .fields = traffic_fields, \
	.check = traffic_check,                                            \
	.default_text = "{source: {}, load: {}, stop: {requests: 100}}"

/* That row, for a struct traffic on its own. */
extern const struct field traffic_field;

/* Requests or sessions a second, of a Poisson or constant load. */
double traffic_rate(const struct traffic *traffic);

/* How many requests or sessions a synthetic source makes, warm-up aside. */
int64_t traffic_count(const struct traffic *traffic);

/* The client's slots, or UNSET for no limit. */
int64_t traffic_slots(const struct traffic *traffic);

/* The last instant that runs, or UNSET for no limit. */
int64_t traffic_limit_ns(const struct traffic *traffic);

/* The image kinds to draw from; none for text, or for a trace. */
const struct image_kind *traffic_image_kinds(const struct traffic *traffic,
					     size_t *count);

double length_mean(const struct length *length);

#endif
