#include "replay/scaling/peaks.h"

enum {
	BINS = 4096,
	UNTIMED_REQUESTS = 5000, /* that an excerpt takes */

	/* A peak lasts this part of the run, within these bounds. */
	PEAKS_IN_RUN = 50,
	PEAK_SECONDS_MIN = 60,
	PEAK_SECONDS_MAX = 300,

	/* The margin on each side of it is at least so many of each. */
	MARGIN_TASKS = 3,
	MARGIN_BOUNDS = 10,

	/* These guess at when a later turn is sent, and at an image's size. */
	USUAL_GAP_MS = 30,
	USUAL_IMAGE_TOKENS = 1000
};

enum work {
	WORK_PROMPT,
	WORK_OUTPUT,
	WORKS
};

/* It follows the lines of a workload, to know which task each belongs to. */
struct task_follower {
	bool plays_are_untimed;
	bool in_play;
	struct buffer name; /* of the present session or play */
	int64_t start_ns;   /* of the present task; UNSET if it has no time */
};

struct bin {
	int64_t requests;
	double tokens[WORKS];
};

struct load_tally {
	struct task_follower task;
	int64_t limit_ns;
	int64_t reply_ns; /* when the last line may be answered */
	int64_t tasks;	  /* that have a time */
	double task_ns;	  /* how long they may last, in all */

	/* Bin i starts at origin_ns + i * bin_ns. The first `used` count. */
	int64_t origin_ns, bin_ns;
	size_t used;
	struct bin bins[BINS];
};

/* Takes the next line, and returns whether it starts a task. */
static bool follow(struct task_follower *task,
		   const struct request_record *request)
{
	bool in_play = request->play_id.length > 0;
	struct label name = in_play ? request->play_id : request->session_id;
	struct label present = { .json = task->name.data,
				 .length = task->name.length };

	if (name.length && in_play == task->in_play &&
	    label_equal(name, present))
		return false;
	task->in_play = in_play;
	task->name.length = 0;
	buffer_add(&task->name, name.json, name.length);
	task->start_ns = request->arrival_ns;
	if (in_play && task->plays_are_untimed)
		task->start_ns = UNSET;
	return true;
}

struct load_tally *load_tally_new(bool plays_are_untimed, int64_t limit_ns)
{
	struct load_tally *tally = xcalloc(1, sizeof(*tally));

	tally->task.plays_are_untimed = plays_are_untimed;
	tally->limit_ns = limit_ns == UNSET ? TIME_MAX_NS : limit_ns;
	tally->bin_ns = NS_PER_SECOND;
	return tally;
}

void load_tally_free(struct load_tally *tally)
{
	buffer_release(&tally->task.name);
	free(tally);
}

static void bin_add(struct bin *sum, const struct bin *bin)
{
	sum->requests += bin->requests;
	for (size_t work = 0; work < WORKS; work++)
		sum->tokens[work] += bin->tokens[work];
}

/* Joins the bins in pairs. */
static void widen_bins(struct load_tally *tally)
{
	for (size_t i = 1; i < tally->used; i++) {
		bin_add(&tally->bins[i / 2], &tally->bins[i]);
		tally->bins[i] = (struct bin){ 0 };
	}
	tally->used = (tally->used + 1) / 2;
	tally->bin_ns *= 2;
}

static struct bin *bin_at(struct load_tally *tally, int64_t at_ns)
{
	int64_t since_ns = max64(0, at_ns - tally->origin_ns);

	while (since_ns / tally->bin_ns >= BINS)
		widen_bins(tally);

	size_t index = (size_t)(since_ns / tally->bin_ns);

	if (index >= tally->used)
		tally->used = index + 1;
	return &tally->bins[index];
}

static struct bin work_of(const struct request_record *request)
{
	double images = (double)request->images.count;

	return (struct bin){
		.requests = 1,
		.tokens[WORK_PROMPT] = (double)max64(0, request->input_tokens) +
				       images * USUAL_IMAGE_TOKENS,
		.tokens[WORK_OUTPUT] = (double)request->output_tokens,
	};
}

void load_tally_add(struct load_tally *tally,
		    const struct request_record *request)
{
	bool starts_task = follow(&tally->task, request);

	if (tally->task.start_ns == UNSET ||
	    tally->task.start_ns > tally->limit_ns)
		return;
	if (starts_task) {
		tally->reply_ns = tally->task.start_ns;
		if (!tally->tasks++)
			tally->origin_ns = tally->task.start_ns;
	}

	int64_t free_ns = tally->reply_ns;
	int64_t sent_ns = min64(max64(request->arrival_ns,
				      free_ns + max64(0, request->delay_ns)),
				TIME_MAX_NS);
	struct bin work = work_of(request);

	if (sent_ns <= tally->limit_ns)
		bin_add(bin_at(tally, sent_ns), &work);
	tally->reply_ns =
		sent_ns + request->output_tokens * USUAL_GAP_MS * NS_PER_MS;
	tally->task_ns += (double)(tally->reply_ns - free_ns);
}

/* Returns how many bins a peak has. */
static size_t peak_bins(const struct load_tally *tally)
{
	double run_ns = (double)tally->used * (double)tally->bin_ns;
	double ns = clamp(run_ns / PEAKS_IN_RUN, PEAK_SECONDS_MIN * 1e9,
			  PEAK_SECONDS_MAX * 1e9);

	return (size_t)ceil(ns / (double)tally->bin_ns);
}

/* Finds the stretch with the most of some work; the first, if several tie. */
static struct load_peak busiest(const struct load_tally *tally, enum work work)
{
	size_t width = peak_bins(tally);
	struct load_peak peak = { .busiest = { .to_ns = TIME_MAX_NS } };
	double most = -1;

	for (size_t first = 0; first < tally->used; first++) {
		struct bin sum = { 0 };
		int64_t from_ns =
			tally->origin_ns + (int64_t)first * tally->bin_ns;

		for (size_t i = first; i < first + width && i < BINS; i++)
			bin_add(&sum, &tally->bins[i]);
		if (sum.tokens[work] <= most)
			continue;
		most = sum.tokens[work];
		peak.busiest_requests = sum.requests;
		peak.busiest.from_ns = from_ns;
		peak.busiest.to_ns = from_ns + (int64_t)width * tally->bin_ns;
	}
	return peak;
}

static int64_t margin_ns(const struct load_tally *tally, const struct sla *sla)
{
	double task_ns = tally->task_ns / (double)max64(1, tally->tasks);
	double bound_ns = 1e6 * fmax(sla->ttft_ms, sla->e2e_ms);

	return (int64_t)fmin(
		fmax(MARGIN_TASKS * task_ns, MARGIN_BOUNDS * bound_ns),
		(double)TIME_MAX_NS);
}

static void move_back(int64_t *time_ns, int64_t by_ns)
{
	if (*time_ns != UNSET)
		*time_ns = max64(0, *time_ns - by_ns);
}

/* Copies the warm-up, the tasks that start in a range, and some untimed. */
static bool copy_excerpt(struct load_peak *peak, struct time_span range,
			 struct task_follower *task,
			 struct request_source source, struct error *error)
{
	const struct request_record *request;
	int64_t untimed = 0;
	bool is_copied = false;

	while (source.next(source.context, &request, error)) {
		if (!request)
			return true;
		if (follow(task, request))
			is_copied = task->start_ns == UNSET
					    ? untimed < UNTIMED_REQUESTS
					    : task->start_ns >= range.from_ns;
		if (task->start_ns >= range.to_ns)
			return true;
		if (!is_copied)
			continue;

		struct request_record copy = *request;

		move_back(&copy.arrival_ns, range.from_ns);
		move_back(&copy.cancel_ns, range.from_ns);
		request_spool_add(&peak->excerpt, &copy);
		if (request->warmup)
			continue;
		peak->excerpt_requests++;
		if (task->start_ns == UNSET)
			untimed++;
	}
	return false;
}

static bool take_excerpt(struct load_peak *peak, const struct load_tally *tally,
			 struct request_spool *requests, int64_t margin,
			 struct error *error)
{
	struct time_span range = {
		.from_ns = max64(0, peak->busiest.from_ns - margin),
		.to_ns = min64(peak->busiest.to_ns + margin,
			       tally->limit_ns + 1),
	};
	struct task_follower task = { .plays_are_untimed =
					      tally->task.plays_are_untimed };
	struct spool_pass pass;
	bool ok = copy_excerpt(peak, range, &task,
			       spool_pass_open(&pass, requests), error);

	spool_pass_close(&pass);
	buffer_release(&task.name);
	peak->busiest.from_ns -= range.from_ns;
	peak->busiest.to_ns -= range.from_ns;
	if (!tally->tasks)
		peak->busiest_requests = peak->excerpt_requests;
	return ok;
}

bool peaks_find(struct peaks *peaks, const struct load_tally *tally,
		struct request_spool *requests, const struct sla *sla,
		struct error *error)
{
	*peaks = (struct peaks){ .items = { busiest(tally, WORK_PROMPT),
					    busiest(tally, WORK_OUTPUT) },
				 .count = PEAKS_MAX };

	struct time_span first = peaks->items[0].busiest;
	int64_t apart_ns =
		llabs(first.from_ns - peaks->items[1].busiest.from_ns);

	if (apart_ns < (first.to_ns - first.from_ns) / 2)
		peaks->count = 1;
	for (size_t i = 0; i < peaks->count; i++)
		if (!take_excerpt(&peaks->items[i], tally, requests,
				  margin_ns(tally, sla), error))
			return false;
	return true;
}

void peaks_release(struct peaks *peaks)
{
	for (size_t i = 0; i < peaks->count; i++)
		spool_release(&peaks->items[i].excerpt.bytes);
}
