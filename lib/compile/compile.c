#include "compile/compile.h"

#include <string.h>

#include "compile/config/warning_note.h"
#include "compile/launch/launch.h"
#include "compile/search/search.h"

enum {
	SHARDS_MAX = 1000000
};

/* A shard writes every count-th chosen candidate, starting at index. */
struct shard {
	int64_t index, count;
};

struct compilation {
	struct emitter emitter;
	struct shard shard;
	int64_t chosen; /* candidates so far, those of other shards included */
	struct error *error;
};

static bool read_shard(struct shard *shard, const char *text,
		       struct error *error)
{
	char *end = NULL;

	*shard = (struct shard){ .index = 0, .count = 1 };
	if (!text)
		return true;
	if (!text[strspn(text, "0123456789/")] && *text != '/') {
		shard->index = strtoll(text, &end, 10);
		shard->count = 0;
		if (*end == '/')
			shard->count = strtoll(end + 1, &end, 10);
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
	int64_t ordinal = compilation->chosen++;
	struct buffer label = { 0 };

	if (ordinal % compilation->shard.count != compilation->shard.index)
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

/* Returns the "search" member of each spec: the search's id, goal and shard. */
static json_t *search_member(const struct search_file *search,
			     struct shard shard)
{
	json_t *member = json_pack("{s:s}", "id", search->id);
	struct goal goal = search->goal;

	goal.hardware = NULL;
	goal.compare.count = 0;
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
 * Every shard skips the same candidates, so only the first reports them. The
 * shard's own line comes last, which shows a reader that the shard is whole.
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

/* Quotes the last reason, as its candidates passed the most tests. */
static void fail_for_none_legal(const json_t *skipped, struct error *error)
{
	const json_t *last =
		json_array_get(skipped, json_array_size(skipped) - 1);

	error_fail(error, "no candidate is legal; for example, %s: %s",
		   json_text_at(last, "reason"), json_text_at(last, "example"));
	error_hint(error, "--explain lists them all");
}

/* Skipped and shard lines go only into a stream of JSON lines. */
static bool writes_json_lines(const struct emitter *emitter)
{
	if (emitter->emit == EMIT_SPEC)
		return true;
	return emitter->emit != EMIT_CONFIG &&
	       !output_is_terminal(emitter->output);
}

static enum compile_result compile_search(struct compilation *compilation,
					  const struct compile_options *options,
					  const json_t *root,
					  const struct field_context *context)
{
	struct emitter *emitter = &compilation->emitter;
	struct search_file search;

	if (emitter->emit == EMIT_LAUNCH || emitter->emit == EMIT_KUBERNETES) {
		error_option(context->error, "--emit",
			     "%s starts one deployment, and this is a search",
			     emitter->emit == EMIT_LAUNCH ? "launch"
							  : "kubernetes");
		error_hint(context->error,
			   "rank it with aisim-score --save DIR, and "
			   "launch DIR/recommendations/0001.yaml");
		return COMPILE_FAILED;
	}

	json_t *skipped = json_array();
	bool ok = search_file_read(&search, root, emitter->cache, context);

	if (ok) {
		struct search_sink sink = {
			.take = take_candidate,
			.context = compilation,
			.explain = options->explain ? stderr : NULL,
		};

		emitter->search = search_member(&search, compilation->shard);
		emitter->ttft_bound = search.optimizer.ttft_bound;
		ok = search_run(&search, emitter->cache, sink, skipped,
				context);
		json_decref(emitter->search);
	}
	if (ok && writes_json_lines(emitter))
		write_closing(compilation, search.id, skipped);

	enum compile_result result = ok ? COMPILE_DONE : COMPILE_FAILED;

	if (ok && !compilation->chosen) {
		fail_for_none_legal(skipped, context->error);
		result = COMPILE_INFEASIBLE;
	}
	json_decref(skipped);
	search_file_release(&search);
	return result;
}

/* Refuses the options and the section that only a search has a use for. */
static bool check_no_search(const struct compile_options *options,
			    const json_t *root, struct error *error)
{
	static const char message[] = "applies only to a search";

	if (options->shard)
		error_option(error, "--shard", message);
	else if (options->explain)
		error_option(error, "--explain", message);
	else if (json_at(root, "optimizer") && options->emit != EMIT_ESTIMATE)
		error_key(error, "optimizer", message);
	else
		return true;
	return error_hint(error, "add a section such as optimization: "
				 "{target: throughput_per_gpu}");
}

static bool compile_prediction(struct compilation *compilation,
			       const struct compile_options *options,
			       const json_t *root,
			       const struct field_context *context)
{
	struct field_context without_notes = { .arena = context->arena,
					       .error = context->error };
	struct optimizer optimizer;

	if (!check_no_search(options, root, context->error) ||
	    !optimizer_read(&optimizer, root, &without_notes))
		return false;
	compilation->emitter.ttft_bound = optimizer.ttft_bound;
	return emit_prediction(&compilation->emitter, root, "", context->error);
}

/*
 * An option's fault, or a failure that names no key, has no line in the file.
 */
static bool blames_document(const struct error *error)
{
	if (error->kind == ERROR_USAGE)
		return false;
	return *error->key || error_status(error) == STATUS_BAD_INPUT;
}

static enum compile_result compile_document(
	struct compilation *compilation, const struct compile_options *options,
	const struct document *document, const struct field_context *context)
{
	const struct error *misfit = &compilation->emitter.misfit;
	const json_t *root = document->root;
	enum compile_result result = COMPILE_FAILED;

	if (is_search(root))
		result = compile_search(compilation, options, root, context);
	else if (compile_prediction(compilation, options, root, context))
		result = COMPILE_DONE;
	if (result == COMPILE_DONE && misfit->kind != ERROR_NONE) {
		*context->error = *misfit;
		result = COMPILE_INFEASIBLE;
	}
	if (result != COMPILE_DONE && blames_document(context->error))
		document_locate(document, context->error);
	return result;
}

enum compile_result compile(const struct compile_options *options,
			    struct output *output, json_t *notes,
			    struct error *error)
{
	struct compile_cache cache = { 0 };
	struct field_context context = { .arena = &cache.arena,
					 .notes = notes,
					 .error = error };
	struct compilation compilation = {
		.emitter = { .emit = (enum emit)options->emit,
			     .output = output,
			     .cache = &cache,
			     .notes = notes,
			     .warnings = json_array() },
		.error = error,
	};
	struct document document;
	enum compile_result result = COMPILE_FAILED;

	if (launch_open(&document, options->path, &options->launches,
			&options->settings, notes, error) &&
	    read_shard(&compilation.shard, options->shard, error)) {
		warning_notes_copy(compilation.emitter.warnings, notes);
		result = compile_document(&compilation, options, &document,
					  &context);
	}
	json_decref(compilation.emitter.warnings);
	emitter_finish(&compilation.emitter);
	output_flush_locked(output);
	document_release(&document);
	compile_cache_release(&cache);
	return result;
}
