#include "score/score.h"

#include "score/inputs.h"
#include "score/metrics/report.h"
#include "score/ranking/compare.h"
#include "score/ranking/ranking.h"
#include "score/shards.h"

struct scoring {
	const struct score_options *options;
	struct error *error;
	struct overrides overrides;
	struct save *save; /* NULL without --save, and once it is used */
	struct score_inputs found;
	struct answer answer;
};

static bool write_answer(struct scoring *scoring, struct output *output)
{
	struct buffer *out = output_buffer(output);
	int format = scoring->options->format;

	if (format == UNSET)
		format =
			output_is_terminal(output) ? FORMAT_TABLE : FORMAT_JSON;
	if (!render_answer(out, &scoring->answer, (enum format)format,
			   scoring->error))
		return false;
	if (format == FORMAT_JSON) {
		buffer_add(out, scoring->found.passed_on.data,
			   scoring->found.passed_on.length);
		shards_write(out, scoring->found.shards);
	}
	output_flush_locked(output);
	return true;
}

static bool save_answer(struct scoring *scoring, const struct answer *answer)
{
	const json_t *best = json_array_get(answer->reports, 0);
	struct save *save = scoring->save;

	if (!best && json_array_size(scoring->answer.reports)) {
		error_option(scoring->error, "--save",
			     "a measured run is no deployment to save");
		return error_hint(scoring->error,
				  "keep its report with -o FILE");
	}
	scoring->save = NULL;
	if (scoring->found.runs == 1 && json_array_size(answer->reports) == 1 &&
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

/*
 * The simulated part of the answer, in the order of the ranking, is what can be
 * deployed.
 */
static bool conclude(struct scoring *scoring, const struct answer *simulated,
		     struct output *output)
{
	const json_t *best = json_array_get(scoring->answer.reports, 0);
	bool one_part = shards_are_one_part(scoring->found.shards);

	if (one_part && scoring->save) {
		error_option(scoring->error, "--save",
			     "one shard is only a part of the answer");
		return error_hint(scoring->error,
				  "keep each shard's reports with -o, and save "
				  "their merge");
	}
	if (!one_part)
		reports_warn_of_budget(simulated->reports);
	if (scoring->found.search_is_open)
		reports_warn_of_part(simulated->reports);
	if (!compare(scoring))
		return false;

	bool whole = one_part ||
		     shards_check_whole(scoring->found.shards, scoring->error);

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

	answer->reports = json_incref(scoring->found.reports);
	answer->skipped = scoring->found.skipped;
	if (!reports_rank(answer->reports, &scoring->overrides, &answer->target,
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

static bool read_options(struct scoring *scoring)
{
	const struct score_options *options = scoring->options;
	struct error *error = scoring->error;

	if (!overrides_read(&scoring->overrides, options->target, &options->sla,
			    error))
		return false;
	if (options->top &&
	    !cli_read_count("--top", options->top, &scoring->answer.top, error))
		return false;
	if (!options->save_folder)
		return true;
	scoring->save = save_open(options->save_folder, error);
	return scoring->save != NULL;
}

static bool read_files(struct scoring *scoring, const char *const *paths,
		       size_t count)
{
	const struct score_input_options options = {
		.overrides = &scoring->overrides,
		.file_notes = &scoring->options->file_notes,
		.allow_truncated = scoring->options->allow_truncated,
		.save = scoring->save,
	};

	return score_inputs_read(&scoring->found, &options, paths, count,
				 scoring->error);
}

bool score_files(const struct score_options *options, const char *const *paths,
		 size_t count, struct output *output, struct error *error)
{
	struct scoring scoring = { options, error };
	bool ok = read_options(&scoring) &&
		  read_files(&scoring, paths, count) &&
		  finish(&scoring, output);

	json_decref(scoring.answer.reports);
	score_inputs_release(&scoring.found);
	save_discard(scoring.save);
	overrides_release(&scoring.overrides);
	return ok;
}
