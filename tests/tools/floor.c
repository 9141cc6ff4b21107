/*
 * The benchmark's floor: prints the CPU milliseconds that it takes to write the
 * requests and results of the files into a pipe, and to read them at its other
 * end, as the programs do. Loading the files is not counted, nor is starting a
 * process, nor any other kind of record.
 */
#include <stdio.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/invariant.h"
#include "io/output.h"
#include "record/stream.h"

struct kept {
	const struct flat_table *table;
	void *record;
};

struct records {
	VECTOR(struct kept) kept;
	struct arena arena;
};

static double cpu_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
	return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static void keep(struct records *records, const struct flat_table *table,
		 const void *record)
{
	void *copy = arena_copy(&records->arena, record, table->size);

	flat_keep(table, copy, &records->arena);
	VECTOR_PUSH(records->kept, ((struct kept){ table, copy }));
}

static bool load(struct records *records, struct stream *stream,
		 struct error *error)
{
	const struct record *record;
	bool ok;

	while ((ok = stream_next(stream, &record, error)) && record) {
		if (record->type == RECORD_REQUEST)
			keep(records, &request_table, &record->request);
		else if (record->type == RECORD_RESULT)
			keep(records, &result_table, &record->result);
	}
	stream_close(stream);
	return ok;
}

/* Returns the time taken, as read_all() does. */
static double write_all(const struct records *records)
{
	double start_ms = cpu_ms();
	struct error error = { 0 };
	struct output *output = output_open(NULL, &error);

	INVARIANT(output);
	for (size_t i = 0; i < records->kept.count; i++) {
		flat_write(output_buffer(output), records->kept.items[i].table,
			   records->kept.items[i].record);
		output_lines_done(output);
	}
	INVARIANT(output_commit(output, &error));
	return cpu_ms() - start_ms;
}

static double read_all(size_t expected_count)
{
	double start_ms = cpu_ms();
	struct error error = { 0 };
	struct stream *stream = stream_open(NULL, 0);
	const struct record *record;
	size_t count = 0;

	while (stream_next(stream, &record, &error) && record)
		count++;
	INVARIANT(count == expected_count);
	stream_close(stream);
	return cpu_ms() - start_ms;
}

/* A child writes the records, and then sends its time down a second pipe. */
static double pass_through_pipe(const struct records *records)
{
	int lines[2], times[2];
	double write_ms;

	INVARIANT(pipe(lines) == 0 && pipe(times) == 0);
	if (fork() == 0) {
		close(lines[0]);
		dup2(lines[1], STDOUT_FILENO);
		write_ms = write_all(records);
		_exit(write(times[1], &write_ms, sizeof(write_ms)) < 0);
	}
	close(lines[1]);
	close(times[1]);
	dup2(lines[0], STDIN_FILENO);

	double read_ms = read_all(records->kept.count);

	INVARIANT(read(times[0], &write_ms, sizeof(write_ms)) ==
		  sizeof(write_ms));
	wait(NULL);
	return write_ms + read_ms;
}

int main(int argc, char **argv)
{
	const char *const *paths = (const char *const *)argv + 1;
	struct records records = { 0 };
	struct error error = { 0 };

	if (load(&records, stream_open(paths, (size_t)argc - 1), &error))
		printf("%.3f\n", pass_through_pipe(&records));
	free(records.kept.items);
	arena_release(&records.arena);
	return error.kind ? error_print(&error, "floor") : STATUS_OK;
}
