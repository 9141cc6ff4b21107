#include "measure/calibrate.h"

#include <ctype.h>
#include <errno.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/input.h"
#include "base/output.h"
#include "measure/calibration_file.h"
#include "measure/crew.h"
#include "measure/descent.h"
#include "measure/findings.h"

enum {
	FILE_STEM_MAX = 100
};

/* One user's runs agree better than those of many servers, which --from is for.
 */
static const double own_scatter = 0.05;
static const double pooled_scatter = 0.1;

/* Where each stands among the files. */
enum {
	OUTPUT_CONSTANTS,
	OUTPUT_SLOPES
};

struct session {
	const struct calibrate_options *options;
	struct error *error;
	size_t rounds;
	bool names[CONSTANTS]; /* that may be fitted */
	struct runs runs;
	struct study study;
	struct stencil stencil; /* of --from */
	struct findings findings;
	VECTOR(struct output *) files;
	bool made_folder;
};

static bool read_name(struct session *session, const char *text)
{
	static const struct field field = { "--fit", FIELD_CHOICE,
					    .choices = constant_names };
	json_t *value = json_string_nocheck(text);
	int name;
	bool ok =
		field_read(&field, value, &name,
			   &(struct field_context){ .error = session->error });

	json_decref(value);
	if (ok)
		session->names[name] = true;
	return ok;
}

static bool read_options(struct session *session)
{
	const struct calibrate_options *options = session->options;
	const char *output = options->output_path ? options->output_path : "-";
	struct error *error = session->error;

	if (options->names.count && options->from_path) {
		error_key(error, "--fit", "does not go with --from");
		return error_hint(error,
				  "--from refits every entry of its file");
	}
	if (options->slopes_path &&
	    (strcmp(options->slopes_path, output) == 0 ||
	     strcmp(options->slopes_path, "-") == 0)) {
		error_key(error, "--slopes", "other output goes there too");
		return error_hint(error, "give it a file of its own");
	}
	for (size_t name = 0; name < CONSTANTS; name++)
		session->names[name] = !options->names.count;
	for (size_t i = 0; i < options->names.count; i++)
		if (!read_name(session, options->names.items[i].value))
			return false;
	return (!options->rounds || cli_read_count("--rounds", options->rounds,
						   &session->rounds, error)) &&
	       (!options->jobs || cli_read_count("--jobs", options->jobs,
						 &session->study.jobs, error));
}

static struct output *open_file(struct session *session, const char *path)
{
	struct output *output = output_open(path, session->error);

	if (output)
		VECTOR_PUSH(session->files, output);
	return output;
}

/* Before the fit, which may be long. */
static bool open_files(struct session *session)
{
	const struct calibrate_options *options = session->options;

	if (!open_file(session, options->output_path) ||
	    (options->slopes_path && !open_file(session, options->slopes_path)))
		return false;
	if (!options->folds_folder)
		return true;
	session->made_folder = mkdir(options->folds_folder, 0777) == 0;
	return session->made_folder || errno == EEXIST ||
	       error_fail(session->error, "cannot make the folder '%s': %s",
			  options->folds_folder, strerror(errno));
}

static bool close_files(struct session *session, bool ok)
{
	for (size_t i = 0; i < session->files.count; i++)
		ok = output_finish(session->files.items[i], ok, session->error);
	if (!ok && session->made_folder)
		rmdir(session->options->folds_folder);
	free(session->files.items);
	return ok;
}

static bool read_runs(struct session *session)
{
	const struct calibrate_options *options = session->options;
	struct runs *runs = &session->runs;
	bool ok = runs_read_files(runs, options->paths, options->path_count,
				  session->error) &&
		  (!options->table_path ||
		   runs_read_table(runs, options->table_path, session->error));

	progress_clear(&runs->progress);
	return ok;
}

static bool read_inputs(struct session *session)
{
	const char *path = session->options->from_path;
	struct calibration *calibration = &session->study.calibration;

	if (!path)
		return read_runs(session);

	bool ok = stencil_read(&session->stencil, calibration, path,
			       &session->runs.catalog.arena, session->error) &&
		  read_runs(session) &&
		  calibration_check_cover(calibration, path, &session->runs,
					  session->error);

	calibration->alone = true;
	return ok;
}

/* A replay that failed in another process is run again here, to hear why. */
static bool check_run(struct session *session, const struct run *run,
		      struct reading *reading)
{
	return (!isnan(reading->requests) ||
		prediction_replay(&run->prediction, &session->study.calibration,
				  &session->runs.catalog, reading,
				  session->error)) &&
	       run_check_reading(run, reading, session->runs.notes,
				 session->error);
}

/* Replays the runs as they are before the fit, and keeps those that are sound.
 */
static bool screen_runs(struct session *session)
{
	struct study *study = &session->study;
	struct trial *before = &session->findings.before;
	struct runs *runs = &session->runs;
	size_t kept = 0;

	study_prepare(study);
	*before = study_start(study, (bool[CONSTANTS]){ 0 });
	if (!study_replay(study, before, NO_GROUP, session->error))
		return false;
	for (size_t i = 0; i < runs->count; i++) {
		if (check_run(session, &runs->items[i], &before->readings[i])) {
			runs->items[kept] = runs->items[i];
			before->readings[kept++] = before->readings[i];
		} else if (!runs_excuse(runs, session->error)) {
			return false;
		}
	}
	runs->count = kept;
	if (kept)
		return true;
	error_set(session->error, "there is no run to fit");
	error_hint(session->error,
		   "give at least one that compiles and completes");
	return session->options->table_path &&
	       error_at(session->error,
			input_path_name(session->options->table_path), 0);
}

static bool group_runs(struct session *session)
{
	runs_group(&session->runs);
	if (session->runs.groups.count > 1 || !session->options->folds_folder)
		return true;
	error_key(session->error, "--folds",
		  "the runs are all of one group, so none can be left out");
	return error_hint(session->error, "give more runs, or leave this out");
}

/* Without --from, they are the built-in ones that the runs feel. */
static bool gather_entries(struct session *session)
{
	struct study *study = &session->study;
	bool felt[CONSTANTS] = { 0 };

	if (!session->options->from_path &&
	    !calibration_of_runs(&study->calibration, &session->runs,
				 session->error))
		return false;
	study_prepare(study);
	for (size_t i = 0; i < study_size(study); i++)
		felt[study_entry(study, i)->name] |= study_reach(study, i) > 0;
	for (size_t name = 0; session->options->names.count && name < CONSTANTS;
	     name++) {
		if (!session->names[name] || felt[name])
			continue;
		error_key(session->error, "--fit",
			  "%s changes none of these runs",
			  constant_names[name]);
		return error_hint(
			session->error,
			"leave it out, or add a run that it applies to");
	}
	if (memchr(felt, true, sizeof(felt)))
		return true;
	error_key(session->error, "--from",
		  "no entry changes any of these runs");
	return error_hint(session->error,
			  "check the entries' names and scopes");
}

static bool fit_names(struct session *session, const bool names[CONSTANTS],
		      size_t left_out, struct trial *trial)
{
	struct study *study = &session->study;

	*trial = study_start(study, names);
	return study_replay(study, trial, NO_GROUP, session->error) &&
	       descend(study, trial, left_out, session->rounds, session->error);
}

static bool fit_as_told(struct session *session, size_t folds)
{
	struct findings *findings = &session->findings;
	bool ok =
		fit_names(session, session->names, NO_GROUP, &findings->after);

	for (size_t i = 0; ok && i < folds; i++)
		ok = descend_from(&session->study, &findings->after, i,
				  session->rounds, &findings->folds[i],
				  session->error);
	return ok;
}

/*
 * The choice of names is a part of the fit, so each fold makes its own. The fit
 * to all the runs comes last, and leaves its slopes.
 */
static bool fit_by_choice(struct session *session, size_t folds)
{
	struct study *study = &session->study;
	struct findings *findings = &session->findings;
	struct trial start = study_start(study, session->names);
	struct terrain first = study->terrain;
	bool ok = study_replay(study, &start, NO_GROUP, session->error) &&
		  study_take_slopes(study, &start, session->error);

	for (size_t i = 0; ok && i <= folds; i++) {
		size_t left_out = i < folds ? i : NO_GROUP;
		bool chosen[CONSTANTS];

		study->terrain = study_copy_terrain(study, &first);
		choose_names(study, &start, left_out, chosen);
		ok = fit_names(session, chosen, left_out,
			       i < folds ? &findings->folds[i]
					 : &findings->after);
	}
	return ok;
}

static bool fit(struct session *session)
{
	const struct calibrate_options *options = session->options;
	struct study *study = &session->study;
	struct findings *findings = &session->findings;
	size_t folds =
		session->runs.groups.count > 1 ? session->runs.groups.count : 0;

	findings->folds =
		arena_alloc(&study->arena, folds * sizeof(struct trial));
	if (!(options->from_path || options->names.count
		      ? fit_as_told
		      : fit_by_choice)(session, folds))
		return false;
	if (!folds)
		return true;
	findings->left_out = arena_alloc(
		&study->arena, session->runs.count * sizeof(struct reading));
	return study_replay_groups(study, findings->folds, findings->left_out,
				   session->error);
}

static void write_constants(const struct session *session,
			    const struct trial *trial, struct output *output)
{
	if (session->options->from_path)
		stencil_fill(&session->stencil, trial->values,
			     output_buffer(output));
	else
		calibration_write(&session->study.calibration, trial->fitted,
				  trial->values, output_buffer(output));
}

/* Safe in any folder, and unlike those taken even where case is ignored. */
static const char *file_stem(const char *group, json_t *taken,
			     struct arena *arena)
{
	char *plain = arena_printf(arena, "%.*s", FILE_STEM_MAX, group);
	char *suffix = strrchr(plain, '.');

	if (suffix && suffix > plain && strcmp(suffix, ".yaml") == 0)
		*suffix = '\0';
	for (char *at = plain; *at; at++)
		if (!isalnum((unsigned char)*at) &&
		    (at == plain || !strchr("-.", *at)))
			*at = '_';

	const char *stem = plain;

	for (size_t i = 0, copy = 2; i < json_array_size(taken);)
		if (strcasecmp(json_string_value(json_array_get(taken, i++)),
			       stem) == 0) {
			stem = arena_printf(arena, "%s-%zu", plain, copy++);
			i = 0;
		}
	json_array_append_new(taken, json_string(stem));
	return stem;
}

static bool write_folds(struct session *session)
{
	struct arena *arena = &session->study.arena;
	json_t *taken = json_array();
	bool ok = true;

	for (size_t i = 0; ok && i < session->runs.groups.count; i++) {
		struct output *output = open_file(
			session,
			arena_printf(arena, "%s/%s.yaml",
				     session->options->folds_folder,
				     file_stem(session->runs.groups.items[i],
					       taken, arena)));

		if (output)
			write_constants(session, &session->findings.folds[i],
					output);
		ok = output && output_close_draft(output, session->error);
	}
	json_decref(taken);
	return ok;
}

/* Of every entry, fitted or not. */
static bool write_slopes(struct session *session, struct output *output)
{
	struct trial all = session->findings.after;

	for (size_t name = 0; name < CONSTANTS; name++)
		all.fitted[name] = true;
	if (!study_take_slopes(&session->study, &all, session->error))
		return false;
	findings_write_slopes(&session->findings, &session->study,
			      output_buffer(output));
	return output_close_draft(output, session->error);
}

/* The constants are committed first, so their failure replaces no other file.
 */
static bool write_files(struct session *session)
{
	const struct calibrate_options *options = session->options;

	if ((options->folds_folder && !write_folds(session)) ||
	    (options->slopes_path &&
	     !write_slopes(session, session->files.items[OUTPUT_SLOPES])))
		return false;
	write_constants(session, &session->findings.after,
			session->files.items[OUTPUT_CONSTANTS]);
	return true;
}

bool calibrate(const struct calibrate_options *options, struct buffer *summary,
	       json_t *notes, struct error *error)
{
	struct session session = {
		options,
		error,
		CALIBRATE_ROUNDS,
		.runs = { .skip_failed = options->skip_failed,
			  .notes = notes,
			  .progress = progress_start(
				  "aisim-collect: predictions") },
		.study = { &session.runs,
			   .scatter = options->from_path ? pooled_scatter
							 : own_scatter,
			   .jobs = crew_cores(),
			   .progress =
				   progress_start("aisim-collect: replays") },
	};
	bool ok = read_options(&session) && open_files(&session) &&
		  read_inputs(&session) && screen_runs(&session) &&
		  group_runs(&session) && gather_entries(&session) &&
		  fit(&session) && write_files(&session);

	progress_clear(&session.study.progress);
	ok = close_files(&session, ok);
	if (ok)
		findings_summarise(&session.findings, &session.study, summary);
	stencil_release(&session.stencil);
	arena_release(&session.study.arena);
	runs_release(&session.runs);
	return ok;
}
