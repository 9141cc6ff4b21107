/* The shard lines of a score's input, by which a merge knows what it lacks. */
#ifndef SCORE_SHARDS_H
#define SCORE_SHARDS_H

#include "io/json.h"

/*
 * Checks a shard line, and adds it to an array in order. None may come twice.
 */
bool shards_add(json_t *shards, json_t *line, struct error *error);

/* Whether the input is one shard of several, straight from replay. */
bool shards_are_one_part(const json_t *shards);

/* The error names each search's missing shards. */
bool shards_check_whole(const json_t *shards, struct error *error);

/* Appends the lines, marked as scored, by search and index. */
void shards_write(struct buffer *out, const json_t *shards);

#endif
