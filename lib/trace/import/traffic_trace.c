#include "trace/import/traffic_trace.h"

#include "record/scaler.h"

static void scale_rows(struct import *trace, struct scale_factors factors)
{
	struct scaler scaler = { .factors = factors };

	for (size_t i = 0; i < trace->rows.count; i++) {
		struct request_record *request = &trace->rows.items[i].request;

		*request = *scaler_apply(&scaler, request);
		flat_keep(&request_table, request, &trace->arena);
	}
	scaler_release(&scaler);
}

bool traffic_load_trace(struct import *trace, const struct traffic *traffic,
			json_t *notes, struct error *error)
{
	if (traffic->source.type != SOURCE_TRACE)
		return true;

	struct traffic paced = *traffic;

	paced.load.speedup = traffic_speedup(traffic);
	if (!import_read(trace, &paced, notes, error))
		return false;
	if (traffic->scale)
		scale_rows(trace, traffic_factors(traffic));
	return true;
}

void traffic_trace_key(struct buffer *key, const struct traffic *traffic)
{
	static const char *const parts[] = { "source", "scale" };

	buffer_printf(key, "%d %a %d ", traffic->load.type,
		      traffic_speedup(traffic),
		      traffic->load.agentic_lanes != UNSET);
	for (size_t i = 0; i < COUNT_OF(parts); i++) {
		json_t *part = field_write(field_find(&traffic_field, parts[i]),
					   traffic);

		if (part)
			json_write(key, part, JSON_LINE);
		json_decref(part);
	}
}
