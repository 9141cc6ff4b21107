#include "io/spool.h"

#include <errno.h>
#include <unistd.h>

#include "base/number.h"
#include "io/temp_file.h"

enum {
	MEMORY_BYTES = 4 << 20, /* a spool within this needs no file */
	FETCH_BYTES = 64 << 10
};

static const char *temporary_folder(void)
{
	const char *folder = getenv("TMPDIR");

	return folder && *folder ? folder : "/tmp";
}

static void open_file(struct spool *spool)
{
	struct buffer pattern = { 0 };

	buffer_printf(&pattern, "%s/aisim-XXXXXX", temporary_folder());

	struct temp_file *file =
		temp_file_create(buffer_string(&pattern), &spool->descriptor);

	if (file)
		spool->has_file = true;
	else
		spool->failure = errno;
	temp_file_remove(file);
	buffer_release(&pattern);
}

static void file_tail(struct spool *spool)
{
	struct buffer *tail = &spool->tail;

	if (!spool->has_file && !spool->failure)
		open_file(spool);
	for (size_t done = 0; done < tail->length && !spool->failure;) {
		ssize_t written = write(spool->descriptor, tail->data + done,
					tail->length - done);

		if (written < 0)
			spool->failure = errno;
		else
			done += (size_t)written;
	}
	spool->filed += tail->length;
	tail->length = 0;
}

void spool_write(struct spool *spool, const void *data, size_t size)
{
	buffer_add(&spool->tail, data, size);
	if (spool->tail.length >= MEMORY_BYTES)
		file_tail(spool);
}

size_t spool_size(const struct spool *spool)
{
	return spool->filed + spool->tail.length;
}

/* Replaces the cursor's fetched bytes with the next ones, if there are any. */
static bool fetch(struct spool_cursor *cursor)
{
	struct spool *spool = cursor->spool;
	ssize_t size = min64(FETCH_BYTES, (int64_t)(cursor->end - cursor->at));

	if (!size || spool->failure)
		return false;
	cursor->fetched.length = 0;
	cursor->taken = 0;

	char *room = buffer_room(&cursor->fetched, (size_t)size);

	if (cursor->at >= spool->filed)
		memcpy(room, spool->tail.data + (cursor->at - spool->filed),
		       (size_t)size);
	else
		size = pread(spool->descriptor, room, (size_t)size,
			     (off_t)cursor->at);
	if (size <= 0) {
		spool->failure = size < 0 ? errno : EIO;
		return false;
	}
	cursor->fetched.length = (size_t)size;
	cursor->at += (size_t)size;
	return true;
}

bool spool_read(struct spool_cursor *cursor, void *data, size_t size)
{
	for (char *to = data; size;) {
		if (cursor->taken == cursor->fetched.length && !fetch(cursor))
			return false;

		size_t ready = cursor->fetched.length - cursor->taken;
		size_t part = size < ready ? size : ready;

		memcpy(to, cursor->fetched.data + cursor->taken, part);
		cursor->taken += part;
		to += part;
		size -= part;
	}
	return true;
}

size_t spool_tell(const struct spool_cursor *cursor)
{
	return cursor->at - (cursor->fetched.length - cursor->taken);
}

bool spool_check(const struct spool *spool, struct error *error)
{
	if (!spool->failure)
		return true;
	error_fail(error, "cannot use a temporary file in '%s': %s",
		   temporary_folder(), strerror(spool->failure));
	return error_hint(error, "set TMPDIR to a folder that has room");
}

void spool_release(struct spool *spool)
{
	if (spool->has_file)
		close(spool->descriptor);
	buffer_release(&spool->tail);
}
