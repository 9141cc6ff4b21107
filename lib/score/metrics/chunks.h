/*
 * This module keeps tokens and chunks apart. A chunk is what a server streams
 * to a client at once: one token, or with speculative decoding all those that a
 * pass accepts, or under a stream_interval those of several passes. The ITL
 * metrics count a gap for each token, which is 0 within a chunk. The chunk gaps
 * count one for each chunk, and are what most benchmark clients call ITL.
 *
 * Each function takes the "metrics" object of a report.
 */
#ifndef SCORE_METRICS_CHUNKS_H
#define SCORE_METRICS_CHUNKS_H

#include "io/json.h"

/* Returns whether the run is known to have verified drafts, or otherwise to
 * have sent several tokens in a chunk. */
bool metrics_show_chunks(const json_t *metrics);

/* Returns the mean tokens of a chunk, or 1 if the metrics do not tell. */
double metrics_chunk_tokens(const json_t *metrics);

/*
 * Returns the tokens a second that one user receives, or NAN. It exceeds
 * mean_output_token_throughput_per_user where chunks are long, as that counts a
 * chunk as one token.
 */
double metrics_user_speed(const json_t *metrics);

/*
 * If a benchmark client's ITL is too long to be a gap between tokens, copies it
 * to the chunk gaps. Use it only where chunks of several tokens are
 * at issue, since the two means may differ for other reasons.
 */
void metrics_take_itl_as_chunks(json_t *metrics);

/* Returns whether that has been done, so that the ITL is none of tokens. */
bool metrics_itl_counts_chunks(const json_t *metrics);

#endif
