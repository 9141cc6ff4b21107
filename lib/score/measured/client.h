/*
 * A benchmark client's file, put into our names. A new client is one of these
 * structs, and one row in measured.c. Only what a rule names is ever copied, so
 * keys, headers and addresses stay out of reports.
 */
#ifndef SCORE_MEASURED_CLIENT_H
#define SCORE_MEASURED_CLIENT_H

#include "score/measured/measurement.h"

struct client_reader {
	const char *name;
	bool (*wrote)(const json_t *run);
	bool (*read)(struct measurement *measurement, const json_t *run);
};

extern const struct client_reader vllm_client, sglang_client, aiperf_client,
	genai_perf_client, guidellm_client;

/* A table of them ends with an empty row. Of two for one key, the last wins. */
struct rule {
	const char *from; /* a path; a list of one item stands for that item */
	const char *to;	  /* a metric, or a path in the config */
	enum {
		AS_NUMBER,
		AS_SECONDS,
		AS_COUNT,
		AS_TEXT,
		AS_WORD, /* in lower case, without the spaces round it */
	} as;
};

/* Null, absent and NaN give NAN. What is negative or no number is an error. */
bool client_number(const json_t *value, const char *key, double *number,
		   struct error *error);

bool measurement_take_figures(struct measurement *measurement,
			      const json_t *from, const struct rule *rules);

/*
 * Clients write 0 or -1 for a number that is not set, so those are left out.
 * LOAD "concurrency" is the client's limit, and RATE may be infinite. A length
 * goes to client.input_tokens.mean, with its spread beside it.
 */
bool measurement_take_settings(struct measurement *measurement,
			       const json_t *from, const struct rule *rules);

/* The gaps between the chunks of replies. All zeros is empty. */
struct gaps {
	struct samples ms, speeds;
};

/* Takes a list, which may be NULL, in units of so many milliseconds. */
bool gaps_add(struct gaps *gaps, const json_t *list, double unit_ms,
	      const char *key, struct error *error);

/* Adds the speed for each user, if the chunks were single tokens. */
void measurement_put_speeds(struct measurement *measurement, struct gaps *gaps);

void gaps_release(struct gaps *gaps);

#endif
