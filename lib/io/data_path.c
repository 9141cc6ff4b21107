#include "io/data_path.h"

#include <dirent.h>
#include <limits.h>
#include <stdbool.h>
#include <string.h>
#include <unistd.h>

/* Whether one of the names is this one. */
static bool has_name(const char *const *names, size_t count, const char *name)
{
	for (size_t i = 0; i < count; i++)
		if (strcmp(names[i], name) == 0)
			return true;
	return false;
}

static bool has_suffix(const char *name, const char *suffixes)
{
	const char *end = strrchr(name, '.');

	for (const char *at = end ? strstr(suffixes, end) : NULL; at;
	     at = strstr(at + 1, end))
		if (at[strlen(end)] == ' ' || !at[strlen(end)])
			return true;
	return false;
}

/* Every run lists hundreds of files, for which printf() is too slow. */
static const char *join(const char *folder, const char *name,
			struct arena *arena)
{
	char *path = arena_alloc(arena, strlen(folder) + strlen(name) + 2);

	stpcpy(stpcpy(stpcpy(path, folder), "/"), name);
	return path;
}

static void add_folder(struct paths *paths, const char *folder,
		       const char *suffixes, struct arena *arena)
{
	struct dirent **entries;
	int count = scandir(folder, &entries, NULL, alphasort);

	for (int i = 0; i < count; i++) {
		const char *name = entries[i]->d_name;

		if (name[0] != '.' && has_suffix(name, suffixes))
			VECTOR_PUSH(*paths, join(folder, name, arena));
		free(entries[i]);
	}
	if (count >= 0)
		free(entries);
}

/* Lists the subfolder of each data folder. The caller frees the items. */
static struct paths list_folders(const char *subfolder, struct arena *arena)
{
	char program[PATH_MAX] = "";
	struct paths folders = { 0 };

	for (const char *rest = getenv("AISIM_PATH"); rest && *rest;) {
		int length = (int)strcspn(rest, ":");

		if (length)
			VECTOR_PUSH(folders,
				    arena_printf(arena, "%.*s/%s", length, rest,
						 subfolder));
		rest += length;
		if (*rest == ':')
			rest++;
	}
	if (readlink("/proc/self/exe", program, sizeof(program) - 1) > 0) {
		*strrchr(program, '/') = '\0';
		VECTOR_PUSH(folders, arena_printf(arena, "%s/../share/aisim/%s",
						  program, subfolder));
	}
	return folders;
}

struct paths data_path_list_all(const char *subfolder, const char *suffixes,
				struct arena *arena)
{
	struct paths folders = list_folders(subfolder, arena);
	struct paths paths = { 0 };

	for (size_t i = 0; i < folders.count; i++)
		add_folder(&paths, folders.items[i], suffixes, arena);
	free(folders.items);

	const char **grown = paths.items;

	paths.items = arena_copy(arena, grown, paths.count * sizeof(*grown));
	free(grown);
	return paths;
}

struct paths data_path_list(const char *subfolder, const char *suffixes,
			    struct arena *arena)
{
	struct paths paths = data_path_list_all(subfolder, suffixes, arena);
	const char **names = arena_alloc(arena, paths.count * sizeof(*names));
	const char *previous = "";
	size_t kept = 0;
	size_t earlier = 0; /* how many of those kept may have this name */

	for (size_t i = 0; i < paths.count; i++) {
		const char *path = paths.items[i];
		const char *name = strrchr(path, '/') + 1;

		/* No name repeats while they rise, as in one folder. */
		if (strcmp(name, previous) <= 0)
			earlier = kept;
		previous = name;
		if (has_name(names, earlier, name))
			continue;
		names[kept] = name;
		paths.items[kept++] = path;
	}
	paths.count = kept;
	return paths;
}

const char *data_path_find(const char *subfolder, const char *name,
			   struct arena *arena, struct error *error)
{
	struct paths folders = list_folders(subfolder, arena);
	const char *path = NULL;

	for (size_t i = 0; !path && i < folders.count; i++) {
		path = arena_printf(arena, "%s/%s", folders.items[i], name);
		if (strchr(name, '/') || access(path, F_OK) != 0)
			path = NULL;
	}
	free(folders.items);
	if (path)
		return path;
	error_fail(error, "cannot find %s/%s among aisim's files", subfolder,
		   name);
	error_hint(
		error,
		"install aisim again, or name its share folder in AISIM_PATH");
	return NULL;
}

const char *data_path_name(const char *path, struct arena *arena)
{
	const char *slash = strrchr(path, '/');
	char *name = arena_string(arena, slash ? slash + 1 : path);
	char *suffix = strrchr(name, '.');

	if (suffix)
		*suffix = '\0';

	const char *dashes = strstr(name, "--");

	if (!dashes)
		return name;
	return arena_printf(arena, "%.*s/%s", (int)(dashes - name), name,
			    dashes + 2);
}
