#include "score/save.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/arena.h"
#include "io/output.h"
#include "io/temp_file.h"
#include "io/yaml.h"
#include "score/metrics/report.h"
#include "score/ranking/candidate.h"
#include "score/recommendation.h"

struct save {
	const char *folder;
	struct output *requests;	 /* the draft of requests.jsonl */
	VECTOR(struct output *) files;	 /* drafts to be committed together */
	VECTOR(struct temp_file *) made; /* new folders, outermost first */
	struct arena arena;
};

/* Works as mkdir -p does, and remembers the folders that it made. */
static bool make_folders(struct save *save, const char *folder,
			 struct error *error)
{
	size_t length = strlen(folder);

	if (!length)
		return error_set(error, "--save needs a folder's name");
	for (size_t end = 1; end <= length; end++) {
		if (end < length && folder[end] != '/')
			continue;

		const char *path =
			arena_printf(&save->arena, "%.*s", (int)end, folder);
		struct temp_file *made = temp_folder_create(path);

		if (made)
			VECTOR_PUSH(save->made, made);
		else if (errno != EEXIST)
			return error_fail(error,
					  "cannot make the folder '%s': %s",
					  path, strerror(errno));
	}
	return true;
}

static struct output *open_file(struct save *save, const char *name,
				struct error *error)
{
	return output_open(
		arena_printf(&save->arena, "%s/%s", save->folder, name), error);
}

struct save *save_open(const char *folder, struct error *error)
{
	struct save *save = xcalloc(1, sizeof(*save));

	save->folder = folder;
	if (make_folders(save, folder, error))
		save->requests = open_file(save, "requests.jsonl", error);
	if (save->requests)
		return save;
	save_discard(save);
	return NULL;
}

void save_result(struct save *save, struct line line)
{
	output_line(save->requests, line.text, line.length);
}

/*
 * Writes a draft of the named file, and releases the text. The draft is closed
 * now, so that a full disk shows before any file is replaced.
 */
static bool add_file(struct save *save, const char *name, struct buffer *text,
		     struct error *error)
{
	struct output *file = open_file(save, name, error);

	if (file) {
		VECTOR_PUSH(save->files, file);
		buffer_add(output_buffer(file), text->data, text->length);
	}
	buffer_release(text);
	return file && output_close_draft(file, error);
}

/* Commits the drafts and keeps the new folders if ok; else drops the drafts. */
static bool finish(struct save *save, bool ok, struct error *error)
{
	for (size_t i = 0; i < save->files.count; i++)
		ok = output_finish(save->files.items[i], ok, error);
	save->files.count = 0;
	while (ok && save->made.count)
		temp_file_keep(save->made.items[--save->made.count]);
	return ok;
}

bool save_prediction(struct save *save, const struct answer *answer,
		     struct error *error)
{
	const json_t *report = json_array_get(answer->reports, 0);
	json_t *prediction = json_copy(json_at(report, "metrics"));
	struct buffer text = { 0 };

	json_put(prediction, "warnings",
		 json_incref(json_at(report, "warnings")));
	if (json_at(report, "ranges"))
		json_put(prediction, "ranges",
			 json_incref(json_at(report, "ranges")));
	recommendation_put_scenarios(prediction, report, answer);
	json_write(&text, prediction, JSON_SORTED | JSON_INDENTED);
	buffer_puts(&text, "\n");
	json_decref(prediction);
	VECTOR_PUSH(save->files, save->requests);
	save->requests = NULL;

	bool ok = finish(save, add_file(save, "prediction.json", &text, error),
			 error);

	save_discard(save);
	return ok;
}

/* Writes a draft of the YAML of each of the best candidates. */
static bool add_candidates(struct save *save, const struct answer *answer,
			   size_t saved, struct error *error)
{
	struct buffer text = { 0 };
	bool ok = make_folders(save,
			       arena_printf(&save->arena,
					    "%s/" RECOMMENDATION_FOLDER,
					    save->folder),
			       error);

	for (size_t rank = 1; ok && rank <= saved; rank++) {
		yaml_write(&text,
			   json_at(json_array_get(answer->reports, rank - 1),
				   "config"));
		ok = add_file(
			save,
			arena_printf(&save->arena, RECOMMENDATION_FILE, rank),
			&text, error);
	}
	return ok;
}

/* Writes a draft of the robust candidate's YAML, unless that is NULL. */
static bool add_robust(struct save *save, const json_t *robust,
		       struct error *error)
{
	struct buffer text = { 0 };

	if (!robust)
		return true;
	yaml_write(&text, json_at(robust, "config"));
	return add_file(save, ROBUST_FILE, &text, error);
}

/* Files that an earlier run left for further ranks would pass for ours. */
static void remove_candidates_from(struct save *save, size_t rank)
{
	while (unlink(arena_printf(&save->arena, "%s/" RECOMMENDATION_FILE,
				   save->folder, rank)) == 0)
		rank++;
}

bool save_recommendation(struct save *save, const struct answer *answer,
			 struct error *error)
{
	struct buffer json = { 0 };
	struct buffer csv = { 0 };
	const json_t *robust = reports_robust(answer->reports);
	size_t saved = answer_leaders(answer);

	/* Runs of optimization.compare may follow the first --top. */
	if (answer->top && saved > answer->top)
		saved = answer->top;
	while (saved &&
	       !report_is_feasible(json_array_get(answer->reports, saved - 1)))
		saved--;
	recommendation_write_json(&json, answer, saved);
	recommendation_write_csv(&csv, answer, saved);

	bool ok = finish(
		save,
		add_candidates(save, answer, saved, error) &&
			add_robust(save, robust, error) &&
			add_file(save, "recommendation.csv", &csv, error) &&
			add_file(save, "recommendation.json", &json, error),
		error);

	if (ok)
		remove_candidates_from(save, saved + 1);
	if (ok && !robust)
		unlink(arena_printf(&save->arena, "%s/" ROBUST_FILE,
				    save->folder));
	buffer_release(&json);
	buffer_release(&csv);
	save_discard(save);
	return ok;
}

void save_discard(struct save *save)
{
	if (!save)
		return;
	output_discard(save->requests);
	while (save->made.count)
		temp_file_remove(save->made.items[--save->made.count]);
	free(save->made.items);
	free(save->files.items);
	arena_release(&save->arena);
	free(save);
}
