#include "cluster/job.h"

static void keep_labels(struct job *job, const struct request_record *record)
{
	struct buffer text = { 0 };

	buffer_add(&text, record->request_id.json, record->request_id.length);
	buffer_add(&text, record->session_id.json, record->session_id.length);
	job->labels = text.data;
	job->request_id =
		(struct label){ text.data, record->request_id.length };
	job->session_id = (struct label){ text.data + record->request_id.length,
					  record->session_id.length };
}

struct job *job_new(struct pool *pool, const struct request_record *record,
		    int64_t position, const struct vision_spec *vision,
		    uint64_t *serial)
{
	struct job *job = pool_take(pool, sizeof(*job));
	bool no_tower = record->images.count && !vision;

	*job = (struct job){
		.position = position,
		.id = record->id == UNSET ? position : record->id,
		.arrival_ns = record->arrival_ns,
		.delay_ns = max64(record->delay_ns, 0),
		.cancel_ns = record->cancel_ns,
		.text_tokens = record->input_tokens,
		.requested_outputs = record->output_tokens,
		.extends = record->extends,
		.warmup = record->warmup,
	};
	if (record->request_id.length || record->session_id.length)
		keep_labels(job, record);
	request_init(&job->request,
		     no_tower ? NULL
			      : prompt_new(record,
					   vision ? &vision->geometry : NULL,
					   serial),
		     record->output_tokens);
	if (!job->request.prompt)
		job->request.outcome =
			no_tower ? OUTCOME_NO_TOWER : OUTCOME_IMAGE_SHAPE;
	return job;
}

void job_free(struct pool *pool, struct job *job)
{
	request_release(&job->request);
	free(job->labels);
	pool_give(pool, job);
}

void job_extend(struct job *job, const struct job *earlier)
{
	struct prompt *added = job->request.prompt;

	if (!added)
		return;
	if (earlier->request.prompt) {
		job->request.prompt =
			prompt_extend(earlier->request.prompt,
				      earlier->request.outputs, added);
	} else { /* the image that was refused is in this prompt too */
		job->request.prompt = NULL;
		job->request.outcome = earlier->request.outcome;
	}
	prompt_release(added);
}

static void add_latencies(const struct request *request,
			  struct result_record *result)
{
	int64_t first_ns = request->at.first_token_ns;
	int64_t gaps = request->outputs - 1;

	result->last_token_ns = request->last_token_ns;
	result->ttft_ns = first_ns - request->at.arrival_ns;
	result->latency_ns = request->last_token_ns - request->at.arrival_ns;
	if (gaps > 0) {
		result->ttst_ns = request->second_token_ns - first_ns;
		result->tpot_ns =
			(request->last_token_ns - first_ns + gaps / 2) / gaps;
	}
}

static void add_admissions(const struct request *request,
			   struct result_record *result)
{
	result->first_admit_ns = request->at.selected_ns;
	result->reused_tokens = request->reused_tokens;
	result->first_reused_tokens = request->first_reused_tokens;
	if (!request->admissions.count)
		return;
	result->admissions.items = request->admissions.items;
	result->admissions.count = request->admissions.count;
	result->admission_count = (int64_t)request->admissions.count;
	result->readmission_count = result->admission_count - 1;
}

void job_result(const struct job *job, int64_t end_ns, int64_t worker,
		struct result_record *result)
{
	const struct request *request = &job->request;

	flat_clear(&result_table, result);
	result->id = job->id;
	result->request_id = job->request_id;
	result->session_id = job->session_id;
	result->turn_index = job->session_id.length ? job->turn : UNSET;
	result->status = (int)outcome_texts[request->outcome].status;
	result->reason = outcome_texts[request->outcome].reason;
	result->worker = worker;
	result->at = request->at;
	result->terminal_ns = end_ns;
	result->input_length =
		request->prompt ? request->prompt->tokens : job->text_tokens;
	result->requested_output_length = job->requested_outputs;
	result->output_length = request->outputs;
	add_admissions(request, result);
	if (request->outputs)
		add_latencies(request, result);
}
