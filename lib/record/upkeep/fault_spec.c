#include "record/upkeep/fault_spec.h"

static const struct field fault_spec_fields[] = {
	{ FIELD(REAL, fault_spec, at_seconds), .required = true,
	  .max = UPKEEP_SECONDS_MAX },
	{ FIELD(CHOICE, fault_spec, role), .required = true,
	  .choices = role_names },
	{ FIELD(INT, fault_spec, replica), .required = true },
	{ FIELD(REAL, fault_spec, detect_seconds), .max = UPKEEP_SECONDS_MAX },
	{ FIELD(REAL, fault_spec, restart_seconds), .max = UPKEEP_SECONDS_MAX },
	{ .key = NULL },
};

const struct field fault_spec_field = { .type = FIELD_SECTION,
					.fields = fault_spec_fields };

const struct field health_check_fields[] = {
	{ FIELD(REAL, health_check, interval_seconds), .min = 0.001,
	  .max = 3600, .default_text = TEXT_OF(HEALTH_CHECK_SECONDS),
	  .help = "The time between two checks of a worker." },
	{ FIELD(INT, health_check, failures), .min = 1, .max = 1000,
	  .default_text = TEXT_OF(HEALTH_CHECK_FAILURES),
	  .help = "A worker is out after this many failed checks in a row." },
	{ .key = NULL },
};
