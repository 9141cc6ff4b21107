/*
 * As in make's job server, a pipe holds tickets of one byte. Each stands for a
 * range of tasks, and an idle process takes the next. All reply through one
 * other pipe, in writes too short to be torn.
 */
#include "collect/calibrate/process_pool.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/invariant.h"

enum {
	TICKETS = UCHAR_MAX + 1
};

enum {
	READ_SIDE,
	WRITE_SIDE
};

struct reply {
	size_t index;
	_Alignas(max_align_t) char answer[ANSWER_BYTES_MAX];
};

_Static_assert(sizeof(struct reply) <= _POSIX_PIPE_BUF, "a reply could tear");

static bool refuse(struct error *error)
{
	error_fail(error, "cannot start a process: %s", strerror(errno));
	return error_hint(error, "ask for fewer with --jobs");
}

/* Returns the side to read them from, or -1. */
static int issue_tickets(void)
{
	unsigned char tickets[TICKETS];
	int sides[2];

	for (size_t i = 0; i < TICKETS; i++)
		tickets[i] = (unsigned char)i;
	if (pipe(sides) != 0)
		return -1;

	ssize_t written = write(sides[WRITE_SIDE], tickets, TICKETS);

	INVARIANT(written == TICKETS);
	close(sides[WRITE_SIDE]);
	return sides[READ_SIDE];
}

static _Noreturn void work(const struct tasks *tasks, int tickets, int replies)
{
	struct reply reply = { 0 };
	unsigned char ticket;

	while (read(tickets, &ticket, 1) == 1) {
		size_t end = tasks->count * (ticket + 1u) / TICKETS;

		for (reply.index = tasks->count * ticket / TICKETS;
		     reply.index < end; reply.index++) {
			tasks->answer(tasks->context, reply.index,
				      reply.answer);
			if (write(replies, &reply, sizeof(reply)) < 0)
				_exit(EXIT_FAILURE);
		}
	}
	_exit(EXIT_SUCCESS);
}

/* Returns how many came before the last process ended. */
static size_t gather(const struct tasks *tasks, int replies, char *answers,
		     struct progress *progress)
{
	struct reply reply;
	size_t count = 0;

	for (; read(replies, &reply, sizeof(reply)) == sizeof(reply); count++) {
		memcpy(answers + reply.index * tasks->answer_size, reply.answer,
		       tasks->answer_size);
		progress_tick(progress);
		progress_show(progress);
	}
	return count;
}

static bool run_with(const struct tasks *tasks, size_t processes, int tickets,
		     void *answers, struct progress *progress,
		     struct error *error)
{
	pid_t children[TICKETS];
	size_t started = 0;
	int replies[2];

	if (pipe(replies) != 0)
		return refuse(error);
	/* A child that exits for want of memory would flush these too. */
	fflush(NULL);
	for (; started < processes && started < TICKETS; started++) {
		children[started] = fork();
		if (children[started] < 0)
			break;
		if (children[started] == 0) {
			close(replies[READ_SIDE]);
			work(tasks, tickets, replies[WRITE_SIDE]);
		}
	}

	/* Those that did start take all the tickets. */
	bool ok = started || refuse(error);

	close(replies[WRITE_SIDE]);
	if (ok && gather(tasks, replies[READ_SIDE], answers, progress) <
			  tasks->count) {
		error_fail(error, "a process died before its work was done");
		ok = error_hint(error, "if memory ran out, lower --jobs");
	}
	close(replies[READ_SIDE]);
	while (started)
		waitpid(children[--started], NULL, 0);
	return ok;
}

bool crew_run(const struct tasks *tasks, size_t processes, void *answers,
	      struct progress *progress, struct error *error)
{
	INVARIANT(tasks->answer_size <= ANSWER_BYTES_MAX);
	if (!tasks->count)
		return true;

	int tickets = issue_tickets();

	if (tickets < 0)
		return refuse(error);

	bool ok = run_with(tasks,
			   processes < tasks->count ? processes : tasks->count,
			   tickets, answers, progress, error);

	close(tickets);
	return ok;
}

size_t crew_cores(void)
{
	long cores = sysconf(_SC_NPROCESSORS_ONLN);

	return cores > 1 ? (size_t)cores : 1;
}
