#include "io/perfetto.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

struct lane {
	int64_t thread;
	int64_t free_ns; /* when its last slice ends */
};

void perfetto_begin(struct perfetto *perfetto, struct output *output)
{
	*perfetto = (struct perfetto){ .output = output };
	buffer_puts(output_buffer(output),
		    "{\"displayTimeUnit\":\"ms\",\"traceEvents\":[");
}

void perfetto_end(struct perfetto *perfetto)
{
	buffer_puts(output_buffer(perfetto->output), "\n]}\n");
}

/*
 * Writes the start of an event, and returns the buffer for its other members.
 */
static struct buffer *open_event(struct perfetto *perfetto, char phase,
				 const char *name, int64_t process,
				 int64_t thread)
{
	struct buffer *out = output_buffer(perfetto->output);

	output_lines_done(perfetto->output);
	buffer_printf(out,
		      "%s\n{\"ph\":\"%c\",\"name\":\"%s\",\"pid\":%" PRId64
		      ",\"tid\":%" PRId64,
		      perfetto->has_events ? "," : "", phase, name, process,
		      thread);
	perfetto->has_events = true;
	return out;
}

static void put_microseconds(struct buffer *out, const char *key, int64_t ns)
{
	buffer_printf(out, ",\"%s\":%" PRId64 ".%03" PRId64, key, ns / 1000,
		      ns % 1000);
}

static void close_with_counters(struct buffer *out,
				const struct perfetto_counter *counters)
{
	buffer_puts(out, ",\"args\":{");
	for (const struct perfetto_counter *counter = counters; counter->name;
	     counter++)
		buffer_printf(out, "%s\"%s\":%" PRId64,
			      counter == counters ? "" : ",", counter->name,
			      counter->value);
	buffer_puts(out, "}}");
}

int64_t perfetto_add_process(struct perfetto *perfetto, const char *format, ...)
{
	int64_t process = ++perfetto->ids;
	char name[128];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(name, sizeof(name), format, arguments);
	va_end(arguments);
	buffer_printf(
		open_event(perfetto, 'M', "process_name", process, process),
		",\"args\":{\"name\":\"%s\"}}", name);
	return process;
}

struct perfetto_track perfetto_track_new(int64_t process, const char *format,
					 ...)
{
	struct perfetto_track track = { .process = process };
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(track.name, sizeof(track.name), format, arguments);
	va_end(arguments);
	return track;
}

void perfetto_track_release(struct perfetto_track *track)
{
	free(track->lanes.items);
}

static struct lane *add_lane(struct perfetto *perfetto,
			     struct perfetto_track *track)
{
	struct lane lane = { .thread = ++perfetto->ids };
	struct buffer *out = open_event(perfetto, 'M', "thread_name",
					track->process, lane.thread);

	VECTOR_PUSH(track->lanes, lane);
	buffer_printf(out, ",\"args\":{\"name\":\"%s", track->name);
	if (track->lanes.count > 1)
		buffer_printf(out, " (%zu)", track->lanes.count);
	buffer_puts(out, "\"}}");
	return &track->lanes.items[track->lanes.count - 1];
}

/*
 * Returns a lane that is free from start_ns on, or NULL. It takes the one that
 * became free last, to leave the others for slices that began earlier.
 */
static struct lane *free_lane(struct perfetto_track *track, int64_t start_ns)
{
	struct lane *best = NULL;

	for (size_t i = 0; i < track->lanes.count; i++) {
		struct lane *lane = &track->lanes.items[i];

		if (lane->free_ns <= start_ns &&
		    (!best || lane->free_ns > best->free_ns))
			best = lane;
	}
	return best;
}

void perfetto_slice(struct perfetto *perfetto, struct perfetto_track *track,
		    const char *name, int64_t start_ns, int64_t end_ns,
		    const struct perfetto_counter *counters)
{
	struct lane *lane = free_lane(track, start_ns);

	if (!lane)
		lane = add_lane(perfetto, track);
	lane->free_ns = end_ns;

	struct buffer *out =
		open_event(perfetto, 'X', name, track->process, lane->thread);

	put_microseconds(out, "ts", start_ns);
	put_microseconds(out, "dur", end_ns - start_ns);
	close_with_counters(out, counters);
}

void perfetto_count(struct perfetto *perfetto,
		    const struct perfetto_track *track, int64_t at_ns,
		    const struct perfetto_counter *counters)
{
	struct buffer *out = open_event(perfetto, 'C', track->name,
					track->process, track->process);

	put_microseconds(out, "ts", at_ns);
	close_with_counters(out, counters);
}
