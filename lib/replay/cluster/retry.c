#include "replay/cluster/retry.h"

/* The defaults of SGLang's router, without their jitter. */
static const int64_t first_backoff_ns = 50 * NS_PER_MS;
static const int64_t longest_backoff_ns = 30000 * NS_PER_MS;

static struct retry *retry_of(struct job *job)
{
	if (!job->retry) {
		job->retry = xmalloc(sizeof(*job->retry));
		*job->retry = (struct retry){ .job = job,
					      .sent_ns = UNSET,
					      .backoff_ns = first_backoff_ns };
	}
	return job->retry;
}

void retry_free(struct retry *retry)
{
	if (retry)
		free(retry->culprits.items);
	free(retry);
}

/* Keeps the job's result so far, less its list of admissions. */
static void keep_delivered(struct retry *retry)
{
	struct admissions history = { 0 };
	struct result_record result;

	job_result(retry->job, UNSET, &history, &result);
	free(history.items);
	result.admissions.items = NULL;
	result.admissions.count = 0;
	result.admission_count = result.readmission_count = UNSET;
	retry->delivered = result;
}

void retry_prepare(struct job *job, struct replica *culprit,
		   uint64_t content_id, struct clock *clock)
{
	struct retry *retry = retry_of(job);
	int64_t wait_ns = 0;

	if (job->visit.request.outputs) {
		keep_delivered(retry);
	} else {
		wait_ns = retry->backoff_ns;
		retry->backoff_ns = min64(wait_ns * 3 / 2, longest_backoff_ns);
	}
	if (culprit)
		VECTOR_PUSH(retry->culprits,
			    (struct culprit){ .replica = culprit });
	retry->count++;
	job_start_over(job, content_id);
	clock_set(clock, &retry->timer, clock->now_ns + wait_ns, TIMER_RETRY,
		  job->position);
}

void retry_hide_culprits(struct retry *retry, struct roster *roster)
{
	for (size_t i = retry->culprits.count; i--;) {
		struct culprit *culprit = &retry->culprits.items[i];
		struct replica *replica = culprit->replica;

		culprit->hidden = replica->available &&
				  roster->roles[replica->role].available > 1;
		if (culprit->hidden)
			roster_set_available(roster, replica, false);
	}
}

void retry_show_culprits(struct retry *retry, struct roster *roster)
{
	for (size_t i = 0; i < retry->culprits.count; i++)
		if (retry->culprits.items[i].hidden)
			roster_set_available(
				roster, retry->culprits.items[i].replica, true);
}

void retry_count_gap(const struct retry *retry, struct histogram *gaps)
{
	const struct request *request = &retry->job->visit.request;

	if (retry->delivered.output_length && request->outputs)
		histogram_add(gaps,
			      request->at.first_token_ns -
				      retry->delivered.last_token_ns,
			      1);
}

/* Appends the tokens of a later attempt to a reply that has some. */
static void append_tokens(struct result_record *reply,
			  const struct result_record *later)
{
	int64_t gap_ns = later->at.first_token_ns - reply->last_token_ns;

	if (reply->output_length == 1)
		reply->ttst_ns = gap_ns;
	reply->longest_gap_ns = max64(
		gap_ns, max64(reply->longest_gap_ns, later->longest_gap_ns));
	reply->output_length += later->output_length;
	reply->last_token_ns = later->last_token_ns;
	reply->latency_ns = later->latency_ns;
	reply->tpot_ns = result_mean_gap_ns(reply);
}

void retry_join_results(const struct retry *retry, struct result_record *result)
{
	result->retried_ns = retry->sent_ns;
	if (retry->delivered.output_length) {
		struct result_record last = *result;

		*result = retry->delivered;
		result->status = last.status;
		result->reason = last.reason;
		result->terminal_ns = last.terminal_ns;
		result->play_status = last.play_status;
		result->play_latency_ns = last.play_latency_ns;
		if (last.output_length) {
			append_tokens(result, &last);
			result->worker = last.worker;
			result->route_overlap = last.route_overlap;
		}
	}
	result->retries = retry->count;
}
