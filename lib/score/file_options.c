#include "score/file_options.h"

#include "score/measured/measurement.h"
#include "score/metrics/report.h"

/* json_string() returns NULL for text that is not UTF-8. */
static bool check_label(const char *label, struct error *error)
{
	json_t *text = json_string(label);
	bool ok = json_string_length(text) > 0;

	json_decref(text);
	return ok || error_option(error, "--label", "expected a name in UTF-8");
}

static bool read_option(struct file_options *options,
			const struct setting *setting, struct error *error)
{
	const char *option = setting->option->name;

	options->option = option;
	if (strcmp(option, "--label") == 0 && !options->label) {
		options->label = setting->value;
		return check_label(options->label, error);
	}
	if (strcmp(option, "--gpus") == 0 && !options->gpus)
		return cli_read_count(option, setting->value, &options->gpus,
				      error);
	if (strcmp(option, "--quality") == 0 && !options->quality.scores)
		return quality_read(&options->quality, setting->value, error);
	error_key(error, option, "given twice for one file");
	return error_hint(error, "put each after the file that it describes");
}

bool file_options_read(struct file_options *by_file, size_t file_count,
		       const struct settings *settings, struct error *error)
{
	for (size_t i = 0; i < settings->count; i++) {
		const struct setting *setting = &settings->items[i];
		size_t file = file_count ? setting->files_before - 1 : 0;

		if (file_count && !setting->files_before) {
			error_key(error, setting->option->name,
				  "comes before any file");
			return error_hint(error, "put it after the file that "
						 "it describes");
		}
		if (!read_option(&by_file[file], setting, error))
			return false;
	}
	return true;
}

void file_options_apply(const struct file_options *options, json_t *report)
{
	if (options->label)
		json_put(report, "given_label", json_string(options->label));
	if (options->quality.scores)
		quality_attach(&options->quality, report);
	if (options->gpus && report_is_measured(report))
		measurement_set_gpus(report, (double)options->gpus);
}

bool file_options_check(const struct file_options *options, size_t runs,
			bool any_measured, struct error *error)
{
	if (options->option && !runs)
		return error_key(error, options->option,
				 "this file has no run to describe");
	if (!options->gpus || any_measured)
		return true;
	error_option(error, "--gpus", "a simulated run knows its GPUs");
	return error_hint(error, "put it after a benchmark's file");
}
