/*
 * A spec is the JSON line that describes one prediction, and this module builds
 * it, writes it and reads its parts. aisim-compile writes a spec for each
 * candidate deployment. aisim-trace reads its traffic, aisim-replay its engine,
 * and aisim-score its evaluation and error ranges.
 *
 * The config member holds the user's settings, among them the traffic (the
 * requests to send) and the evaluation (latency bounds and prices). The engine
 * is the deployment in plain numbers. The error ranges say how far measured
 * runs fell from such predictions. docs/reference/stream.md lists the members.
 */
#ifndef RECORD_SPEC_H
#define RECORD_SPEC_H

#include "record/engine_spec.h"
#include "record/error_ranges.h"
#include "record/evaluation.h"
#include "record/record.h"
#include "record/traffic.h"

/*
 * Returns a new spec with these members, and with an id that is a hash of the
 * config. search describes the search over deployments that the spec belongs to
 * (an empty object if there is none), provenance says where its numbers came
 * from, and warnings is an array of strings for the user. None may be NULL. The
 * function takes over the caller's references to all the JSON arguments. The
 * ranges are copied, and are left out if they are empty.
 */
json_t *spec_new(json_t *config, json_t *search, json_t *provenance,
		 const struct error_ranges *ranges, json_t *warnings,
		 json_t *engine);

/* Appends the spec as one line. Its engine goes last, for readers to skip. */
void spec_write(struct buffer *out, const json_t *spec);

/*
 * Returns a new string of 16 hex digits that is a hash of the value, whatever
 * its key order and spelling of numbers. A spec's id is that of its config.
 */
json_t *spec_hash(const json_t *value);

/* Computes the spec's id again. Call this after changing its config. */
void spec_renew_id(json_t *spec);

/*
 * Each of these four functions reads one part of a spec into a zeroed struct,
 * and allocates what the struct points to in the arena. On failure the error
 * has the key at fault, and the caller adds the file and line. All but
 * spec_read_ranges() also refuse a stream format that this release cannot read.
 */
bool spec_read_traffic(const json_t *spec, struct traffic *traffic,
		       struct arena *arena, struct error *error);
bool spec_read_evaluation(const json_t *spec, struct evaluation *evaluation,
			  struct arena *arena, struct error *error);
bool spec_read_ranges(const json_t *spec, struct error_ranges *ranges,
		      struct arena *arena, struct error *error);
bool spec_read_engine(const json_t *spec, struct engine_spec *engine,
		      struct arena *arena, struct error *error);

/*
 * Replaces the traffic in the spec's config with a copy of *traffic, and
 * computes the spec's id again. own must be the traffic that the spec had
 * before the call, as spec_read_traffic() gives it. The images' min_pixels and
 * max_pixels stay those of own, because the engine was compiled with them.
 */
void spec_replace_traffic(json_t *spec, const struct traffic *traffic,
			  const struct traffic *own);

#endif
