/*
 * This module reads a search file: a configuration with an optimization
 * section, in which keys may have a domain (a set of values to try) in place of
 * one value. It splits the search into one space of candidates for each
 * topology, and adds a default domain for the backend, mode, layout, replicas
 * and batch limits, so that those are searched if the file leaves them out.
 * search_run() takes the result.
 *
 * A candidate is one concrete deployment, with its load, that a search may try.
 * A topology is the set of roles that a deployment has, and a role is a group
 * of identical workers: aggregated, prefill, decode or encoder. A space holds
 * the candidates of one topology.
 */
#ifndef COMPILE_SPACE_SEARCH_FILE_H
#define COMPILE_SPACE_SEARCH_FILE_H

#include "compile/forward/compile_cache.h"
#include "compile/space/space.h"

/* A topology is aggregated or disaggregated, with or without encoders. */
enum {
	SPACES_MAX = 4
};

struct search_file {
	struct goal goal; /* the optimization section: what is sought */
	struct optimizer optimizer; /* how candidates are chosen */

	/*
	 * A hash of the whole file in hex, which the shards of one search (the
	 * parts that --shard splits it into) share.
	 */
	char id[17];

	struct space spaces[SPACES_MAX];
	size_t count; /* of spaces */
};

/* Returns whether a parsed configuration has an optimization section. */
bool is_search(const json_t *root);

/*
 * Reads the optimizer section, or takes its defaults. A configuration of a
 * single deployment may have that section too, since it also tunes the
 * closed-form estimate of rate and latency that "aisim-compile --emit estimate"
 * prints.
 */
bool optimizer_read(struct optimizer *optimizer, const json_t *root,
		    const struct field_context *context);

/*
 * Reads a search from its parsed file. Most keys are checked only later, with
 * the candidates. Keys in errors are paths from the root. Call
 * search_file_release() afterwards, even if this fails.
 */
bool search_file_read(struct search_file *search, const json_t *root,
		      struct compile_cache *cache,
		      const struct field_context *context);
void search_file_release(struct search_file *search);

/*
 * Returns whether a field is a role's section, such as engine.workers.prefill,
 * or a section that contains roles. Such a key cannot have a domain.
 */
bool holds_roles(const struct field *field);

#endif
