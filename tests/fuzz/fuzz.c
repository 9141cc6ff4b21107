#include "fuzz.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "record/spec.h"
#include "record/stream.h"
#include "score/score.h"

static const char *folder, *share;

static void remove_folder(void)
{
	DIR *entries = opendir(folder);

	INVARIANT(entries);
	for (struct dirent *entry; (entry = readdir(entries));)
		unlinkat(dirfd(entries), entry->d_name, 0);
	closedir(entries);
	rmdir(folder);
}

/* Enters a temporary folder, and adds it to AISIM_PATH for fuzzed fits. */
static void enter_folder(void)
{
	const char *parent = getenv("TMPDIR");
	static struct arena arena;

	share = getenv("AISIM_PATH");
	folder = mkdtemp(arena_printf(&arena, "%s/aisim-fuzz-XXXXXX",
				      parent ? parent : "/tmp"));
	INVARIANT(share && folder && chdir(folder) == 0);
	setenv("AISIM_PATH", arena_printf(&arena, ".:%s", share), 1);
	INVARIANT(freopen("/dev/null", "r", stdin));
	atexit(remove_folder);
}

/*
 * The linker puts this in place of the library's open(). Inputs name files, and
 * a made-up name must not reach a device or somebody's data.
 */
// NOLINTBEGIN(bugprone-reserved-identifier): the linker's name
int __wrap_open(const char *path, int flags, ...);

int __wrap_open(const char *path, int flags, ...)
{
	if (flags == O_RDONLY && !strstr(path, "..") &&
	    (*path != '/' || strncmp(path, share, strlen(share)) == 0))
		return openat(AT_FDCWD, path, O_RDONLY);
	errno = EACCES;
	return -1;
}
// NOLINTEND(bugprone-reserved-identifier)

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = xcalloc(size + 1, 1);

	if (!folder)
		enter_folder();
	if (size)
		memcpy(text, data, size);
	fuzz_write(INPUT, text, size);
	fuzz(text, size);
	free(text);
	return 0;
}

void fuzz_write(const char *name, const char *text, size_t length)
{
	unlink(name); /* a file system may flush what is overwritten */

	FILE *file = fopen(name, "w");

	INVARIANT(file && fwrite(text, 1, length, file) == length);
	INVARIANT(fclose(file) == 0);
}

bool fuzz_verdict(bool ok, const struct error *error)
{
	INVARIANT(ok || (error->kind != ERROR_NONE && *error->message));
	return ok;
}

struct output *fuzz_output(void)
{
	struct error error;
	struct output *output = output_open("output", &error);

	INVARIANT(output);
	return output;
}

static bool read_record(const struct record *record, struct error *error)
{
	struct arena arena = { 0 };
	bool ok = record->type != RECORD_SPEC ||
		  spec_read_engine(record->json, &(struct engine_spec){ 0 },
				   &arena, error);

	arena_release(&arena);
	return ok;
}

void fuzz_read_back(struct output *output)
{
	struct error error;
	struct input *input = output_reopen(output, &error);
	struct stream *stream = stream_from_input(input);
	const struct record *record;

	do {
		if (stream_next(stream, &record, &error) &&
		    (!record || read_record(record, &error)))
			continue;
		error_print(&error, "what was written");
		abort();
	} while (record);
	stream_close(stream);
	input_close(input);
}

void fuzz_score(const char *path, size_t number)
{
	struct score_options options = {
		.format = (int)(number % (FORMAT_HTML + 1)),
		.target = UNSET,
		.allow_truncated = true,
	};
	struct output *output = fuzz_output();
	struct error error = { 0 };

	fuzz_verdict(score_files(&options, &path, 1, output, &error) !=
			     SCORE_FAILED,
		     &error);
	output_discard(output);
}

void fuzz_compile(const struct compile_options *options)
{
	struct output *output = fuzz_output();
	struct error error = { 0 };
	json_t *notes = json_array();

	if (fuzz_verdict(compile(options, output, notes, &error) !=
				 COMPILE_FAILED,
			 &error) &&
	    options->emit == EMIT_SPEC)
		fuzz_read_back(output);
	json_decref(notes);
	output_discard(output);
}
