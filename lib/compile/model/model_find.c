#include "compile/model/model.h"

#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#include "base/suggest.h"
#include "io/data_path.h"
#include "io/input.h"

static bool is_file(const char *path)
{
	struct stat status;

	return stat(path, &status) == 0 && !S_ISDIR(status.st_mode);
}

/*
 * Returns whether a built-in name is the wanted one, and offers it as a
 * suggestion if it is not. Letter case does not matter, and the user may leave
 * out the publisher.
 */
static bool answers_to(const char *name, struct suggestion *wanted)
{
	const char *slash = strchr(name, '/');

	if (slash && !strchr(wanted->word, '/'))
		name = slash + 1;
	suggest_offer(wanted, name);
	return strcasecmp(name, wanted->word) == 0;
}

static bool has_alias(const char *path, struct suggestion *wanted,
		      struct arena *arena)
{
	struct error unreadable; /* reported if the model is ever asked for */
	json_t *config = json_read_file(path, &unreadable);
	const json_t *aliases = json_at(config, "aliases");
	bool found = false;

	for (size_t i = 0; !found && i < json_array_size(aliases); i++) {
		const char *alias =
			json_string_value(json_array_get(aliases, i));

		found = alias && answers_to(arena_string(arena, alias), wanted);
	}
	json_decref(config);
	return found;
}

static const char *find_builtin(struct suggestion *wanted, struct arena *arena)
{
	struct paths paths = data_path_list("models", ".json", arena);

	for (size_t i = 0; i < paths.count; i++)
		if (answers_to(data_path_name(paths.items[i], arena), wanted))
			return paths.items[i];
	for (size_t i = 0; i < paths.count; i++)
		if (has_alias(paths.items[i], wanted, arena))
			return paths.items[i];
	return NULL;
}

static const char *hub_folder(struct arena *arena)
{
	static const char *const places[][2] = {
		{ "HF_HUB_CACHE", "" },
		{ "HF_HOME", "/hub" },
		{ "XDG_CACHE_HOME", "/huggingface/hub" },
		{ "HOME", "/.cache/huggingface/hub" },
	};

	for (size_t i = 0; i < COUNT_OF(places); i++) {
		const char *root = getenv(places[i][0]);

		if (root && *root)
			return arena_printf(arena, "%s%s", root, places[i][1]);
	}
	return NULL;
}

static const char *find_in_hub_cache(const char *name, struct arena *arena)
{
	const char *hub = hub_folder(arena);
	const char *slash = strchr(name, '/');

	if (!hub || !slash)
		return NULL;

	const char *folder = arena_printf(arena, "%s/models--%.*s--%s", hub,
					  (int)(slash - name), name, slash + 1);
	struct buffer revision = { 0 };
	struct error absent;
	const char *path = NULL;

	if (input_read_file(arena_printf(arena, "%s/refs/main", folder),
			    &revision, &absent)) {
		const char *text = buffer_string(&revision);

		path = arena_printf(arena, "%s/snapshots/%.*s/config.json",
				    folder, (int)strcspn(text, "\r\n"), text);
	}
	buffer_release(&revision);
	return path && is_file(path) ? path : NULL;
}

bool model_load(struct model *model, const char *name, struct arena *arena,
		struct error *error)
{
	const char *path =
		is_file(name) ? name
			      : arena_printf(arena, "%s/config.json", name);
	struct suggestion wanted = { .word = name };

	if (!is_file(path))
		path = find_builtin(&wanted, arena);
	if (!path)
		path = find_in_hub_cache(name, arena);
	if (path)
		return model_read(model, path, arena, error);
	error_set(error,
		  "'%s' is not a built-in model, a config.json or a folder "
		  "with one",
		  name);
	if (wanted.best)
		return error_hint(error, "did you mean '%s'?", wanted.best);
	return error_hint(error, "see aisim-compile --list models");
}
