#include "measure/calibrate.h"

#include <ctype.h>
#include <errno.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/output.h"
#include "measure/calibration_file.h"
#include "measure/crew.h"
#include "measure/descent.h"
#include "measure/findings.h"

enum {
	FILE_STEM_MAX = 100
};

/* Where each stands among the files. */
enum {
	OUTPUT_CONSTANTS,
	OUTPUT_SLOPES
};

struct session {
	const struct calibrate_options *options;
	struct error *error;
	size_t rounds;
	bool named[CONSTANTS]; /* by --fit */
	struct runs runs;
	struct study study;
	struct stencil stencil;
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
		session->named[name] = true;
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
	if (options->slopes_path && strcmp(options->slopes_path, output) == 0) {
		error_key(error, "--slopes", "the constants go there too");
		return error_hint(error, "give it a file of its own");
	}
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

static bool read_inputs(struct session *session)
{
	const struct calibrate_options *options = session->options;
	struct calibration *calibration = &session->study.calibration;
	struct runs *runs = &session->runs;

	if (options->from_path) {
		if (!stencil_read(&session->stencil, calibration,
				  options->from_path, &runs->catalog.arena,
				  session->error))
			return false;
		calibration->alone = true;
	}
	return runs_read_files(runs, options->paths, options->path_count,
			       session->error) &&
	       (!options->table_path ||
		runs_read_table(runs, options->table_path, session->error));
}

/* A replay that failed in another process is run again here, to hear why. */
static bool check_run(struct session *session, const struct run *run,
		      struct reading *reading)
{
	return (!isnan(reading->output_tokens) ||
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
	*before = study_trial(study, study->starts);
	for (size_t i = 0; i < study->calibration.constants.count; i++)
		before->values[i] = study->calibration.constants.items[i].value;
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

static bool start(struct session *session)
{
	struct study *study = &session->study;

	study_prepare(study);
	session->findings.fitted = study_trial(study, study->starts);
	return study_replay(study, &session->findings.fitted, NO_GROUP,
			    session->error);
}

static bool check_named(const struct session *session)
{
	const struct calibration *calibration = &session->study.calibration;
	bool felt[CONSTANTS] = { 0 };

	for (size_t i = 0; i < calibration->constants.count; i++)
		felt[calibration->constants.items[i].name] = true;
	for (size_t name = 0; name < CONSTANTS; name++) {
		if (!session->named[name] || felt[name])
			continue;
		error_key(session->error, "--fit",
			  "%s changes none of these runs",
			  constant_names[name]);
		return error_hint(
			session->error,
			"leave it out, or add a run that it applies to");
	}
	return true;
}

static bool choose_entries(struct session *session)
{
	struct study *study = &session->study;

	if (!calibration_of_runs(&study->calibration, &session->runs,
				 session->error) ||
	    !check_named(session))
		return false;
	if (!session->options->names.count) {
		if (!start(session) ||
		    !study_take_slopes(study, &session->findings.fitted,
				       session->error))
			return false;
		choose_names(study, session->named);
	}
	calibration_keep(&study->calibration, session->named);
	stencil_make(&session->stencil, &study->calibration);
	if (study->calibration.constants.count)
		return true;
	error_set(session->error, "these runs determine no constant");
	return error_hint(
		session->error,
		"add runs that have a TTFT or a TPOT, or name one with --fit");
}

static bool leave_groups_out(struct session *session)
{
	struct study *study = &session->study;
	struct findings *findings = &session->findings;
	size_t groups = session->runs.groups.count;

	if (groups < 2)
		return true;
	findings->folds =
		arena_alloc(&study->arena, groups * sizeof(struct trial));
	findings->left_out = arena_alloc(
		&study->arena, session->runs.count * sizeof(struct reading));
	for (size_t i = 0; i < groups; i++)
		if (!descend_without(study, &findings->fitted, i,
				     session->rounds, &findings->folds[i],
				     session->error))
			return false;
	return study_replay_groups(study, findings->folds, findings->left_out,
				   session->error);
}

static bool fit(struct session *session)
{
	return screen_runs(session) && group_runs(session) &&
	       (session->options->from_path || choose_entries(session)) &&
	       start(session) &&
	       descend(&session->study, &session->findings.fitted,
		       session->rounds, session->error) &&
	       leave_groups_out(session);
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
			stencil_fill(&session->stencil,
				     session->findings.folds[i].values,
				     output_buffer(output));
		ok = output && output_close_draft(output, session->error);
	}
	json_decref(taken);
	return ok;
}

static bool write_files(struct session *session)
{
	struct output *constants = session->files.items[OUTPUT_CONSTANTS];

	if (session->options->folds_folder && !write_folds(session))
		return false;
	if (session->options->slopes_path) {
		struct output *slopes = session->files.items[OUTPUT_SLOPES];

		findings_write_slopes(&session->findings, &session->study,
				      output_buffer(slopes));
		if (!output_close_draft(slopes, session->error))
			return false;
	}
	stencil_fill(&session->stencil, session->findings.fitted.values,
		     output_buffer(constants));
	return true;
}

bool calibrate(const struct calibrate_options *options, struct buffer *summary,
	       json_t *notes, struct error *error)
{
	struct session session = {
		options,
		error,
		CALIBRATE_ROUNDS,
		.runs = { .skip_failed = options->skip_failed, .notes = notes },
		.study = { &session.runs, .jobs = crew_cores(),
			   .progress =
				   progress_start("aisim-collect: replays") },
	};
	bool ok = read_options(&session) && open_files(&session) &&
		  read_inputs(&session) && fit(&session);

	progress_clear(&session.study.progress);
	ok = close_files(&session, ok && write_files(&session));
	if (ok)
		findings_summarise(&session.findings, &session.study, summary);
	stencil_release(&session.stencil);
	arena_release(&session.study.arena);
	runs_release(&session.runs);
	return ok;
}
