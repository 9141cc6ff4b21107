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

/* Returns the alias in the file at path that is the wanted name, or NULL. */
static const char *find_alias(const char *path, struct suggestion *wanted,
			      struct arena *arena)
{
	struct error unreadable; /* reported if the model is ever asked for */
	json_t *config = json_read_file(path, &unreadable);
	const json_t *aliases = json_at(config, "aliases");
	const char *found = NULL;

	for (size_t i = 0; !found && i < json_array_size(aliases); i++) {
		const char *alias =
			json_string_value(json_array_get(aliases, i));

		if (!alias)
			continue;
		alias = arena_string(arena, alias);
		if (answers_to(alias, wanted))
			found = alias;
	}
	json_decref(config);
	return found;
}

/* Returns a built-in model's path and sets *hub_name, or returns NULL. */
static const char *find_builtin(struct suggestion *wanted,
				const char **hub_name, struct arena *arena)
{
	struct paths paths = data_path_list("models", ".json", arena);

	for (size_t i = 0; i < paths.count; i++) {
		const char *name = data_path_name(paths.items[i], arena);

		if (answers_to(name, wanted)) {
			*hub_name = name;
			return paths.items[i];
		}
	}
	for (size_t i = 0; i < paths.count; i++) {
		const char *alias = find_alias(paths.items[i], wanted, arena);

		if (alias) {
			*hub_name = alias;
			return paths.items[i];
		}
	}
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
	const char *hub_name = arena_string(arena, name);

	if (!is_file(path))
		path = find_builtin(&wanted, &hub_name, arena);
	if (!path)
		path = find_in_hub_cache(name, arena);
	if (path) {
		bool ok = model_read(model, path, arena, error);

		model->hub_name = hub_name;
		return ok;
	}
	error_set(error,
		  "'%s' is not a built-in model, a config.json or a folder "
		  "with one",
		  name);
	if (wanted.best)
		return error_hint(error, "did you mean '%s'?", wanted.best);
	return error_hint(error, "see aisim-compile --list models");
}
