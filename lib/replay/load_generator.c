#include "replay/load_generator.h"

void load_generator_init(struct load_generator *generator,
			 struct request_source source, struct slots slots,
			 const struct vision_spec *vision, struct clock *clock)
{
	*generator = (struct load_generator){ .source = source,
					      .slots = slots,
					      .vision = vision,
					      .clock = clock,
					      .last_warmup = true };
	list_init(&generator->live);
}

void load_generator_release(struct load_generator *generator)
{
	for (struct link *link; (link = list_shift(&generator->live));)
		job_free(&generator->jobs,
			 CONTAINER_OF(link, struct job, live));
	pool_release(&generator->jobs);
	buffer_release(&generator->last_session);
}

/* Checks that a request may follow the last. first says it starts a session. */
static bool check_order(const struct load_generator *generator,
			const struct request_record *record, bool first,
			struct error *error)
{
	if (!request_record_check_turn(record, first, error))
		return false;
	if (record->warmup != generator->last_warmup &&
	    (record->warmup || !first)) {
		error_key(error, "warmup",
			  "the warm-up must be whole sessions at the start of "
			  "the run");
		return error_hint(error, "move its lines before all others");
	}
	if (record->arrival_ns != UNSET &&
	    record->arrival_ns < generator->last_arrival_ns) {
		error_key(error, "arrival_ms",
			  "is earlier than the previous arrival, %.15g",
			  ms_from_ns(generator->last_arrival_ns));
		return error_hint(error, "aisim-trace --import sorts requests");
	}
	if (first && record->arrival_ns == UNSET && !record->warmup &&
	    generator->slots.untimed == UNSET) {
		error_key(error, "arrival_ms",
			  "missing, and the run has no concurrency");
		return error_hint(error,
				  "add it, or start with a line "
				  "{\"type\":\"workload\",\"concurrency\":8}");
	}
	return true;
}

static void count_record(struct client_counts *counts,
			 const struct request_record *record)
{
	int64_t block_size = request_record_block_size(record);

	if (record->warmup)
		counts->warmup_requests++;
	else if (record->images.count)
		counts->image_requests++;
	if (record->hash_ids.count &&
	    (int64_t)record->hash_ids.count >
		    divide_up(record->input_tokens, block_size))
		counts->surplus_id_requests++;
}

/* Reads one request into a new live job, or sets *job to NULL at the end. */
static bool read_job(struct load_generator *generator, struct job **job,
		     struct error *error)
{
	const struct request_record *record = NULL;
	struct label last_session = {
		.json = generator->last_session.data,
		.length = generator->last_session.length,
	};

	*job = NULL;
	if (!generator->exhausted &&
	    !generator->source.next(generator->source.context, &record, error))
		return false;
	generator->exhausted = !record;
	if (!record)
		return true;

	bool first = !record->session_id.length ||
		     !label_equal(record->session_id, last_session);

	if (!check_order(generator, record, first, error))
		return request_source_blame(&generator->source, error);
	count_record(&generator->counts, record);
	*job = job_new(&generator->jobs, record, generator->position++,
		       generator->vision, &generator->serial);
	generator->last_turn = first ? 0 : generator->last_turn + 1;
	(*job)->turn = generator->last_turn;
	list_append(&generator->live, &(*job)->live);
	generator->last_arrival_ns =
		max64(generator->last_arrival_ns, record->arrival_ns);
	generator->last_warmup = record->warmup;
	generator->last_session.length = 0;
	buffer_add(&generator->last_session, record->session_id.json,
		   record->session_id.length);
	return true;
}

/* Reads every turn of the next session, and points generator->next at it. */
static bool read_session(struct load_generator *generator, struct error *error)
{
	generator->next = generator->lookahead;
	generator->lookahead = NULL;
	if (!generator->next && !read_job(generator, &generator->next, error))
		return false;
	for (struct job *last = generator->next;
	     last && last->session_id.length; last = last->next_turn) {
		struct job *job;

		if (!read_job(generator, &job, error))
			return false;
		if (job && job->turn)
			last->next_turn = job;
		else
			generator->lookahead = job;
	}
	return true;
}

static void send_at(struct load_generator *generator, struct job *job,
		    int64_t at_ns)
{
	clock_set(generator->clock, &job->timer, at_ns, TIMER_ARRIVAL,
		  job->position);
}

/* Sets the arrival of the next session, if it may be sent and has a slot. */
static void send_next(struct load_generator *generator)
{
	struct job *job = generator->next;

	if (!job || timer_is_set(&job->timer) ||
	    job->warmup != generator->warming)
		return;

	int64_t slots = job->arrival_ns == UNSET ? generator->slots.untimed
						 : generator->slots.timed;

	if (slots == UNSET || generator->active < slots)
		send_at(generator, job,
			max64(job->arrival_ns, generator->clock->now_ns));
}

bool load_generator_start(struct load_generator *generator, struct error *error)
{
	if (!read_session(generator, error))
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

bool load_generator_arrived(struct load_generator *generator, struct job *job,
			    struct error *error)
{
	int64_t now_ns = generator->clock->now_ns;

	job->visit.request.at.arrival_ns = now_ns;
	if (job->turn)
		return true;
	if (job->arrival_ns != UNSET) {
		generator->counts.timed_arrivals++;
		generator->counts.held_share =
			(double)(now_ns - job->arrival_ns) /
			(double)max64(now_ns, 1);
	}
	generator->active++;
	if (!read_session(generator, error))
		return false;
	send_next(generator);
	return true;
}

static void leave(struct load_generator *generator, struct job *job)
{
	clock_unset(generator->clock, &job->timer);
	list_remove(&job->live);
	if (job->next_turn && job->next_turn->extends)
		job_extend(job->next_turn, job);
}

void load_generator_ended(struct load_generator *generator, struct job *job)
{
	leave(generator, job);
	if (job->next_turn) {
		send_at(generator, job->next_turn,
			generator->clock->now_ns + job->next_turn->delay_ns);
		return;
	}
	generator->active--;
	send_next(generator);
}

bool load_generator_take_unfinished(struct load_generator *generator,
				    struct job **job, struct error *error)
{
	/* The last live job may be a lookahead, with its later turns unread. */
	if (generator->live.next == generator->live.previous &&
	    !read_session(generator, error))
		return false;
	*job = list_empty(&generator->live)
		       ? NULL
		       : CONTAINER_OF(generator->live.next, struct job, live);
	if (*job)
		leave(generator, *job);
	return true;
}
