#include "replay/cluster/perfetto.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

struct lane {
	int64_t thread;
	int64_t free_ns; /* when its last slice ends */
};

void perfetto_begin(struct perfetto *tracks, struct output *output)
{
	*tracks = (struct perfetto){ output };
	buffer_puts(output_buffer(output),
		    "{\"displayTimeUnit\":\"ms\",\"traceEvents\":[");
}

void perfetto_end(struct perfetto *tracks)
{
	buffer_puts(output_buffer(tracks->output), "\n]}\n");
}

/* Leaves the event open for more members. */
static struct buffer *open_event(struct perfetto *tracks, char phase,
				 const char *name, int64_t process,
				 int64_t thread)
{
	struct buffer *out = output_buffer(tracks->output);

	output_lines_done(tracks->output);
	buffer_printf(out,
		      "%s\n{\"ph\":\"%c\",\"name\":\"%s\",\"pid\":%" PRId64
		      ",\"tid\":%" PRId64,
		      tracks->has_events ? "," : "", phase, name, process,
		      thread);
	tracks->has_events = true;
	return out;
}

static void put_microseconds(struct buffer *out, const char *key, int64_t ns)
{
	buffer_printf(out, ",\"%s\":%" PRId64 ".%03" PRId64, key, ns / 1000,
		      ns % 1000);
}

static void close_with_figures(struct buffer *out,
			       const struct perfetto_counter *figures)
{
	buffer_puts(out, ",\"args\":{");
	for (const struct perfetto_counter *figure = figures; figure->name;
	     figure++)
		buffer_printf(out, "%s\"%s\":%" PRId64,
			      figure == figures ? "" : ",", figure->name,
			      figure->value);
	buffer_puts(out, "}}");
}

int64_t perfetto_add_process(struct perfetto *tracks, const char *format, ...)
{
	int64_t process = ++tracks->ids;
	char name[128];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(name, sizeof(name), format, arguments);
	va_end(arguments);
	buffer_printf(open_event(tracks, 'M', "process_name", process, process),
		      ",\"args\":{\"name\":\"%s\"}}", name);
	return process;
}

struct perfetto_track perfetto_track_new(int64_t process, const char *format,
					 ...)
{
	struct perfetto_track track = { process };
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

static struct lane *add_lane(struct perfetto *tracks,
			     struct perfetto_track *track)
{
	struct lane lane = { ++tracks->ids };
	struct buffer *out = open_event(tracks, 'M', "thread_name",
					track->process, lane.thread);

	VECTOR_PUSH(track->lanes, lane);
	buffer_printf(out, ",\"args\":{\"name\":\"%s", track->name);
	if (track->lanes.count > 1)
		buffer_printf(out, " (%zu)", track->lanes.count);
	buffer_puts(out, "\"}}");
	return &track->lanes.items[track->lanes.count - 1];
}

/* The one that was busy until last, to spare the others for longer slices. */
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

void perfetto_slice(struct perfetto *tracks, struct perfetto_track *track,
		    const char *name, int64_t start_ns, int64_t end_ns,
		    const struct perfetto_counter *figures)
{
	struct lane *lane = free_lane(track, start_ns);

	if (!lane)
		lane = add_lane(tracks, track);
	lane->free_ns = end_ns;

	struct buffer *out =
		open_event(tracks, 'X', name, track->process, lane->thread);

	put_microseconds(out, "ts", start_ns);
	put_microseconds(out, "dur", end_ns - start_ns);
	close_with_figures(out, figures);
}

void perfetto_count(struct perfetto *tracks, const struct perfetto_track *track,
		    int64_t at_ns, const struct perfetto_counter *figures)
{
	struct buffer *out = open_event(tracks, 'C', track->name,
					track->process, track->process);

	put_microseconds(out, "ts", at_ns);
	close_with_figures(out, figures);
}
