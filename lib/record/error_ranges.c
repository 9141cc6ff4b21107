#include "record/error_ranges.h"

static const struct field ratio = { .type = FIELD_REAL,
				    .above_min = true,
				    .max = 1000 };

#define PAIR(member)                                                          \
	FIELD(LIST, residuals, member), .required = true, .min = 2, .max = 2, \
					.item = &ratio, .size = sizeof(double)

const struct field residual_fields[] = {
	{ PAIR(ttft) },
	{ PAIR(tpot) },
	{ PAIR(throughput) },
	{ FIELD(REAL, residuals, margin), .required = true, .max = 1000 },
	{ .key = NULL },
};

static bool check_pair(ratio_pair pair, const char *key, struct error *error)
{
	return pair.items[0] <= pair.items[1] ||
	       error_key(error, key, "the lower ratio must come first");
}

bool residuals_check(void *section, const json_t *given, struct error *error)
{
	const struct residuals *residuals = section;

	(void)given;
	return check_pair(residuals->ttft, "ttft", error) &&
	       check_pair(residuals->tpot, "tpot", error) &&
	       check_pair(residuals->throughput, "throughput", error);
}

static const struct field ranges_fields[] = {
	{ RESIDUALS_FIELD(error_ranges, text), .open = true },
	{ RESIDUALS_FIELD(error_ranges, images), .open = true },
	{ .key = NULL },
};

const struct field ranges_field = { .key = "ranges",
				    .type = FIELD_SECTION,
				    .fields = ranges_fields,
				    .open = true };
