/*
 * This module tracks the files and folders of unfinished work, such as an
 * output file that is still being written under a temporary name, so that an
 * interrupted run leaves none behind. If the process exits, or a signal such as
 * SIGINT ends it, those still tracked are removed, the newest first. Creating
 * the first file or folder installs the signal handlers. Any thread may call
 * these functions.
 */
#ifndef IO_TEMP_FILE_H
#define IO_TEMP_FILE_H

struct temp_file;

/*
 * Creates and tracks a file as mkstemp() does, from a pattern that ends in
 * "XXXXXX" and is not changed. The caller closes *descriptor. Returns NULL,
 * with errno set, on failure.
 */
struct temp_file *temp_file_create(const char *pattern, int *descriptor);

/*
 * Creates and tracks a folder at exactly this path. Returns NULL, with errno
 * set, on failure, which includes a folder that exists already.
 */
struct temp_file *temp_folder_create(const char *path);

/* Returns the path of the file or folder, valid until the handle is freed. */
const char *temp_file_path(const struct temp_file *file);

/*
 * Stops tracking the file or folder, leaves it on the disk, and frees the
 * handle. Accepts NULL.
 */
void temp_file_keep(struct temp_file *file);

/*
 * Removes the file, or the folder if it is empty, and frees the handle. Accepts
 * NULL.
 */
void temp_file_remove(struct temp_file *file);

/*
 * Removes everything that is tracked, and then ends the process as this signal
 * does by default, even if the signal is being ignored.
 */
_Noreturn void temp_files_remove_and_die(int signal_number);

#endif
