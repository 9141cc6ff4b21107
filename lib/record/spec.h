/* A spec line: one concrete prediction, with all that replay needs for it. */
#ifndef RECORD_SPEC_H
#define RECORD_SPEC_H

#include "record/engine_spec.h"
#include "record/error_ranges.h"
#include "record/evaluation.h"
#include "record/record.h"
#include "record/traffic.h"

/* Takes over its JSON arguments. */
json_t *spec_new(json_t *config, json_t *search, json_t *provenance,
		 const struct error_ranges *ranges, json_t *warnings,
		 json_t *engine);

/* Appends its line, whether its engine is a value or still text. */
void spec_write(struct buffer *out, const json_t *spec);

/* After a change to its config. */
void spec_renew_id(json_t *spec);

/* Each reads one part into a zeroed struct, with its memory in the arena. */
bool spec_read_traffic(const json_t *spec, struct traffic *traffic,
		       struct arena *arena, struct error *error);
bool spec_read_evaluation(const json_t *spec, struct evaluation *evaluation,
			  struct arena *arena, struct error *error);
bool spec_read_ranges(const json_t *spec, struct error_ranges *ranges,
		      struct arena *arena, struct error *error);
bool spec_read_engine(const json_t *spec, struct engine_spec *engine,
		      struct arena *arena, struct error *error);

/*
 * Describes other traffic in the spec's config, and renews its id. The pixel
 * budget stays the spec's own, because its engine was compiled with it.
 */
void spec_replace_traffic(json_t *spec, const struct traffic *traffic,
			  const struct traffic *own);

#endif
