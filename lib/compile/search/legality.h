/*
 * Which candidates of a space are legal, and what they are made of. A worker is
 * read, checked and priced once, however many candidates share it.
 */
#ifndef COMPILE_SEARCH_LEGALITY_H
#define COMPILE_SEARCH_LEGALITY_H

#include "compile/estimate/estimate.h"
#include "compile/search/search_file.h"

enum skip {
	SKIP_NONE,
	SKIP_OVER_BUDGET,
	SKIP_UNDER_MINIMUM,
	SKIP_SETTINGS,
	SKIP_LAYOUT,
	SKIP_MEMORY,
	SKIP_REQUEST,
	SKIPS
};

extern const char *const skip_names[SKIPS];

/* One point of a role's scope or of the load's, under one of SCOPE_ALL. */
struct variant {
	enum skip skip;
	const char *why;

	/* A role's. */
	int64_t gpus, replicas;
	double fewer_sequences; /* the next lower max_sequences of the search */
	struct replica_model *replica; /* NULL unless it is priced */

	/* The load's. */
	struct offered_load load;
	double think_ms;
	struct sla sla;

	/* The survey's own. */
	struct hash_node node;
	int64_t scope, point, shared_point;
};

/* Start with the first four members, which it borrows. */
struct legality {
	const struct search_file *search;
	const struct space *space;
	struct compile_cache *cache;
	bool prices; /* whether variants get stations */
	struct hash_table variants;
	struct arena arena, scratch;
};

/* A candidate's variants, by scope; NULL for a role that it lacks. */
struct role_plan {
	const struct variant *variants[SCOPE_ALL];
};

void legality_release(struct legality *legality);

/*
 * Fails for what is wrong with the file, not with one candidate. The blueprint
 * is valid until the next call.
 */
bool legality_role_plan(struct legality *legality,
			const struct candidate *candidate,
			struct role_plan *role_plan, struct error *error);

/* With the candidate's replicas. A skip sets *why, for people. */
enum skip legality_check(const struct legality *legality,
			 const struct role_plan *role_plan,
			 const struct candidate *candidate, const char **why);

/* Needs a legal candidate of a survey that prices. */
struct proposal legality_proposal(const struct role_plan *role_plan,
				  const struct candidate *candidate);

/* A new configuration for a candidate, as a prediction would have it. */
json_t *legality_config(const struct space *space,
			const struct candidate *candidate);

#endif
