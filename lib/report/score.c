#include "report/score.h"

#include "record/spec.h"
#include "report/report.h"
#include "report/save.h"

struct scoring {
	const struct score_options *options;
	struct stream *stream;
	struct error *error;
	struct save *save;
	json_t *reports;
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
	return json_array_append_new(scoring->reports, report) == 0;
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

static bool refuse_save(struct scoring *scoring)
{
	error_set(scoring->error,
		  "--save takes the results of exactly one run");
	return error_hint(scoring->error, "save each run in a folder of its "
					  "own, or keep report lines with -o");
}

static bool open_run(struct scoring *scoring, json_t *spec)
{
	struct arena arena = { 0 };
	struct evaluation evaluation = { 0 };

	if (scoring->save && json_array_size(scoring->reports))
		return refuse_save(scoring);

	bool ok =
		spec_read_evaluation(spec, &evaluation, &arena, scoring->error);

	scoring->spec = json_incref(spec);
	scoring->summary.sla = evaluation.sla;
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
	if (scoring->save)
		save_result(scoring->save, record->line);
	return true;
}

static bool add_report(struct scoring *scoring, json_t *report)
{
	if (scoring->save)
		return refuse_save(scoring);
	return report_check(report, scoring->error) &&
	       json_array_append(scoring->reports, report) == 0;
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
		buffer_add(&scoring->passed_on, record->line.text,
			   record->line.length);
		buffer_puts(&scoring->passed_on, "\n");
		return true;
	default:
		error_set(scoring->error,
			  "these requests have not been replayed");
		return error_hint(scoring->error,
				  "put aisim-replay before aisim-score");
	}
}

static bool read_all(struct scoring *scoring)
{
	const struct record *record;

	do {
		if (!stream_next(scoring->stream, &record, scoring->error) ||
		    !(record ? add_record(scoring, record)
			     : leave_run(scoring)))
			return false;
	} while (record);
	if (json_array_size(scoring->reports))
		return true;
	error_set(scoring->error, "the input holds no results");
	return error_hint(scoring->error,
			  "look for an error earlier in the pipeline");
}

static void write_reports(struct scoring *scoring, struct output *output)
{
	struct buffer *out = output_buffer(output);
	int format = scoring->options->format;

	if (format == FORMAT_TABLE ||
	    (format == UNSET && output_is_terminal(output))) {
		reports_render(out, scoring->reports);
	} else {
		for (size_t i = 0; i < json_array_size(scoring->reports); i++)
			json_write_line(out,
					json_array_get(scoring->reports, i));
		buffer_add(out, scoring->passed_on.data,
			   scoring->passed_on.length);
	}
	output_flush_locked(output);
}

static bool finish(struct scoring *scoring, struct output *output)
{
	struct save *save = scoring->save;

	reports_rank(scoring->reports);

	const json_t *best = json_array_get(scoring->reports, 0);

	scoring->save = NULL;
	if (save && !save_commit(save, best, scoring->error))
		return false;
	write_reports(scoring, output);
	if (!report_is_feasible(best)) {
		error_fail(scoring->error, "no request completed");
		error_hint(scoring->error, "the report's warnings say why");
	}
	return true;
}

bool score_stream(const struct score_options *options, struct stream *stream,
		  struct output *output, struct error *error)
{
	struct scoring scoring = { options, stream, error };

	if (options->save_folder &&
	    !(scoring.save = save_open(options->save_folder, error)))
		return false;
	scoring.reports = json_array();

	bool ok = (read_all(&scoring) || stream_locate(stream, error)) &&
		  finish(&scoring, output);

	save_discard(scoring.save);
	forget_run(&scoring);
	json_decref(scoring.reports);
	buffer_release(&scoring.passed_on);
	return ok;
}
