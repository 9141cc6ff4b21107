#include "io/output.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

#include "base/alloc.h"
#include "base/invariant.h"
#include "io/input.h"
#include "io/temp_file.h"

enum {
	FLUSH_BYTES = 60000 /* with one more line, a pipe's 64 KiB */
};

struct output {
	int descriptor;
	int failure; /* the errno of the first failed write */
	char *name;
	struct buffer pending;
	ZSTD_CStream *zstd;

	/* The draft is renamed to the target on commit. */
	struct temp_file *draft;
	char *target;
};

static struct output *output_new(const char *name)
{
	struct output *output = xcalloc(1, sizeof(*output));

	output->descriptor = -1;
	output->name = xstrdup(name);
	return output;
}

/* Returns the output if it has a descriptor, and else reports and frees it. */
static struct output *check_opened(struct output *output, struct error *error)
{
	if (output->descriptor >= 0)
		return output;
	if (!output->failure)
		output->failure = errno;
	output_check(output, error);
	output_discard(output);
	return NULL;
}

static mode_t default_mode(void)
{
	mode_t mask = umask(0);

	umask(mask);
	return 0666 & ~mask;
}

static void open_draft(struct output *output, mode_t mode)
{
	struct buffer pattern = { 0 };

	/* Through a symbolic link, replace the file and keep the link. */
	output->target = realpath(output->name, NULL);
	if (!output->target)
		output->target = xstrdup(output->name);
	buffer_printf(&pattern, "%s" OUTPUT_DRAFT "XXXXXX", output->target);
	output->draft = temp_file_create(pattern.data, &output->descriptor);
	if (!output->draft || fchmod(output->descriptor, mode) != 0)
		output->failure = errno;
	buffer_release(&pattern);
}

struct output *output_open(const char *path, struct error *error)
{
	if (!path || strcmp(path, "-") == 0) {
		struct output *output = output_new("<stdout>");

		output->descriptor = dup(STDOUT_FILENO);
		return check_opened(output, error);
	}

	struct output *output = output_new(path);
	const char *suffix = strrchr(path, '.');
	struct stat status;

	if (suffix && strcmp(suffix, ".zst") == 0) {
		output->zstd = alloc_checked(ZSTD_createCStream());
		ZSTD_CCtx_setParameter(output->zstd, ZSTD_c_checksumFlag, 1);
	}
	if (stat(path, &status) != 0)
		open_draft(output, default_mode());
	else if (S_ISREG(status.st_mode))
		open_draft(output, status.st_mode & 0777);
	else /* a device or a pipe cannot be replaced */
		output->descriptor = open(path, O_WRONLY);
	return check_opened(output, error);
}

struct output *output_open_temporary(struct error *error)
{
	const char *folder = getenv("TMPDIR");
	struct buffer path = { 0 };

	buffer_printf(&path, "%s/aisim-XXXXXX",
		      folder && *folder ? folder : "/tmp");

	struct output *output = output_new(path.data);

	output->descriptor = mkstemp(path.data);
	if (output->descriptor >= 0)
		unlink(path.data);
	output = check_opened(output, error);
	buffer_release(&path);
	return output;
}

bool output_is_terminal(const struct output *output)
{
	return isatty(output->descriptor);
}

static void write_all(struct output *output, const char *data, size_t size)
{
	while (size && !output->failure) {
		ssize_t written = write(output->descriptor, data, size);

		if (written >= 0) {
			data += written;
			size -= (size_t)written;
		} else if (errno == EPIPE) { /* our parent ignored the signal */
			temp_files_remove_and_die(SIGPIPE);
		} else if (errno != EINTR) {
			output->failure = errno;
		}
	}
}

static void write_packed(struct output *output, ZSTD_EndDirective directive)
{
	ZSTD_inBuffer from = { output->pending.data, output->pending.length,
			       0 };
	size_t left;

	do {
		char packed[1 << 14];
		ZSTD_outBuffer to = { packed, sizeof(packed), 0 };

		left = ZSTD_compressStream2(output->zstd, &to, &from,
					    directive);
		if (ZSTD_isError(left)) {
			output->failure = ENOMEM;
			return;
		}
		write_all(output, packed, to.pos);
	} while (directive == ZSTD_e_end ? left != 0 : from.pos < from.size);
}

static void flush(struct output *output, ZSTD_EndDirective directive)
{
	if (output->zstd)
		write_packed(output, directive);
	else
		write_all(output, output->pending.data, output->pending.length);
	output->pending.length = 0;
}

struct input *output_reopen(struct output *output, struct error *error)
{
	INVARIANT(!output->zstd);
	flush(output, ZSTD_e_continue);

	int descriptor = dup(output->descriptor);

	if (descriptor < 0 || lseek(descriptor, 0, SEEK_SET) < 0)
		output->failure = errno;
	if (output_check(output, error))
		return input_from_descriptor(descriptor, output->name);
	if (descriptor >= 0)
		close(descriptor);
	return NULL;
}

struct buffer *output_buffer(struct output *output)
{
	return &output->pending;
}

void output_lines_done(struct output *output)
{
	if (output->pending.length >= FLUSH_BYTES)
		flush(output, ZSTD_e_continue);
}

void output_hold_line(struct output *output, const char *text, size_t length)
{
	buffer_add(&output->pending, text, length);
	buffer_add(&output->pending, "\n", 1);
}

void output_line(struct output *output, const char *text, size_t length)
{
	output_hold_line(output, text, length);
	output_lines_done(output);
}

void output_flush_locked(struct output *output)
{
	/* Unlike flock(), this excludes processes that inherited one pipe. */
	struct flock lock = { .l_type = F_WRLCK, .l_whence = SEEK_SET };

	/* Where locks do not work, writing without one is all there is. */
	while (fcntl(output->descriptor, F_SETLKW, &lock) != 0 &&
	       errno == EINTR)
		continue;
	flush(output, ZSTD_e_continue);
	lock.l_type = F_UNLCK;
	fcntl(output->descriptor, F_SETLK, &lock);
}

void output_sync(struct output *output)
{
	flush(output, ZSTD_e_continue);
	if (output->draft && !output->failure && fsync(output->descriptor) != 0)
		output->failure = errno;
}

bool output_check(const struct output *output, struct error *error)
{
	if (!output->failure)
		return true;
	return error_fail(error, "cannot write '%s': %s", output->name,
			  strerror(output->failure));
}

bool output_close_draft(struct output *output, struct error *error)
{
	if (output->descriptor >= 0) {
		flush(output, ZSTD_e_end);
		if (close(output->descriptor) != 0 && !output->failure)
			output->failure = errno;
		output->descriptor = -1;
	}
	return output_check(output, error);
}

bool output_commit(struct output *output, struct error *error)
{
	output_close_draft(output, error);
	if (output->draft && !output->failure &&
	    rename(temp_file_path(output->draft), output->target) != 0)
		output->failure = errno;

	bool ok = output_check(output, error);

	if (ok) {
		temp_file_keep(output->draft);
		output->draft = NULL;
	}
	output_discard(output);
	return ok;
}

void output_discard(struct output *output)
{
	if (!output)
		return;
	if (output->descriptor >= 0)
		close(output->descriptor);
	temp_file_remove(output->draft);
	ZSTD_freeCStream(output->zstd);
	buffer_release(&output->pending);
	free(output->target);
	free(output->name);
	free(output);
}

bool output_finish(struct output *output, bool ok, struct error *error)
{
	if (ok)
		return output_commit(output, error);
	output_discard(output);
	return false;
}
