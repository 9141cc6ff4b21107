#include "replay/cluster/timeline.h"

#include <inttypes.h>

#include "io/perfetto.h"
#include "replay/rank/kv.h"
#include "replay/rank/offload_state.h"

struct levels {
	int64_t held_tokens, cached_tokens, waiting;
};

/*
 * The tracks of one rank. Its levels may change many times in one instant, so
 * they are written only once time has moved on, and only if they differ.
 */
struct rank_view {
	struct perfetto_track passes, counters, transfers, copies;
	struct levels written, latest;
	int64_t latest_ns;
};

struct worker_view {
	struct rank_view *ranks;
	struct perfetto_track *stages;
	struct perfetto_track states;
};

struct timeline {
	struct perfetto tracks;
	int64_t runs;

	/* The other members describe the present run. */
	const struct worker *workers;
	struct worker_view *views;
	size_t worker_count;
	VECTOR(struct perfetto_track) encoders;
};

struct timeline *timeline_new(struct output *output)
{
	struct timeline *timeline = xcalloc(1, sizeof(*timeline));

	perfetto_begin(&timeline->tracks, output);
	return timeline;
}

void timeline_finish(struct timeline *timeline)
{
	perfetto_end(&timeline->tracks);
	free(timeline->encoders.items);
	free(timeline);
}

static int64_t now_of(const struct timeline *timeline)
{
	return timeline->workers->context->clock->now_ns;
}

static int64_t add_process(struct timeline *timeline, enum role_kind role,
			   int64_t index)
{
	return perfetto_add_process(&timeline->tracks,
				    "run %" PRId64 ": %s %" PRId64,
				    timeline->runs, role_names[role], index);
}

static struct worker_view view_worker(struct timeline *timeline,
				      const struct worker *worker)
{
	int64_t process =
		add_process(timeline, worker->ranks->role, worker->index);
	size_t tokenizers = worker->spec->tokenization ? 1 : 0;
	struct worker_view view = {
		.ranks = xcalloc(worker->rank_count, sizeof(struct rank_view)),
		.stages = xcalloc(worker->frontend.count,
				  sizeof(struct perfetto_track)),
		.states = perfetto_track_new(process, "state"),
	};

	for (size_t i = 0; i < worker->rank_count; i++)
		view.ranks[i] = (struct rank_view){
			.passes = perfetto_track_new(process, "rank %zu passes",
						     i),
			.counters = perfetto_track_new(process, "rank %zu", i),
			.transfers = perfetto_track_new(
				process, "rank %zu KV transfers", i),
			.copies = perfetto_track_new(process,
						     "rank %zu KV offload", i),
			.written.held_tokens = UNSET,
		};
	if (tokenizers)
		view.stages[0] = perfetto_track_new(process, "tokenizer");
	for (size_t i = tokenizers; i < worker->frontend.count; i++)
		view.stages[i] = perfetto_track_new(
			process, "frontend stage %zu", i - tokenizers);
	return view;
}

void timeline_begin_run(struct timeline *timeline, const struct worker *workers,
			size_t count, const struct encoder_spec *encoder)
{
	bool encodes = encoder && encoder->mode == ENCODER_NATIVE;

	timeline->runs++;
	timeline->workers = workers;
	timeline->worker_count = count;
	timeline->views = xcalloc(count, sizeof(struct worker_view));
	for (int64_t i = 0; encodes && i < encoder->replicas; i++)
		VECTOR_PUSH(timeline->encoders,
			    perfetto_track_new(
				    add_process(timeline, ROLE_ENCODER, i),
				    "batches"));
	for (size_t i = 0; i < count; i++) {
		timeline->views[i] = view_worker(timeline, &workers[i]);
		timeline_levels(timeline, &workers[i]);
	}
}

static void write_levels(struct timeline *timeline, struct rank_view *view)
{
	const struct levels *levels = &view->latest;

	if (memcmp(levels, &view->written, sizeof(*levels)) == 0)
		return;
	perfetto_count(&timeline->tracks, &view->counters, view->latest_ns,
		       (struct perfetto_counter[]){
			       { "kv_used_tokens", levels->held_tokens },
			       { "kv_cached_tokens", levels->cached_tokens },
			       { "waiting_requests", levels->waiting },
			       { NULL },
		       });
	view->written = *levels;
}

void timeline_end_run(struct timeline *timeline)
{
	for (size_t i = 0; i < timeline->worker_count; i++) {
		const struct worker *worker = &timeline->workers[i];
		struct worker_view *view = &timeline->views[i];

		for (size_t rank = 0; rank < worker->rank_count; rank++) {
			write_levels(timeline, &view->ranks[rank]);
			perfetto_track_release(&view->ranks[rank].passes);
			perfetto_track_release(&view->ranks[rank].transfers);
			perfetto_track_release(&view->ranks[rank].copies);
		}
		for (size_t stage = 0; stage < worker->frontend.count; stage++)
			perfetto_track_release(&view->stages[stage]);
		perfetto_track_release(&view->states);
		free(view->ranks);
		free(view->stages);
	}
	free(timeline->views);
	while (timeline->encoders.count)
		perfetto_track_release(
			&timeline->encoders.items[--timeline->encoders.count]);
}

void timeline_levels(struct timeline *timeline, const struct worker *worker)
{
	for (size_t i = 0; i < worker->rank_count; i++) {
		struct rank_view *view =
			&timeline->views[worker->order].ranks[i];
		struct kv_usage kv = { 0 };

		if (view->latest_ns < now_of(timeline))
			write_levels(timeline, view);
		kv_usage_add(&kv, &worker->ranks[i]);
		view->latest = (struct levels){
			.held_tokens = kv.held_tokens,
			.cached_tokens = kv.cached_tokens,
			.waiting = worker->ranks[i].counts[PHASE_WAITING],
		};
		view->latest_ns = now_of(timeline);
	}
}

/* Names a pass by its kinds of work. A viewer gives each name a colour. */
static const char *pass_name(const struct step *step)
{
	if (!step->prompt_tokens)
		return step->draft_tokens ? "verify" : "decode";
	if (step->draft_tokens)
		return step->images ? "encode + prefill + verify"
				    : "prefill + verify";
	if (step->images)
		return step->decode_rows ? "encode + prefill + decode"
					 : "encode + prefill";
	return step->decode_rows ? "prefill + decode" : "prefill";
}

void timeline_pass(struct timeline *timeline, const struct worker *worker,
		   const struct flight *flight)
{
	/* Without speculation, a NULL name ends the counters early. */
	const char *first_of_drafts =
		worker->spec->speculation ? "draft_tokens" : NULL;

	for (size_t i = 0; i < worker->rank_count; i++) {
		const struct step *step = &flight->passes[i].step;

		if (!step->prompt_tokens && !step->decode_rows)
			continue;
		perfetto_slice(
			&timeline->tracks,
			&timeline->views[worker->order].ranks[i].passes,
			pass_name(step), flight->start_ns, flight->end_ns,
			(struct perfetto_counter[]){
				{ "prefill_requests", step->chunks },
				{ "prefill_tokens", step->prompt_tokens },
				{ "decode_rows", step->decode_rows },
				{ "decode_context_tokens", step->decode_keys },
				{ "images", step->images },
				{ first_of_drafts, step->draft_tokens },
				{ "next_drafts", step->next_drafts },
				{ NULL },
			});
	}
}

void timeline_state(struct timeline *timeline, const struct replica *replica)
{
	static const char *const names[] = {
		[REPLICA_STARTING] = "starting",
		[REPLICA_DRAINING] = "draining",
		[REPLICA_LOST] = "lost",
	};
	struct perfetto_track *track;

	if (!names[replica->state])
		return;
	if (replica->worker)
		track = &timeline->views[replica->worker->order].states;
	else if (timeline->encoders.count)
		track = &timeline->encoders.items[replica->index];
	else
		return;
	perfetto_slice(&timeline->tracks, track, names[replica->state],
		       replica->since_ns, now_of(timeline),
		       (struct perfetto_counter[]){ { NULL } });
}

void timeline_stage(struct timeline *timeline, const struct visit *visit)
{
	const struct prompt *prompt = visit->request.prompt;

	perfetto_slice(
		&timeline->tracks,
		&timeline->views[visit->worker->order].stages[visit->stage],
		"frontend", visit->served_ns, now_of(timeline),
		(struct perfetto_counter[]){
			{ "request", visit->job->id },
			{ "prompt_tokens", prompt->tokens },
			{ "images", prompt->images },
			{ NULL },
		});
}

void timeline_transfer(struct timeline *timeline, const struct job *job)
{
	const struct visit *source = &job->handoff->visit;
	struct rank_view *view =
		&timeline->views[source->worker->order]
			 .ranks[source->rank - source->worker->ranks];

	perfetto_slice(
		&timeline->tracks, &view->transfers, "KV transfer",
		job->handoff->sent_ns, now_of(timeline),
		(struct perfetto_counter[]){
			{ "request", job->id },
			{ "prompt_tokens", source->request.prompt->tokens },
			{ "decode_worker", job->visit.worker->index },
			{ NULL },
		});
}

void timeline_copy(struct timeline *timeline, const struct worker *worker,
		   const struct move *move)
{
	static const char *const names[MOVE_KINDS] = {
		[MOVE_STORE] = "store to host",
		[MOVE_OUT] = "evict to host",
		[MOVE_IN] = "load from host",
		[MOVE_LOAD_ASIDE] = "load from host",
		[MOVE_WRITE] = "write to storage",
		[MOVE_PREFETCH] = "read from storage",
	};
	struct rank_view *view =
		&timeline->views[worker->order]
			 .ranks[move->offload->rank - worker->ranks];

	perfetto_slice(&timeline->tracks, &view->copies, names[move->kind],
		       move->copy.started_ns, now_of(timeline),
		       (struct perfetto_counter[]){
			       { "bytes", move->copy.bytes },
			       { NULL },
		       });
}

void timeline_encoding(struct timeline *timeline, size_t server,
		       const struct step *work, int64_t busy_ns)
{
	perfetto_slice(&timeline->tracks, &timeline->encoders.items[server],
		       "encode", now_of(timeline) - busy_ns, now_of(timeline),
		       (struct perfetto_counter[]){
			       { "images", work->images },
			       { "image_tokens", work->image_outputs },
			       { NULL },
		       });
}
