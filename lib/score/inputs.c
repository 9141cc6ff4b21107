#include "score/inputs.h"

#include "record/spec.h"
#include "record/stream.h"
#include "score/file_options.h"
#include "score/measured/measured.h"
#include "score/metrics/report.h"
#include "score/ranking/candidate.h"
#include "score/ranking/compare.h"
#include "score/ranking/derived.h"
#include "score/shards.h"
#include "score/sharing.h"

enum {
	/* Fewer reports than this are not worth pruning: about 20 MB. */
	PRUNE_BATCH = 512
};

struct reader {
	struct score_inputs *inputs;
	const struct score_input_options *options;
	struct error *error;
	struct input *input; /* the file that was opened last */
	struct stream *stream;
	const struct file_options *file_options; /* those of that file */
	size_t file_runs;      /* how many runs that file has had */
	bool file_is_measured; /* whether any of them was measured */
	bool has_measured;     /* whether any run of any file was */
	size_t prune_at;       /* the number of reports that starts a pruning */
	json_t *sections;      /* the pool of report_share_sections() */

	json_t *spec;		/* of the run that is open, or NULL */
	bool is_derived;	/* that run is under a scenario */
	struct summary summary; /* of that run's results so far */
};

static void forget_run(struct reader *reader)
{
	json_decref(reader->spec);
	reader->spec = NULL;
	summary_release(&reader->summary);
	reader->summary = (struct summary){ 0 };
}

/*
 * A measured run turns the ranking into a comparison, which takes the first of
 * each group. Pruning keeps only the first of the whole.
 */
static bool check_comparable(struct reader *reader)
{
	if (!json_array_size(reader->inputs->outranked))
		return true;
	error_set(reader->error, "--top has already dropped candidates that "
				 "this measured run might be compared with");
	return error_hint(reader->error, "name the measured files first");
}

/* Adds a report to the inputs, which take a reference of their own. */
static bool keep_report(struct reader *reader, json_t *report)
{
	struct score_inputs *inputs = reader->inputs;
	const struct pruning *pruning = reader->options->pruning;

	file_options_apply(reader->file_options, report);
	reader->file_runs++;
	report_share_sections(report, reader->sections);
	if (report_is_derived(report)) {
		derived_add(inputs->derived, report);
		return true;
	}
	json_array_append(inputs->reports, report);
	if (report_is_measured(report)) {
		reader->file_is_measured = reader->has_measured = true;
		return check_comparable(reader);
	}
	if (!pruning || reader->has_measured ||
	    json_array_size(inputs->reports) < reader->prune_at)
		return true;
	if (!reports_prune(inputs->reports, inputs->derived, inputs->outranked,
			   pruning, reader->error))
		return false;
	json_object_clear(reader->sections);
	/* Doubling keeps the work in proportion, however many stay. */
	reader->prune_at = 2 * json_array_size(inputs->reports) + PRUNE_BATCH;
	return true;
}

/* Makes the open run's report. end is NULL for a run that is cut short. */
static bool close_run(struct reader *reader, const json_t *end)
{
	json_t *report =
		report_new(reader->spec, &reader->summary, end, reader->error);

	forget_run(reader);
	if (!report)
		return false;
	candidate_apply_bill(report);

	bool ok = keep_report(reader, report);

	json_decref(report);
	return ok;
}

/*
 * Called where no run may be open: at the next spec, at a client's results, or
 * at the end of the input. A run that is still open has lost its end line.
 */
static bool leave_run(struct reader *reader)
{
	if (!reader->spec)
		return true;
	if (reader->options->allow_truncated)
		return close_run(reader, NULL);
	return stream_cut_short(reader->stream, reader->error);
}

static bool open_run(struct reader *reader, json_t *spec)
{
	const struct overrides *overrides = reader->options->overrides;
	struct error *error = reader->error;
	struct arena arena = { 0 };
	struct evaluation evaluation;
	/* The ranges are read only so that an error gets the spec's line. */
	struct error_ranges ranges = { 0 };
	bool ok = overrides_evaluation(&evaluation, overrides, spec, &arena,
				       error) &&
		  spec_read_ranges(spec, &ranges, &arena, error) &&
		  overrides_amend_spec(overrides, &evaluation.sla, spec, error);

	reader->spec = json_incref(spec);
	reader->summary.sla = evaluation.sla;
	reader->is_derived = report_is_derived(spec);
	if (!reader->is_derived)
		reader->inputs->simulated_runs++;
	if (json_at(spec, "search.id"))
		reader->inputs->search_is_unfinished = true;
	arena_release(&arena);
	return ok;
}

static bool require_run(struct reader *reader)
{
	if (reader->spec)
		return true;
	error_set(reader->error, "no spec opens this run");
	return error_hint(reader->error,
			  "keep the first line that aisim-replay writes");
}

static bool add_result(struct reader *reader, const struct record *record)
{
	if (!sla_check_result(&reader->summary.sla, &record->result,
			      reader->error))
		return false;
	summary_add(&reader->summary, &record->result);
	if (reader->options->save && !reader->is_derived &&
	    reader->inputs->simulated_runs == 1)
		save_result(reader->options->save, record->line);
	return true;
}

static bool add_report(struct reader *reader, json_t *report)
{
	comparison_forget(report);
	effort_add(&reader->inputs->effort, json_at(report, "effort"));
	json_object_del(report, "effort");
	return report_check(report, reader->error) &&
	       keep_report(reader, report);
}

static bool add_shard(struct reader *reader, json_t *line)
{
	if (json_is_true(json_at(line, "failed"))) {
		error_set(reader->error,
			  "aisim-compile failed in the middle of "
			  "this search, so candidates are missing");
		return error_hint(reader->error,
				  "mend what it reported, and search again");
	}
	reader->inputs->search_is_unfinished = false;
	if (json_number_at(line, "count") != 1)
		return shards_add(reader->inputs->shards, line, reader->error);
	effort_add(&reader->inputs->effort, line);
	return true;
}

/* Handles a shard line, a skipped line, or a record of unknown type. */
static bool add_other(struct reader *reader, const struct record *record)
{
	const char *type = json_text_at(record->json, "type");

	if (strcmp(type, "shard") == 0)
		return add_shard(reader, record->json);
	if (strcmp(type, "skipped") == 0)
		json_array_append(reader->inputs->skipped, record->json);
	buffer_add(&reader->inputs->other_lines, record->line.text,
		   record->line.length);
	buffer_puts(&reader->inputs->other_lines, "\n");
	return true;
}

static bool add_record(struct reader *reader, const struct record *record)
{
	switch (record->type) {
	case RECORD_SPEC:
		return leave_run(reader) && open_run(reader, record->json);
	case RECORD_RESULT:
		return require_run(reader) && add_result(reader, record);
	case RECORD_END:
		return require_run(reader) && close_run(reader, record->json);
	case RECORD_REPORT:
		return add_report(reader, record->json);
	case RECORD_OTHER:
		return add_other(reader, record);
	default:
		error_set(reader->error,
			  "these requests have not been replayed");
		return error_hint(reader->error,
				  "put aisim-replay before aisim-score");
	}
}

/*
 * Reads a client's results, from a line that was no aisim record. If no client
 * wrote that line either, the error that the record reader set for it stands.
 */
static bool add_measured(struct reader *reader, const struct record *record)
{
	struct error *error = reader->error;
	json_t *reports = json_array();
	bool is_foreign_file = input_line_number(reader->input) == 1 &&
			       !strstr(record->line.text, "\"type\":");

	input_unread(reader->input);

	enum read_result result = measured_read(reader->input, reports, error);

	if (result == READ_OK) {
		*error = (struct error){ 0 };
	} else if (result == READ_END && is_foreign_file) {
		struct error first = *error;

		error_hint(error, "%s; a measured run is " MEASURED_FORMATS,
			   first.hint);
	}

	bool ok = result == READ_OK && leave_run(reader);

	for (size_t i = 0; ok && i < json_array_size(reports); i++)
		ok = keep_report(reader, json_array_get(reports, i));
	json_decref(reports);
	return ok;
}

static bool read_lines(struct reader *reader)
{
	for (;;) {
		const struct record *record;
		bool ok = stream_next(reader->stream, &record, reader->error);

		if (!record)
			return ok;
		if (!ok || (record->type == RECORD_OTHER &&
			    measured_recognises(record->json)))
			ok = add_measured(reader, record);
		else
			ok = add_record(reader, record);
		if (!ok)
			return false;
	}
}

static void close_file(struct reader *reader)
{
	stream_close(reader->stream);
	input_close(reader->input);
}

static bool read_file(struct reader *reader, const char *path,
		      const struct file_options *options, bool is_last)
{
	struct error *error = reader->error;

	close_file(reader);
	reader->file_options = options;
	reader->file_runs = 0;
	reader->file_is_measured = false;
	reader->input = input_open(path, error);
	reader->stream = stream_from_input(reader->input);
	/* A run may go on in the next file, unless this one has options. */
	if (!reader->input || !read_lines(reader) ||
	    ((is_last || options->option) && !leave_run(reader)))
		return stream_locate(reader->stream, error);
	return file_options_check(options, reader->file_runs,
				  reader->file_is_measured, error) ||
	       error_at(error, input_name(reader->input), 0);
}

static bool read_all(struct reader *reader, const char *const *paths,
		     size_t count)
{
	size_t files = count ? count : 1;
	struct file_options *by_file = xcalloc(files, sizeof(*by_file));
	bool ok = file_options_read(
		by_file, count, reader->options->file_options, reader->error);

	for (size_t i = 0; ok && i < files; i++)
		ok = read_file(reader, count ? paths[i] : "-", &by_file[i],
			       i + 1 == files);
	free(by_file);
	if (!ok)
		return false;
	if (json_array_size(reader->inputs->reports) ||
	    json_object_size(reader->inputs->derived) ||
	    json_array_size(reader->inputs->shards))
		return true;
	error_set(reader->error, "the input holds no results");
	error_hint(reader->error, "look for an error earlier in the pipeline");
	return stream_locate(reader->stream, reader->error);
}

bool score_inputs_read(struct score_inputs *inputs,
		       const struct score_input_options *options,
		       const char *const *paths, size_t count,
		       struct error *error)
{
	struct reader reader = {
		.inputs = inputs,
		.options = options,
		.error = error,
		.prune_at = PRUNE_BATCH,
		.sections = json_object(),
	};

	*inputs = (struct score_inputs){
		.reports = json_array(),
		.derived = json_object(),
		.skipped = json_array(),
		.shards = json_array(),
		.outranked = json_array(),
	};

	bool ok = read_all(&reader, paths, count);

	close_file(&reader);
	forget_run(&reader);
	json_decref(reader.sections);
	return ok;
}

void score_inputs_release(struct score_inputs *inputs)
{
	json_abandon(inputs->reports);
	json_abandon(inputs->derived);
	json_decref(inputs->skipped);
	json_decref(inputs->shards);
	json_decref(inputs->outranked);
	buffer_release(&inputs->other_lines);
}
