/*
 * Files and folders of unfinished work. They are removed, the newest first, if
 * a signal or a lack of memory ends the process that made them.
 */
#ifndef IO_TEMP_FILE_H
#define IO_TEMP_FILE_H

struct leftover;

/* As mkstemp() on a copy of the pattern. Both return NULL, with errno set. */
struct leftover *leftover_make_file(const char *pattern, int *descriptor);
struct leftover *leftover_make_folder(const char *path);

const char *leftover_path(const struct leftover *leftover);

/* Both free it, and accept NULL. A folder that is not empty stays. */
void leftover_keep(struct leftover *leftover);
void leftover_remove(struct leftover *leftover);

/* Ends the process as that signal does by default, even if it is ignored. */
_Noreturn void leftover_die_of(int signal_number);

#endif
