#include "replay/replay.h"

#include <string.h>

#include "io/progress.h"
#include "record/spec.h"
#include "record/spec_file.h"
#include "record/workload.h"
#include "replay/capacity.h"
#include "replay/cluster/timeline.h"

struct replay {
	const struct replay_options *options;
	struct stream *stream;
	struct output *output;
	struct error *error;
	json_t *specs; /* of the file, read when they are first needed */
	struct timeline *timeline; /* may be NULL */
	struct progress progress;
	int64_t runs;
	bool is_shard;	/* of a search, which may have got no candidate */
	bool cut_short; /* the present run, as allow_truncated lets it be */
};

/* A spec, with the parts that replay needs read into an arena. */
struct ready_spec {
	json_t *json;
	struct engine_spec engine;
	struct traffic traffic;
	struct evaluation evaluation;
};

/* What comes before a run's requests. */
struct opening {
	struct ready_spec spec; /* without its json if there is none */
	bool has_workload;
	struct workload workload;
	struct arena arena;
};

/* The requests of one run. */
struct requests {
	struct replay *replay;
	struct stream *stream;
	bool needs_end;
	struct output *spool; /* gets a copy of each, unless it is NULL */
};

static bool read_spec(struct ready_spec *spec, const json_t *json,
		      struct arena *arena, struct error *error)
{
	*spec = (struct ready_spec){ (json_t *)json };
	return spec_read_engine(json, &spec->engine, arena, error) &&
	       spec_read_traffic(json, &spec->traffic, arena, error) &&
	       spec_read_evaluation(json, &spec->evaluation, arena, error);
}

static bool check_spec(const json_t *json, struct error *error)
{
	struct arena arena = { 0 };
	struct ready_spec spec;
	bool ok = read_spec(&spec, json, &arena, error);

	arena_release(&arena);
	return ok;
}

static bool refuse_record(struct stream *stream, struct error *error)
{
	error_set(error, "this stream has been replayed already");
	error_hint(error, "give it to aisim-score");
	return stream_locate(stream, error);
}

/* Passes on the records that are not replay's to read. */
static bool next_record(struct replay *replay, struct stream *stream,
			const struct record **record)
{
	while (stream_next(stream, record, replay->error)) {
		if (*record && (*record)->type == RECORD_RESULT)
			return refuse_record(stream, replay->error);
		if (!*record || record_is_of_run(*record))
			return true;
		replay->is_shard |=
			strcmp(json_text_at((*record)->json, "type"),
			       "shard") == 0;
		output_hold_line(replay->output, (*record)->line.text,
				 (*record)->line.length);
	}
	return false;
}

static bool next_request(void *context, const struct request_record **request,
			 struct error *error)
{
	struct requests *requests = context;
	const struct record *record;

	*request = NULL;
	if (!next_record(requests->replay, requests->stream, &record))
		return false;
	if (record && record->type == RECORD_REQUEST) {
		if (requests->spool)
			output_line(requests->spool, record->line.text,
				    record->line.length);
		*request = &record->request;
		return true;
	}
	if (record && record->type == RECORD_END)
		return true;
	if (requests->needs_end && !requests->replay->options->allow_truncated)
		return stream_cut_short(requests->stream, error);
	requests->replay->cut_short |= requests->needs_end;
	if (record)
		stream_unread(requests->stream);
	return true;
}

static void locate_request(void *context, struct error *error)
{
	stream_locate(((struct requests *)context)->stream, error);
}

static enum sink_answer write_result(void *context,
				     const struct result_record *result,
				     struct error *error)
{
	struct replay *replay = context;

	flat_write(output_buffer(replay->output), &result_table, result);
	output_lines_done(replay->output);
	progress_tick(&replay->progress);
	return output_check(replay->output, error) ? SINK_CONTINUE : SINK_FAIL;
}

/* The line is held back, for the reason that output_hold_line() gives. */
static void write_end(void *context, const struct totals *totals)
{
	struct replay *replay = context;
	struct totals marked = *totals;

	marked.cut_short = replay->cut_short;
	totals_write(output_buffer(replay->output), &marked);
}

static struct simulation_options options_for(const struct replay *replay,
					     const struct traffic *traffic,
					     const struct opening *opening)
{
	int64_t own_slots =
		opening->has_workload ? opening->workload.concurrency : UNSET;

	return (struct simulation_options){
		.slots = { .untimed = own_slots == UNSET
					      ? traffic_slots(traffic)
					      : own_slots,
			   .timed = own_slots },
		.limit_ns = traffic_limit_ns(traffic),
		.check = replay->options->check,
		.timeline = replay->timeline,
	};
}

static bool replay_one(struct replay *replay, const struct ready_spec *spec,
		       const struct opening *opening, struct requests *requests)
{
	const struct traffic *replacement = opening->workload.traffic;
	const struct traffic *traffic =
		replacement ? replacement : &spec->traffic;
	struct simulation_options options =
		options_for(replay, traffic, opening);
	struct request_source source = { next_request, locate_request,
					 requests };
	struct result_sink sink = { write_result, write_end, replay };
	json_t *line = json_copy(spec->json);

	if (replacement) {
		json_put(line, "config", json_copy(json_at(line, "config")));
		spec_replace_traffic(line, replacement, &spec->traffic);
	}
	spec_write(output_buffer(replay->output), line);
	json_decref(line);
	if (traffic->load.type != LOAD_CAPACITY)
		return simulate(&spec->engine, &options, source, sink,
				replay->error);
	return capacity_simulate(
		&(struct capacity_question){ &spec->engine, options,
					     spec->evaluation.sla, traffic,
					     replacement != NULL },
		source, sink, replay->error);
}

static bool replay_listed(struct replay *replay, const json_t *json,
			  const struct opening *opening,
			  struct requests *requests)
{
	struct arena arena = { 0 };
	struct ready_spec spec;
	bool ok = read_spec(&spec, json, &arena, replay->error) &&
		  replay_one(replay, &spec, opening, requests);

	arena_release(&arena);
	return ok;
}

static bool replay_spooled(struct replay *replay, const json_t *spec,
			   const struct opening *opening, struct output *spool)
{
	struct requests requests = { replay,
				     stream_reopen(spool, replay->error) };
	bool ok = requests.stream &&
		  replay_listed(replay, spec, opening, &requests);

	stream_close(requests.stream);
	return ok;
}

static bool replay_each(struct replay *replay, const struct opening *opening,
			struct requests *requests)
{
	size_t count = json_array_size(replay->specs);

	if (count > 1 &&
	    !(requests->spool = output_open_temporary(replay->error)))
		return false;

	bool ok = replay_listed(replay, json_array_get(replay->specs, 0),
				opening, requests);

	for (size_t i = 1; ok && i < count; i++)
		ok = replay_spooled(replay, json_array_get(replay->specs, i),
				    opening, requests->spool);
	output_discard(requests->spool);
	return ok;
}

static bool replay_run(struct replay *replay, const struct opening *opening)
{
	const struct replay_options *options = replay->options;
	const char *path = options->spec_path ? options->spec_path
					      : options->fallback_spec_path;
	struct requests requests = { replay, replay->stream,
				     opening->has_workload };

	replay->runs++;
	replay->cut_short = false;
	if (opening->spec.json && !options->spec_path)
		return replay_one(replay, &opening->spec, opening, &requests);
	if (!path) {
		error_set(replay->error,
			  "no spec says what serves these requests");
		error_hint(replay->error,
			   "run 'aisim-compile --model Qwen/Qwen3-8B "
			   "--hardware h200_sxm --backend sglang "
			   "-o spec.json', then pass --spec spec.json or set "
			   "AISIM_SPEC");
		return stream_locate(replay->stream, replay->error);
	}
	if (!replay->specs)
		replay->specs = spec_file_read(path, check_spec, replay->error);
	return replay->specs && replay_each(replay, opening, &requests);
}

/* Leaves the record after the opening unread, and sets *next to it. */
static bool read_opening(struct replay *replay, struct opening *opening,
			 const struct record **next)
{
	struct stream *stream = replay->stream;

	if (!next_record(replay, stream, next))
		return false;
	if (*next && (*next)->type == RECORD_SPEC) {
		opening->spec.json = json_incref((*next)->json);
		if (!replay->options->spec_path &&
		    !read_spec(&opening->spec, (*next)->json, &opening->arena,
			       replay->error))
			return stream_locate(stream, replay->error);
		if (!next_record(replay, stream, next))
			return false;
	}
	if (*next && (*next)->type == RECORD_WORKLOAD) {
		if (!workload_read((*next)->json, &opening->workload,
				   &opening->arena, replay->error))
			return stream_locate(stream, replay->error);
		opening->has_workload = true;
		if (!next_record(replay, stream, next))
			return false;
	}
	if (*next)
		stream_unread(stream);
	return true;
}

static bool refuse_empty(struct replay *replay, const char *message)
{
	error_set(replay->error, "%s", message);
	error_hint(replay->error, "the pipeline is aisim-compile run.yaml | "
				  "aisim-trace | aisim-replay | aisim-score");
	return stream_locate(replay->stream, replay->error);
}

/* Sets *done when the stream has no further run. */
static bool replay_next(struct replay *replay, bool *done)
{
	struct opening opening = { 0 };
	const struct record *next;
	bool ok = read_opening(replay, &opening, &next);
	bool has_requests = opening.has_workload ||
			    (ok && next && next->type == RECORD_REQUEST);

	*done = ok && !next && !opening.spec.json && !opening.has_workload;
	if (ok && !*done)
		ok = has_requests
			     ? replay_run(replay, &opening)
			     : refuse_empty(replay, "the run has no requests");
	json_decref(opening.spec.json);
	arena_release(&opening.arena);
	return ok;
}

bool replay_stream(const struct replay_options *options, struct stream *stream,
		   struct output *output, struct error *error)
{
	struct replay replay = { options, stream, output, error,
				 .progress = progress_start(
					 options->progress_label) };
	bool done = false;
	bool ok = true;

	if (options->timeline)
		replay.timeline = timeline_new(options->timeline);
	while (ok && !done)
		ok = replay_next(&replay, &done);
	if (replay.timeline)
		timeline_finish(replay.timeline);
	progress_clear(&replay.progress);
	json_decref(replay.specs);
	return ok && (replay.runs || replay.is_shard ||
		      refuse_empty(&replay, "the input holds no requests"));
}
