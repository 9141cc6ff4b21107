/*
 * A spec and requests edited by hand, through trace, replay, --check and score.
 */
#include "fuzz.h"
#include "record/spec.h"
#include "replay/replay.h"
#include "trace/trace.h"

/* Larger runs are valid, but too slow to replay while fuzzing. */
enum {
	SMALL_RANKS = 64,
	BRIEF_REQUESTS = 200,
	BRIEF_TOKENS = 10000,
};

struct legality {
	bool brief, small; /* the traffic and the deployment of every spec */
	bool takes_images; /* of the last spec */
	int64_t tokens;	   /* of the requests; ten in a prompt count as one */
};

static const char requests[] =
	"{\"type\":\"request\",\"arrival_ms\":0,\"input_tokens\":70,"
	"\"output_tokens\":9,\"hash_ids\":[1,2],\"block_size\":64}\n"
	"{\"type\":\"request\",\"arrival_ms\":0,\"input_tokens\":90,"
	"\"output_tokens\":1,\"hash_ids\":[1,3],\"block_size\":64}\n"
	"{\"type\":\"request\",\"arrival_ms\":9,\"input_tokens\":5,"
	"\"output_tokens\":40,\"cancel_ms\":60}\n";

static const char image_request[] =
	"{\"type\":\"request\",\"arrival_ms\":9,\"input_tokens\":5,"
	"\"output_tokens\":3,\"images\":[{\"width\":99,\"height\":64}]}\n";

static bool is_small(const struct engine_spec *engine)
{
	for (size_t i = 0; i < LANGUAGE_ROLES; i++)
		if (engine->workers[i] &&
		    engine->workers[i]->replicas >
			    SMALL_RANKS / engine->workers[i]->ranks)
			return false;
	return !engine->encoder || engine->encoder->replicas <= SMALL_RANKS;
}

static bool is_brief(const struct traffic *traffic)
{
	const struct source *source = &traffic->source;
	double turns = source->type == SOURCE_SESSION
			       ? (double)source->session.turns
			       : 1;

	return source->type == SOURCE_TRACE ||
	       (traffic->load.type != LOAD_KV_FRACTION &&
		turns * ((double)traffic_count(traffic) +
			 (double)traffic->load.warmup_requests) <=
			BRIEF_REQUESTS);
}

static void legality_spec(struct legality *legality, const json_t *spec)
{
	struct error error;
	struct arena arena = { 0 };
	struct engine_spec engine = { 0 };
	struct traffic traffic = { 0 };

	if (spec_read_traffic(spec, &traffic, &arena, &error))
		legality->brief &= is_brief(&traffic);
	if (spec_read_engine(spec, &engine, &arena, &error)) {
		legality->small &= is_small(&engine);
		legality->takes_images =
			engine.encoder || engine_front(&engine)->vision;
	}
	arena_release(&arena);
}

/* Reads up to the first fault, where the filters stop too. */
static struct legality legality_input(void)
{
	struct stream *stream = stream_open(&(const char *){ INPUT }, 1);
	struct legality legality = { .brief = true, .small = true };
	const struct record *record;
	struct error error;

	while (stream_next(stream, &record, &error) && record) {
		if (record->type == RECORD_SPEC)
			legality_spec(&legality, record->json);
		if (record->type != RECORD_REQUEST)
			continue;
		legality.tokens += record->request.input_tokens / 10 +
				   record->request.output_tokens;
	}
	stream_close(stream);
	return legality;
}

static void trace(void)
{
	struct stream *stream = stream_open(&(const char *){ INPUT }, 1);
	struct output *output = fuzz_output();
	struct error error = { 0 };
	json_t *notes = json_array();

	fuzz_verdict(trace_specs(stream, output, notes, &error), &error);
	json_decref(notes);
	output_discard(output);
	stream_close(stream);
}

/* Replays the input, with the target's own requests if it has none. */
static bool replay(const struct legality *legality, bool check,
		   struct buffer *run)
{
	const char *const paths[] = { INPUT, "requests", "image" };
	size_t path_count = 1;

	if (!legality->tokens)
		path_count = legality->takes_images ? 3 : 2;

	struct stream *stream = stream_open(paths, path_count);
	struct output *output = fuzz_output();
	struct error error = { 0 };
	bool ok = replay_stream(
		&(struct replay_options){ .check = check,
					  .allow_truncated = true },
		stream, output, &error);

	stream_close(stream);
	return fuzz_verdict(output_finish(output, ok, &error), &error) &&
	       input_read_file("output", run, &error);
}

void fuzz(const char *text, size_t length)
{
	struct legality legality = legality_input();
	struct buffer quick = { 0 }, checked = { 0 };

	(void)text;
	fuzz_write("requests", requests, strlen(requests));
	fuzz_write("image", image_request, strlen(image_request));
	if (legality.brief)
		trace();
	if (legality.small && legality.tokens <= BRIEF_TOKENS &&
	    replay(&legality, false, &quick)) {
		fuzz_score("output", length);
		INVARIANT(replay(&legality, true, &checked));
		INVARIANT(strcmp(buffer_string(&quick),
				 buffer_string(&checked)) == 0);
	}
	buffer_release(&quick);
	buffer_release(&checked);
}
