/*
 * This module designs a small benchmark that tells how fast a run's real
 * servers are, and writes the shell commands for it. A sample is the least part
 * of the run's fleet that has its proportions, such as one replica, under as
 * many clients as keep it as busy as it was in the run.
 *
 * Clients that wait for each reply make throughput inversely proportional to
 * the time of the server's work. So if a sample's prediction is 20% above its
 * measured throughput, the real server is 20% slower. A report is the JSON
 * object with the configuration and metrics of one run.
 */
#ifndef SCORE_DECISION_SAMPLE_H
#define SCORE_DECISION_SAMPLE_H

#include "io/json.h"

struct sample {
	json_t *config; /* a whole prediction; the caller releases it */
	double clients;

	/* Random prompts of the mean length replace traffic that no client
	 * sends. */
	bool stands_in;
};

/*
 * Returns the sample of a run in which requests completed. strain multiplies
 * its clients, and is 1 for the run's own load.
 */
struct sample sample_of(const json_t *report, double strain);

/*
 * Appends commands for a POSIX shell that write the sample to NAME.yaml and its
 * launch script to NAME.sh, and start its servers. name must need no quoting.
 * The shell expands and runs nothing that the configuration holds.
 */
void sample_write_server(struct buffer *out, const struct sample *sample,
			 const char *name);

/*
 * Appends commands for a second shell in the same folder. They benchmark those
 * servers, and print the result beside its prediction.
 */
void sample_write_client(struct buffer *out, const char *name);

/*
 * Appends a command that sends the servers the user's own prompts instead, from
 * the file prompts.json in ShareGPT's format.
 */
void sample_write_own_client(struct buffer *out, const char *name);

#endif
