#include "score/render/rerun.h"

#include "base/number.h"
#include "io/yaml.h"
#include "score/metrics/metric.h"

/*
 * Nothing expands in a here-document whose delimiter is quoted. No line of the
 * YAML can be that delimiter, since each has a colon or is indented, and YAML
 * escapes control characters.
 */
json_t *rerun_command(const json_t *report)
{
	json_t *config = json_object();
	struct buffer text = { 0 };

	json_object_update(config, json_at(report, "config"));
	buffer_puts(&text, "aisim-compile - <<'END' | aisim-trace | "
			   "aisim-replay | aisim-score\n");
	yaml_write(&text, config);
	buffer_puts(&text, "END\n");
	json_decref(config);
	return json_take_text(&text);
}

void rerun_caveats(struct buffer *out, const json_t *report)
{
	const json_t *traffic = json_at(report, "config.traffic");
	const char *trace = json_string_value(
		json_array_get(json_at(traffic, "source.paths"), 0));
	double planned = json_number_at(traffic, "stop.requests");
	double arrived = report_metric(report, METRIC_NUM_REQUESTS);

	if (trace && strcmp(trace, "-") == 0)
		buffer_puts(out, " The trace came from standard input: first "
				 "put its file under paths.");
	else if (trace)
		buffer_printf(out, " It reads the trace '%s'.", trace);
	if (json_at(report, "search.id"))
		buffer_puts(
			out,
			" The other candidates need the search's own file.");
	if (islessgreater(planned, arrived))
		buffer_printf(out,
			      " Its figures will differ: it plans %.0f "
			      "requests, but %.0f arrived in this run.",
			      planned, arrived);
}
