#include "record/workload.h"

#include "record/record.h"

static const struct field workload_fields[] = {
	{ FIELD(INT, workload, concurrency), .min = 1 },
	{ FIELD(INT, workload, agentic_lanes), .min = 1 },
	{ FIELD(OPTIONAL, workload, traffic), .fields = traffic_fields,
	  .size = sizeof(struct traffic), .check = traffic_check },
	{ FIELD(LIST, workload, warnings),
	  .item = &(const struct field){ .type = FIELD_STRING },
	  .size = sizeof(const char *) },
	{ .key = NULL },
};

static const struct field workload_field = { .type = FIELD_SECTION,
					     .fields = workload_fields,
					     .open = true };

bool workload_read(const json_t *record, struct workload *workload,
		   struct arena *arena, struct error *error)
{
	*workload = (struct workload){ 0 };
	return field_read(
		&workload_field, record, workload,
		&(struct field_context){ .arena = arena, .error = error });
}

void workload_write(struct buffer *out, const struct workload *workload)
{
	record_write(out, "workload", &workload_field, workload);
}
