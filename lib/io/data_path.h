/*
 * This module finds the data files that ship with aisim, such as models, GPUs
 * and curves fitted to measured GPU kernel times. It looks first in the folders
 * that the environment variable AISIM_PATH lists, so that users can add or
 * override files, and then in ../share/aisim from the folder that holds the
 * program. Results live in the caller's arena. Nothing is cached, so any thread
 * may call these functions.
 */
#ifndef IO_DATA_PATH_H
#define IO_DATA_PATH_H

#include "base/alloc.h"
#include "base/arena.h"
#include "base/error.h"

/* A list of file paths. */
struct paths {
	const char **items;
	size_t count, capacity;
};

/*
 * Lists the files in a subfolder, such as "models", of every data folder. Their
 * names must end in one of the suffixes, which spaces separate, as in ".json
 * .yaml". The list is in the order of the folders, and then by name.
 */
struct paths data_path_list_all(const char *subfolder, const char *suffixes,
				struct arena *arena);

/*
 * Lists files as data_path_list_all() does, but only the first of those that
 * share a name.
 */
struct paths data_path_list(const char *subfolder, const char *suffixes,
			    struct arena *arena);

/*
 * Looks for a file of this name in the subfolder of each data folder in turn,
 * and returns the first path that exists. Returns NULL with the error set if
 * there is none. The name must include its suffix.
 */
const char *data_path_find(const char *subfolder, const char *name,
			   struct arena *arena, struct error *error);

/*
 * Returns the name by which users choose a data file: its base name without the
 * suffix, and with "/" for the first "--". For example,
 * "models/Qwen--Qwen3-8B.json" gives "Qwen/Qwen3-8B".
 */
const char *data_path_name(const char *path, struct arena *arena);

#endif
