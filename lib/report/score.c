#include "report/score.h"

#include <string.h>

#include "base/document.h"
#include "record/spec.h"
#include "record/stream.h"
#include "report/compare.h"
#include "report/measured.h"
#include "report/notes.h"
#include "report/ranking.h"
#include "report/save.h"
#include "report/shards.h"

struct scoring {
	const struct score_options *options;
	struct error *error;
	struct input *input; /* the file that was opened last */
	struct stream *stream;
	struct save *save;
	struct wishes wishes;
	struct answer answer;
	json_t *shards;
	bool search_is_open;	 /* its last line has not come yet */
	size_t runs;		 /* of the reports, those made here */
	struct buffer passed_on; /* records of other types */

	json_t *spec; /* of the run that is open, or NULL */
	struct summary summary;
};

static void forget_run(struct scoring *scoring)
{
	json_decref(scoring->spec);
	scoring->spec = NULL;
	summary_release(&scoring->summary);
	scoring->summary = (struct summary){ 0 };
}

static bool close_run(struct scoring *scoring, const json_t *end)
{
	json_t *report = report_new(scoring->spec, &scoring->summary, end,
				    scoring->error);

	forget_run(scoring);
	return json_array_append_new(scoring->answer.reports, report) == 0;
}

/* The input goes on to something else, or ends. */
static bool leave_run(struct scoring *scoring)
{
	if (!scoring->spec)
		return true;
	return scoring->options->allow_truncated
		       ? close_run(scoring, NULL)
		       : stream_cut_short(scoring->stream, scoring->error);
}

/* A capacity was found in replay, under the spec's own SLA. */
static bool take_sla(json_t *spec, const struct sla *sla, struct error *error)
{
	json_t *wished = field_write(&sla_field, sla);
	struct buffer texts[2] = { { 0 } };

	json_write(&texts[0], wished, JSON_SORTED);
	json_write(&texts[1], json_at(spec, "config.evaluation.sla"),
		   JSON_SORTED);

	bool stands =
		strcmp(json_text_at(spec, "config.traffic.load.type"),
		       "capacity") != 0 ||
		strcmp(buffer_string(&texts[0]), buffer_string(&texts[1])) == 0;

	buffer_release(&texts[0]);
	buffer_release(&texts[1]);
	json_put_at(spec, "config.evaluation.sla", wished);
	spec_renew_id(spec);
	if (stands)
		return true;
	error_key(error, "--sla",
		  "this run's capacity was found under another SLA");
	return error_hint(error, "give aisim-compile the bounds: --set "
				 "evaluation.sla.KEY=VALUE");
}

/* The report's config has the SLA that its good requests were counted by. */
static bool open_run(struct scoring *scoring, json_t *spec)
{
	struct arena arena = { 0 };
	struct evaluation evaluation;
	struct ranges ranges = { 0 }; /* read here for the line of an error */
	bool ok = wishes_evaluation(&evaluation, &scoring->wishes, spec, &arena,
				    scoring->error) &&
		  spec_read_ranges(spec, &ranges, &arena, scoring->error);

	if (ok && json_object_size(scoring->wishes.sla))
		ok = take_sla(spec, &evaluation.sla, scoring->error);
	scoring->spec = json_incref(spec);
	scoring->summary.sla = evaluation.sla;
	scoring->runs++;
	scoring->search_is_open |= json_at(spec, "search.id") != NULL;
	arena_release(&arena);
	return ok;
}

static bool in_run(struct scoring *scoring)
{
	if (scoring->spec)
		return true;
	error_set(scoring->error, "no spec opens this run");
	return error_hint(scoring->error,
			  "keep the first line that aisim-replay writes");
}

static bool add_result(struct scoring *scoring, const struct record *record)
{
	summary_add(&scoring->summary, &record->result);
	if (scoring->save && scoring->runs == 1)
		save_result(scoring->save, record->line);
	return true;
}

static bool add_report(struct scoring *scoring, json_t *report)
{
	comparison_forget(report);
	return report_check(report, scoring->error) &&
	       json_array_append(scoring->answer.reports, report) == 0;
}

static bool add_other(struct scoring *scoring, const struct record *record)
{
	const char *type = json_text_at(record->json, "type");

	if (strcmp(type, "shard") == 0) {
		scoring->search_is_open = false;
		return json_number_at(record->json, "count") == 1 ||
		       shards_add(scoring->shards, record->json,
				  scoring->error);
	}
	if (strcmp(type, "skipped") == 0)
		json_array_append(scoring->answer.skipped, record->json);
	buffer_add(&scoring->passed_on, record->line.text, record->line.length);
	buffer_puts(&scoring->passed_on, "\n");
	return true;
}

static bool add_record(struct scoring *scoring, const struct record *record)
{
	switch (record->type) {
	case RECORD_SPEC:
		return leave_run(scoring) && open_run(scoring, record->json);
	case RECORD_RESULT:
		return in_run(scoring) && add_result(scoring, record);
	case RECORD_END:
		return in_run(scoring) && close_run(scoring, record->json);
	case RECORD_REPORT:
		return add_report(scoring, record->json);
	case RECORD_OTHER:
		return add_other(scoring, record);
	default:
		error_set(scoring->error,
			  "these requests have not been replayed");
		return error_hint(scoring->error,
				  "put aisim-replay before aisim-score");
	}
}

/* The last line was no record. Unless a benchmark wrote it, that error stands.
 */
static bool add_measured(struct scoring *scoring, const struct record *record)
{
	struct error *error = scoring->error;
	json_t *reports = json_array();
	bool is_foreign_file = input_line_number(scoring->input) == 1 &&
			       !strstr(record->line.text, "\"type\":");

	input_unread(scoring->input);

	enum read_result result = measured_read(scoring->input, reports, error);

	if (result == READ_OK) {
		*error = (struct error){ 0 };
	} else if (result == READ_END && is_foreign_file) {
		struct error plain = *error;

		error_hint(error, "%s; a measured run is " MEASURED_FORMATS,
			   plain.hint);
	}

	bool ok = result == READ_OK && leave_run(scoring);

	json_array_extend(scoring->answer.reports, reports);
	json_decref(reports);
	return ok;
}

static bool read_lines(struct scoring *scoring)
{
	for (;;) {
		const struct record *record;
		bool ok = stream_next(scoring->stream, &record, scoring->error);

		if (!record)
			return ok;
		if (ok && (record->type != RECORD_OTHER ||
			   !measured_recognises(record->json))
			    ? !add_record(scoring, record)
			    : !add_measured(scoring, record))
			return false;
	}
}

static void close_file(struct scoring *scoring)
{
	stream_close(scoring->stream);
	input_close(scoring->input);
}

static bool read_file(struct scoring *scoring, const char *path,
		      const struct file_notes *notes, bool is_last)
{
	struct error *error = scoring->error;
	size_t first = json_array_size(scoring->answer.reports);

	close_file(scoring);
	scoring->input = input_open(path, error);
	scoring->stream = stream_from_input(scoring->input);
	/* A run may go on in the next file, unless options describe this one.
	 */
	if (!scoring->input || !read_lines(scoring) ||
	    ((is_last || notes->option) && !leave_run(scoring)))
		return stream_locate(scoring->stream, error);
	return file_notes_apply(notes, scoring->answer.reports, first, error) ||
	       error_at(error, input_name(scoring->input), 0);
}

static bool read_all(struct scoring *scoring, const char *const *paths,
		     size_t count)
{
	size_t inputs = count ? count : 1;
	struct file_notes *notes = xcalloc(inputs, sizeof(*notes));
	bool ok = file_notes_read(notes, count, &scoring->options->file_notes,
				  scoring->error);

	for (size_t i = 0; ok && i < inputs; i++)
		ok = read_file(scoring, count ? paths[i] : "-", &notes[i],
			       i + 1 == inputs);
	free(notes);
	if (!ok)
		return false;
	if (json_array_size(scoring->answer.reports) ||
	    json_array_size(scoring->shards))
		return true;
	error_set(scoring->error, "the input holds no results");
	error_hint(scoring->error, "look for an error earlier in the pipeline");
	return stream_locate(scoring->stream, scoring->error);
}

static bool write_answer(struct scoring *scoring, struct output *output)
{
	struct buffer *out = output_buffer(output);
	int format = scoring->options->format;

	if (format == UNSET)
		format =
			output_is_terminal(output) ? FORMAT_TABLE : FORMAT_JSON;
	if (!answer_write(out, &scoring->answer, (enum format)format,
			  scoring->error))
		return false;
	if (format == FORMAT_JSON) {
		buffer_add(out, scoring->passed_on.data,
			   scoring->passed_on.length);
		shards_write(out, scoring->shards);
	}
	output_flush_locked(output);
	return true;
}

static bool save_answer(struct scoring *scoring, const struct answer *answer)
{
	const json_t *best = json_array_get(answer->reports, 0);
	struct save *save = scoring->save;

	if (!best && json_array_size(scoring->answer.reports)) {
		error_key(scoring->error, "--save",
			  "a measured run is no deployment to save");
		return error_hint(scoring->error,
				  "keep its report with -o FILE");
	}
	scoring->save = NULL;
	if (scoring->runs == 1 && json_array_size(answer->reports) == 1 &&
	    !json_at(best, "search.id"))
		return save_prediction(save, best, scoring->error);
	return save_recommendation(save, answer, scoring->error);
}

static void complain(const json_t *nearest, struct error *error)
{
	struct buffer misses = { 0 };

	if (!nearest || !report_completed(nearest)) {
		error_fail(error, "no request completed");
		error_hint(error, "the report's warnings say why");
		return;
	}
	report_describe_misses(&misses, nearest);
	error_fail(error, "nothing qualifies: for the nearest miss, %s",
		   buffer_string(&misses));
	error_hint(error, "that is %s", json_text_at(nearest, "label"));
	buffer_release(&misses);
}

/* Puts the answer into groups, if this is a comparison. */
static bool compare(struct scoring *scoring)
{
	struct answer *answer = &scoring->answer;
	struct comparison comparison = { scoring->options->group_by,
					 scoring->options->baseline,
					 answer->top };

	if (!comparison_applies(&comparison, answer->reports))
		return true;

	json_t *rows =
		comparison_make(&comparison, answer->reports, scoring->error);

	if (!rows)
		return false;
	json_decref(answer->reports);
	answer->reports = rows;
	if (answer->top)
		answer->top = json_array_size(rows);
	return true;
}

/* The simulated part of the answer, in the order of the ranking, is what can be
 * deployed. */
static bool conclude(struct scoring *scoring, const struct answer *simulated,
		     struct output *output)
{
	const json_t *best = json_array_get(scoring->answer.reports, 0);
	bool one_part = shards_are_one_part(scoring->shards);

	if (one_part && scoring->save) {
		error_key(scoring->error, "--save",
			  "one shard is only a part of the answer");
		return error_hint(scoring->error,
				  "keep each shard's reports with -o, and save "
				  "their merge");
	}
	if (!one_part)
		reports_warn_of_budget(simulated->reports);
	if (scoring->search_is_open)
		reports_warn_of_part(simulated->reports);
	if (!compare(scoring))
		return false;

	bool whole =
		one_part || shards_check_whole(scoring->shards, scoring->error);

	if (whole && scoring->save && !save_answer(scoring, simulated))
		return false;
	if (!write_answer(scoring, output))
		return false;
	if (whole && !one_part && !report_is_feasible(best))
		complain(best, scoring->error);
	return true;
}

static bool finish(struct scoring *scoring, struct output *output)
{
	struct answer *answer = &scoring->answer;

	if (!reports_rank(answer->reports, &scoring->wishes, &answer->target,
			  scoring->error))
		return false;

	struct answer simulated = *answer;

	simulated.reports = json_array();
	for (size_t i = 0; i < json_array_size(answer->reports); i++)
		if (!report_is_measured(json_array_get(answer->reports, i)))
			json_array_append(simulated.reports,
					  json_array_get(answer->reports, i));

	bool ok = conclude(scoring, &simulated, output);

	json_decref(simulated.reports);
	return ok;
}

static bool read_wishes(struct wishes *wishes,
			const struct score_options *options,
			struct error *error)
{
	struct document document;
	bool ok = document_open(&document, NULL, &options->sla, error);
	const json_t *strict = json_at(document.root, "strict");

	*wishes = (struct wishes){ options->target, json_incref(document.root),
				   strict ? json_is_true(strict) : UNSET };
	if (ok && strict && !json_is_boolean(strict))
		ok = error_key(error, "--sla", "strict must be true or false");
	json_object_del(wishes->sla, "strict");
	document_release(&document);
	return ok;
}

bool score_files(const struct score_options *options, const char *const *paths,
		 size_t count, struct output *output, struct error *error)
{
	struct scoring scoring = { options, error,
				   .answer = { json_array(), json_array() },
				   .shards = json_array() };
	bool ok =
		read_wishes(&scoring.wishes, options, error) &&
		(!options->top || cli_read_count("--top", options->top,
						 &scoring.answer.top, error)) &&
		(!options->save_folder ||
		 (scoring.save = save_open(options->save_folder, error))) &&
		read_all(&scoring, paths, count) && finish(&scoring, output);

	close_file(&scoring);
	save_discard(scoring.save);
	forget_run(&scoring);
	json_decref(scoring.wishes.sla);
	json_decref(scoring.answer.reports);
	json_decref(scoring.answer.skipped);
	json_decref(scoring.shards);
	buffer_release(&scoring.passed_on);
	return ok;
}
