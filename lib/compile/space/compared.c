#include "compile/space/compared.h"

#include "compile/config/warning_note.h"
#include "compile/estimate/resolve.h"
#include "compile/from_launch/from_launch.h"
#include "compile/space/legality.h"
#include "settings/document.h"

static void face_search(json_t *config, const struct search_file *search)
{
	static const char *const sections[] = { "traffic", "evaluation" };
	json_t *first =
		legality_config(&search->spaces[0], &(struct candidate){ 0 });

	for (size_t i = 0; i < COUNT_OF(sections); i++) {
		json_object_del(config, sections[i]);
		if (json_at(first, sections[i]))
			json_put(config, sections[i],
				 json_incref(json_at(first, sections[i])));
	}
	json_object_del(config, "scenarios");
	json_decref(first);
}

static bool check_starts(const json_t *root, struct compile_cache *cache,
			 struct error *error)
{
	struct arena arena = { 0 };
	struct field_context context = { .arena = &arena,
					 .notes = json_array(),
					 .error = error };
	struct config config;
	struct role_set set = { 0 };
	struct engine_spec engine;
	bool ok = resolve_prediction(&config, &set, &arena, root, cache,
				     &context) &&
		  role_set_check_fit(&set, error) &&
		  role_set_lower(&set, &engine, error);

	json_decref(context.notes);
	arena_release(&arena);
	return ok;
}

/* Reads a script or a manifest as --from-launch does, on a GPU or on its own.
 */
static bool open_commands(struct document *document, const char *path,
			  const char *hardware,
			  const struct field_context *context)
{
	static const struct option hardware_option = {
		.name = "--hardware", .key = "engine.hardware"
	};
	struct setting file = { .value = arena_printf(context->arena, "@%s",
						      path) };
	struct setting gpu = { .option = &hardware_option, .value = hardware };

	return launch_open(
		document, NULL,
		&(struct settings){ .items = &file, .count = 1 },
		&(struct settings){ .items = &gpu, .count = hardware ? 1 : 0 },
		context->notes, context->error);
}

/* Commands that name no GPU are taken to run on the search's first. */
static bool open_deployment(struct document *document, const char *path,
			    const struct search_file *search,
			    const struct field_context *context)
{
	if (!launch_recognize(path))
		return document_read(document, path, context->error);
	if (!open_commands(document, path, NULL, context))
		return false;
	if (json_at(document->root, "engine.hardware"))
		return true;

	json_t *first =
		legality_config(&search->spaces[0], &(struct candidate){ 0 });
	const char *hardware = arena_string(
		context->arena, json_text_at(first, "engine.hardware"));

	json_decref(first);
	document_release(document);
	json_append_printf(context->notes,
			   WARNING_NOTE
			   "%s names no GPU, so it is taken to run on %s",
			   path, hardware);
	return open_commands(document, path, hardware, context);
}

/* Only the search's own file or --from-launch gives candidates such flags. */
static void warn_of_api(json_t *warnings, const json_t *config,
			const char *path, const struct search_file *search)
{
	json_t *first =
		legality_config(&search->spaces[0], &(struct candidate){ 0 });

	if (json_at(config, "engine.api") && !json_at(first, "engine.api"))
		json_append_printf(warnings,
				   "the candidates lack what the clients of %s "
				   "depend on, such as a model name or an API "
				   "key; copy its engine.api into the search",
				   path);
	json_decref(first);
}

json_t *compared_config(const struct search_file *search, const char *path,
			struct compile_cache *cache, json_t *warnings,
			struct error *error)
{
	struct document document;
	json_t *config = NULL;
	struct field_context context = { .arena = &cache->arena,
					 .notes = json_array(),
					 .error = error };
	bool ok = open_deployment(&document, path, search, &context);

	if (ok && is_search(document.root)) {
		error_key(error, "optimization",
			  "makes this a search, and optimization.compare takes "
			  "single deployments");
		ok = error_hint(error, "name a file that aisim-score --save "
				       "wrote, or remove this section");
	}
	if (ok) {
		face_search(document.root, search);
		warn_of_api(warnings, document.root, path, search);
		ok = check_starts(document.root, cache, error);
	}
	if (ok)
		config = json_incref(document.root);
	else if (*error->key && !document.file)
		error_at(error, path, 0);
	else if (*error->key)
		document_locate(&document, error);
	document_release(&document);
	warning_notes_copy(warnings, context.notes);
	json_decref(context.notes);
	return config;
}
