/*
 * This module judges one deployment in memory, as aisim-score would judge its
 * report, and makes the run long enough for that verdict to hold. A search
 * calls it for each candidate. docs/reference/steady.md gives the rules.
 *
 * A run under an open, generated load starts at no less than the traffic's own
 * count, and is repeated at greater lengths until its verdict is steady: no
 * longer in doubt for its length or its seed. One that is still in doubt at the
 * longest length does not qualify. A closed load keeps its length, unless it
 * passes in doubt and a longer run misses. A recorded trace or a schedule runs
 * once, and so does a capacity load, which replay lengthens itself. Any other
 * run is first made long enough to cover the engine's faults.
 *
 * The outcome depends only on the inputs, which are only read, so any number of
 * threads may judge at once.
 */
#ifndef PREDICT_JUDGE_H
#define PREDICT_JUDGE_H

#include "predict/predict.h"
#include "score/metrics/features.h"
#include "score/metrics/ranges.h"
#include "score/ranking/verdict.h"

struct judgement {
	struct verdict verdict;

	/*
	 * The last run's metrics, as predict() gives them, which the caller
	 * owns. They are NULL if it was stopped early. The verdict then has
	 * only its target, its standing, its cause and the miss of the results
	 * until then.
	 */
	json_t *metrics;

	/*
	 * The requests or sessions of the last run, or UNSET if the traffic's
	 * own stop stands. With this count in its spec, the pipeline reaches
	 * the same verdict.
	 */
	int64_t count;

	/*
	 * The mean latency of the first, shortest run, unless it was stopped.
	 */
	double first_e2e_ms;

	enum range_class
		range_class; /* of the last run, unless it was stopped */

	/* The results of all the runs, as a measure of work. */
	int64_t replayed;

	/* predict_briefly() left a miss that a longer run might overturn. */
	bool in_doubt;

	/*
	 * predict_screen() left a closed load's pass, or its doubt, which
	 * predict_and_judge() would go on to test in longer runs.
	 */
	bool unconfirmed;
};

/*
 * Fills in the judgement. The standard's SLA stands in for the prediction's.
 * The prediction's observer sees every run, and if it stops one, the deployment
 * misses. With stop_early, a run ends at the result that makes it clear that
 * the deployment will not qualify. Fails where predict() does.
 */
bool predict_and_judge(const struct prediction *prediction,
		       const struct standard *standard, bool stop_early,
		       struct judgement *judgement, struct error *error);

/*
 * Does as predict_and_judge(), but an open load that misses at the least length
 * to qualify grows no further, unless it misses by requests that a fault lost.
 * If in_doubt is not set, the outcome is the same.
 */
bool predict_briefly(const struct prediction *prediction,
		     const struct standard *standard, bool stop_early,
		     struct judgement *judgement, struct error *error);

/*
 * Does as predict_and_judge(), but makes only the first and shortest run. If
 * the verdict is a clear miss, it is final. Any other may change.
 */
bool predict_screen(const struct prediction *prediction,
		    const struct standard *standard, bool stop_early,
		    struct judgement *judgement, struct error *error);

/*
 * Does as predict_and_judge(), but makes one run of the traffic's own length.
 * A verdict that is not steady is a miss with CAUSE_DOUBT.
 */
bool predict_once(const struct prediction *prediction,
		  const struct standard *standard, bool stop_early,
		  struct judgement *judgement, struct error *error);

#endif
