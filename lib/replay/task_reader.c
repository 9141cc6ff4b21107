#include "replay/task_reader.h"

void task_reader_init(struct task_reader *reader, struct request_source source,
		      struct slots slots, const struct vision_spec *vision)
{
	*reader = (struct task_reader){ .source = source,
					.slots = slots,
					.vision = vision,
					.last_warmup = true };
	list_init(&reader->live);
}

void task_reader_release(struct task_reader *reader)
{
	for (struct link *link; (link = list_shift(&reader->live));)
		job_free(CONTAINER_OF(link, struct job, live));
	job_pool_release(&reader->jobs);
	play_linker_release(&reader->linker);
}

/* Makes reader->lookahead the next line, or NULL at the end. */
static bool peek(struct task_reader *reader, struct error *error)
{
	if (reader->lookahead || reader->exhausted)
		return true;
	if (!reader->source.next(reader->source.context, &reader->lookahead,
				 error))
		return false;
	reader->exhausted = !reader->lookahead;
	return true;
}

/* Checks that a line may follow the last. first says that it starts a task. */
static inline bool check_line(const struct task_reader *reader, bool first,
			      struct error *error)
{
	const struct request_record *record = reader->lookahead;

	if (!request_record_check_turn(record, first, error))
		return request_source_blame(&reader->source, error);
	if (record->warmup != reader->last_warmup &&
	    (record->warmup || !first)) {
		error_key(error, "warmup",
			  "the warm-up must be whole sessions at the start of "
			  "the run");
		error_hint(error, "move its lines before all others");
		return request_source_blame(&reader->source, error);
	}
	return true;
}

/* Checks that a task does not start before the last, and notes its start. */
static bool note_start(struct task_reader *reader, int64_t arrival_ns,
		       struct error *error)
{
	if (arrival_ns == UNSET)
		return true;
	if (arrival_ns < reader->last_arrival_ns) {
		error_key(error, "arrival_ms",
			  "is earlier than the previous arrival, %.15g",
			  ms_from_ns(reader->last_arrival_ns));
		return error_hint(error, "aisim-trace --import sorts requests");
	}
	reader->last_arrival_ns = arrival_ns;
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

static void count_images(struct client_counts *counts, const struct job *job)
{
	const struct prompt *prompt = job->visit.request.prompt;

	if (job->warmup || !prompt || !prompt->images)
		return;

	struct prompt_media media = prompt_media(prompt);

	counts->images += media.images;
	counts->clips += media.clips;
	counts->clip_frames += media.frames;
}

/* Makes a live job of the lookahead, which is then used up. */
static inline struct job *take_job(struct task_reader *reader)
{
	const struct request_record *record = reader->lookahead;
	struct job *job = job_new(&reader->jobs, record, reader->position++,
				  reader->vision, &reader->serial);

	count_record(&reader->counts, record);
	count_images(&reader->counts, job);
	list_append(&reader->live, &job->live);
	reader->last_warmup = record->warmup;
	reader->lookahead = NULL;
	return job;
}

/* Reads the later turns of the session that the job starts. */
static bool read_turns(struct task_reader *reader, struct job *last,
		       struct error *error)
{
	while (peek(reader, error)) {
		const struct request_record *record = reader->lookahead;

		if (!record || record->play_id.length ||
		    !label_equal(record->session_id, last->session_id))
			return true;
		if (!check_line(reader, false, error))
			return false;

		struct job *job = take_job(reader);

		job->turn = last->turn + 1;
		job_wait_for(job, last, WAIT_TURN, max64(record->delay_ns, 0));
		last = job;
	}
	return false;
}

/* Reads a session. A single request counts as a session of one turn. */
static bool read_session(struct task_reader *reader, struct job **opener,
			 struct error *error)
{
	const struct request_record *record = reader->lookahead;

	if (!note_start(reader, record->arrival_ns, error))
		return request_source_blame(&reader->source, error);
	if (record->arrival_ns == UNSET && !record->warmup &&
	    reader->slots.untimed == UNSET) {
		error_key(error, "arrival_ms",
			  "missing, and the run has no concurrency");
		error_hint(error, "add it, or start with a line "
				  "{\"type\":\"workload\",\"concurrency\":8}");
		return request_source_blame(&reader->source, error);
	}
	*opener = take_job(reader);
	return !(*opener)->session_id.length ||
	       read_turns(reader, *opener, error);
}

/* Reads every line of the play that the lookahead starts. */
static bool read_play_lines(struct task_reader *reader, struct play *play,
			    struct error *error)
{
	for (struct job *last = NULL;;) {
		const struct request_record *record = reader->lookahead;
		struct job *job = take_job(reader);

		play_add(play, job);
		play_linker_add(&reader->linker, job, record, &reader->source);
		if (last && (record->extends || record->delay_ns != UNSET))
			job_wait_for(job, last, WAIT_TURN,
				     max64(record->delay_ns, 0));
		last = job;
		if (!peek(reader, error))
			return false;
		if (!reader->lookahead ||
		    !label_equal(reader->lookahead->play_id, play->id))
			return true;
		if (!check_line(reader, false, error))
			return false;
	}
}

static bool read_play(struct task_reader *reader, struct job **opener,
		      struct error *error)
{
	struct play *play = play_new(reader->lookahead->play_id);

	play_linker_reset(&reader->linker);
	if (!read_play_lines(reader, play, error) ||
	    !play_linker_link(&reader->linker, error))
		return false;
	*opener = play_opener(play);
	return waits_for_lane(&reader->slots, *opener) ||
	       note_start(reader, (*opener)->arrival_ns, error) ||
	       play_linker_blame(&reader->linker, *opener, error);
}

bool task_reader_next(struct task_reader *reader, struct job **opener,
		      struct error *error)
{
	*opener = NULL;
	if (!peek(reader, error))
		return false;
	if (!reader->lookahead)
		return true;
	if (!check_line(reader, true, error))
		return false;
	if (reader->lookahead->play_id.length)
		return read_play(reader, opener, error);
	return read_session(reader, opener, error);
}
