#include "replay/load_generator.h"

static const int64_t pause_ns = 1000 * NS_PER_MS;

/* A client's wait after a failed request. */
struct pause {
	struct timer timer;
	struct link link;
};

static timer_callback end_pause;

void load_generator_init(struct load_generator *generator,
			 struct request_source source, struct slots slots,
			 const struct vision_spec *vision, struct clock *clock)
{
	*generator = (struct load_generator){ .clock = clock };
	list_init(&generator->pauses);
	clock_on(clock, TIMER_PAUSE, end_pause, generator);
	task_reader_init(&generator->reader, source, slots, vision);
}

void load_generator_release(struct load_generator *generator)
{
	for (struct link *link; (link = list_shift(&generator->pauses));)
		free(CONTAINER_OF(link, struct pause, link));
	task_reader_release(&generator->reader);
}

static void send_at(struct load_generator *generator, struct job *job,
		    int64_t at_ns)
{
	clock_set(generator->clock, &job->timer,
		  max64(at_ns, generator->clock->now_ns), TIMER_ARRIVAL,
		  job->position);
}

/* Returns when a task is due to start, or UNSET if as soon as it may. */
static int64_t start_of(const struct load_generator *generator,
			const struct job *opener)
{
	if (waits_for_lane(&generator->reader.slots, opener))
		return UNSET;
	return opener->arrival_ns;
}

static int64_t limit_of(const struct slots *slots, const struct job *opener)
{
	if (waits_for_lane(slots, opener))
		return slots->lanes;
	return opener->arrival_ns == UNSET ? slots->untimed : slots->timed;
}

/* Sets the arrival of the next task, if it may be sent and has a slot. */
static void send_next(struct load_generator *generator)
{
	struct job *job = generator->next;

	if (!job || timer_is_set(&job->timer) ||
	    job->warmup != generator->warming)
		return;

	int64_t limit = limit_of(&generator->reader.slots, job);

	if (limit == UNSET || generator->active < limit)
		send_at(generator, job, start_of(generator, job));
}

bool load_generator_start(struct load_generator *generator, struct error *error)
{
	if (!task_reader_next(&generator->reader, &generator->next, error))
		return false;
	generator->warming = generator->next && generator->next->warmup;
	send_next(generator);
	return true;
}

void load_generator_end_warmup(struct load_generator *generator)
{
	generator->warming = false;
	send_next(generator);
}

/*
 * Sets the arrival of a job of an open task, once it waits for no other. One
 * that is abandoned has no time to wait for, and only needs to be ended.
 */
static void send_ready(struct load_generator *generator, struct job *job)
{
	int64_t at_ns = job->ready_ns;

	if (job->arrival_ns != UNSET)
		at_ns = max64(at_ns, job->arrival_ns + job->play->shift_ns);
	send_at(generator, job, job_is_abandoned(job) ? 0 : at_ns);
}

/* Notes that what a successor waited for has happened, or never will. */
static void settle(struct load_generator *generator,
		   const struct successor *successor, int64_t least_delay_ns)
{
	struct job *job = successor->job;
	int64_t delay_ns = max64(successor->delay_ns, least_delay_ns);

	job->ready_ns =
		max64(job->ready_ns, generator->clock->now_ns + delay_ns);
	if (--job->unmet == 0)
		send_ready(generator, job);
}

/* Starts a play now, and sets the arrivals of its other independent jobs. */
static void open_play(struct load_generator *generator, struct job *opener)
{
	struct play *play = opener->play;

	play->start_ns = generator->clock->now_ns;
	play->shift_ns = play->start_ns - max64(opener->arrival_ns, 0);
	for (size_t i = 0; i < play->jobs.count; i++) {
		struct job *job = play->jobs.items[i];

		if (job != opener && !job->unmet)
			send_ready(generator, job);
	}
}

/* Gives a slot to the task whose opener has arrived, and reads the next. */
static bool open_task(struct load_generator *generator, struct job *opener,
		      struct error *error)
{
	struct client_counts *counts = &generator->reader.counts;
	int64_t now_ns = generator->clock->now_ns;
	int64_t due_ns = start_of(generator, opener);

	if (due_ns != UNSET) {
		counts->timed_arrivals++;
		counts->held_share =
			(double)(now_ns - due_ns) / (double)max64(now_ns, 1);
	}
	if (opener->play)
		open_play(generator, opener);
	generator->active++;
	if (!task_reader_next(&generator->reader, &generator->next, error))
		return false;
	send_next(generator);
	return true;
}

bool load_generator_arrived(struct load_generator *generator, struct job *job,
			    struct error *error)
{
	job->visit.request.at.arrival_ns = generator->clock->now_ns;
	if (job == generator->next && !open_task(generator, job, error))
		return false;
	for (const struct successor *successor = job->successors; successor;
	     successor = successor->next)
		if (successor->wait == WAIT_DISPATCH)
			settle(generator, successor, 0);
	return true;
}

static void leave(struct load_generator *generator, struct job *job)
{
	clock_unset(generator->clock, &job->timer);
	list_remove(&job->live);
	if (job_will_be_extended(job))
		job_extend(job->next_turn.job, job, generator->reader.vision);
}

static bool was_sent(const struct job *job)
{
	return job->visit.request.at.arrival_ns != UNSET;
}

/* Returns whether the job was the last of its play to end. */
static bool end_in_play(struct load_generator *generator, struct job *ended)
{
	struct play *play = ended->play;
	bool had_failed = play->failed;
	bool last = play_note_end(play, ended, generator->clock->now_ns);

	if (had_failed || !play->failed)
		return last;
	/* Those that only wait for their time are abandoned at once. */
	for (size_t i = 0; i < play->jobs.count; i++) {
		struct job *job = play->jobs.items[i];

		if (job && !job->unmet && !was_sent(job))
			send_ready(generator, job);
	}
	return last;
}

static void free_slot(struct load_generator *generator)
{
	generator->active--;
	send_next(generator);
}

static void end_pause(void *generator, struct timer *timer)
{
	struct pause *pause = CONTAINER_OF(timer, struct pause, timer);

	list_remove(&pause->link);
	free(pause);
	free_slot(generator);
}

static void start_pause(struct load_generator *generator, const struct job *job)
{
	struct pause *pause = xcalloc(1, sizeof(*pause));

	list_append(&generator->pauses, &pause->link);
	clock_set(generator->clock, &pause->timer,
		  generator->clock->now_ns + pause_ns, TIMER_PAUSE,
		  job->position);
}

void load_generator_ended(struct load_generator *generator, struct job *job)
{
	bool failed =
		job_has_failed(job) || (job->play && job->play->met_failure);
	bool ends_task =
		job->play ? end_in_play(generator, job) : !job->successors;

	leave(generator, job);
	for (const struct successor *successor = job->successors; successor;
	     successor = successor->next)
		if (successor->wait != WAIT_DISPATCH || !was_sent(job))
			settle(generator, successor, failed ? pause_ns : 0);
	if (!ends_task)
		return;
	if (failed && generator->next &&
	    start_of(generator, generator->next) == UNSET)
		start_pause(generator, job);
	else
		free_slot(generator);
}

bool load_generator_take_unfinished(struct load_generator *generator,
				    struct job **job, struct error *error)
{
	struct link *live = &generator->reader.live;

	if (list_empty(live) &&
	    !task_reader_next(&generator->reader, &generator->next, error))
		return false;
	*job = list_empty(live) ? NULL
				: CONTAINER_OF(live->next, struct job, live);
	if (*job)
		leave(generator, *job);
	return true;
}
