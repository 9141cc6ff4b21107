/*
 * Files and folders of unfinished work. They are removed, the newest first, if
 * a signal or a lack of memory ends the process that made them.
 */
#ifndef IO_TEMP_FILE_H
#define IO_TEMP_FILE_H

struct temp_file;

/* As mkstemp() on a copy of the pattern. Both return NULL, with errno set. */
struct temp_file *temp_file_create(const char *pattern, int *descriptor);
struct temp_file *temp_folder_create(const char *path);

const char *temp_file_path(const struct temp_file *leftover);

/* Both free it, and accept NULL. A folder that is not empty stays. */
void temp_file_keep(struct temp_file *leftover);
void temp_file_remove(struct temp_file *leftover);

/* Ends the process as that signal does by default, even if it is ignored. */
_Noreturn void temp_files_remove_and_die(int signal_number);

#endif
