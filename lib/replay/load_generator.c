#include "replay/load_generator.h"

void client_init(struct client *client, struct request_source source,
		 struct slots slots, const struct vision_spec *vision,
		 struct clock *clock)
{
	*client = (struct client){ .source = source,
				   .slots = slots,
				   .vision = vision,
				   .clock = clock,
				   .last_warmup = true };
	list_init(&client->live);
}

void client_release(struct client *client)
{
	for (struct link *link; (link = list_shift(&client->live));)
		job_free(&client->jobs, CONTAINER_OF(link, struct job, live));
	pool_release(&client->jobs);
	buffer_release(&client->last_session);
}

static bool check_order(const struct client *client,
			const struct request_record *record, bool first,
			struct error *error)
{
	if (!request_record_check_turn(record, first, error))
		return false;
	if (record->warmup != client->last_warmup &&
	    (record->warmup || !first)) {
		error_key(error, "warmup",
			  "the warm-up must be whole sessions at the start of "
			  "the run");
		return error_hint(error, "move its lines before all others");
	}
	if (record->arrival_ns != UNSET &&
	    record->arrival_ns < client->last_arrival_ns) {
		error_key(error, "arrival_ms",
			  "is earlier than the previous arrival, %.15g",
			  ms_from_ns(client->last_arrival_ns));
		return error_hint(error, "aisim-trace --import sorts requests");
	}
	if (first && record->arrival_ns == UNSET && !record->warmup &&
	    client->slots.untimed == UNSET) {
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

	counts->warmup_requests += record->warmup;
	counts->image_requests += record->images.count && !record->warmup;
	counts->surplus_id_requests +=
		record->hash_ids.count &&
		(int64_t)record->hash_ids.count >
			divide_up(record->input_tokens, block_size);
}

static bool read_job(struct client *client, struct job **job,
		     struct error *error)
{
	const struct request_record *record = NULL;
	struct label last_session = { client->last_session.data,
				      client->last_session.length };

	*job = NULL;
	if (!client->exhausted &&
	    !client->source.next(client->source.context, &record, error))
		return false;
	client->exhausted = !record;
	if (!record)
		return true;

	bool first = !record->session_id.length ||
		     !label_equal(record->session_id, last_session);

	if (!check_order(client, record, first, error)) {
		client->source.locate(client->source.context, error);
		return false;
	}
	count_record(&client->counts, record);
	*job = job_new(&client->jobs, record, client->position++,
		       client->vision, &client->serial);
	(*job)->turn = client->last_turn = first ? 0 : client->last_turn + 1;
	list_append(&client->live, &(*job)->live);
	client->last_arrival_ns =
		max64(client->last_arrival_ns, record->arrival_ns);
	client->last_warmup = record->warmup;
	client->last_session.length = 0;
	buffer_add(&client->last_session, record->session_id.json,
		   record->session_id.length);
	return true;
}

/* Reads the next session, all of it, into client->next. */
static bool read_session(struct client *client, struct error *error)
{
	client->next = client->lookahead;
	client->lookahead = NULL;
	if (!client->next && !read_job(client, &client->next, error))
		return false;
	for (struct job *last = client->next; last && last->session_id.length;
	     last = last->next_turn) {
		struct job *job;

		if (!read_job(client, &job, error))
			return false;
		if (job && job->turn)
			last->next_turn = job;
		else
			client->lookahead = job;
	}
	return true;
}

static void send_at(struct client *client, struct job *job, int64_t at_ns)
{
	clock_set(client->clock, &job->timer, at_ns, TIMER_ARRIVAL,
		  job->position);
}

static void send_next(struct client *client)
{
	struct job *job = client->next;

	if (!job || timer_is_set(&job->timer) || job->warmup != client->warming)
		return;

	int64_t slots = job->arrival_ns == UNSET ? client->slots.untimed
						 : client->slots.timed;

	if (slots == UNSET || client->active < slots)
		send_at(client, job,
			max64(job->arrival_ns, client->clock->now_ns));
}

bool client_start(struct client *client, struct error *error)
{
	if (!read_session(client, error))
		return false;
	client->warming = client->next && client->next->warmup;
	send_next(client);
	return true;
}

void client_measure(struct client *client)
{
	client->warming = false;
	send_next(client);
}

bool client_arrived(struct client *client, struct job *job, struct error *error)
{
	int64_t now_ns = client->clock->now_ns;

	job->visit.request.at.arrival_ns = now_ns;
	if (job->turn)
		return true;
	if (job->arrival_ns != UNSET) {
		client->counts.timed_arrivals++;
		client->counts.held_share =
			now_ns ? (double)(now_ns - job->arrival_ns) /
					 (double)now_ns
			       : 0;
	}
	client->active++;
	if (!read_session(client, error))
		return false;
	send_next(client);
	return true;
}

static void leave(struct client *client, struct job *job)
{
	clock_unset(client->clock, &job->timer);
	list_remove(&job->live);
	if (job->next_turn && job->next_turn->extends)
		job_extend(job->next_turn, job);
}

void client_ended(struct client *client, struct job *job)
{
	leave(client, job);
	if (job->next_turn) {
		send_at(client, job->next_turn,
			client->clock->now_ns + job->next_turn->delay_ns);
		return;
	}
	client->active--;
	send_next(client);
}

bool client_take(struct client *client, struct job **job, struct error *error)
{
	/* The last live job may be a lookahead, with its later turns unread. */
	if (client->live.next == client->live.previous &&
	    !read_session(client, error))
		return false;
	*job = list_empty(&client->live)
		       ? NULL
		       : CONTAINER_OF(client->live.next, struct job, live);
	if (*job)
		leave(client, *job);
	return true;
}
