#include "io/temp_file.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/list.h"
#include "base/number.h"

struct temp_file {
	struct link link;
	pid_t owner; /* a forked child must leave its parent's alone */
	char path[];
};

static const int fatal_signals[] = { SIGHUP,  SIGINT,  SIGQUIT, SIGPIPE,
				     SIGTERM, SIGXCPU, SIGXFSZ };

/* The list belongs to the whole process, as its signal handlers do. */
static struct link pending_files;
static atomic_flag pending_files_locked = ATOMIC_FLAG_INIT;

/*
 * A signal handler on any thread may walk the list, and cannot use a mutex.
 * Signals are blocked first, so a handler never waits for its own thread.
 * Returns the signal mask to give to unlock_list().
 */
static sigset_t lock_list(void)
{
	sigset_t all;
	sigset_t earlier;

	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &earlier);
	while (atomic_flag_test_and_set(&pending_files_locked))
		continue;
	return earlier;
}

static void unlock_list(const sigset_t *mask)
{
	atomic_flag_clear(&pending_files_locked);
	pthread_sigmask(SIG_SETMASK, mask, NULL);
}

static void remove_path(const char *path)
{
	if (unlink(path) != 0)
		rmdir(path);
}

/* Keeps the lock, so that no other thread makes a file before the end. */
static void remove_all(void)
{
	lock_list();
	if (!list_linked(&pending_files))
		return;
	list_for_each(link, &pending_files) {
		const struct temp_file *file =
			CONTAINER_OF(link, struct temp_file, link);

		if (file->owner == getpid())
			remove_path(file->path);
	}
}

void temp_files_remove_and_die(int signal_number)
{
	sigset_t fatal;

	remove_all();
	signal(signal_number, SIG_DFL);
	sigemptyset(&fatal);
	sigaddset(&fatal, signal_number);
	pthread_sigmask(SIG_UNBLOCK, &fatal, NULL);
	raise(signal_number);
	_exit(128 + signal_number); /* a container's first process is immune */
}

static void install_cleanup(void)
{
	struct sigaction action = { .sa_handler = temp_files_remove_and_die };

	list_init(&pending_files);
	atexit(remove_all);
	sigfillset(&action.sa_mask);
	for (size_t i = 0; i < COUNT_OF(fatal_signals); i++) {
		struct sigaction earlier;

		/* Under nohup, a hangup stays ignored. */
		if (sigaction(fatal_signals[i], NULL, &earlier) == 0 &&
		    earlier.sa_handler == SIG_DFL)
			sigaction(fatal_signals[i], &action, NULL);
	}
}

/* Makes a file, or a folder if descriptor is NULL. */
static struct temp_file *make(const char *path, int *descriptor)
{
	size_t size = strlen(path) + 1;
	struct temp_file *file = xmalloc(sizeof(*file) + size);
	sigset_t mask = lock_list();

	file->owner = getpid();
	memcpy(file->path, path, size);
	if (!list_linked(&pending_files))
		install_cleanup();

	bool made;

	if (descriptor) {
		*descriptor = mkstemp(file->path);
		made = *descriptor >= 0;
	} else {
		made = mkdir(path, 0777) == 0;
	}

	int failure = errno;

	if (made)
		list_prepend(&pending_files, &file->link);
	else
		free(file);
	unlock_list(&mask);
	errno = failure;
	return made ? file : NULL;
}

struct temp_file *temp_file_create(const char *pattern, int *descriptor)
{
	return make(pattern, descriptor);
}

struct temp_file *temp_folder_create(const char *path)
{
	return make(path, NULL);
}

const char *temp_file_path(const struct temp_file *file)
{
	return file->path;
}

void temp_file_keep(struct temp_file *file)
{
	if (!file)
		return;

	sigset_t mask = lock_list();

	list_remove(&file->link);
	unlock_list(&mask);
	free(file);
}

void temp_file_remove(struct temp_file *file)
{
	if (file)
		remove_path(file->path);
	temp_file_keep(file);
}
