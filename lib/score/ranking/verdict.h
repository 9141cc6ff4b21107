/* Whether one report qualifies, and its score. */
#ifndef SCORE_RANKING_VERDICT_H
#define SCORE_RANKING_VERDICT_H

#include "score/ranking/overrides.h"

/* In the order of the ranking. */
enum standing {
	BEST,
	DOMINATED, /* off the Pareto front, which only a ranking can tell */
	UNRANKED,  /* measured, but not what the target needs */
	MISSES,
	FAILED
};

struct verdict {
	enum target target;
	enum standing standing;
	double score;
	double miss; /* the worst ratio to a limit that it misses; else 0 */
	struct figures figures;
};

/* What all the reports of a ranking are judged by. */
struct criteria {
	const struct overrides *overrides;
	int target; /* as overrides_target() gives it */
	double least_whole_share;
};

/* Also sets the report's misses, in place of any earlier ones. */
bool verdict_reach(struct verdict *verdict, json_t *report,
		   const struct criteria *criteria, struct arena *arena,
		   struct error *error);

/*
 * The share of its requests that a search's candidate neither rejects nor cuts
 * short. NAN for any other report.
 */
double whole_share(const json_t *report);

#endif
