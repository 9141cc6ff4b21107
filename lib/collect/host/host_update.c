#include "collect/host/host_update.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <string.h>
#include <sys/file.h>
#include <time.h>
#include <unistd.h>

#include "backend/version.h"
#include "io/output.h"
#include "settings/document.h"

/* Through a symbolic link, two names of one table must take one lock. */
static const char *real_name(const char *path, struct arena *arena)
{
	char *real = realpath(path, NULL);
	const char *name = real ? arena_string(arena, real) : path;

	free(real);
	return name;
}

/* Returns a descriptor whose closing, or the process's end, unlocks; or -1. */
static int lock(const char *path, struct arena *arena, struct error *error)
{
	const char *name =
		arena_printf(arena, "%s.lock", real_name(path, arena));
	int descriptor = open(name, O_RDWR | O_CREAT | O_CLOEXEC, 0666);

	while (descriptor >= 0 && flock(descriptor, LOCK_EX) != 0) {
		if (errno != EINTR) {
			close(descriptor);
			descriptor = -1;
		}
	}
	if (descriptor < 0) {
		error_fail(error, "cannot lock '%s': %s", name,
			   strerror(errno));
		error_hint(error,
			   "the table's folder must exist, and be writable");
	}
	return descriptor;
}

bool host_update_check(const char *path, struct arena *arena,
		       struct error *error)
{
	int descriptor = lock(path, arena, error);
	struct host_table table;

	if (descriptor < 0)
		return false;
	close(descriptor);
	if (access(path, F_OK) != 0)
		return true;

	json_t *file = host_table_load(&table, path, arena, error);

	json_decref(file);
	return file;
}

static bool check_environment(const struct host_environment *table,
			      const struct host_environment *host,
			      struct error *error)
{
	struct measured_engine kept = environment_engine(table);
	struct measured_engine offered = environment_engine(host);

	if (strcmp(table->cpu, host->cpu) != 0)
		error_key(error, "cpu",
			  "the table is for the CPU '%s', not '%s'", table->cpu,
			  host->cpu);
	else if (strcmp(kept.title, offered.title) != 0)
		error_key(error, offered.key, "the table is for %s, not %s",
			  kept.title, offered.title);
	else if (!version_same_release(kept.version, offered.version))
		error_key(error, offered.key, "the table is for %s %s, not %s",
			  kept.title, kept.version, offered.version);
	else if (strcmp(table->python, host->python) != 0)
		error_key(error, "python", "the table is for Python %s, not %s",
			  table->python, host->python);
	else
		return true;
	error_hint(
		error,
		"give each host and engine a table of its own, with --table");
	return error_under(error, "environment");
}

/* With the lock held, any draft is that of a collector that was killed. */
static void remove_drafts(const char *path)
{
	struct buffer pattern = { 0 };
	glob_t drafts;

	for (; *path; path++)
		buffer_printf(&pattern, "%s%c",
			      strchr("*?[\\", *path) ? "\\" : "", *path);
	buffer_puts(&pattern, OUTPUT_DRAFT "??????");
	if (glob(buffer_string(&pattern), 0, NULL, &drafts) == 0)
		for (size_t i = 0; i < drafts.gl_pathc; i++)
			unlink(drafts.gl_pathv[i]);
	globfree(&drafts);
	buffer_release(&pattern);
}

static bool write_table(const char *path, const json_t *file,
			struct arena *arena, struct error *error)
{
	struct host_table table;

	/* What cannot be read back must not replace what could. */
	if (!host_table_read(&table, file, arena, error))
		return false;
	remove_drafts(real_name(path, arena));

	struct output *output = output_open(path, error);

	if (!output)
		return false;
	json_write(output_buffer(output), file,
		   JSON_SORTED | JSON_INDENTED | JSON_PYTHON);
	buffer_puts(output_buffer(output), "\n");
	output_sync(output);
	return output_commit(output, error);
}

static void put_row(json_t *file, const struct host_table *table,
		    const struct host_row *row, const json_t *provenance)
{
	const struct host_row *old = host_table_find(table, row->measured_for);
	json_t *value = host_row_write(row);

	if (!json_at(file, "rows"))
		json_put(file, "rows", json_array());
	if (old)
		json_array_remove(json_at(file, "rows"),
				  (size_t)(old - table->rows.items));
	json_put(value, "provenance",
		 provenance ? json_deep_copy(provenance) : json_object());
	json_array_append_new(json_at(file, "rows"), value);
}

bool host_update(const char *path, const struct host_row *row,
		 const struct host_environment *environment,
		 const json_t *provenance, struct arena *arena,
		 struct error *error)
{
	struct host_table table = { .environment = *environment };
	int descriptor = lock(path, arena, error);

	if (descriptor < 0)
		return false;

	json_t *file = access(path, F_OK) == 0
			       ? host_table_load(&table, path, arena, error)
			       : host_table_new(environment);
	bool ok = file &&
		  (check_environment(&table.environment, environment, error) ||
		   document_locate_in(path, error));

	if (ok) {
		put_row(file, &table, row, provenance);
		ok = write_table(path, file, arena, error);
	}
	json_decref(file);
	close(descriptor);
	return ok;
}

/* Takes a name that no other collector has. Returns false with errno set. */
static bool claim_name(struct buffer *name, const char *path)
{
	time_t now = time(NULL);
	char stamp[32];
	struct tm utc;

	strftime(stamp, sizeof(stamp), "%Y%m%dT%H%M%SZ", gmtime_r(&now, &utc));
	for (int attempt = 0;; attempt++) {
		name->length = 0;
		buffer_printf(name,
			      attempt ? "%s.failed-%s-%d.json"
				      : "%s.failed-%s.json",
			      path, stamp, attempt);

		int descriptor =
			open(name->data,
			     O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);

		if (descriptor >= 0)
			return close(descriptor) == 0;
		if (errno != EEXIST)
			return false;
	}
}

void host_keep_recording(const char *path, const struct buffer *text,
			 struct error *error)
{
	struct buffer name = { 0 };
	struct error cause = *error;
	struct error unkept = { 0 };
	struct output *output = NULL;

	if (claim_name(&name, path))
		output = output_open(name.data, &unkept);
	else
		error_fail(&unkept, "cannot write '%s': %s", name.data,
			   strerror(errno));
	if (output) {
		buffer_add(output_buffer(output), text->data, text->length);
		if (!output_commit(output, &unkept))
			unlink(name.data);
	}
	error_hint(error, "%s%sthe recording is %s %s", cause.hint,
		   *cause.hint ? "; " : "",
		   unkept.kind == ERROR_NONE ? "kept as" : "lost:",
		   unkept.kind == ERROR_NONE ? name.data : unkept.message);
	buffer_release(&name);
}
