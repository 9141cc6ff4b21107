/* Commands go over the file, and settings over the commands. */
#include "compile/launch/deployment.h"
#include "compile/launch/launch.h"
#include "compile/launch/parse.h"

/* A null unsets a key, and adds no mapping on its way. */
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

/* The model that the settings name in place of the servers', or "". */
static const char *model_asked(const struct settings *settings,
			       struct arena *arena)
{
	struct document alone;
	struct error met_later;

	document_open(&alone, NULL, settings, &met_later);

	const char *name =
		arena_string(arena, json_text_at(alone.root, "engine.model"));

	document_release(&alone);
	return name;
}

static bool parse_commands(struct invocation **list,
			   const struct settings *commands,
			   const struct field_context *context)
{
	for (size_t i = 0; i < commands->count; i++)
		if (!launch_parse(list, commands->items[i].value, context))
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
	struct field_context context = { &arena, notes, error };
	struct document given = { json_deep_copy(document->root),
				  json_deep_copy(document->origins),
				  document->file };
	struct invocation *invocations = NULL;
	json_t *keys = json_object();
	bool ok = apply_settings(&given, settings, error) &&
		  parse_commands(&invocations, commands, &context) &&
		  launch_decide(keys, invocations, &given,
				model_asked(settings, &arena), error) &&
		  put_keys(document, keys, error) &&
		  apply_settings(document, settings, error);

	if (ok)
		launch_report(notes, invocations);
	json_decref(keys);
	document_release(&given);
	arena_release(&arena);
	return ok || error_at(error, LAUNCH_OPTION, 0);
}
