#include "base/share.h"

#include <dirent.h>
#include <stdbool.h>
#include <string.h>

static bool is_hidden(const struct paths *paths, const char *name)
{
	for (size_t i = 0; i < paths->count; i++)
		if (strcmp(strrchr(paths->items[i], '/') + 1, name) == 0)
			return true;
	return name[0] == '.';
}

static void add_folder(struct paths *paths, const char *folder,
		       const char *suffix, struct arena *arena)
{
	struct dirent **entries;
	int count = scandir(folder, &entries, NULL, alphasort);

	for (int i = 0; i < count; i++) {
		const char *name = entries[i]->d_name;
		const char *end = strrchr(name, '.');

		if (end && strcmp(end, suffix) == 0 && !is_hidden(paths, name))
			VECTOR_PUSH(*paths,
				    arena_printf(arena, "%s/%s", folder, name));
		free(entries[i]);
	}
	if (count >= 0)
		free(entries);
}

struct paths share_list(const char *subfolder, const char *suffix,
			struct arena *arena)
{
	char *program = realpath("/proc/self/exe", NULL);
	struct paths paths = { 0 };

	for (const char *rest = getenv("AISIM_PATH"); rest && *rest;) {
		int length = (int)strcspn(rest, ":");

		if (length)
			add_folder(&paths,
				   arena_printf(arena, "%.*s/%s", length, rest,
						subfolder),
				   suffix, arena);
		rest += length + (rest[length] == ':');
	}
	if (program) {
		*strrchr(program, '/') = '\0';
		add_folder(&paths,
			   arena_printf(arena, "%s/../share/aisim/%s", program,
					subfolder),
			   suffix, arena);
		free(program);
	}

	const char **grown = paths.items;

	paths.items = arena_copy(arena, grown, paths.count * sizeof(*grown));
	free(grown);
	return paths;
}

const char *share_name(const char *path, struct arena *arena)
{
	const char *slash = strrchr(path, '/');
	char *name = arena_string(arena, slash ? slash + 1 : path);
	char *suffix = strrchr(name, '.');

	if (suffix)
		*suffix = '\0';

	const char *dashes = strstr(name, "--");

	return dashes ? arena_printf(arena, "%.*s/%s", (int)(dashes - name),
				     name, dashes + 2)
		      : name;
}
