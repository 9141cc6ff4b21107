#include "trace/import/traffic_trace.h"

#include <inttypes.h>

#include "record/scaler.h"

/*
 * A fleet absorbs an overload that lasts only a few times a request's life. So
 * a trace is repeated until it lasts about this long, this many times a reply,
 * and this many times a whole session or play.
 */
static const double lasting_seconds = 300;
static const double lasting_replies = 40, lasting_tasks = 3;

/* A log so long that it comes in batches has more than half of these. */
static const int64_t repeated_requests_max = 200000;

static void scale_rows(struct import *trace, struct scale_factors factors)
{
	struct scaler scaler = { .factors = factors };

	for (size_t i = 0; i < trace->rows.count; i++) {
		struct request_record *request = &trace->rows.items[i].request;

		*request = *scaler_apply(&scaler, request);
		flat_keep(&request_table, request, &trace->arena);
	}
	scaler_release(&scaler);
}

/* Returns the seconds for which requests must arrive to show a backlog. */
static double seconds_to_last(const struct import *trace)
{
	double replies_seconds = 0, pauses_seconds = 0, tasks = 0;
	struct label task = { 0 };

	for (size_t i = 0; i < trace->rows.count; i++) {
		const struct request_record *request =
			&trace->rows.items[i].request;
		struct label name = request->play_id.length
					    ? request->play_id
					    : request->session_id;

		if (!name.length || !label_equal(name, task))
			tasks++;
		task = name;
		replies_seconds +=
			usual_reply_seconds((double)request->output_tokens);
		pauses_seconds += (double)max64(0, request->delay_ns) / 1e9;
	}
	return fmax(lasting_seconds,
		    fmax(lasting_replies * replies_seconds /
				 (double)trace->rows.count,
			 lasting_tasks * (replies_seconds + pauses_seconds) /
				 tasks));
}

static void plan_laps(struct import *trace, const struct traffic *traffic)
{
	struct recording *recording = &trace->recording;

	for (size_t i = 0; i < trace->rows.count; i++)
		recording_add(recording, &trace->rows.items[i].request);
	recording_close(recording, traffic);
	if (!recording->period_ns)
		return;

	int64_t limit_ns = traffic_limit_ns(traffic);
	double lap_seconds = (double)recording->period_ns / 1e9;
	double laps = fmin(round(seconds_to_last(trace) / lap_seconds),
			   (double)recording_laps_within(
				   recording, repeated_requests_max));

	if (limit_ns != UNSET)
		laps = fmin(laps, floor((double)limit_ns / 1e9 / lap_seconds));
	if (laps < 2)
		return;
	trace->repeats = (int64_t)laps - 1;
	VECTOR_PUSH(trace->warnings,
		    arena_printf(&trace->arena,
				 "the trace lasts only %.4g s, so it is played "
				 "%" PRId64 " times to show whether a backlog "
				 "builds; traffic.source.repeat: false plays "
				 "it once",
				 lap_seconds, trace->repeats + 1));
}

/* Tasks that wait for a lane, like those of a closed load, build no backlog. */
static bool is_repeated(const struct traffic *traffic)
{
	return traffic->source.repeat &&
	       traffic->load.type == LOAD_TRACE_TIMESTAMPS &&
	       traffic->load.agentic_lanes == UNSET;
}

bool traffic_load_trace(struct import *trace, const struct traffic *traffic,
			json_t *notes, struct error *error)
{
	if (traffic->source.type != SOURCE_TRACE)
		return true;

	struct traffic paced = *traffic;

	paced.load.speedup = traffic_speedup(traffic);
	if (!import_read(trace, &paced, notes, error))
		return false;
	if (traffic->scale)
		scale_rows(trace, traffic_factors(traffic));
	if (is_repeated(traffic) && !trace->rest)
		plan_laps(trace, traffic);
	return true;
}

void traffic_trace_key(struct buffer *key, const struct traffic *traffic)
{
	static const char *const parts[] = { "source", "scale" };

	buffer_printf(key, "%d %a %d ", traffic->load.type,
		      traffic_speedup(traffic),
		      traffic->load.agentic_lanes != UNSET);
	if (is_repeated(traffic))
		buffer_printf(key, "%" PRId64 " ", traffic_limit_ns(traffic));
	for (size_t i = 0; i < COUNT_OF(parts); i++) {
		json_t *part = field_write(field_find(&traffic_field, parts[i]),
					   traffic);

		if (part)
			json_write(key, part, JSON_LINE);
		json_decref(part);
	}
}
