#include "replay/replay.h"

#include <string.h>

#include "io/progress.h"
#include "record/spec.h"
#include "record/workload.h"
#include "replay/capacity.h"
#include "replay/cluster/timeline.h"
#include "replay/spec_file.h"
#include "replay/twin.h"

struct replay {
	const struct replay_options *options;
	struct stream *stream;
	struct output *output;
	struct error *error;
	json_t *specs; /* of the file, read when they are first needed */
	struct timeline *timeline; /* may be NULL */
	struct progress progress;
	int64_t runs;
	bool is_shard;	/* the input is part of a search, and may be empty */
	bool cut_short; /* the present run lacked its end line */
};

/* A spec, with the parts that replay needs read into an arena. */
struct ready_spec {
	json_t *json;
	struct engine_spec engine;
	struct traffic traffic;
	struct evaluation evaluation;
};

/* The spec line and the workload line that may come before a run's requests. */
struct run_header {
	struct ready_spec spec; /* its json is NULL if the run has none */
	bool has_workload;
	struct workload workload;
	struct arena arena;
};

/* The state of the request source that reads one run from a stream. */
struct requests {
	struct replay *replay;
	struct stream *stream;
	bool needs_end;	      /* a workload line promised an end line */
	struct output *spool; /* gets a copy of each, unless it is NULL */
};

static bool read_spec(struct ready_spec *spec, const json_t *json,
		      struct arena *arena, struct error *error)
{
	*spec = (struct ready_spec){ .json = (json_t *)json };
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

/*
 * Reads the next record that belongs to a run, or NULL at the end. Other
 * records are copied to the output on the way.
 */
static bool next_record(struct replay *replay, struct stream *stream,
			const struct record **record)
{
	while (stream_next(stream, record, replay->error)) {
		if (*record && (*record)->type == RECORD_RESULT)
			return refuse_record(stream, replay->error);
		if (!*record || record_is_of_run(*record))
			return true;
		if (strcmp(json_text_at((*record)->json, "type"), "shard") == 0)
			replay->is_shard = true;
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
	if (requests->needs_end)
		requests->replay->cut_short = true;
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
					     const struct run_header *header)
{
	int64_t own_slots =
		header->has_workload ? header->workload.concurrency : UNSET;
	struct slots slots = {
		.untimed = own_slots,
		.timed = own_slots,
		.lanes = traffic->load.agentic_lanes,
	};

	if (own_slots == UNSET)
		slots.untimed = traffic_slots(traffic);
	if (header->has_workload && header->workload.agentic_lanes != UNSET)
		slots.lanes = header->workload.agentic_lanes;
	return (struct simulation_options){
		.slots = slots,
		.limit_ns = traffic_limit_ns(traffic),
		.check = replay->options->check,
		.timeline = replay->timeline,
	};
}

/* Adds the workload's warnings to a spec line, in a list of the line's own. */
static void add_warnings(json_t *line, const struct workload *workload)
{
	json_t *warnings = json_array();

	json_array_extend(warnings, json_at(line, "warnings"));
	for (size_t i = 0; i < workload->warnings.count; i++)
		json_add_once(warnings,
			      json_string(workload->warnings.items[i]));
	json_put(line, "warnings", warnings);
}

/* Writes the spec line, with this traffic in it unless that is NULL. */
static void write_spec(struct replay *replay, const struct ready_spec *spec,
		       const struct workload *workload,
		       const struct traffic *traffic)
{
	json_t *line = json_copy(spec->json);

	if (workload->warnings.count)
		add_warnings(line, workload);
	if (traffic) {
		json_put(line, "config", json_copy(json_at(line, "config")));
		spec_replace_traffic(line, traffic, &spec->traffic);
	}
	spec_write(output_buffer(replay->output), line);
	json_decref(line);
}

/* Writes the spec line, and replays the run's requests on that spec. */
static bool replay_one(struct replay *replay, const struct ready_spec *spec,
		       const struct run_header *header,
		       struct requests *requests)
{
	const struct traffic *replacement = header->workload.traffic;
	const struct traffic *traffic =
		replacement ? replacement : &spec->traffic;
	struct simulation_options options =
		options_for(replay, traffic, header);
	struct request_source source = {
		.next = next_request,
		.locate = locate_request,
		.context = requests,
	};
	struct result_sink sink = {
		.result = write_result,
		.end = write_end,
		.context = replay,
	};

	if (traffic->load.type != LOAD_CAPACITY) {
		write_spec(replay, spec, &header->workload, replacement);
		return simulate_with_twin(&spec->engine, &options,
					  &spec->evaluation.sla, source, sink,
					  replay->error);
	}

	struct capacity_question question = {
		.engine = &spec->engine,
		.options = options,
		.sla = spec->evaluation.sla,
		.traffic = traffic,
		.generated = replacement != NULL,
	};
	struct capacity_search *search =
		capacity_find(&question, source, replay->error);

	if (!search)
		return false;

	struct traffic used = capacity_traffic(search);

	write_spec(replay, spec, &header->workload, replacement ? &used : NULL);

	bool ok = capacity_report(search, sink, replay->error);

	capacity_free(search);
	return ok;
}

static bool replay_listed(struct replay *replay, const json_t *json,
			  const struct run_header *header,
			  struct requests *requests)
{
	struct arena arena = { 0 };
	struct ready_spec spec;
	json_t *copy = spec_file_copy_for(json, header->workload.traffic);
	bool ok = read_spec(&spec, copy, &arena, replay->error) &&
		  replay_one(replay, &spec, header, requests);

	json_decref(copy);
	arena_release(&arena);
	return ok;
}

static bool replay_spooled(struct replay *replay, const json_t *spec,
			   const struct run_header *header,
			   struct output *spool)
{
	struct requests requests = {
		.replay = replay,
		.stream = stream_reopen(spool, replay->error),
	};
	bool ok = requests.stream &&
		  replay_listed(replay, spec, header, &requests);

	stream_close(requests.stream);
	return ok;
}

/*
 * Replays a run on every spec of the file. A pipe can be read only once, so the
 * first replay copies the requests to a temporary file for the others.
 */
static bool replay_each(struct replay *replay, const struct run_header *header,
			struct requests *requests)
{
	size_t count = json_array_size(replay->specs);

	if (count > 1) {
		requests->spool = output_open_temporary(replay->error);
		if (!requests->spool)
			return false;
	}

	bool ok = replay_listed(replay, json_array_get(replay->specs, 0),
				header, requests);

	for (size_t i = 1; ok && i < count; i++)
		ok = replay_spooled(replay, json_array_get(replay->specs, i),
				    header, requests->spool);
	output_discard(requests->spool);
	return ok;
}

static bool replay_run(struct replay *replay, const struct run_header *header)
{
	const struct replay_options *options = replay->options;
	const char *path = options->spec_path ? options->spec_path
					      : options->fallback_spec_path;
	struct requests requests = {
		.replay = replay,
		.stream = replay->stream,
		.needs_end = header->has_workload,
	};

	replay->runs++;
	replay->cut_short = false;
	if (header->spec.json && !options->spec_path)
		return replay_one(replay, &header->spec, header, &requests);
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
	return replay->specs && replay_each(replay, header, &requests);
}

/* Reads a run's header. Sets *next to the record after it, left unread. */
static bool read_header(struct replay *replay, struct run_header *header,
			const struct record **next)
{
	struct stream *stream = replay->stream;

	if (!next_record(replay, stream, next))
		return false;
	if (*next && (*next)->type == RECORD_SPEC) {
		header->spec.json = json_incref((*next)->json);
		if (!replay->options->spec_path &&
		    !read_spec(&header->spec, (*next)->json, &header->arena,
			       replay->error))
			return stream_locate(stream, replay->error);
		if (!next_record(replay, stream, next))
			return false;
	}
	if (*next && (*next)->type == RECORD_WORKLOAD) {
		if (!workload_read((*next)->json, &header->workload,
				   &header->arena, replay->error))
			return stream_locate(stream, replay->error);
		header->has_workload = true;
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

/* Replays the stream's next run, or sets *done if there is none. */
static bool replay_next(struct replay *replay, bool *done)
{
	struct run_header header = { 0 };
	const struct record *next;
	bool ok = read_header(replay, &header, &next);
	bool has_requests = header.has_workload ||
			    (ok && next && next->type == RECORD_REQUEST);

	*done = ok && !next && !header.spec.json && !header.has_workload;
	if (ok && has_requests)
		ok = replay_run(replay, &header);
	else if (ok && !*done)
		ok = refuse_empty(replay, "the run has no requests");
	json_decref(header.spec.json);
	arena_release(&header.arena);
	return ok;
}

bool replay_stream(const struct replay_options *options, struct stream *stream,
		   struct output *output, struct error *error)
{
	struct replay replay = {
		.options = options,
		.stream = stream,
		.output = output,
		.error = error,
		.progress = progress_start(options->progress_label),
	};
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
	if (ok && !replay.runs && !replay.is_shard)
		return refuse_empty(&replay, "the input holds no requests");
	return ok;
}
