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
	struct station *station; /* NULL unless it is priced */

	/* The load's. */
	struct offered_load load;
	double think_ms;
	struct sla sla;

	/* The survey's own. */
	struct hash_node node;
	int64_t scope, point, shared_point;
};

/* Start with the first four members, which it borrows. */
struct survey {
	const struct search_file *search;
	const struct space *space;
	struct catalog *catalog;
	bool prices; /* whether variants get stations */
	struct hash_table variants;
	struct arena arena, scratch;
};

/* A candidate's variants, by scope; NULL for a role that it lacks. */
struct blueprint {
	const struct variant *variants[SCOPE_ALL];
};

void survey_release(struct survey *survey);

/*
 * Fails for what is wrong with the file, not with one candidate. The blueprint
 * is valid until the next call.
 */
bool survey_blueprint(struct survey *survey, const struct candidate *candidate,
		      struct blueprint *blueprint, struct error *error);

/* With the candidate's replicas. A skip sets *why, for people. */
enum skip survey_judge(const struct survey *survey,
		       const struct blueprint *blueprint,
		       const struct candidate *candidate, const char **why);

/* Needs a legal candidate of a survey that prices. */
struct proposal survey_proposal(const struct blueprint *blueprint,
				const struct candidate *candidate);

/* A new configuration for a candidate, as a prediction would have it. */
json_t *survey_config(const struct space *space,
		      const struct candidate *candidate);

#endif
