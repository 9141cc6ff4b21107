#include "compile/from_launch/from_launch.h"

#include <sys/stat.h>

#include "base/number.h"
#include "base/text.h"
#include "compile/config/warning_note.h"
#include "compile/from_launch/api_keep.h"
#include "compile/from_launch/deployment.h"
#include "compile/from_launch/parse.h"
#include "compile/manifest/manifest.h"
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
static bool parse_option(struct invocation **list, json_t *autoscalers,
			 const char *value, const struct field_context *context)
{
	const char *path = *value == '@' ? input_path_name(value + 1) : NULL;
	struct buffer text = { 0 };

	if (!path)
		buffer_puts(&text, value);

	bool ok =
		(!path || input_read_file(value + 1, &text, context->error)) &&
		check_text(&text, path ? path : LAUNCH_OPTION,
			   context->error) &&
		parse_text(list, autoscalers,
			   plain_text(buffer_string(&text), context->arena),
			   path, context);

	buffer_release(&text);
	return ok;
}

static bool parse_texts(struct invocation **list, json_t *autoscalers,
			const struct settings *commands,
			const struct field_context *context)
{
	for (size_t i = 0; i < commands->count; i++)
		if (!parse_option(list, autoscalers, commands->items[i].value,
				  context))
			return false;
	if (*list)
		return true;
	error_set(context->error, "found an autoscaler, but no server");
	return error_hint(context->error, "give the manifest of what it scales "
					  "too, and check its `kind`");
}

/* Returns whether the user wrote this key, or a domain or a value above it. */
static bool is_decided(const json_t *root, const char *path,
		       struct arena *arena)
{
	for (const char *dot = path; (dot = strchr(dot + 1, '.'));) {
		const json_t *above = json_at(
			root, text_slice(arena, path, (size_t)(dot - path)));

		if (above &&
		    (!json_is_object(above) || json_at(above, "choices")))
			return true;
	}
	return json_at(root, path) != NULL;
}

static bool differs(const json_t *keys, const json_t *root, const char *path)
{
	return json_at(root, path) &&
	       !json_equal(json_at(root, path), json_object_get(keys, path));
}

/* Returns whether a key has the value that commands give it without a flag. */
static bool is_default(const char *path, const json_t *value)
{
	if (ends_with(path, ".enable_chunked_prefill"))
		return json_is_true(value);
	if (ends_with(path, ".receive_interval"))
		return json_integer_value(value) == 1;
	return json_is_null(value) ||
	       (json_is_object(value) && !json_object_size(value));
}

/*
 * Takes out of the commands' keys what a search is to choose: the layouts, the
 * replicas and their autoscaler, and whatever its own file decides. If it tries
 * other engines or modes, the settings of these servers go too, with a
 * warning.
 */
static void leave_to_search(json_t *keys, const json_t *root,
			    const struct field_context *context)
{
	bool other_engine = differs(keys, root, "engine.backend");
	bool other_roles = other_engine || differs(keys, root, "engine.mode");
	json_t *dropped = json_object();
	const char *path;
	json_t *value;
	void *next;

	json_object_foreach_safe(keys, next, path, value) {
		bool is_chosen = is_decided(root, path, context->arena) ||
				 strstr(path, ".parallelism.") ||
				 starts_with(path, "autoscaler.") ||
				 (other_engine &&
				  strcmp(path, "engine.backend_version") == 0);
		bool is_foreign =
			(other_roles &&
			 names_include("engine.workers.* engine.kv_transfer*",
				       path)) ||
			(other_engine &&
			 strcmp(path, "engine.enable_chunked_prefill") == 0);

		if (is_foreign && !is_chosen && !is_default(path, value))
			json_put(dropped, strrchr(path, '.') + 1, json_true());
		if (is_foreign || is_chosen)
			json_object_del(keys, path);
	}
	if (json_object_size(dropped))
		json_append_printf(context->notes,
				   WARNING_NOTE
				   "the search tries another engine or mode, "
				   "so its candidates lack these settings of "
				   "the commands: %s",
				   json_join_keys(dropped, context->arena));
	json_decref(dropped);
}

/*
 * Makes the deployment that a search starts from its fleet of today, if that
 * can be read again from one file.
 */
static void compare_with_base(json_t *keys, const json_t *root,
			      const struct settings *commands)
{
	const char *value = commands->items->value;
	struct stat file;

	if (commands->count == 1 && *value == '@' &&
	    json_object_get(keys, "engine.model") &&
	    !differs(keys, root, "engine.model") &&
	    stat(value + 1, &file) == 0 && S_ISREG(file.st_mode))
		json_put(keys, "optimization.compare",
			 json_pack("[s]", value + 1));
}

bool launch_recognize(const char *path)
{
	struct buffer text = { 0 };
	struct arena arena = { 0 };
	struct error ignored = { 0 };
	bool holds_commands = false;

	if (input_read_file(path, &text, &ignored) &&
	    check_text(&text, path, &ignored)) {
		const char *plain = plain_text(buffer_string(&text), &arena);

		holds_commands =
			!manifest_recognize(plain) || manifest_is_known(plain);
	}
	buffer_release(&text);
	arena_release(&arena);
	return holds_commands;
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
	json_t *autoscalers = json_object();
	const char *model = model_asked(settings, &arena);
	bool ok = apply_settings(&given, settings, error) &&
		  parse_texts(&invocations, autoscalers, commands, &context) &&
		  deployment_read(keys, invocations, autoscalers, &given, model,
				  &context);
	bool is_search = json_at(given.root, "optimization") != NULL;

	if (is_search)
		model = json_text_at(given.root, "engine.model");
	if (ok)
		api_keep(keys, invocations, model, notes);
	if (ok && is_search) {
		compare_with_base(keys, given.root, commands);
		leave_to_search(keys, given.root, &context);
	}
	ok = ok && put_keys(document, keys, error) &&
	     apply_settings(document, settings, error);
	if (ok)
		invocations_report(notes, invocations);
	json_decref(keys);
	json_decref(autoscalers);
	document_release(&given);
	arena_release(&arena);
	return ok || error_at(error, LAUNCH_OPTION, 0);
}
