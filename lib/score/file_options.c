#include "score/file_options.h"

#include "score/measured/measurement.h"
#include "score/metrics/report.h"

static bool check_label(const char *label, struct error *error)
{
	json_t *text = json_string(label);
	bool ok = json_string_length(text);

	json_decref(text);
	return ok || error_option(error, "--label", "expected a name in UTF-8");
}

static bool read_note(struct file_options *notes, const struct setting *setting,
		      struct error *error)
{
	const char *option = notes->option = setting->option->name;

	if (strcmp(option, "--label") == 0 && !notes->label)
		return check_label(notes->label = setting->value, error);
	if (strcmp(option, "--gpus") == 0 && !notes->gpus)
		return cli_read_count(option, setting->value, &notes->gpus,
				      error);
	if (strcmp(option, "--quality") == 0 && !notes->quality.scores)
		return quality_read(&notes->quality, setting->value, error);
	error_key(error, option, "given twice for one file");
	return error_hint(error, "put each after the file that it describes");
}

bool file_options_read(struct file_options *notes, size_t file_count,
		       const struct settings *settings, struct error *error)
{
	for (size_t i = 0; i < settings->count; i++) {
		const struct setting *setting = &settings->items[i];

		if (file_count && !setting->files_before) {
			error_key(error, setting->option->name,
				  "comes before any file");
			return error_hint(error, "put it after the file that "
						 "it describes");
		}
		if (!read_note(
			    &notes[file_count ? setting->files_before - 1 : 0],
			    setting, error))
			return false;
	}
	return true;
}

bool file_options_apply(const struct file_options *notes, json_t *reports,
			size_t first, struct error *error)
{
	bool any_measured = false;

	for (size_t i = first; i < json_array_size(reports); i++) {
		json_t *report = json_array_get(reports, i);

		if (notes->label)
			json_put(report, "given_label",
				 json_string(notes->label));
		if (notes->quality.scores)
			quality_attach(&notes->quality, report);
		if (notes->gpus && report_is_measured(report))
			measurement_set_gpus(report, (double)notes->gpus);
		any_measured |= report_is_measured(report);
	}
	if (notes->option && first == json_array_size(reports))
		return error_key(error, notes->option,
				 "this file has no run to describe");
	if (!notes->gpus || any_measured)
		return true;
	error_option(error, "--gpus", "a simulated run knows its GPUs");
	return error_hint(error, "put it after a benchmark's file");
}
