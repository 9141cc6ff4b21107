#include "record/laps/recording.h"

#include "base/number.h"

/*
 * Fewer arrival times than this are a burst or two. A log in whole seconds may
 * have hundreds of requests at each.
 */
static const int64_t instants_for_a_rate = 3;

static void add_warmup(struct recording *recording,
		       const struct request_record *request)
{
	for (size_t i = 0; i < request->hash_ids.count; i++)
		VECTOR_PUSH(recording->warm_ids, request->hash_ids.items[i]);
	for (size_t i = 0; i < request->images.count; i++)
		if (request->images.items[i].id.set)
			VECTOR_PUSH(recording->warm_ids,
				    request->images.items[i].id.value);
}

static void add_arrival(struct recording *recording, int64_t arrival_ns)
{
	recording->is_in_chain = false;
	if (recording->instants && arrival_ns <= recording->last_ns)
		return;
	if (!recording->instants++)
		recording->first_ns = arrival_ns;
	recording->last_ns = arrival_ns;
}

static void add_later_turn(struct recording *recording,
			   const struct request_record *request)
{
	int64_t delay_ns = max64(0, request->delay_ns);

	for (size_t i = 0; i < request->after.count; i++)
		delay_ns = max64(delay_ns, request->after.items[i].delay_ns);
	if (!recording->is_in_chain)
		VECTOR_PUSH(recording->chains,
			    (struct turn_chain){ .requests = 1 });
	recording->is_in_chain = true;

	struct turn_chain *chain =
		&recording->chains.items[recording->chains.count - 1];

	chain->requests++;
	chain->seconds +=
		usual_reply_seconds((double)recording->latest_output_tokens) +
		(double)delay_ns / 1e9;
}

void recording_add(struct recording *recording,
		   const struct request_record *request)
{
	if (request->warmup) {
		add_warmup(recording, request);
		return;
	}
	if (request->arrival_ns == UNSET)
		add_later_turn(recording, request);
	else
		add_arrival(recording, request->arrival_ns);
	recording->requests++;
	recording->latest_output_tokens = request->output_tokens;
}

/*
 * Returns whether sessions are known to go on starting as they do in these
 * seconds: they are generated at a rate, or fill a window of a longer log.
 */
static bool starts_go_on(const struct traffic *traffic, double seconds)
{
	const struct source *source = &traffic->source;
	double speedup = traffic_speedup(traffic);
	double window_seconds = INFINITY;

	if (source->type != SOURCE_TRACE)
		return true;
	if (source->window.count > 1)
		window_seconds =
			source->window.items[1] - source->window.items[0];
	if (source->peak > 0)
		window_seconds = fmin(window_seconds, source->peak);
	return seconds * (speedup == UNSET ? 1 : speedup) >= window_seconds / 2;
}

/*
 * Forty users who join within seconds and then talk for ten minutes are forty
 * users. Laps of those seconds would make thousands of them. So a chain that
 * outlasts all the arrivals spreads its requests over its own length. This
 * returns how much longer a lap must be for that, as a factor.
 */
static double stretch_for_chains(const struct recording *recording,
				 double arrival_seconds)
{
	double requests = (double)recording->requests;
	double sent_in_time = requests;

	for (size_t i = 0; i < recording->chains.count; i++) {
		const struct turn_chain *chain = &recording->chains.items[i];
		double turns = (double)chain->requests;
		double turn_seconds = chain->seconds / (turns - 1);

		if (chain->seconds > arrival_seconds)
			sent_in_time -= turns - arrival_seconds / turn_seconds;
	}
	return requests / sent_in_time;
}

static int rising(const void *left, const void *right)
{
	uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;

	return (a > b) - (a < b);
}

void recording_close(struct recording *recording, const struct traffic *traffic)
{
	if (recording->warm_ids.count)
		qsort(recording->warm_ids.items, recording->warm_ids.count,
		      sizeof(uint64_t), rising);
	if (recording->instants < instants_for_a_rate)
		return;

	/* The mean gap between arrivals is left between two laps too. */
	int64_t span_ns = recording->last_ns - recording->first_ns;
	int64_t arrivals_ns = span_ns + span_ns / (recording->instants - 1);
	double seconds = (double)arrivals_ns / 1e9;
	double stretch = traffic && starts_go_on(traffic, seconds)
				 ? 1
				 : stretch_for_chains(recording, seconds);

	recording->tail_ns =
		llround(fmin((double)arrivals_ns * fmax(0, stretch - 1),
			     (double)TIME_MAX_NS));
	recording->period_ns = arrivals_ns + recording->tail_ns;
}

int64_t recording_laps_within(const struct recording *recording,
			      int64_t requests)
{
	if (!recording->period_ns)
		return 1;
	return max64(1, min64(requests / recording->requests,
			      (TIME_MAX_NS - recording->first_ns) /
				      recording->period_ns));
}

bool recording_warms(const struct recording *recording, uint64_t id)
{
	return recording->warm_ids.count &&
	       bsearch(&id, recording->warm_ids.items,
		       recording->warm_ids.count, sizeof(id), rising);
}

void recording_release(struct recording *recording)
{
	free(recording->chains.items);
	free(recording->warm_ids.items);
}
