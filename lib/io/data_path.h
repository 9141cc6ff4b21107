/*
 * The files that ship with aisim. The folders in AISIM_PATH come first, then
 * share/aisim beside the folder that holds the program.
 */
#ifndef IO_DATA_PATH_H
#define IO_DATA_PATH_H

#include "base/alloc.h"
#include "base/arena.h"
#include "base/error.h"

struct paths {
	const char **items;
	size_t count, capacity;
};

/*
 * The files in a subfolder, such as "models", whose names end in one of the
 * suffixes, which spaces separate: in the order of their folders, then by name.
 * All memory is the arena's.
 */
struct paths data_path_list_all(const char *subfolder, const char *suffixes,
				struct arena *arena);

/* The same, but a file hides later ones of its name. */
struct paths data_path_list(const char *subfolder, const char *suffixes,
			    struct arena *arena);

/* The first file of this name in a subfolder, or NULL with an error. */
const char *data_path_find(const char *subfolder, const char *name,
			   struct arena *arena, struct error *error);

/* What users call a file: its name without the suffix, and "/" for "--". */
const char *data_path_name(const char *path, struct arena *arena);

#endif
