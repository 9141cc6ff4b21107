/*
 * This file drives --from-launch. It runs the steps that read the commands, and
 * lays their keys over the user's file and under the other options.
 */
#include "compile/launch/deployment.h"
#include "compile/launch/launch.h"
#include "compile/launch/parse.h"

/*
 * Puts the keys that the commands decide into the document. A null is put only
 * where it unsets something, so that it adds no mappings on its way.
 */
static bool put_keys(struct document *document, json_t *keys,
		     struct error *error)
{
	const char *path;
	json_t *value;

	json_object_foreach(keys, path, value)
		if ((!json_is_null(value) || json_at(document->root, path)) &&
		    !document_put(document, path, json_deep_copy(value),
				  LAUNCH_OPTION, error))
			return false;
	return true;
}

static bool apply_settings(struct document *document,
			   const struct settings *settings, struct error *error)
{
	for (size_t i = 0; i < settings->count; i++)
		if (!document_apply(document, &settings->items[i], error))
			return false;
	return true;
}

/* Returns the model that the settings name in place of the servers', or "". */
static const char *model_asked(const struct settings *settings,
			       struct arena *arena)
{
	struct document alone;
	struct error ignored;

	/* A bad setting is reported when it is applied to the document. */
	document_open(&alone, NULL, settings, &ignored);

	const char *name =
		arena_string(arena, json_text_at(alone.root, "engine.model"));

	document_release(&alone);
	return name;
}

/* Appends to a list the programs that one --from-launch option runs. */
static bool parse_text(struct invocation **list, const char *text,
		       const struct field_context *context)
{
	json_t *checked = json_string(text);

	if (!checked)
		return error_set(context->error,
				 "the command is not valid UTF-8");
	json_decref(checked);

	struct simple_command *commands;
	json_t *files = json_object();
	bool ok = shell_split(&commands, text, files, context->arena,
			      context->error) &&
		  parse_commands(list, commands, files, context);

	json_decref(files);
	return ok;
}

static bool parse_texts(struct invocation **list,
			const struct settings *commands,
			const struct field_context *context)
{
	for (size_t i = 0; i < commands->count; i++)
		if (!parse_text(list, commands->items[i].value, context))
			return false;
	return true;
}

bool launch_open(struct document *document, const char *path,
		 const struct settings *commands,
		 const struct settings *settings, json_t *notes,
		 struct error *error)
{
	if (!commands->count)
		return document_open(document, path, settings, error);
	if (!document_read(document, path, error))
		return false;

	struct arena arena = { 0 };
	struct field_context context = {
		.arena = &arena,
		.notes = notes,
		.error = error,
	};
	struct document given = {
		.root = json_deep_copy(document->root),
		.origins = json_deep_copy(document->origins),
		.file = document->file,
	};
	struct invocation *invocations = NULL;
	json_t *keys = json_object();
	bool ok = apply_settings(&given, settings, error) &&
		  parse_texts(&invocations, commands, &context) &&
		  deployment_read(keys, invocations, &given,
				  model_asked(settings, &arena), error) &&
		  put_keys(document, keys, error) &&
		  apply_settings(document, settings, error);

	if (ok)
		invocations_report(notes, invocations);
	json_decref(keys);
	document_release(&given);
	arena_release(&arena);
	return ok || error_at(error, LAUNCH_OPTION, 0);
}
