#include "io/temp_file.h"

#include <errno.h>
#include <signal.h>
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

/* The process's, as its signals are. It changes only while they are held. */
static struct link leftovers;

static void remove_path(const char *path)
{
	if (unlink(path) != 0)
		rmdir(path);
}

static void remove_all(void)
{
	if (!list_linked(&leftovers))
		return;
	list_for_each(link, &leftovers) {
		const struct temp_file *leftover =
			CONTAINER_OF(link, struct temp_file, link);

		if (leftover->owner == getpid())
			remove_path(leftover->path);
	}
}

void temp_files_remove_and_die(int signal_number)
{
	sigset_t fatal;

	remove_all();
	signal(signal_number, SIG_DFL);
	sigemptyset(&fatal);
	sigaddset(&fatal, signal_number);
	sigprocmask(SIG_UNBLOCK, &fatal, NULL);
	raise(signal_number);
	_exit(128 + signal_number); /* a container's first process is immune */
}

static void watch_for_the_end(void)
{
	struct sigaction action = { .sa_handler = temp_files_remove_and_die };

	list_init(&leftovers);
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

/* Returns the mask to go back to. */
static sigset_t hold_signals(void)
{
	sigset_t all;
	sigset_t earlier;

	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &earlier);
	return earlier;
}

/* Without a place for a descriptor, it is a folder. */
static struct temp_file *make(const char *path, int *descriptor)
{
	size_t size = strlen(path) + 1;
	struct temp_file *leftover = xmalloc(sizeof(*leftover) + size);
	sigset_t mask = hold_signals();

	leftover->owner = getpid();
	memcpy(leftover->path, path, size);
	if (!list_linked(&leftovers))
		watch_for_the_end();

	bool made = descriptor ? (*descriptor = mkstemp(leftover->path)) >= 0
			       : mkdir(path, 0777) == 0;
	int failure = errno;

	if (made)
		list_prepend(&leftovers, &leftover->link);
	else
		free(leftover);
	sigprocmask(SIG_SETMASK, &mask, NULL);
	errno = failure;
	return made ? leftover : NULL;
}

struct temp_file *temp_file_create(const char *pattern, int *descriptor)
{
	return make(pattern, descriptor);
}

struct temp_file *temp_folder_create(const char *path)
{
	return make(path, NULL);
}

const char *temp_file_path(const struct temp_file *leftover)
{
	return leftover->path;
}

void temp_file_keep(struct temp_file *leftover)
{
	if (!leftover)
		return;

	sigset_t mask = hold_signals();

	list_remove(&leftover->link);
	sigprocmask(SIG_SETMASK, &mask, NULL);
	free(leftover);
}

void temp_file_remove(struct temp_file *leftover)
{
	if (leftover)
		remove_path(leftover->path);
	temp_file_keep(leftover);
}
