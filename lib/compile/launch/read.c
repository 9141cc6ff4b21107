/*
 * This file drives --from-launch. It runs the steps that read the commands, and
 * lays their keys over the user's file and under the other options.
 */
#include "base/number.h"
#include "base/text.h"
#include "compile/launch/deployment.h"
#include "compile/launch/launch.h"
#include "compile/launch/parse.h"
#include "io/input.h"
#include "io/yaml_limits.h"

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

/* Returns a text without a byte order mark, and with LF for CRLF or CR. */
static const char *plain_text(const char *text, struct arena *arena)
{
	char *copy = arena_string(arena, text + byte_order_mark_length(text));
	char *to = copy;

	for (const char *from = copy; *from; from++) {
		if (*from != '\r')
			*to++ = *from;
		else if (from[1] != '\n')
			*to++ = '\n';
	}
	*to = '\0';
	return copy;
}

static bool check_text(struct buffer *text, const char *name,
		       struct error *error)
{
	json_t *checked = json_string(buffer_string(text));
	bool is_text = checked && json_string_length(checked) == text->length;

	json_decref(checked);
	if (text->length > YAML_TEXT_MAX_MIB * MIB) {
		error_limit(error,
			    "a script or a manifest may have up to %d MiB",
			    YAML_TEXT_MAX_MIB);
		error_hint(error, "give only the part that starts servers");
	} else if (!is_text) {
		error_set(error, "the command is not valid UTF-8");
		error_hint(error, "save it as UTF-8 text");
	} else {
		return true;
	}
	return error_at(error, name, 0);
}

/* Appends to a list the programs that one --from-launch option runs. */
static bool parse_option(struct invocation **list, const char *value,
			 const struct field_context *context)
{
	const char *path = *value == '@' ? input_path_name(value + 1) : NULL;
	struct buffer text = { 0 };

	if (!path)
		buffer_puts(&text, value);

	bool ok =
		(!path || input_read_file(value + 1, &text, context->error)) &&
		check_text(&text, path ? path : LAUNCH_OPTION,
			   context->error) &&
		parse_text(list,
			   plain_text(buffer_string(&text), context->arena),
			   path, context);

	buffer_release(&text);
	return ok;
}

static bool parse_texts(struct invocation **list,
			const struct settings *commands,
			const struct field_context *context)
{
	for (size_t i = 0; i < commands->count; i++)
		if (!parse_option(list, commands->items[i].value, context))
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
