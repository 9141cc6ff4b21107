#include "replay/rank/streamer.h"

#include "replay/rank/peak_gaps.h"

/* The requests that got their last sending from the same step. */
struct beat {
	struct link link;    /* among the streamer's beats */
	struct link members; /* by stream.link, in the order of joining */
	int64_t count;	     /* the length of that list, never 0 */
	int64_t due;	     /* on the streamer's clock */
	int64_t sent_ns;
	int64_t sendings;	/* so far */
	struct peak_gaps peaks; /* whose steps are those sendings */
};

struct streamer {
	int64_t interval;
	bool counts_steps;
	int64_t clock;
	struct link beats;  /* the soonest due first */
	struct heap loners; /* the joined requests of no beat, by when due */
	struct histogram *gaps;
};

struct streamer *streamer_new(int64_t interval, bool counts_steps,
			      struct histogram *gaps)
{
	struct streamer *streamer = xmalloc(sizeof(*streamer));

	*streamer = (struct streamer){ .interval = interval,
				       .counts_steps = counts_steps,
				       .gaps = gaps };
	list_init(&streamer->beats);
	return streamer;
}

/* Returns the beat that is due soonest, or NULL. */
static struct beat *first_beat(const struct streamer *streamer)
{
	if (list_empty(&streamer->beats))
		return NULL;
	return CONTAINER_OF(streamer->beats.next, struct beat, link);
}

static struct request *first_member(const struct beat *beat)
{
	return REQUEST_OF(beat->members.next, stream.link);
}

static void beat_free(struct beat *beat)
{
	list_remove(&beat->link);
	free(beat->peaks.items);
	free(beat);
}

void streamer_free(struct streamer *streamer)
{
	if (!streamer)
		return;
	for (struct link *link = streamer->beats.next;
	     link != &streamer->beats;) {
		struct beat *beat = CONTAINER_OF(link, struct beat, link);

		link = link->next;
		beat_free(beat);
	}
	free(streamer);
}

/* Adds a request that got its last sending when the beat did. */
static void enter_beat(struct beat *beat, struct stream_progress *stream)
{
	stream->beat = beat;
	stream->shares_after = beat->sendings;
	list_append(&beat->members, &stream->link);
	beat->count++;
}

/* Brings a member up to date, and frees its beat if it was the last. */
static void leave_beat(struct stream_progress *stream)
{
	struct beat *beat = stream->beat;

	stream->sent_ns = beat->sent_ns;
	stream->sendings += beat->sendings - stream->shares_after;
	stream->longest_gap_ns =
		max64(stream->longest_gap_ns,
		      peak_gaps_after(&beat->peaks, stream->shares_after));
	stream->beat = NULL;
	list_remove(&stream->link);
	if (--beat->count == 0)
		beat_free(beat);
}

/* Moves the smaller beat's members to the larger, and returns that. */
static struct beat *merge(struct beat *one, struct beat *other)
{
	struct beat *larger = one->count >= other->count ? one : other;
	struct beat *smaller = larger == one ? other : one;

	for (int64_t left = smaller->count; left > 0; left--) {
		struct stream_progress *stream = &first_member(smaller)->stream;

		leave_beat(stream);
		enter_beat(larger, stream);
	}
	return larger;
}

static void send_alone(struct streamer *streamer,
		       struct stream_progress *stream, int64_t now_ns)
{
	int64_t gap_ns = now_ns - stream->sent_ns;

	histogram_add(streamer->gaps, gap_ns, 1);
	stream->longest_gap_ns = max64(stream->longest_gap_ns, gap_ns);
	if (stream->sendings++ == 0)
		stream->second_ns = now_ns;
	stream->sent_ns = now_ns;
	stream->units_left = streamer->interval;
}

/* Starts a beat's next interval, which ends no sooner than any other's. */
static void restart(struct streamer *streamer, struct beat *beat,
		    int64_t now_ns)
{
	beat->sent_ns = now_ns;
	beat->due = streamer->clock + streamer->interval;
	list_append(&streamer->beats, &beat->link);
}

static void send_together(struct streamer *streamer, struct beat *beat,
			  int64_t now_ns)
{
	struct peak_gap gap = { .step = ++beat->sendings,
				.ns = now_ns - beat->sent_ns };

	histogram_add(streamer->gaps, gap.ns, beat->count);
	peak_gaps_add(&beat->peaks, gap,
		      &first_member(beat)->stream.shares_after);
	list_remove(&beat->link);
	restart(streamer, beat, now_ns);
}

void streamer_give(struct streamer *streamer, struct request *request,
		   int64_t tokens, int64_t now_ns)
{
	struct stream_progress *stream = &request->stream;

	if (request->outputs == 0) {
		stream->sent_ns = now_ns;
		stream->units_left = streamer->interval;
		/* The pass that gives the first token is the first step. */
		if (streamer->counts_steps)
			stream->units_left--;
		return;
	}
	stream->units_left -= streamer->counts_steps ? 1 : tokens;
	if (stream->units_left <= 0)
		send_alone(streamer, stream, now_ns);
}

void streamer_join(struct streamer *streamer, struct request *request)
{
	heap_set(&streamer->loners, &request->stream.loner,
		 streamer->clock + request->stream.units_left, 0);
}

void streamer_leave(struct streamer *streamer, struct request *request)
{
	struct stream_progress *stream = &request->stream;

	if (stream->beat) {
		stream->units_left = stream->beat->due - streamer->clock;
		leave_beat(stream);
	} else if (heap_holds(&stream->loner)) {
		stream->units_left = stream->loner.key - streamer->clock;
		heap_remove(&streamer->loners, &stream->loner);
	}
}

void streamer_fall_behind(struct streamer *streamer, struct request *request,
			  int64_t tokens, bool sits_out)
{
	int64_t units = tokens;

	if (streamer->counts_steps)
		units = sits_out ? 1 : 0;
	if (!units)
		return;
	streamer_leave(streamer, request);
	request->stream.units_left += units;
	streamer_join(streamer, request);
}

void streamer_observe(struct streamer *streamer, int64_t tokens, int64_t now_ns)
{
	struct beat *sent = NULL; /* all who get a sending from this step */

	streamer->clock += streamer->counts_steps ? 1 : tokens;
	for (struct beat *beat;
	     (beat = first_beat(streamer)) && beat->due <= streamer->clock;) {
		send_together(streamer, beat, now_ns);
		sent = sent ? merge(sent, beat) : beat;
	}
	for (struct heap_node *node;
	     (node = heap_pop_until(&streamer->loners, streamer->clock));) {
		struct request *request = REQUEST_OF(node, stream.loner);

		if (!sent) {
			sent = xcalloc(1, sizeof(*sent));
			list_init(&sent->members);
			restart(streamer, sent, now_ns);
		}
		send_alone(streamer, &request->stream, now_ns);
		enter_beat(sent, &request->stream);
	}
}

void streamer_finish(struct streamer *streamer, struct request *request)
{
	struct stream_progress *stream = &request->stream;
	int64_t gaps = request->outputs - 1;

	if (gaps < 1 || stream->finished)
		return;
	if (!stream->sendings || request->last_token_ns > stream->sent_ns)
		send_alone(streamer, stream, request->last_token_ns);
	if (gaps > stream->sendings)
		histogram_add(streamer->gaps, 0, gaps - stream->sendings);
	request->second_token_ns = stream->second_ns;
	request->longest_gap_ns = stream->longest_gap_ns;
	stream->finished = true;
}
