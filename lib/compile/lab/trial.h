/*
 * A trial is one candidate of a search, replayed in memory and judged as
 * aisim-score would judge it. A candidate is one concrete deployment with its
 * load. A lab runs batches of trials on several threads. Each outcome depends
 * only on its trial, so the number of threads changes nothing but the time.
 */
#ifndef COMPILE_LAB_TRIAL_H
#define COMPILE_LAB_TRIAL_H

#include "compile/scenario/scenario.h"
#include "compile/space/ceiling.h"
#include "compile/space/placement.h"
#include "compile/space/search_file.h"
#include "io/progress.h"
#include "predict/judge.h"

/* As a slower_percent: the slow end of the candidate's own error range. */
enum {
	SLOW_END = -1
};

/* How a trial missed under faults, or under a scenario that it must survive. */
struct downfall {
	const char *scenario; /* its name, or NULL for the run as it is */
	struct loss loss;     /* all zeros without a fault */
};

struct trial {
	/* The caller sets these members. */
	const struct space *space;
	struct candidate candidate;
	struct fleet
		*fleet; /* that it belongs to (search/family.h); may be NULL */

	/*
	 * NULL, or a borrowed configuration to run in place of a candidate. It
	 * need survive no scenario. If it
	 * cannot be compiled, the trial is not done, and that is no failure.
	 */
	const json_t *config;
	bool must_survive; /* that configuration is a scenario to be survived */

	/*
	 * ROLE_PREFILL or ROLE_DECODE to replace that role with one worker that
	 * is faster and larger than any real one; otherwise ROLES. The outcome
	 * is then the best that the other role could reach with any partner.
	 */
	enum role_kind ideal;
	bool rough; /* a capacity is found quickly, to within about 10% */

	/*
	 * The run does not grow to settle a doubt, which may take a hundred
	 * times as long. The trial then misses, and is in_doubt.
	 */
	bool brief;

	/*
	 * If it misses a scenario, its run as it is may be left at the first,
	 * shortest length. It is then `sketched`, and unfit to be written.
	 */
	bool may_sketch;

	/*
	 * Its load is a fixed number of clients, and the longer runs that would
	 * test a pass may wait until the search relies on it (screen.c). While
	 * they wait it is `unconfirmed`, and `sketched` too.
	 */
	bool may_defer;

	bool is_owed;	 /* it is run even when the time is up */
	bool to_the_end; /* the run is not stopped once it is bound to miss */

	/*
	 * NULL, or a finished trial of the same price that qualifies. The run
	 * does not grow if its first, short length shows that it trails that.
	 */
	const struct trial *rival;

	/*
	 * NULL, or a finished trial of the same candidate. This one then runs
	 * once at that length, on a server so many per cent slower, and a doubt
	 * alone is no miss.
	 */
	const struct trial *original;
	int64_t slower_percent;

	/* With an original: more load, and no scenario to survive. */
	int64_t busier_percent;

	/* search/slack.h sets these, for the few trials that lead. */
	bool has_slack, has_headroom;
	int64_t slack_percent, headroom_percent;

	/* The lab sets the rest. */
	bool sketched;	  /* see may_sketch */
	bool unconfirmed; /* see may_defer */
	bool is_scenario; /* it is a run under a scenario, not as it is */
	bool cut_short;	  /* it trails its rival; a pass is then unproven */
	bool done;	  /* false if the lab ran out of time first */
	bool passes; /* it misses no limit that a run can be held to alone */

	/*
	 * How far it is from passing: 0 if it does, up to 1 if it meets its
	 * limits but chance could undo that, and about 2 for latencies of twice
	 * their bounds.
	 */
	double distance;
	double strain;	  /* like distance, but up to 1 for a pass */
	enum cause cause; /* of a miss */
	bool in_doubt; /* it might pass if it were run again, and not brief */

	struct ceiling ceiling; /* of its autoscaler */

	/* Where the configuration's own faults, if any, do the most harm. */
	struct placement placement;
	struct downfall downfall; /* all zeros if it has none */
	bool misses_as_it_is;	  /* and not only under a scenario */

	/* A fault failed requests, and the router sends none of them again. */
	bool loses_unretried;

	/*
	 * The figures count GPUs and cost as they are billed. A run that was
	 * bound to miss is stopped, and its other figures are NAN. Its
	 * whole_share then covers the requests so far.
	 */
	struct figures figures;
	bool stopped;
	bool is_drawn; /* its traffic is generated, with Poisson arrivals */
	bool can_grow; /* see run_can_grow() */
	bool loses_nothing;   /* no fault came while requests arrived */
	bool is_open;	      /* its requests arrive whatever the replies do */
	double requests;      /* in the run; NAN if it was stopped */
	double good_rps;      /* requests a second that met the SLA */
	double first_e2e_ms;  /* the mean latency before the run grew */
	double whole_share;   /* of requests neither rejected nor shortened */
	bool reuses;	      /* some prompt was partly found in a cache */
	uint64_t fingerprint; /* equal for runs with the same latencies */
	enum router_policy router;
	double offload_size; /* see features_offload_size() */
	struct pixel_budget pixels;
	double cpu_cores; /* see features_cpu_cores() */

	bool can_miss; /* if slowed; see run_has_slack() */
	enum range_class range_class;

	/* A run at SLOW_END. percent is 0 without one, or without a range. */
	struct {
		int64_t percent;
		bool holds;
	} slow_end;

	/*
	 * If the run had to grow for a steady verdict: its length, and the key
	 * of traffic.stop that takes it. Otherwise the key is NULL.
	 */
	int64_t length;
	const char *length_key;
};

/*
 * Returns whether a trial has no more goodput than a rival, and is slower
 * even with a share such as 0.1 taken off its latency. It compares their first
 * runs, which had the same requests. A stopped run is never slower.
 */
bool trial_is_slower(const struct trial *trial, const struct trial *rival,
		     double share);

/* Returns whether two trials are of one candidate of one space. */
bool trial_is_of_same_candidate(const struct trial *a, const struct trial *b);

/* A list of finished trials, which it borrows. */
struct trials {
	const struct trial **items;
	size_t count, capacity;
};

/* A list of trials to run, which it borrows. */
struct trial_batch {
	struct trial **items;
	size_t count, capacity;
};

struct lab;

/*
 * Makes a lab with this many threads, which borrows the other arguments. The
 * cache must not be used elsewhere during lab_run(). The search's
 * optimizer.max_seconds are counted from this call.
 */
struct lab *lab_new(const struct search_file *search,
		    struct compile_cache *cache, size_t threads);
void lab_free(struct lab *lab);

/*
 * Runs the trials, and ticks the progress for each. Once the time is up it
 * starts no more, but for those that are owed, and the lab's very first. If any
 * trial cannot be compiled or replayed, this fails with the error of the
 * earliest.
 */
bool lab_run(struct lab *lab, const struct trial_batch *batch,
	     struct progress *progress, struct error *error);

/*
 * Makes the lab run every trial at the slow end of its range for this class of
 * run, which it borrows, until it is called with NULL. If it does so leniently,
 * a doubt alone is no miss, and no run is made longer to settle one.
 */
void lab_slow_down(struct lab *lab, const enum range_class *class,
		   bool leniently);

/*
 * Makes a candidate pass only if it also does under each of these scenarios
 * that must be survived (survival.h). It borrows them. NULL requires none.
 */
void lab_require(struct lab *lab, const struct scenarios *scenarios);

/* Appends a finished trial's configuration as its spec has it, as sorted JSON.
 */
void lab_describe(struct lab *lab, const struct trial *trial,
		  struct buffer *out);

/* Returns whether optimizer.max_seconds have passed. */
bool lab_is_out_of_time(const struct lab *lab);

/* Returns a new configuration for a trial, as it was before any run. */
json_t *trial_deployment(const struct trial *trial);

/* Sets traffic.stop to a finished trial's length, if its run had to grow. */
void trial_put_length(const struct trial *trial, json_t *config);

/*
 * Returns a new configuration for a trial as it was run: at its length, and
 * with its faults where they did the most harm.
 */
json_t *trial_config(const struct trial *trial);

#endif
