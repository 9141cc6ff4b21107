/*
 * This header defines a reader for one benchmark client's JSON, and the helpers
 * that all such readers share. A reader copies a run's figures and settings
 * into a struct measurement under aisim's names, mostly by tables of rules.
 *
 * To support another client, define a struct client_reader and list it in
 * measured.c. Only what a rule names is ever copied, so API keys, headers and
 * addresses stay out of reports.
 *
 * A benchmark client is a load generator, such as "vllm bench serve". A
 * measurement is the settings and metrics read so far for one benchmark run. A
 * chunk is one streamed piece of a reply.
 */
#ifndef SCORE_MEASURED_CLIENT_H
#define SCORE_MEASURED_CLIENT_H

#include "score/measured/measurement.h"

struct request_totals;

struct client_reader {
	const char *name; /* becomes the report's "client" */
	/* Returns whether the JSON of a run has this client's layout. */
	bool (*recognises)(const json_t *run);
	/* Fills in the measurement, or sets its error and returns false. */
	bool (*read)(struct measurement *measurement, const json_t *run);

	/*
	 * These two are NULL unless the client also writes a file with an
	 * object for each request. The first tells such an object. The second
	 * adds it to the totals (request_totals.h), or fails on a bad value.
	 */
	bool (*recognises_request)(const json_t *request);
	bool (*add_request)(struct request_totals *totals,
			    const json_t *request, struct error *error);
};

extern const struct client_reader vllm_client, sglang_client, aiperf_client,
	genai_perf_client, guidellm_client, inference_perf_client,
	llmperf_client;

/*
 * Newer releases of GuideLLM describe their data once, at the top of a report.
 * This copies that description into each of the report's benchmarks, where
 * guidellm_client looks for it. Any other JSON is left as it is.
 */
void guidellm_share_data(json_t *report);

/* How a rule converts the value that it copies. */
enum conversion {
	AS_NUMBER,  /* unchanged */
	AS_SECONDS, /* from seconds to milliseconds */
	AS_COUNT,   /* rounded to a whole number */
	AS_TEXT,    /* a string, unchanged */
	AS_WORD,    /* a string, in lower case and without spaces around it */
};

/*
 * The three kinds of rule below say what to copy from a client's JSON, and
 * where to put it. A table of rules ends with an empty row. If two rules find a
 * value for the same place, the later one wins.
 */

/* A setting rule copies one value into the measurement's config. */
struct setting_rule {
	/* A dotted path, in which a list of one item stands for that item. */
	const char *from;
	const char *to;	    /* a dotted path in the config */
	enum conversion as; /* AS_NUMBER, AS_TEXT or AS_WORD */
};

/* A figure rule copies one number into the measurement's metrics. */
struct figure_rule {
	const char *from; /* a dotted path, read as a setting rule's is */
	enum metric to;
	enum conversion as; /* AS_NUMBER, AS_SECONDS or AS_COUNT */
};

/* A latency rule stands for every statistic of one latency. */
struct latency_rule {
	const char *from; /* the client's name for the latency */
	enum metric_family to;
	enum conversion as; /* AS_NUMBER or AS_SECONDS */
};

/*
 * How a client spells the path of a latency's statistic: the rule's "from", the
 * separator, and then a name such as "mean" or "p99".
 */
struct statistic_spelling {
	const char *separator;
	const char *percentile_prefix; /* comes before a name such as "p99" */
	const char *std;	       /* the name of the standard deviation */
};

/*
 * Reads a number as clients write it. A value that is NULL, null or "nan" gives
 * NAN, and "inf" gives infinity. Anything else that is negative or not a number
 * is an error, which blames the key.
 */
bool client_number(const json_t *value, const char *key, double *number,
		   struct error *error);

/* Reads the value at a dotted path with client_number(). */
bool client_number_at(const json_t *from, const char *path, double *number,
		      struct error *error);

/*
 * Copies each statistic that the client gives of each rule's latency into the
 * measurement. Fails if client_number() refuses a value.
 */
bool measurement_take_latencies(struct measurement *measurement,
				const json_t *from,
				const struct latency_rule *rules,
				const struct statistic_spelling *spelling);

/*
 * Copies metrics from a client's JSON into the measurement, passing over those
 * that are absent. Fails if client_number() refuses a value.
 */
bool measurement_take_figures(struct measurement *measurement,
			      const json_t *from,
			      const struct figure_rule *rules);

/*
 * Copies settings from a client's JSON into the measurement's config. Clients
 * write 0 or -1 for a number that is not set, so those are passed over. Fails
 * if a rule expects a number and finds something else.
 *
 * Rules write some settings in a raw form that measurement_report() converts.
 * The client's limit on requests in flight goes to LOAD "concurrency", and its
 * rate, which may be infinite, to RATE. A length goes to a path such as
 * client.input_tokens.mean, with any spread beside it.
 */
bool measurement_take_settings(struct measurement *measurement,
			       const json_t *from,
			       const struct setting_rule *rules);

/* The times between the chunks of streamed replies. All zeros is empty. */
struct chunk_gaps {
	struct samples ms;
	struct samples longest_ms; /* of each reply that has a gap */
	struct samples speeds; /* chunks a second, for each gap above zero */
};

/*
 * Adds one reply's gaps from a JSON array, which may be NULL. unit_ms is the
 * length of the array's unit in milliseconds. An error blames the key.
 */
bool chunk_gaps_add(struct chunk_gaps *gaps, const json_t *list, double unit_ms,
		    const char *key, struct error *error);

/*
 * Sets the distribution of the replies' longest gaps. It also sets that of
 * output tokens a second for each user, provided that nearly every chunk was a
 * single token. It tells that from the measurement's output tokens and
 * completed requests, so set those first.
 */
void measurement_put_gaps(struct measurement *measurement,
			  struct chunk_gaps *gaps);

void chunk_gaps_release(struct chunk_gaps *gaps);

#endif
