/*
 * This module tracks which shards of a search aisim-score has read, so that a
 * merge can say which are missing. A shard is the part of a search's candidates
 * that "aisim-compile --shard INDEX/COUNT" lists. Its output ends with a
 * "shard" line, which holds the search's id, the index and the count.
 *
 * Throughout, shards is a JSON array of those lines, sorted by search and
 * index.
 *
 * A search simulates many candidate deployments to find the best.
 */
#ifndef SCORE_SHARDS_H
#define SCORE_SHARDS_H

#include "io/json.h"

/*
 * Checks a shard line, and inserts a new reference to it in order. Fails if the
 * shard is there already, or if its search was split into another count.
 */
bool shards_add(json_t *shards, json_t *line, struct error *error);

/*
 * Returns whether the input is a single shard of several, straight from
 * aisim-replay. The user is then scoring one part, to merge it later, so the
 * other shards are not missing.
 */
bool shards_are_one_part(const json_t *shards);

/* Fails, with an error that names them, if any search lacks shards. */
bool shards_check_whole(const json_t *shards, struct error *error);

/*
 * Marks each line as "scored", and appends it as JSON. The mark tells a later
 * aisim-score that its input is a merge, which must have every shard.
 */
void shards_write(struct buffer *out, const json_t *shards);

#endif
