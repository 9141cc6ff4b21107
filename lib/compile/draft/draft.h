/*
 * A struct draft_plan is a configuration's speculative decoding with its names
 * looked up: how many tokens are drafted, how many are accepted, and the
 * network that drafts them. That network, the drafter, is described as a model
 * like any other, so the same code lists its kernels and counts its bytes.
 *
 * The target is the model being served. compile/config/speculation_config.h
 * explains the other terms.
 */
#ifndef COMPILE_DRAFT_DRAFT_H
#define COMPILE_DRAFT_DRAFT_H

#include "compile/draft/acceptance.h"
#include "compile/forward/forward_draft.h"

struct draft_plan {
	const struct speculation_config *config;
	struct draft_facts facts;
	double chances[DRAFTS_MAX]; /* see acceptance_chances() */

	/* The configuration's schedule, or the one that `adaptive` comes to. */
	ARRAY(struct draft_span) schedule;

	/* It is MTP, but the target has no such layer, so it cannot run. */
	bool lacks_layer;

	/* The drafter has no layers if it is a lookup, or is lacking. */
	struct model model;
	struct draft_ties ties;

	/* A warning of what was assumed about the drafter's shape, or NULL. */
	const char *assumed;

	/* draft_lay_out() sets the drafter's kernels and sizes. */
	struct forward forward;

	/* The time of the drafter's passes, once its kernels have their fits.
	 */
	const struct cost_model *curves;
	struct surface context_curve; /* as `context` in speculation_spec */
};

/*
 * Fills in *draft for a target, reading the drafter's checkpoint if that is on
 * this machine. It borrows all its arguments. An error names a key below
 * engine.speculation, or the file and line of a faulty checkpoint.
 */
bool draft_load(struct draft_plan *draft,
		const struct speculation_config *config,
		const struct model *target, struct compile_cache *cache,
		struct arena *arena, struct error *error);

/*
 * Splits the drafter over the GPUs of the target's last pipeline stage, and
 * adds its weights and KV to that stage of `target`, which forward_build() has
 * just made with this layout. It fails if the drafter cannot run there, with an
 * error that names the whole path of a key.
 */
bool draft_lay_out(struct draft_plan *draft, struct forward *target,
		   const struct layout *layout, struct arena *arena,
		   struct error *error);

/* Returns whether a pass may have rows of this many tokens, above one. */
bool draft_has_width(const struct draft_plan *draft, int64_t width);

/*
 * Returns the draft as replay takes it, without what depends on the engine: its
 * spare slots, its budget and the host's times. It points into the arena and
 * the compile cache.
 */
struct speculation_spec draft_lower(const struct draft_plan *draft,
				    struct arena *arena);

/* Returns the share by which speculation widens the likely range of TPOT. */
double draft_error(const struct draft_plan *draft);

/* Returns new JSON that says what was priced, for a report's provenance. */
json_t *draft_describe(const struct draft_plan *draft);

/* Appends to a JSON array the warnings of what was assumed. */
void draft_warn(json_t *warnings, const struct draft_plan *draft);

#endif
