#include "replay/cluster/job.h"

#include "replay/cluster/retry.h"
#include "replay/rank/offload_state.h"

/* Copies the record's two ids, which live only until the next line is read. */
static void keep_labels(struct job *job, const struct request_record *record)
{
	struct buffer text = { 0 };

	buffer_add(&text, record->request_id.json, record->request_id.length);
	buffer_add(&text, record->session_id.json, record->session_id.length);
	job->labels = text.data;
	job->request_id = (struct label){
		.json = text.data,
		.length = record->request_id.length,
	};
	job->session_id = (struct label){
		.json = text.data + record->request_id.length,
		.length = record->session_id.length,
	};
}

/* Returns why the model cannot take one of a request's images. */
static enum outcome refusal_of(const struct request_record *record,
			       const struct image_geometry *geometry)
{
	const struct image_record *image = record->images.items;
	struct image_shape shape;

	if (!geometry)
		return OUTCOME_NO_TOWER;
	while (image_record_shape(image, geometry, &shape))
		image++;
	if (!image_is_clip(image))
		return OUTCOME_IMAGE_SHAPE;
	return geometry->clip ? OUTCOME_CLIP_SHAPE : OUTCOME_NO_VIDEO;
}

static bool is_within(int64_t count, int64_t limit)
{
	return limit == UNSET || count <= limit;
}

/* Takes its prompt from a job that has more images or clips than allowed. */
static void limit_images(struct job *job, const struct vision_spec *vision)
{
	struct request *request = &job->visit.request;

	if (!vision || !request->prompt || !request->prompt->images)
		return;

	struct prompt_media media = prompt_media(request->prompt);

	if (is_within(media.images, vision->max_images) &&
	    is_within(media.clips, vision->max_clips))
		return;
	prompt_release(request->prompt);
	request->prompt = NULL;
	request->outcome = OUTCOME_MANY_IMAGES;
}

struct job *job_new(struct job_pool *pool, const struct request_record *record,
		    int64_t position, const struct vision_spec *vision,
		    uint64_t *serial)
{
	struct job *job = pool_take(&pool->jobs, sizeof(*job));
	const struct image_geometry *geometry =
		vision ? &vision->geometry : NULL;
	bool no_tower = record->images.count && !vision;
	struct prompt *prompt = NULL;

	*job = (struct job){
		.visit.job = job,
		.encoded_ns = UNSET,
		.position = position,
		.id = record->id == UNSET ? position : record->id,
		.arrival_ns = record->arrival_ns,
		.cancel_ns = record->cancel_ns,
		.text_tokens = record->input_tokens,
		.requested_outputs = record->output_tokens,
		.extends = record->extends,
		.warmup = record->warmup,
		.pool = pool,
	};
	if (record->request_id.length || record->session_id.length)
		keep_labels(job, record);
	if (!no_tower)
		prompt = prompt_new(record, geometry, serial);
	request_init(&job->visit.request, prompt, record->output_tokens);
	if (!prompt)
		job->visit.request.outcome = refusal_of(record, geometry);
	limit_images(job, vision);
	return job;
}

static void release_visits(struct job *job)
{
	request_release(&job->visit.request);
	if (!job->handoff)
		return;
	request_release(&job->handoff->visit.request);
	pool_give(&job->pool->handoffs, job->handoff);
}

void job_start_over(struct job *job, uint64_t content_id)
{
	struct request *request = &job->visit.request;
	struct prompt *prompt =
		prompt_resume(request->prompt, request->outputs, content_id);
	int64_t outputs_left = request->output_target - request->outputs;
	int64_t arrival_ns = request->at.arrival_ns;

	release_visits(job);
	job->handoff = NULL;
	job->visit = (struct visit){ .job = job };
	request_init(request, prompt, outputs_left);
	request->at.arrival_ns = arrival_ns;
}

void job_free(struct job *job)
{
	release_visits(job);
	retry_free(job->retry);
	free(job->labels);
	while (job->successors) {
		struct successor *successor = job->successors;

		job->successors = successor->next;
		if (successor != &job->next_turn)
			free(successor);
	}
	if (job->play)
		play_drop_job(job->play);
	pool_give(&job->pool->jobs, job);
}

void job_pool_release(struct job_pool *pool)
{
	pool_release(&pool->jobs);
	pool_release(&pool->handoffs);
}

void job_wait_for(struct job *job, struct job *other, enum wait wait,
		  int64_t delay_ns)
{
	struct successor *successor = &other->next_turn;

	if (wait != WAIT_TURN)
		successor = xmalloc(sizeof(*successor));
	*successor = (struct successor){ .job = job,
					 .wait = wait,
					 .delay_ns = delay_ns,
					 .next = other->successors };
	other->successors = successor;
	job->unmet++;
}

void job_extend(struct job *job, const struct job *earlier,
		const struct vision_spec *vision)
{
	struct prompt *added = job->visit.request.prompt;

	if (!added)
		return;
	if (earlier->visit.request.prompt) {
		job->visit.request.prompt =
			prompt_extend(earlier->visit.request.prompt,
				      earlier->visit.request.outputs, added);
	} else { /* the image that was refused is in this prompt too */
		job->visit.request.prompt = NULL;
		job->visit.request.outcome = earlier->visit.request.outcome;
	}
	prompt_release(added);
	limit_images(job, vision);
}

void job_split(struct job *job, const struct transfer_spec *transfer)
{
	struct request *request = &job->visit.request;

	job->handoff = pool_take(&job->pool->handoffs, sizeof(*job->handoff));
	*job->handoff =
		(struct handoff){ .visit.job = job, .arrived_ns = UNSET };
	/* The engines ask a prefill worker for one token. */
	request_init(&job->handoff->visit.request,
		     prompt_retain(request->prompt), 1);
	request->awaits_kv = true;
	request->awaits_token = transfer->first_token == FIRST_TOKEN_PREFILL;
}

static void add_latencies(const struct request *request,
			  struct result_record *result)
{
	int64_t first_ns = request->at.first_token_ns;

	result->last_token_ns = request->last_token_ns;
	result->ttft_ns = first_ns - request->at.arrival_ns;
	result->latency_ns = request->last_token_ns - request->at.arrival_ns;
	if (request->outputs > 1) {
		result->ttst_ns = request->second_token_ns - first_ns;
		result->longest_gap_ns = request->longest_gap_ns;
		result->tpot_ns = result_mean_gap_ns(result);
	}
}

/* Lists every admission, but only for a request that was admitted again. */
static void add_history(const struct job *job, struct admissions *history,
			struct result_record *result)
{
	const struct request *prefill =
		job->handoff ? &job->handoff->visit.request : NULL;
	size_t again = job->visit.request.readmissions.count;

	if (prefill)
		again += prefill->readmissions.count;
	if (!again)
		return;
	history->count = 0;
	if (prefill)
		request_history(prefill, ROLE_PREFILL, history);
	request_history(&job->visit.request,
			prefill ? ROLE_DECODE : ROLE_AGGREGATED, history);
	result->admissions.items = history->items;
	result->admissions.count = history->count;
	result->admission_count = (int64_t)history->count;
	result->readmission_count = (int64_t)again;
}

/* Fills in what is known from the visit that computed the prompt. */
static void add_prefill(const struct visit *visit, struct result_record *result)
{
	const struct request *request = &visit->request;

	result->at = request->at;
	result->first_admit_ns = request->at.selected_ns;
	result->reused_tokens = request->reused_tokens;
	result->first_reused_tokens = request->first_reused_tokens;
	if (request->offload)
		offload_describe(request, result);
	if (visit->worker && visit->worker->spec->tokenization)
		result->tokenized_ns = request->at.frontend_ready_ns;
}

static void add_handoff(const struct job *job, struct result_record *result)
{
	const struct handoff *handoff = job->handoff;
	const struct request *decode = &job->visit.request;

	add_prefill(&handoff->visit, result);
	result->at.arrival_ns = decode->at.arrival_ns;
	result->at.first_token_ns = decode->at.first_token_ns;
	if (handoff->visit.worker) {
		result->prefill_worker = handoff->visit.worker->index;
		result->prefill_route_overlap = handoff->visit.overlap;
	}
	result->decode_reused_tokens = decode->reused_tokens;
	result->handoff = (struct handoff_stamps){
		.prefill_admit_ns = result->at.selected_ns,
		.source_held_ns = result->at.prefill_complete_ns,
		.destination_reserved_ns = decode->at.selected_ns,
		.destination_activated_ns = handoff->arrived_ns,
		.decode_admit_ns = decode->first_row_ns,
		.source_released_ns = handoff->arrived_ns,
	};
}

void job_result(const struct job *job, int64_t end_ns,
		struct admissions *history, struct result_record *result)
{
	const struct request *request = &job->visit.request;

	flat_clear(&result_table, result);
	result->id = job->id;
	result->request_id = job->request_id;
	result->session_id = job->session_id;
	if (job->session_id.length || job->play)
		result->turn_index = job->turn;
	if (job->play)
		play_describe(job->play, result);
	result->status = (int)outcome_texts[request->outcome].status;
	result->reason = outcome_texts[request->outcome].reason;
	if (job->visit.worker) {
		result->worker = job->visit.worker->index;
		result->route_overlap = job->visit.overlap;
	}
	result->encoder_ready_ns = job->encoded_ns;
	result->terminal_ns = end_ns;
	result->input_length =
		request->prompt ? request->prompt->tokens : job->text_tokens;
	result->requested_output_length = job->requested_outputs;
	result->output_length = request->outputs;
	if (job->handoff)
		add_handoff(job, result);
	else
		add_prefill(&job->visit, result);
	add_history(job, history, result);
	if (request->outputs)
		add_latencies(request, result);
	if (job->retry)
		retry_join_results(job->retry, result);
}
