#include "report/score.h"

#include <string.h>

#include "base/document.h"
#include "record/spec.h"
#include "report/ranking.h"
#include "report/save.h"
#include "report/shards.h"

struct scoring {
	const struct score_options *options;
	struct stream *stream;
	struct error *error;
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

/* The report's config has the SLA that its good requests were counted by. */
static bool open_run(struct scoring *scoring, json_t *spec)
{
	struct arena arena = { 0 };
	struct evaluation evaluation;
	bool ok = wishes_evaluation(&evaluation, &scoring->wishes, spec, &arena,
				    scoring->error);

	if (ok && json_object_size(scoring->wishes.sla)) {
		json_put_at(spec, "config.evaluation.sla",
			    field_write(&sla_field, &evaluation.sla));
		spec_renew_id(spec);
	}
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
	if (scoring->save && !json_array_size(scoring->answer.reports))
		save_result(scoring->save, record->line);
	return true;
}

static bool add_report(struct scoring *scoring, json_t *report)
{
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

static bool read_all(struct scoring *scoring)
{
	const struct record *record;

	do {
		if (!stream_next(scoring->stream, &record, scoring->error) ||
		    !(record ? add_record(scoring, record)
			     : leave_run(scoring)))
			return false;
	} while (record);
	if (json_array_size(scoring->answer.reports) ||
	    json_array_size(scoring->shards))
		return true;
	error_set(scoring->error, "the input holds no results");
	return error_hint(scoring->error,
			  "look for an error earlier in the pipeline");
}

static void write_answer(struct scoring *scoring, struct output *output)
{
	const struct answer *answer = &scoring->answer;
	struct buffer *out = output_buffer(output);
	int format = scoring->options->format;

	if (format == FORMAT_TABLE ||
	    (format == UNSET && output_is_terminal(output))) {
		answer_render(out, answer);
	} else {
		for (size_t i = 0;
		     i < (answer->top ? answer_shown(answer)
				      : json_array_size(answer->reports));
		     i++)
			json_write_line(out,
					json_array_get(answer->reports, i));
		buffer_add(out, scoring->passed_on.data,
			   scoring->passed_on.length);
		shards_write(out, scoring->shards);
	}
	output_flush_locked(output);
}

static bool save_answer(struct scoring *scoring)
{
	const struct answer *answer = &scoring->answer;
	const json_t *best = json_array_get(answer->reports, 0);
	struct save *save = scoring->save;

	scoring->save = NULL;
	if (scoring->runs == 1 && json_array_size(answer->reports) == 1 &&
	    !json_at(best, "search.id"))
		return save_prediction(save, best, scoring->error);
	return save_recommendation(save, answer, scoring->error);
}

static void complain(const json_t *reports, struct error *error)
{
	const json_t *nearest = json_array_get(reports, 0);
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

static bool finish(struct scoring *scoring, struct output *output)
{
	struct answer *answer = &scoring->answer;
	bool one_part = shards_are_one_part(scoring->shards);

	if (!reports_rank(answer->reports, &scoring->wishes, &answer->target,
			  scoring->error))
		return false;
	if (!one_part)
		reports_warn_of_budget(answer->reports);
	if (scoring->search_is_open)
		reports_warn_of_part(answer->reports);
	bool whole =
		one_part || shards_check_whole(scoring->shards, scoring->error);

	if (whole && scoring->save && !save_answer(scoring))
		return false;
	write_answer(scoring, output);
	if (whole && !one_part &&
	    !report_is_feasible(json_array_get(answer->reports, 0)))
		complain(answer->reports, scoring->error);
	return true;
}

static bool read_top(size_t *top, const char *text, struct error *error)
{
	*top = text && strlen(text) < 10 && !text[strspn(text, "0123456789")]
		       ? strtoul(text, NULL, 10)
		       : 0;
	return !text || *top ||
	       error_key(error, "--top", "expected a number from 1, got '%s'",
			 text);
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

bool score_stream(const struct score_options *options, struct stream *stream,
		  struct output *output, struct error *error)
{
	struct scoring scoring = { options, stream, error,
				   .answer = { json_array(), json_array() },
				   .shards = json_array() };
	bool ok = read_wishes(&scoring.wishes, options, error) &&
		  read_top(&scoring.answer.top, options->top, error) &&
		  (!options->save_folder ||
		   (scoring.save = save_open(options->save_folder, error))) &&
		  (read_all(&scoring) || stream_locate(stream, error)) &&
		  finish(&scoring, output);

	save_discard(scoring.save);
	forget_run(&scoring);
	json_decref(scoring.wishes.sla);
	json_decref(scoring.answer.reports);
	json_decref(scoring.answer.skipped);
	json_decref(scoring.shards);
	buffer_release(&scoring.passed_on);
	return ok;
}
