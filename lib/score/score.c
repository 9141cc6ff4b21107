#include "score/score.h"

#include "score/inputs.h"
#include "score/metrics/report.h"
#include "score/ranking/candidate.h"
#include "score/ranking/compare.h"
#include "score/ranking/ranking.h"
#include "score/ranking/scenario_ranking.h"
#include "score/shards.h"

struct scoring {
	const struct score_options *options;
	struct error *error;
	struct overrides overrides;
	struct pruning pruning; /* its top is 0 if nothing may be pruned */
	struct save *save;	/* NULL without --save, or once it is freed */
	struct score_inputs inputs;
	struct answer answer;
};

static enum format format_of(const struct scoring *scoring,
			     const struct output *output)
{
	if (scoring->options->format != UNSET)
		return (enum format)scoring->options->format;
	return output_is_terminal(output) ? FORMAT_TABLE : FORMAT_JSON;
}

/* Returns whether the output is the JSON of one shard, for a later merge. */
static bool writes_for_merge(const struct scoring *scoring,
			     const struct output *output)
{
	return format_of(scoring, output) == FORMAT_JSON &&
	       shards_are_one_part(scoring->inputs.shards);
}

/*
 * Stores in the first report what compile did beyond the runs that it wrote, so
 * that stored reports give the same page. A split search has that in its shard
 * lines.
 */
static void store_effort(const struct scoring *scoring, json_t *reports)
{
	const struct effort *effort = &scoring->inputs.effort;

	if (json_array_size(reports) &&
	    (effort->ruled_out || effort->timed_out ||
	     effort->replayed > answer_run_count(&scoring->answer)))
		json_put(json_array_get(reports, 0), "effort",
			 effort_json(effort));
}

static bool write_answer(struct scoring *scoring, struct output *output)
{
	struct buffer *out = output_buffer(output);
	enum format format = format_of(scoring, output);
	struct answer answer = scoring->answer;
	bool is_for_scripts = format == FORMAT_JSON || format == FORMAT_CSV;

	if ((is_for_scripts && !answer.top) ||
	    writes_for_merge(scoring, output))
		json_incref(answer.reports);
	else
		answer = answer_of_choices(&scoring->answer);
	if (format == FORMAT_JSON) {
		json_t *bases = answer.reports;

		store_effort(scoring, bases);
		answer.reports = answer_with_scenarios(&answer);
		json_decref(bases);
	}

	bool ok = render_answer(out, &answer, format, scoring->error);

	json_decref(answer.reports);
	if (!ok)
		return false;
	if (format == FORMAT_JSON) {
		buffer_add(out, scoring->inputs.other_lines.data,
			   scoring->inputs.other_lines.length);
		shards_write(out, scoring->inputs.shards);
	}
	output_flush_locked(output);
	return true;
}

/* Saves the simulated runs: a lone run as a prediction, else a ranking. */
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
	if (scoring->inputs.simulated_runs == 1 &&
	    json_array_size(answer->reports) == 1 &&
	    !json_at(best, "search.id"))
		return save_prediction(save, answer, scoring->error);

	struct answer choices = answer_of_choices(answer);
	bool ok = save_recommendation(save, &choices, scoring->error);

	json_decref(choices.reports);
	return ok;
}

/*
 * Sets the error for an answer in which nothing qualifies. nearest is its first
 * report, or NULL if it has none.
 */
static void explain_no_winner(const struct answer *answer,
			      const json_t *nearest, struct error *error)
{
	struct buffer misses = { 0 };

	if (!nearest || !report_completed(nearest)) {
		error_fail(error, "no request completed");
		error_hint(error, "the report's warnings say why");
		return;
	}
	report_describe_misses(&misses, nearest);
	if (answer_run_count(answer) == 1 && !report_is_searched(nearest)) {
		error_fail(error, "the run does not qualify: %s",
			   buffer_string(&misses));
	} else {
		error_fail(error, "nothing qualifies: for the nearest miss, %s",
			   buffer_string(&misses));
		error_hint(error, "that is %s", json_text_at(nearest, "label"));
	}
	buffer_release(&misses);
}

/* Puts the reports into groups, if the options or the input call for that. */
static bool compare(struct scoring *scoring)
{
	struct answer *answer = &scoring->answer;
	struct comparison comparison = {
		.group_by = scoring->options->group_by,
		.baseline = scoring->options->baseline,
		.top = answer->top,
	};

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
 * Adds the warnings that need the whole ranking, and then saves and writes it.
 * simulated is the ranking without its measured runs, which cannot be deployed.
 */
static enum score_result conclude(struct scoring *scoring,
				  const struct answer *simulated,
				  struct output *output)
{
	const json_t *best = json_array_get(scoring->answer.reports, 0);
	bool one_part = shards_are_one_part(scoring->inputs.shards);

	if (one_part && scoring->save) {
		error_option(scoring->error, "--save",
			     "one shard is only a part of the answer");
		error_hint(scoring->error,
			   "keep each shard's reports with -o, and save "
			   "their merge");
		return SCORE_FAILED;
	}
	if (!one_part)
		reports_warn_of_budget(simulated->reports);
	if (scoring->inputs.search_is_unfinished)
		reports_warn_of_part(simulated->reports);
	if (!compare(scoring))
		return SCORE_FAILED;

	bool lacks_shards =
		!one_part &&
		!shards_check_whole(scoring->inputs.shards, scoring->error);

	if (!lacks_shards && scoring->save && !save_answer(scoring, simulated))
		return SCORE_FAILED;
	if (!write_answer(scoring, output))
		return SCORE_FAILED;
	if (lacks_shards)
		return SCORE_SHORTFALL;
	/* Another shard may hold a candidate that qualifies. */
	if (one_part || report_is_feasible(best))
		return SCORE_OK;
	explain_no_winner(&scoring->answer, best, scoring->error);
	return SCORE_SHORTFALL;
}

/*
 * Under --top, one shard writes all that the merge may need, which is more than
 * its first rows. Its shard line counts the others.
 */
static bool prune_for_merge(struct scoring *scoring)
{
	struct score_inputs *inputs = &scoring->inputs;

	if (!reports_prune(inputs->reports, inputs->derived, inputs->outranked,
			   &scoring->pruning, scoring->error))
		return false;
	if (json_array_size(inputs->outranked))
		json_put(json_array_get(inputs->shards, 0), "outranked",
			 json_copy(inputs->outranked));
	return true;
}

/* Counts the candidates that have no report here, those of each shard too. */
static struct tally tally_of(const struct score_inputs *inputs)
{
	struct tally tally = { .effort = inputs->effort };

	tally_add_outranked(&tally, inputs->outranked, inputs->reports);
	for (size_t i = 0; i < json_array_size(inputs->shards); i++) {
		const json_t *line = json_array_get(inputs->shards, i);

		effort_add(&tally.effort, line);
		tally_add_outranked(&tally, json_at(line, "outranked"),
				    inputs->reports);
	}
	return tally;
}

static bool rank(struct scoring *scoring)
{
	struct answer *answer = &scoring->answer;
	struct criteria criteria = { .overrides = &scoring->overrides,
				     .derived = scoring->inputs.derived };

	if (!reports_rank(answer->reports, criteria.derived, criteria.overrides,
			  &answer->target, scoring->error))
		return false;
	criteria.target = answer->target;
	answer->scenarios =
		scenarios_rank(answer->reports, &criteria, scoring->error);
	return answer->scenarios != NULL;
}

/*
 * Writes runs under scenarios that came without any base, as in a shard of a
 * prediction. They decide nothing, so a page lists them as it would a sweep.
 */
static enum score_result write_without_base(struct scoring *scoring,
					    struct output *output)
{
	struct answer *answer = &scoring->answer;
	json_t *run;
	size_t i;

	if (scoring->save) {
		error_option(scoring->error, "--save",
			     "the input has only runs under scenarios");
		error_hint(scoring->error, "add the run as it is");
		return SCORE_FAILED;
	}
	if (format_of(scoring, output) != FORMAT_JSON) {
		json_array_foreach(answer->scenarios, i, run)
			json_put(run, "rank", json_integer((json_int_t)i + 1));
		json_array_extend(answer->reports, answer->scenarios);
		json_array_clear(answer->scenarios);
	}
	return write_answer(scoring, output) ? SCORE_OK : SCORE_FAILED;
}

static enum score_result rank_and_write(struct scoring *scoring,
					struct output *output)
{
	struct answer *answer = &scoring->answer;

	answer->tally = tally_of(&scoring->inputs);
	if (scoring->pruning.top && writes_for_merge(scoring, output) &&
	    !prune_for_merge(scoring))
		return SCORE_FAILED;
	answer->reports = json_incref(scoring->inputs.reports);
	answer->skipped = scoring->inputs.skipped;
	if (!rank(scoring))
		return SCORE_FAILED;
	if (!json_array_size(answer->reports) &&
	    !json_array_size(scoring->inputs.shards))
		return write_without_base(scoring, output);

	struct answer simulated = *answer;

	simulated.reports = json_array();
	for (size_t i = 0; i < json_array_size(answer->reports); i++)
		if (!report_is_measured(json_array_get(answer->reports, i)))
			json_array_append(simulated.reports,
					  json_array_get(answer->reports, i));

	enum score_result result = conclude(scoring, &simulated, output);

	json_decref(simulated.reports);
	return result;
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
	scoring->answer.all = options->all;
	/* In a comparison, --top counts within each group. */
	if (!options->group_by && !options->baseline)
		scoring->pruning = (struct pruning){
			.overrides = &scoring->overrides,
			.top = scoring->answer.top,
			.all = options->all,
		};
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
		.file_options = &scoring->options->file_options,
		.pruning = scoring->pruning.top ? &scoring->pruning : NULL,
		.allow_truncated = scoring->options->allow_truncated,
		.save = scoring->save,
	};

	return score_inputs_read(&scoring->inputs, &options, paths, count,
				 scoring->error);
}

enum score_result score_files(const struct score_options *options,
			      const char *const *paths, size_t count,
			      struct output *output, struct error *error)
{
	struct scoring scoring = { .options = options, .error = error };
	enum score_result result = SCORE_FAILED;

	if (read_options(&scoring) && read_files(&scoring, paths, count))
		result = rank_and_write(&scoring, output);
	json_decref(scoring.answer.reports);
	json_decref(scoring.answer.scenarios);
	score_inputs_release(&scoring.inputs);
	save_discard(scoring.save);
	overrides_release(&scoring.overrides);
	return result;
}
