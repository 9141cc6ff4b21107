/* A spec edited by hand, through trace, a brief replay and score. */
#include "cluster/replay.h"
#include "fuzz.h"
#include "record/spec.h"
#include "workload/trace.h"

/* More than this is legal, but slow. */
enum {
	SMALL_RANKS = 64,
	BRIEF_REQUESTS = 1000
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

static void trace(void)
{
	struct stream *stream = stream_open(&(const char *){ "spec" }, 1);
	struct output *output = fuzz_output();
	struct error error = { 0 };
	json_t *notes = json_array();

	fuzz_verdict(trace_specs(stream, output, notes, &error), &error);
	json_decref(notes);
	output_discard(output);
	stream_close(stream);
}

static void replay(bool with_image, size_t number)
{
	struct replay_options options = { "spec", .check = number % 2 };
	const char *const paths[] = { "requests", "image" };
	struct stream *stream = stream_open(paths, 1 + (size_t)with_image);
	struct output *output = fuzz_output();
	struct error error = { 0 };

	fuzz_write(paths[0], requests, strlen(requests));
	fuzz_write(paths[1], image_request, strlen(image_request));

	bool ok = replay_stream(&options, stream, output, &error);

	if (fuzz_verdict(output_finish(output, ok, &error), &error))
		fuzz_score("output", number);
	stream_close(stream);
}

void fuzz(const char *text, size_t length)
{
	struct error error = { 0 };
	struct arena arena = { 0 };
	struct engine_spec engine = { 0 };
	struct traffic traffic = { 0 };

	length = strcspn(text, "\n");
	fuzz_write("spec", text, length);

	json_t *spec = json_parse(text, length, &error);

	if (!json_is_object(spec) ||
	    !spec_read_traffic(spec, &traffic, &arena, &error) ||
	    is_brief(&traffic))
		trace();
	if (!json_is_object(spec) ||
	    !spec_read_engine(spec, &engine, &arena, &error))
		replay(false, length);
	else if (is_small(&engine))
		replay(engine.encoder || engine_front(&engine)->vision, length);
	json_decref(spec);
	arena_release(&arena);
}
