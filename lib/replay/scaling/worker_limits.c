#include "replay/scaling/worker_limits.h"

#include "record/engine_rules.h"

/* What is priced. Its rows are the requests that decode on each rank. */
struct subject {
	const struct worker_spec *worker;
	const struct autoscaler_spec *planner;
	struct mean_request request;
	bool prefills_too; /* the prompts take their time from the decoding */
};

static double pass_ms(const struct worker_spec *worker, const struct step *step)
{
	if (worker->speculation)
		return speculation_even_step_ms(worker->speculation,
						&worker->cost, step,
						worker->ranks);
	return cost_even_step_ms(&worker->cost, step, worker->ranks);
}

static struct step decode_step(const struct subject *subject, int64_t rows)
{
	const struct speculation_spec *speculation =
		subject->worker->speculation;
	double context = subject->request.prompt + subject->request.output / 2;
	struct step step = { .decode_rows = rows,
			     .decode_keys = rows * round_whole(context),
			     .sampled_rows = rows };

	if (speculation && rows) {
		int64_t drafts = speculation_drafts(speculation, rows);

		step_set_drafts(&step, speculation_width(speculation, drafts),
				drafts);
	}
	return step;
}

/* Returns the time that one prompt takes from the decoding of these rows. */
static double prompt_ms(const struct subject *subject, int64_t rows)
{
	const struct worker_spec *worker = subject->worker;
	const struct mean_request *request = &subject->request;
	double tokens = fmax(1, request->prompt - request->reused);
	double chunks =
		ceil(tokens / (double)worker->scheduler.max_batched_tokens);
	double chunk = tokens / chunks;
	struct step step = { 0 };
	double shared_ms = 0;

	if (rows && mixes_prefill_and_decode(worker)) {
		step = decode_step(subject, rows);
		shared_ms = pass_ms(worker, &step);
	}
	/* The middle chunk stands for them all. */
	step_add_chunk(&step,
		       round_whole(request->reused + (tokens - chunk) / 2),
		       round_whole(chunk));
	step.sampled_rows++;
	return chunks * fmax(0, pass_ms(worker, &step) - shared_ms);
}

/* Returns the mean gap between a request's tokens among this many rows. */
static double gap_ms(const struct subject *subject, int64_t rows)
{
	const struct worker_spec *worker = subject->worker;
	const struct speculation_spec *speculation = worker->speculation;
	struct step step = decode_step(subject, rows);
	double ms = pass_ms(worker, &step);

	if (speculation)
		ms /= speculation_length(speculation,
					 speculation_drafts(speculation, rows));
	if (subject->prefills_too)
		ms += (double)rows / subject->request.output *
		      prompt_ms(subject, rows);
	return ms;
}

static bool meets_targets(const struct subject *subject, int64_t rows)
{
	double gap = gap_ms(subject, rows);

	if (subject->prefills_too &&
	    gap + prompt_ms(subject, rows) > subject->planner->ttft_ms)
		return false;
	return gap <= subject->planner->itl_ms;
}

/* Returns the most rows of a pass that fit and meet the targets, or 1. */
static int64_t most_rows(const struct subject *subject)
{
	const struct worker_spec *worker = subject->worker;
	double held = kv_requests_held(
		&worker->kv,
		subject->request.prompt + subject->request.output / 2, 0);
	int64_t low = 1;
	int64_t high =
		(int64_t)fmin(held, (double)rank_sequence_limit(worker)) /
		worker->pipeline;

	while (low < high) {
		int64_t middle = (low + high + 1) / 2;

		if (meets_targets(subject, middle))
			low = middle;
		else
			high = middle - 1;
	}
	return low;
}

/* Each rank, and each of its pipeline stages, has a pass of its own. */
static double passes_at_once(const struct worker_spec *worker)
{
	return (double)(worker->ranks * worker->pipeline);
}

/* given is the user's figure for tokens a second, or UNSET. */
static double prefill_seconds(const struct subject *subject, double given)
{
	if (given != UNSET)
		return subject->request.prompt / given;
	return prompt_ms(subject, 0) / 1000 / passes_at_once(subject->worker);
}

static double decode_seconds(const struct subject *subject, int64_t rows,
			     double given)
{
	if (given != UNSET)
		return subject->request.output / given;
	return subject->request.output * gap_ms(subject, rows) / 1000 /
	       ((double)rows * passes_at_once(subject->worker));
}

struct worker_limits worker_limits(const struct engine_spec *engine,
				   enum role_kind role,
				   struct mean_request request)
{
	const struct scaling_spec *spec = engine->autoscaler->roles[role];
	bool is_priced = spec->prefill_tokens_per_second == UNSET &&
			 spec->decode_tokens_per_second == UNSET;
	struct subject subject = {
		.worker = engine->workers[role],
		.planner = engine->autoscaler,
		.request = request,
		.prefills_too = role == ROLE_AGGREGATED && is_priced,
	};
	struct worker_limits limits = { .queued = INFINITY,
					.concurrent = INFINITY };

	if (role != ROLE_DECODE) {
		double seconds = prefill_seconds(
			&subject, spec->prefill_tokens_per_second);

		limits.queued =
			fmax(0, subject.planner->ttft_ms / 1000 / seconds - 1);
		if (!subject.prefills_too)
			limits.request_seconds = seconds;
	}
	if (role != ROLE_PREFILL) {
		int64_t rows = most_rows(&subject);

		limits.concurrent =
			(double)rows * passes_at_once(subject.worker);
		limits.request_seconds += decode_seconds(
			&subject, rows, spec->decode_tokens_per_second);
	}
	return limits;
}
