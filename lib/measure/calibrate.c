#include "measure/calibrate.h"

#include <ctype.h>
#include <errno.h>
#include <strings.h>
#include <unistd.h>

#include "base/input.h"
#include "base/leftover.h"
#include "base/output.h"
#include "measure/calibration_file.h"
#include "measure/crew.h"
#include "measure/descent.h"
#include "measure/findings.h"

enum {
	FILE_STEM_MAX = 100
};

/* One user's runs agree better than the pooled ones that --from is for. */
static const double own_scatter = 0.05;
static const double pooled_scatter = 0.1;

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
	struct leftover *made_folder;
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

static bool can_write(const char *path, struct error *error)
{
	struct output *output = output_open(path, error);
	bool ok = output;

	output_discard(output);
	return ok;
}

/* Before the fit, which may be long. */
static bool check_files(struct session *session)
{
	const struct calibrate_options *options = session->options;

	if (!can_write(options->output_path, session->error) ||
	    (options->slopes_path &&
	     !can_write(options->slopes_path, session->error)))
		return false;
	if (!options->folds_folder)
		return true;
	session->made_folder = leftover_make_folder(options->folds_folder);
	return session->made_folder || errno == EEXIST ||
	       error_fail(session->error, "cannot make the folder '%s': %s",
			  options->folds_folder, strerror(errno));
}

static bool close_files(struct session *session, bool ok)
{
	for (size_t i = 0; i < session->files.count; i++)
		ok = output_finish(session->files.items[i], ok, session->error);
	(ok ? leftover_keep : leftover_remove)(session->made_folder);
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

/* Replays the runs as they are before the fit, and keeps the sound ones. */
static bool screen_runs(struct session *session)
{
	const char *table_path = session->options->table_path;

	if (!study_screen(&session->study, &session->findings.before,
			  session->error))
		return false;
	if (session->runs.count)
		return true;
	error_set(session->error, "there is no run to fit");
	error_hint(session->error,
		   "give at least one that compiles and completes");
	return table_path &&
	       error_at(session->error, input_path_name(table_path), 0);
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

static bool check_entries(const struct session *session)
{
	const struct study *study = &session->study;
	struct error *error = session->error;
	bool felt[CONSTANTS] = { 0 };

	for (size_t i = 0; i < study_size(study); i++)
		felt[study_entry(study, i)->name] |= study_reach(study, i) > 0;
	if (!memchr(felt, true, sizeof(felt))) {
		error_key(error, "--from",
			  "no entry changes any of these runs");
		return error_hint(error, "check the entries' names and scopes");
	}
	for (size_t name = 0; name < CONSTANTS; name++) {
		if (!session->options->names.count || !session->names[name] ||
		    felt[name])
			continue;
		error_key(error, "--fit", "%s changes none of these runs",
			  constant_names[name]);
		return error_hint(
			error, "leave it out, or add a run that it applies to");
	}
	return true;
}

/* Without --from, they are the built-in ones that the runs feel. */
static bool gather_entries(struct session *session)
{
	if (!session->options->from_path &&
	    !calibration_of_runs(&session->study.calibration, &session->runs,
				 session->error))
		return false;
	study_prepare(&session->study);
	return check_entries(session);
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
	bool told = options->from_path || options->names.count;

	findings->folds =
		arena_alloc(&study->arena, folds * sizeof(struct trial));
	if (told ? !fit_as_told(session, folds)
		 : !fit_by_choice(session, folds))
		return false;
	if (!folds)
		return true;
	findings->left_out = arena_alloc(
		&study->arena, session->runs.count * sizeof(struct reading));
	return study_replay_groups(study, findings->folds, findings->left_out,
				   session->error);
}

static bool write_constants(struct session *session, const struct trial *trial,
			    const char *path)
{
	struct output *output = open_file(session, path);

	if (!output)
		return false;
	if (session->options->from_path)
		stencil_fill(&session->stencil, trial->values,
			     output_buffer(output));
	else
		calibration_write(&session->study.calibration, trial->fitted,
				  trial->values, output_buffer(output));
	return output_close_draft(output, session->error);
}

static bool is_taken(const char *stem, const char **stems, size_t count)
{
	while (count--)
		if (strcasecmp(stems[count], stem) == 0)
			return true;
	return false;
}

/* Safe in any folder, and unlike the others even where case is ignored. */
static const char *file_stem(const char *group, const char **others,
			     size_t count, struct arena *arena)
{
	char *plain = arena_printf(arena, "%.*s", FILE_STEM_MAX, group);
	char *suffix = strrchr(plain, '.');
	const char *stem = plain;

	if (suffix && suffix > plain && strcmp(suffix, ".yaml") == 0)
		*suffix = '\0';
	for (char *at = plain; *at; at++)
		if (!isalnum((unsigned char)*at) &&
		    (at == plain || !strchr("-.", *at)))
			*at = '_';
	for (size_t copy = 2; is_taken(stem, others, count); copy++)
		stem = arena_printf(arena, "%s-%zu", plain, copy);
	return stem;
}

static bool write_folds(struct session *session, const char *folder)
{
	struct arena *arena = &session->study.arena;
	size_t count = session->runs.groups.count;
	const char **stems = arena_alloc(arena, count * sizeof(*stems));

	for (size_t i = 0; i < count; i++) {
		stems[i] = file_stem(session->runs.groups.items[i], stems, i,
				     arena);
		if (!write_constants(session, &session->findings.folds[i],
				     arena_printf(arena, "%s/%s.yaml", folder,
						  stems[i])))
			return false;
	}
	return true;
}

/* Of every entry, fitted or not. */
static bool write_slopes(struct session *session, const char *path)
{
	struct trial all = session->findings.after;

	for (size_t name = 0; name < CONSTANTS; name++)
		all.fitted[name] = true;
	if (!study_take_slopes(&session->study, &all, session->error))
		return false;

	struct output *output = open_file(session, path);

	if (output)
		findings_write_slopes(&session->findings, &session->study,
				      output_buffer(output));
	return output && output_close_draft(output, session->error);
}

/* The constants come last, as standard output cannot be taken back. */
static bool write_files(struct session *session)
{
	const struct calibrate_options *options = session->options;

	return (!options->slopes_path ||
		write_slopes(session, options->slopes_path)) &&
	       (!options->folds_folder ||
		write_folds(session, options->folds_folder)) &&
	       write_constants(session, &session->findings.after,
			       options->output_path);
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
	bool ok = read_options(&session) && check_files(&session) &&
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
