#include "trace/measured.h"

#include "trace/agents/agent_trace.h"

static bool has_latencies(const struct import *import)
{
	for (size_t i = 0; i < import->rows.count; i++)
		if (import->rows.items[i].ttft_ns != UNSET ||
		    import->rows.items[i].e2e_latency_ns != UNSET)
			return true;
	return false;
}

static void explain_no_latencies(const struct import *import,
				 struct error *error)
{
	bool is_of_agents = agent_format_is(import->format);

	if (is_of_agents && (import->format != TRACE_DYNAMO ||
			     import->rows.items->request.session_id.length)) {
		error_set(error, "--measured needs independent requests, and "
				 "this is a trace of agents");
		error_hint(error, "replay it without --measured, or give a "
				  "gateway's log");
		return;
	}
	error_set(error, "no row has a TTFT or an end-to-end latency");
	if (is_of_agents)
		error_hint(error, "Dynamo's events have them as "
				  "request.ttft_ms and request.total_time_ms");
	else
		error_hint(error, "name their columns: --column ttft_ms=NAME "
				  "--column e2e_latency_ms=NAME");
}

static void write_heading(struct buffer *out, const struct import *import,
			  const struct traffic *traffic)
{
	json_t *settings = field_write(&traffic_field, traffic);
	json_t *warnings = json_array();

	for (size_t i = 0; i < import->warnings.count; i++)
		json_append_printf(warnings, "%s", import->warnings.items[i]);

	json_t *heading = alloc_checked(
		json_pack("{s{sI sI sO so}}", "measured_log", "completed",
			  (json_int_t)import->rows.count, "failed",
			  (json_int_t)import->failed_rows, "source",
			  json_at(settings, "source"), "warnings", warnings));

	json_write_line(out, heading);
	json_decref(heading);
	json_decref(settings);
}

static void write_time(struct buffer *out, const char *key, int64_t ns)
{
	if (ns == UNSET)
		return;
	buffer_printf(out, ",\"%s\":", key);
	json_write_real(out, ms_from_ns(ns));
}

static void write_row(struct buffer *out, const struct import_row *row)
{
	buffer_printf(out, "{\"input_tokens\":%lld,\"output_tokens\":%lld",
		      (long long)row->request.input_tokens,
		      (long long)row->request.output_tokens);
	write_time(out, "arrival_ms", row->request.arrival_ns);
	write_time(out, "ttft_ms", row->ttft_ns);
	write_time(out, "e2e_latency_ms", row->e2e_latency_ns);
	buffer_puts(out, "}\n");
}

bool log_measurement_write(const struct import *import,
			   const struct traffic *traffic, struct output *output,
			   struct error *error)
{
	if (!has_latencies(import)) {
		explain_no_latencies(import, error);
		return error_at(error,
				input_path_name(traffic->source.paths.items[0]),
				0);
	}
	write_heading(output_buffer(output), import, traffic);
	for (size_t i = 0; i < import->rows.count; i++) {
		write_row(output_buffer(output), &import->rows.items[i]);
		output_lines_done(output);
	}
	return true;
}
