#include "compile/compile.h"

#include <string.h>

#include "base/thread_pool.h"
#include "compile/compilation.h"
#include "compile/config/warning_note.h"
#include "compile/from_launch/from_launch.h"

enum {
	SHARDS_MAX = 1000000,
	THREADS_MAX = 256, /* a search has no use for more */
};

static bool read_shard(struct shard *shard, const char *text,
		       struct error *error)
{
	char *end = NULL;

	*shard = SHARD_WHOLE;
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

static bool read_threads(size_t *threads, const char *text, struct error *error)
{
	*threads = thread_pool_cores();
	if (text && !cli_read_count("--jobs", text, threads, error))
		return false;
	if (*threads > THREADS_MAX)
		*threads = THREADS_MAX;
	return true;
}

static bool read_scenarios(struct scenarios *scenarios,
			   const struct compile_options *options,
			   const json_t *root, struct error *error)
{
	if (!scenarios_read(scenarios, root, error))
		return false;
	scenarios->usual = options->what_if;
	if (!options->what_if ||
	    emit_covers_scenarios((enum emit)options->emit))
		return true;
	error_option(error, "--what-if",
		     "goes only with --emit spec, config or estimate");
	return error_hint(error, "to deploy a lever, give its keys with --set");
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

	if (!read_scenarios(&compilation->scenarios, options, root,
			    context->error))
		result = COMPILE_FAILED;
	else if (is_search(root))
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
	    read_shard(&compilation.shard, options->shard, error) &&
	    read_threads(&compilation.threads, options->jobs, error)) {
		warning_notes_copy(compilation.emitter.warnings, notes);
		result = compile_document(&compilation, options, &document,
					  &context);
	}
	json_decref(compilation.emitter.warnings);
	emitter_finish(&compilation.emitter);
	if (result != COMPILE_FAILED)
		output_flush_locked(output);
	document_release(&document);
	compile_cache_release(&cache);
	return result;
}
