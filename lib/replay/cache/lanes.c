#include "replay/cache/lanes.h"

/* Rounds a time. One that is too late stays just past the run's limit. */
static int64_t bounded_ns(double ns)
{
	return round_whole(
		min_real(max_real(ns, 0), (double)TIME_MAX_NS * 1.01));
}

/* Returns a time plus a duration, bounded likewise. */
static int64_t after(int64_t at_ns, double ns)
{
	return min64(at_ns + bounded_ns(ns), TIME_MAX_NS + 1);
}

void channel_init(struct channel *channel, struct lanes *lanes,
		  struct link_spec spec, double latency_ms,
		  struct copy_totals *totals)
{
	*channel = (struct channel){
		.lanes = lanes,
		.spec = spec,
		.latency_ns = bounded_ns(latency_ms * 1e6),
		.totals = totals,
		.last_byte.kind = ALARM_LAST_BYTE,
	};
}

void lane_init(struct lane *lane, struct channel *channel)
{
	*lane = (struct lane){ .channel = channel,
			       .first_byte.kind = ALARM_FIRST_BYTE };
	list_init(&lane->copies);
}

static void set_alarm(struct lanes *lanes, struct alarm *alarm, int64_t at_ns)
{
	heap_set(&lanes->alarms, &alarm->node, at_ns, lanes->serial++);
}

static struct copy *copy_of(const struct link *link)
{
	return CONTAINER_OF(link, struct copy, link);
}

/* Returns the work of a copy: its time on a channel that is otherwise idle. */
static int64_t work_of(const struct channel *channel, const struct copy *copy)
{
	return bounded_ns((double)copy->bytes / link_speed(channel->spec, 1));
}

/* Returns the work that each of this many sending lanes does in a nanosecond.
 */
static double pace(const struct channel *channel, size_t sending)
{
	if (sending < 2 || channel->spec.shared_gb_per_second == 0)
		return 1;
	return link_speed(channel->spec, (int64_t)sending) /
	       link_speed(channel->spec, 1);
}

static double work_at(const struct channel *channel, int64_t now_ns)
{
	if (!channel->sending.count)
		return 0;
	return channel->work_ns +
	       pace(channel, channel->sending.count) *
		       (double)(now_ns - channel->updated_ns);
}

/* Returns the work that is left of the copy which a lane is sending. */
static double work_left(const struct lane *lane, int64_t now_ns)
{
	return (double)lane->sending.key - work_at(lane->channel, now_ns);
}

/* Counts the work up to now. Call it before the sending lanes change. */
static void settle(struct channel *channel, int64_t now_ns)
{
	channel->work_ns = work_at(channel, now_ns);
	channel->updated_ns = now_ns;
}

/* Times the next end of a copy, after the sending lanes have changed. */
static void time_last_byte(struct channel *channel, int64_t now_ns)
{
	const struct heap_node *first = channel->sending.first;

	if (first)
		set_alarm(channel->lanes, &channel->last_byte,
			  after(now_ns,
				((double)first->key - channel->work_ns) /
					pace(channel, channel->sending.count)));
	else
		heap_remove(&channel->lanes->alarms, &channel->last_byte.node);
}

static void start_first(struct lane *lane, int64_t now_ns)
{
	struct copy *copy = copy_of(lane->copies.next);

	copy->started_ns = max64(now_ns, copy->not_before_ns);
	set_alarm(lane->channel->lanes, &lane->first_byte,
		  after(copy->started_ns, (double)lane->channel->latency_ns));
}

static void send_first_byte(struct lane *lane, int64_t now_ns)
{
	struct channel *channel = lane->channel;

	settle(channel, now_ns);
	heap_set(&channel->sending, &lane->sending,
		 llround(channel->work_ns) +
			 work_of(channel, copy_of(lane->copies.next)),
		 channel->lanes->serial++);
	time_last_byte(channel, now_ns);
}

void lane_send(struct lane *lane, struct copy *copy, int64_t now_ns)
{
	bool was_idle = list_empty(&lane->copies);

	copy->lane = lane;
	copy->sent_ns = now_ns;
	copy->not_before_ns = max64(copy->not_before_ns, now_ns);
	copy->started_ns = UNSET;
	list_append(&lane->copies, &copy->link);
	lane->channel->totals->submitted_jobs++;
	if (was_idle)
		start_first(lane, now_ns);
}

int64_t copy_forecast_ns(const struct copy *copy, int64_t now_ns)
{
	const struct lane *lane = copy->lane;
	const struct channel *channel = lane->channel;
	bool is_sending = heap_holds(&lane->sending);
	double speed = pace(channel, channel->sending.count + !is_sending);
	const struct copy *each = copy_of(lane->copies.next);
	int64_t end_ns =
		is_sending ? after(now_ns, work_left(lane, now_ns) / speed)
			   : after(lane->first_byte.node.key,
				   (double)work_of(channel, each) / speed);

	while (each != copy) {
		each = copy_of(each->link.next);
		end_ns = after(max64(end_ns, each->not_before_ns),
			       (double)channel->latency_ns +
				       (double)work_of(channel, each) / speed);
	}
	return end_ns;
}

/* Takes a copy off its lane, and starts the next if it was under way. */
static void take_off(struct copy *copy, int64_t now_ns)
{
	struct lane *lane = copy->lane;
	struct channel *channel = lane->channel;

	copy->lane = NULL;
	list_remove(&copy->link);
	heap_remove(&channel->lanes->alarms, &copy->reminder.node);
	if (copy->started_ns == UNSET)
		return;
	heap_remove(&channel->lanes->alarms, &lane->first_byte.node);
	if (heap_holds(&lane->sending)) {
		settle(channel, now_ns);
		heap_remove(&channel->sending, &lane->sending);
		time_last_byte(channel, now_ns);
	}
	if (!list_empty(&lane->copies))
		start_first(lane, now_ns);
}

double copy_cancel(struct copy *copy, int64_t now_ns)
{
	const struct lane *lane = copy->lane;
	double work = (double)work_of(lane->channel, copy);
	double arrived = 0;

	if (copy->started_ns != UNSET && heap_holds(&lane->sending))
		arrived = work > 0 ? 1 - work_left(lane, now_ns) / work : 1;
	lane->channel->totals->cancelled_jobs++;
	take_off(copy, now_ns);
	return fmin(fmax(arrived, 0), 1);
}

void copy_remind(struct copy *copy, int64_t at_ns)
{
	copy->reminder.kind = ALARM_REMINDER;
	set_alarm(copy->lane->channel->lanes, &copy->reminder, at_ns);
}

static struct copy *send_last_byte(struct channel *channel, int64_t now_ns)
{
	const struct lane *lane =
		CONTAINER_OF(channel->sending.first, struct lane, sending);
	struct copy *copy = copy_of(lane->copies.next);
	struct copy_totals *totals = channel->totals;

	totals->completed_jobs++;
	totals->completed_bytes +=
		min64(copy->bytes, INT64_MAX - totals->completed_bytes);
	totals->transfer_ms += ms_from_ns(now_ns - copy->sent_ns);
	take_off(copy, now_ns);
	return copy;
}

struct copy *lanes_step(struct lanes *lanes)
{
	struct alarm *alarm =
		CONTAINER_OF(heap_pop(&lanes->alarms), struct alarm, node);

	if (alarm->kind == ALARM_REMINDER)
		return CONTAINER_OF(alarm, struct copy, reminder);
	if (alarm->kind == ALARM_LAST_BYTE)
		return send_last_byte(
			CONTAINER_OF(alarm, struct channel, last_byte),
			alarm->node.key);
	send_first_byte(CONTAINER_OF(alarm, struct lane, first_byte),
			alarm->node.key);
	return NULL;
}
