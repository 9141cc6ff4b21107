#include "replay/twin_sizing.h"

#include "replay/scaling/autoscaler.h"

enum {
	READINGS_IN_PEAK = 60 /* of an HPA's metrics, at the least */
};

/* One spell of chance may put two minutes in a row outside the SLA. */
static const int64_t spell_ns = 120 * NS_PER_SECOND;

/* How a whole run fared under the SLA. */
struct showing {
	struct window all;
	int64_t longest_outside_ns;
};

/* A fleet is judged over the peak itself, and over its whole excerpt. */
enum scope {
	SCOPE_BUSIEST,
	SCOPE_EXCERPT,
	SCOPES
};

struct sizing {
	const struct engine_spec *engine;
	struct simulation_options options;
	struct peaks *peaks;
	struct error *error;
	bool failed; /* a replay has, and every later answer is void */

	bool by_metrics; /* an HPA's targets judge, and not the SLA */
	struct sla sla;
	int64_t forgiven[PEAKS_MAX][SCOPES]; /* misses */

	/* Unless this is NULL, fleets are judged on all of it, not on peaks. */
	struct request_spool *whole;
	struct showing unavoidable; /* that of the largest fleet */
};

/* The counts of one replay of a whole run. */
struct run_counts {
	const struct sla *sla;
	struct misses misses;
	struct windows windows;
};

/* One replay of a peak. Its counts of misses start at minus those forgiven. */
struct trial {
	const struct sla *sla;
	struct time_span busiest;
	struct window counts[SCOPES];
	bool stops_when_lost;
};

static bool is_lost(const struct trial *trial)
{
	return window_is_outside(&trial->counts[SCOPE_BUSIEST], trial->sla) ||
	       window_is_outside(&trial->counts[SCOPE_EXCERPT], trial->sla);
}

static enum sink_answer count_result(void *context,
				     const struct result_record *result,
				     struct error *error)
{
	struct trial *trial = context;
	struct misses misses = { 0 };

	(void)error;
	if (misses_add(&misses, trial->sla, result) != SLA_MISSED)
		return SINK_CONTINUE;
	trial->counts[SCOPE_EXCERPT].missed++;
	if (result->at.arrival_ns >= trial->busiest.from_ns &&
	    result->at.arrival_ns < trial->busiest.to_ns)
		trial->counts[SCOPE_BUSIEST].missed++;
	return trial->stops_when_lost && is_lost(trial) ? SINK_STOP
							: SINK_CONTINUE;
}

static struct trial replay_peak(struct sizing *sizing,
				const struct engine_spec *engine, size_t index,
				bool stops_when_lost)
{
	struct load_peak *peak = &sizing->peaks->items[index];
	struct trial trial = {
		.sla = &sizing->sla,
		.busiest = peak->busiest,
		.counts[SCOPE_BUSIEST].arrived = peak->busiest_requests,
		.counts[SCOPE_EXCERPT].arrived = peak->excerpt_requests,
		.stops_when_lost = stops_when_lost,
	};
	struct result_sink sink = { .result = count_result, .context = &trial };
	struct spool_pass pass;

	for (size_t scope = 0; scope < SCOPES; scope++)
		trial.counts[scope].missed = -sizing->forgiven[index][scope];
	if (sizing->failed)
		return trial;
	sizing->failed = !simulate(engine, &sizing->options,
				   spool_pass_open(&pass, &peak->excerpt), sink,
				   sizing->error);
	spool_pass_close(&pass);
	return trial;
}

/* Replays a peak under an HPA that can only watch. */
static bool meets_metrics(struct sizing *sizing, struct fixed_engine *fixed,
			  size_t index)
{
	struct time_span busiest = sizing->peaks->items[index].busiest;
	struct demand_gauge gauge = { .from_ns = busiest.from_ns,
				      .to_ns = busiest.to_ns };
	struct autoscaler_spec watcher = *sizing->engine->autoscaler;
	struct scaling_spec roles[LANGUAGE_ROLES] = { 0 };

	watcher.interval_seconds =
		fmin(watcher.interval_seconds,
		     (double)(busiest.to_ns - busiest.from_ns) / 1e9 /
			     READINGS_IN_PEAK);
	for (size_t role = 0; role < LANGUAGE_ROLES; role++) {
		if (!watcher.roles[role])
			continue;
		roles[role] = *watcher.roles[role];
		roles[role].min_replicas = fixed->workers[role].replicas;
		roles[role].max_replicas = fixed->workers[role].replicas;
		watcher.roles[role] = &roles[role];
	}
	fixed->spec.autoscaler = &watcher;
	sizing->options.gauge = &gauge;
	replay_peak(sizing, &fixed->spec, index, false);
	sizing->options.gauge = NULL;
	fixed->spec.autoscaler = NULL;
	for (size_t role = 0; role < LANGUAGE_ROLES; role++)
		if (watcher.roles[role] &&
		    gauge.need[role] >
			    (double)(roles[role].max_replicas * gauge.readings))
			return false;
	return true;
}

static bool meets_sla(struct sizing *sizing, const struct fixed_engine *fixed,
		      size_t index)
{
	struct trial trial = replay_peak(sizing, &fixed->spec, index, true);

	return !is_lost(&trial);
}

static struct showing showing_of(const struct windows *windows,
				 const struct sla *sla)
{
	struct showing showing = {
		.all = windows_sum(windows, 0, windows_end_ns(windows)),
	};
	struct time_span outside = { 0 };

	while (windows_next_outside(windows, sla, outside.to_ns, &outside))
		showing.longest_outside_ns =
			max64(showing.longest_outside_ns,
			      outside.to_ns - outside.from_ns);
	return showing;
}

static bool holds_sla(struct showing showing, struct showing forgiven,
		      const struct sla *sla)
{
	showing.all.missed -= forgiven.all.missed;
	return !window_is_outside(&showing.all, sla) &&
	       showing.longest_outside_ns <=
		       forgiven.longest_outside_ns + spell_ns;
}

bool run_holds_sla(const struct windows *windows, const struct sla *sla)
{
	return holds_sla(showing_of(windows, sla), (struct showing){ 0 }, sla);
}

static enum sink_answer count_in_run(void *context,
				     const struct result_record *result,
				     struct error *error)
{
	struct run_counts *counts = context;

	(void)error;
	windows_add(&counts->windows, result,
		    misses_add(&counts->misses, counts->sla, result));
	return SINK_CONTINUE;
}

static struct showing replay_whole(struct sizing *sizing,
				   struct fleet_size size)
{
	struct run_counts counts = { .sla = &sizing->sla };
	struct result_sink sink = { .result = count_in_run,
				    .context = &counts };
	struct fixed_engine fixed;
	struct spool_pass pass;

	if (sizing->failed)
		return (struct showing){ 0 };
	windows_by_minute(&counts.windows);
	fixed_engine_init(&fixed, sizing->engine, size);
	sizing->failed = !simulate(&fixed.spec, &sizing->options,
				   spool_pass_open(&pass, sizing->whole), sink,
				   sizing->error);
	spool_pass_close(&pass);

	struct showing showing = showing_of(&counts.windows, &sizing->sla);

	windows_release(&counts.windows);
	return showing;
}

static bool is_enough(struct sizing *sizing, struct fleet_size size)
{
	struct fixed_engine fixed;

	if (sizing->whole)
		return holds_sla(replay_whole(sizing, size),
				 sizing->unavoidable, &sizing->sla);
	fixed_engine_init(&fixed, sizing->engine, size);
	for (size_t i = 0; i < sizing->peaks->count; i++)
		if (sizing->by_metrics ? !meets_metrics(sizing, &fixed, i)
				       : !meets_sla(sizing, &fixed, i))
			return false;
	return true;
}

/* Returns the fleet with this many in each role that scales, or its most. */
static struct fleet_size fleet_of(const struct engine_spec *engine,
				  int64_t workers)
{
	struct fleet_size size = { 0 };

	for (size_t role = 0; role < LANGUAGE_ROLES; role++) {
		const struct scaling_spec *spec =
			engine->autoscaler->roles[role];

		if (spec)
			size.workers[role] = min64(workers, spec->max_replicas);
		else if (engine->workers[role])
			size.workers[role] = engine->workers[role]->replicas;
	}
	return size;
}

/*
 * Doubles the roles until they serve the peaks. Returns false if even the
 * largest fleet does not, which *size then is.
 */
static bool grow(struct sizing *sizing, struct fleet_size *size)
{
	struct fleet_size largest = fleet_of(sizing->engine, REPLICAS_MAX);

	for (int64_t workers = 1;; workers *= 2) {
		*size = fleet_of(sizing->engine, workers);
		if (is_enough(sizing, *size))
			return true;
		if (memcmp(size, &largest, sizeof(largest)) == 0)
			return false;
	}
}

/* Takes from one role of a fleet that is enough all that it can spare. */
static void trim(struct sizing *sizing, struct fleet_size *size, size_t role,
		 int64_t too_few)
{
	while (size->workers[role] - too_few > 1) {
		struct fleet_size smaller = *size;

		smaller.workers[role] = (too_few + size->workers[role]) / 2;
		if (is_enough(sizing, smaller))
			*size = smaller;
		else
			too_few = smaller.workers[role];
	}
}

/*
 * Forgives the misses of the largest fleet. Returns false if most requests of a
 * peak miss even there, as the SLA then cannot tell good fleets from bad.
 */
static bool forgive(struct sizing *sizing, struct fleet_size largest)
{
	struct fixed_engine fixed;

	fixed_engine_init(&fixed, sizing->engine, largest);
	for (size_t i = 0; i < sizing->peaks->count; i++) {
		struct trial trial = replay_peak(sizing, &fixed.spec, i, false);
		const struct window *busiest = &trial.counts[SCOPE_BUSIEST];

		if (2 * busiest->missed > busiest->arrived)
			return false;
		for (size_t scope = 0; scope < SCOPES; scope++)
			sizing->forgiven[i][scope] = trial.counts[scope].missed;
	}
	return true;
}

/* Finds a fleet that is large enough. Returns false if none can be told to. */
static bool find_enough(struct sizing *sizing, struct fleet_size *size)
{
	bool is_hpa = sizing->engine->autoscaler->policy == AUTOSCALER_HPA;

	if (sla_is_set(&sizing->sla) &&
	    (grow(sizing, size) || forgive(sizing, *size)))
		return true;
	sizing->by_metrics = is_hpa;
	return is_hpa && grow(sizing, size);
}

bool size_for_peaks(struct fleet_size *size, const struct engine_spec *engine,
		    const struct simulation_options *options,
		    const struct sla *sla, struct peaks *peaks,
		    struct error *error)
{
	const struct autoscaler_spec *autoscaler = engine->autoscaler;
	struct sizing sizing = {
		.engine = engine,
		.options = { .slots = options->slots,
			     .limit_ns = UNSET,
			     .check = options->check },
		.peaks = peaks,
		.error = error,
		.sla = *sla,
	};

	if (!sla_is_set(sla) && autoscaler->policy == AUTOSCALER_PLANNER) {
		sizing.sla.ttft_ms = autoscaler->ttft_ms;
		sizing.sla.itl_ms = autoscaler->itl_ms;
	}
	if (find_enough(&sizing, size))
		for (size_t role = 0; role < LANGUAGE_ROLES; role++)
			if (autoscaler->roles[role])
				trim(&sizing, size, role, 0);
	return !sizing.failed;
}

bool size_for_run(struct fleet_size *size, const struct engine_spec *engine,
		  const struct simulation_options *options,
		  const struct sla *sla, struct request_spool *requests,
		  struct error *error)
{
	struct sizing sizing = {
		.engine = engine,
		.options = { .slots = options->slots,
			     .limit_ns = options->limit_ns,
			     .check = options->check },
		.error = error,
		.sla = *sla,
		.whole = requests,
	};
	struct fleet_size least = *size;
	struct fleet_size largest = fleet_of(engine, REPLICAS_MAX);

	sizing.unavoidable = replay_whole(&sizing, largest);
	if (2 * sizing.unavoidable.all.missed > sizing.unavoidable.all.arrived)
		return !sizing.failed;

	/* This ends, as the largest fleet is forgiven all its misses. */
	for (int64_t more = 1; !is_enough(&sizing, *size); more *= 2)
		for (size_t role = 0; role < LANGUAGE_ROLES; role++)
			size->workers[role] = min64(least.workers[role] + more,
						    largest.workers[role]);
	for (size_t role = 0; role < LANGUAGE_ROLES; role++)
		trim(&sizing, size, role, least.workers[role] - 1);
	return !sizing.failed;
}
