#include "replay/twin.h"

#include "replay/twin_sizing.h"

/* It stands between the autoscaled run and the caller's source and sink. */
struct twin {
	const struct engine_spec *engine;
	const struct simulation_options *options;
	const struct sla *sla;
	struct request_source source;
	struct result_sink sink;
	struct error *error;
	bool failed;

	struct request_spool requests;
	struct load_tally *tally;

	/* These are of the fixed fleet's run. */
	struct windows windows;
	struct misses misses;
	struct fixed_fleet outcome;
};

static bool keep_request(void *context, const struct request_record **request,
			 struct error *error)
{
	struct twin *twin = context;

	if (!twin->source.next(twin->source.context, request, error))
		return false;
	if (*request) {
		request_spool_add(&twin->requests, *request);
		load_tally_add(twin->tally, *request);
	}
	return true;
}

static void locate_request(void *context, struct error *error)
{
	request_source_blame(&((struct twin *)context)->source, error);
}

static enum sink_answer pass_result(void *context,
				    const struct result_record *result,
				    struct error *error)
{
	const struct result_sink *sink = &((struct twin *)context)->sink;

	return sink->result(sink->context, result, error);
}

static enum sink_answer count_result(void *context,
				     const struct result_record *result,
				     struct error *error)
{
	struct twin *twin = context;

	(void)error;
	if (sla_is_set(twin->sla))
		windows_add(&twin->windows, result,
			    misses_add(&twin->misses, twin->sla, result));
	return SINK_CONTINUE;
}

static void count_totals(void *context, const struct totals *totals)
{
	struct twin *twin = context;
	struct window all =
		windows_sum(&twin->windows, 0, windows_end_ns(&twin->windows));

	twin->outcome = (struct fixed_fleet){
		.workers = totals->usage.workers,
		.prefill_workers =
			totals->prefill ? totals->prefill->workers : 0,
		.clock_ms = totals->clock_ms,
		.attainment = UNSET,
		.minutes_outside_sla = UNSET,
	};
	if (all.arrived == all.pending)
		return;
	twin->outcome.attainment = window_attainment(&all);
	twin->outcome.minutes_outside_sla =
		windows_minutes_outside(&twin->windows, twin->sla);
}

/*
 * Returns a copy of the engine's faults, for the caller to free. One of a
 * worker that the fixed fleet lacks falls on another, so that it is not spared.
 */
static struct faults faults_on(const struct engine_spec *engine,
			       struct fleet_size size)
{
	struct faults faults = {
		.items = xcalloc(engine->faults.count, sizeof(*faults.items)),
		.count = engine->faults.count,
	};

	for (size_t i = 0; i < faults.count; i++) {
		struct fault_spec *fault = &faults.items[i];

		*fault = engine->faults.items[i];
		if (fault->role < LANGUAGE_ROLES)
			fault->replica %= size.workers[fault->role];
	}
	return faults;
}

static bool replay_fixed(struct twin *twin, struct fleet_size size)
{
	struct simulation_options options = *twin->options;
	struct result_sink sink = { .result = count_result,
				    .end = count_totals,
				    .context = twin };
	struct fixed_engine fixed;
	struct spool_pass pass;

	options.timeline = NULL;
	windows_release(&twin->windows);
	twin->windows = (struct windows){ 0 };
	if (!twin->engine->faults.count)
		windows_by_minute(&twin->windows);
	fixed_engine_init(&fixed, twin->engine, size);
	fixed.spec.faults = faults_on(twin->engine, size);

	bool ok = simulate(&fixed.spec, &options,
			   spool_pass_open(&pass, &twin->requests), sink,
			   twin->error);

	spool_pass_close(&pass);
	free(fixed.spec.faults.items);
	return ok;
}

/* Replays a larger fleet in place of one that served only the peaks. */
static bool enlarge_if_short(struct twin *twin, struct fleet_size size)
{
	struct fleet_size larger = size;

	if (!sla_is_set(twin->sla) || run_holds_sla(&twin->windows, twin->sla))
		return true;
	if (!size_for_run(&larger, twin->engine, twin->options, twin->sla,
			  &twin->requests, twin->error))
		return false;
	return memcmp(&larger, &size, sizeof(size)) == 0 ||
	       replay_fixed(twin, larger);
}

/* The totals live only during this call, so the twin runs inside it. */
static void end_with_twin(void *context, const struct totals *totals)
{
	struct twin *twin = context;
	struct totals compared = *totals;
	struct peaks peaks;
	struct fleet_size size;

	twin->failed = !peaks_find(&peaks, twin->tally, &twin->requests,
				   twin->sla, twin->error) ||
		       !size_for_peaks(&size, twin->engine, twin->options,
				       twin->sla, &peaks, twin->error) ||
		       !replay_fixed(twin, size) ||
		       !enlarge_if_short(twin, size);
	peaks_release(&peaks);
	compared.fixed_fleet = &twin->outcome;
	if (!twin->failed)
		twin->sink.end(twin->sink.context, &compared);
}

bool simulate_with_twin(const struct engine_spec *engine,
			const struct simulation_options *options,
			const struct sla *sla, struct request_source source,
			struct result_sink sink, struct error *error)
{
	if (!engine->autoscaler || !engine->autoscaler->compare || !sink.end)
		return simulate(engine, options, source, sink, error);

	struct twin twin = {
		.engine = engine,
		.options = options,
		.sla = sla,
		.source = source,
		.sink = sink,
		.error = error,
		.tally = load_tally_new(options->slots.lanes > 0,
					options->limit_ns),
	};
	struct request_source kept = { .next = keep_request,
				       .locate = locate_request,
				       .context = &twin };
	struct result_sink compared = { .result = pass_result,
					.end = end_with_twin,
					.context = &twin };
	bool ok = simulate(engine, options, kept, compared, error);

	spool_release(&twin.requests.bytes);
	load_tally_free(twin.tally);
	windows_release(&twin.windows);
	return ok && !twin.failed;
}
