#include "compile/compile.h"

#include <string.h>

#include "compile/launch/launch.h"
#include "compile/search/search.h"

enum {
	SHARDS_MAX = 1000000
};

struct shard {
	int64_t index, count;
};

struct compilation {
	struct emitter emitter;
	struct shard shard;
	int64_t chosen; /* for all the shards */
	struct error *error;
};

static bool read_shard(struct shard *shard, const char *text,
		       struct error *error)
{
	char *end = NULL;

	*shard = (struct shard){ 0, 1 };
	if (!text)
		return true;
	if (!text[strspn(text, "0123456789/")] && *text != '/') {
		shard->index = strtoll(text, &end, 10);
		shard->count = *end == '/' ? strtoll(end + 1, &end, 10) : 0;
	}
	if (end && !*end && shard->index < shard->count &&
	    shard->count <= SHARDS_MAX)
		return true;
	error_option(
		error, "--shard",
		"expected I/N with I from 0 to N - 1 and N up to %d, got '%s'",
		SHARDS_MAX, text);
	return error_hint(error, "for example, 0/8 is the first of eight");
}

static bool take_candidate(void *context, const struct space *space,
			   const struct candidate *candidate)
{
	struct compilation *compilation = context;
	struct buffer label = { 0 };

	if (compilation->chosen++ % compilation->shard.count !=
	    compilation->shard.index)
		return true;
	if (compilation->emitter.emit == EMIT_ESTIMATE)
		space_describe(&label, space, candidate);

	json_t *config = legality_config(space, candidate);
	bool ok = emit_prediction(&compilation->emitter, config,
				  buffer_string(&label), compilation->error);

	json_decref(config);
	buffer_release(&label);
	return ok;
}

/* What each of its specs says of the search. */
static json_t *search_member(const struct search_file *search,
			     struct shard shard)
{
	json_t *member = json_pack("{s:s}", "id", search->id);
	struct goal goal = search->goal;

	goal.hardware = NULL;
	json_object_update_new(
		member, field_write(&(struct field){ .type = FIELD_SECTION,
						     .fields = goal_fields },
				    &goal));
	json_put(member, "shard",
		 json_pack("{s:I, s:I}", "index", (json_int_t)shard.index,
			   "count", (json_int_t)shard.count));
	return member;
}

/*
 * The first shard speaks for the skipped. A shard's own line comes last, so it
 * shows that it is whole.
 */
static void write_closing(struct compilation *compilation, const char *id,
			  const json_t *skipped)
{
	struct buffer *out = output_buffer(compilation->emitter.output);
	struct shard shard = compilation->shard;

	for (size_t i = 0; !shard.index && i < json_array_size(skipped); i++)
		json_write_line(out, json_array_get(skipped, i));
	if (shard.count > 1 || compilation->emitter.emit == EMIT_SPEC)
		buffer_printf(out,
			      "{\"type\":\"shard\",\"search\":\"%s\",\"index\":"
			      "%lld,\"count\":%lld,\"candidates\":%lld}\n",
			      id, (long long)shard.index,
			      (long long)shard.count,
			      (long long)compilation->emitter.count);
}

/* The last reason is the one that candidates got furthest to meet. */
static void fail_for_none_legal(const json_t *skipped, struct error *error)
{
	const json_t *last =
		json_array_get(skipped, json_array_size(skipped) - 1);

	error_fail(error, "no candidate is legal; for example, %s: %s",
		   json_text_at(last, "reason"), json_text_at(last, "example"));
	error_hint(error, "--explain lists them all");
}

static bool compile_search(struct compilation *compilation,
			   const struct compile_options *options,
			   const json_t *root,
			   const struct field_context *context)
{
	struct emitter *emitter = &compilation->emitter;
	struct search_file search;

	if (emitter->emit == EMIT_LAUNCH) {
		error_option(
			context->error, "--emit",
			"launch starts one deployment, and this is a search");
		return error_hint(context->error,
				  "rank it with aisim-score --save DIR, and "
				  "launch DIR/recommendations/0001.yaml");
	}

	json_t *skipped = json_array();
	bool ok = search_file_read(&search, root, emitter->cache, context);

	if (ok) {
		emitter->search = search_member(&search, compilation->shard);
		emitter->ttft_bound = search.optimizer.ttft_bound;
		ok = search_run(&search, emitter->cache,
				(struct search_sink){
					take_candidate, compilation,
					options->explain ? stderr : NULL },
				skipped, context);
		json_decref(emitter->search);
	}
	if (ok && (emitter->emit == EMIT_SPEC ||
		   (emitter->emit != EMIT_CONFIG &&
		    !output_is_terminal(emitter->output))))
		write_closing(compilation, search.id, skipped);
	if (ok && !compilation->chosen)
		fail_for_none_legal(skipped, context->error);
	json_decref(skipped);
	search_file_release(&search);
	return ok;
}

static bool compile_prediction(struct compilation *compilation,
			       const struct compile_options *options,
			       const json_t *root,
			       const struct field_context *context)
{
	struct optimizer optimizer;

	if (options->shard || options->explain ||
	    (json_at(root, "optimizer") && options->emit != EMIT_ESTIMATE)) {
		error_key(context->error,
			  options->shard     ? "--shard"
			  : options->explain ? "--explain"
					     : "optimizer",
			  "applies only to a search");
		return error_hint(context->error,
				  "add a section such as optimization: "
				  "{target: throughput_per_gpu}");
	}
	if (!optimizer_read(&optimizer, root,
			    &(struct field_context){ context->arena, NULL,
						     context->error }))
		return false;
	compilation->emitter.ttft_bound = optimizer.ttft_bound;
	return emit_prediction(&compilation->emitter, root, "", context->error);
}

bool compile(const struct compile_options *options, struct output *output,
	     json_t *notes, struct error *error)
{
	struct compile_cache cache = { 0 };
	struct field_context context = { &cache.arena, notes, error };
	struct compilation compilation = { { (enum emit)options->emit, output,
					     &cache, .notes = notes },
					   .error = error };
	struct document document;
	bool ok = launch_open(&document, options->path, &options->launches,
			      &options->settings, notes, error) &&
		  read_shard(&compilation.shard, options->shard, error);

	if (ok) {
		ok = (is_search(document.root) ? compile_search
					       : compile_prediction)(
			&compilation, options, document.root, &context);
		if (error->kind != ERROR_NONE && error->kind != ERROR_USAGE &&
		    (*error->key || error_status(error) == STATUS_BAD_INPUT))
			document_locate(&document, error);
	}
	emitter_finish(&compilation.emitter);
	output_flush_locked(output);
	document_release(&document);
	compile_cache_release(&cache);
	return ok;
}
