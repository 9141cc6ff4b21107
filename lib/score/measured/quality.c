#include "score/measured/quality.h"

#include <strings.h>

#include "score/measured/log_scan.h"
#include "score/metrics/report.h"

#define TASK "gsm8k"
#define SEVERAL_WARNING "the GSM8K score is the last"

bool quality_is_score(const json_t *value)
{
	return json_is_object(json_at(value, "results")) ||
	       (json_at(value, "task") && json_at(value, "accuracy"));
}

static bool is_gsm8k(const char *task)
{
	return strncasecmp(task, TASK, strlen(TASK)) == 0;
}

/*
 * Finds GSM8K in lm-eval's results: the task itself, or else its only variant,
 * such as gsm8k_cot.
 */
static const json_t *find_task(json_t *results, struct error *error)
{
	const json_t *found = NULL;
	size_t variants = 0;
	const char *name;
	json_t *task;

	json_object_foreach(results, name, task) {
		if (strcasecmp(name, TASK) == 0)
			return task;
		if (is_gsm8k(name)) {
			found = task;
			variants++;
		}
	}
	if (variants == 1)
		return found;
	error_key(error, "results", "expected one GSM8K task, got %zu",
		  variants);
	error_hint(error, "run lm-eval with --tasks gsm8k");
	return NULL;
}

static bool read_fraction(const json_t *owner, const char *key,
			  double *accuracy, struct error *error)
{
	const json_t *value = json_at(owner, key);

	*accuracy = json_number_at(owner, key);
	return (*accuracy >= 0 && *accuracy <= 1) ||
	       error_key(error, key, "expected a fraction from 0 to 1, got %s",
			 value ? json_show(value).text : "nothing");
}

static bool read_lm_eval(const json_t *value, double *accuracy,
			 struct error *error)
{
	static const char other_spelling[] = "exact_match,strict_match";
	const json_t *task = find_task(json_at(value, "results"), error);
	const char *key = "exact_match,strict-match";

	if (!task)
		return false;
	if (json_at(task, other_spelling))
		key = other_spelling;
	return read_fraction(task, key, accuracy, error);
}

/* Passes over scores of other tasks, which SGLang appends to the same file. */
static bool add_score(struct quality *quality, const json_t *value,
		      struct error *error)
{
	bool is_lm_eval = json_at(value, "results");

	if (!is_lm_eval && !is_gsm8k(json_text_at(value, "task")))
		return true;

	bool ok;

	if (is_lm_eval)
		ok = read_lm_eval(value, &quality->accuracy, error);
	else
		ok = read_fraction(value, "accuracy", &quality->accuracy,
				   error);
	if (!ok)
		return false;
	quality->scores++;
	quality->least = fmin(quality->least, quality->accuracy);
	quality->most = fmax(quality->most, quality->accuracy);
	return true;
}

static bool add_scores(struct quality *quality, const json_t *value,
		       struct error *error)
{
	for (size_t i = 0; i < json_array_size(value); i++)
		if (!add_score(quality, json_array_get(value, i), error))
			return error_under_index(error, i);
	return add_score(quality, value, error);
}

bool quality_read(struct quality *quality, const char *path,
		  struct error *error)
{
	struct log_scan scan = { .input = input_open(path, error) };
	enum read_result result = scan.input ? READ_OK : READ_FAILED;
	json_t *value;

	*quality = (struct quality){ .least = 1 };
	while (result == READ_OK &&
	       (result = log_scan_next(&scan, &value, error)) == READ_OK) {
		if (!add_scores(quality, value, error)) {
			error_at(error, input_path_name(path), scan.first_line);
			result = READ_FAILED;
		}
		json_decref(value);
	}
	log_scan_release(&scan);
	input_close(scan.input);
	if (result == READ_FAILED)
		return false;
	if (quality->scores)
		return true;
	error_set(error, "holds no GSM8K score");
	error_hint(error, "give lm-eval's results_*.json, or the result.jsonl "
			  "of SGLang's GSM8K benchmark");
	return error_at(error, input_path_name(path), 0);
}

void quality_attach(const struct quality *quality, json_t *report)
{
	metric_put(json_at(report, "metrics"), METRIC_GSM8K_ACCURACY,
		   quality->accuracy);
	report_drop_warnings(report, SEVERAL_WARNING);
	if (quality->scores > 1)
		json_append_printf(
			json_at(report, "warnings"),
			SEVERAL_WARNING " of the %zu in its file, which range "
					"from %g to %g",
			quality->scores, quality->least, quality->most);
}
