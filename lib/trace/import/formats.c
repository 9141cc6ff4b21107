#include "trace/import/formats.h"

#define NAMES(...) ((const char *const[]){ __VA_ARGS__, NULL })

#define MOONCAKE_COLUMNS                                                  \
	.time_unit = "ms", .json_only = true,                             \
	.names = {                                                        \
		[TRACE_ARRIVAL] = NAMES("timestamp", "created_time"),     \
		[TRACE_DELAY] = NAMES("delay", "delay_ms"),               \
		[TRACE_INPUT] = NAMES("input_length", "input_tokens"),    \
		[TRACE_OUTPUT] = NAMES("output_length", "output_tokens"), \
		[TRACE_HASH_IDS] = NAMES("hash_ids"),                     \
		[TRACE_SESSION_ID] = NAMES("session_id"),                 \
		[TRACE_REQUEST_ID] = NAMES("request_id"),                 \
		[TRACE_OUTPUT_IDS] = NAMES("output_token_ids"),           \
	}

static const struct format_description mooncake = { { "hash_ids" },
						    MOONCAKE_COLUMNS,
						    .needs_hash_ids = true };

static const struct format_description mooncake_delta = {
	MOONCAKE_COLUMNS, .needs_hash_ids = true, .extends = true
};

static const struct format_description aiperf = {
	{ "input_length", "output_length" }, MOONCAKE_COLUMNS, .extends = true
};

/* Its turns have their own times and whole prompts, so they need no session. */
static const struct format_description bailian = {
	.marks = { "chat_id", "hash_ids" },
	.time_unit = "s",
	.block_size = 16,
	.names = {
		[TRACE_ARRIVAL] = NAMES("timestamp"),
		[TRACE_INPUT] = NAMES("input_length"),
		[TRACE_OUTPUT] = NAMES("output_length"),
		[TRACE_HASH_IDS] = NAMES("hash_ids"),
	},
};

static const struct format_description azure = {
	.marks = { "ContextTokens", "GeneratedTokens" },
	.names = {
		[TRACE_ARRIVAL] = NAMES("TIMESTAMP"),
		[TRACE_INPUT] = NAMES("ContextTokens"),
		[TRACE_OUTPUT] = NAMES("GeneratedTokens"),
		[TRACE_IMAGES] = NAMES("NumImages"),
	},
};

static const struct format_description burstgpt = {
	.marks = { "Request tokens", "Response tokens" },
	.time_unit = "s",
	.marks_failures = true,
	.names = {
		[TRACE_ARRIVAL] = NAMES("Timestamp"),
		[TRACE_INPUT] = NAMES("Request tokens"),
		[TRACE_OUTPUT] = NAMES("Response tokens"),
	},
};

static const struct format_description vidur = {
	.marks = { "num_prefill_tokens", "num_decode_tokens" },
	.time_unit = "s",
	.names = {
		[TRACE_ARRIVAL] = NAMES("arrived_at"),
		[TRACE_INPUT] = NAMES("num_prefill_tokens"),
		[TRACE_OUTPUT] = NAMES("num_decode_tokens"),
	},
};

static const struct format_description any = {
	.names = {
		[TRACE_ARRIVAL] = NAMES("arrival_ms", "arrival", "timestamp", "time"),
		[TRACE_DELAY] = NAMES("delay_ms", "delay"),
		[TRACE_INPUT] = NAMES("input_tokens", "input_length", "prompt_tokens"),
		[TRACE_OUTPUT] = NAMES("output_tokens", "output_length", "completion_tokens"),
		[TRACE_IMAGES] = NAMES("images", "num_images", "image_count"),
		[TRACE_HASH_IDS] = NAMES("hash_ids"),
		[TRACE_SESSION_ID] = NAMES("session_id"),
		[TRACE_REQUEST_ID] = NAMES("request_id"),
	},
};

/* In the order in which they are tried: Bailian has Mooncake's mark too. */
static const struct {
	enum trace_format format;
	const struct format_description *description;
} formats[] = {
	{ TRACE_BAILIAN, &bailian },
	{ TRACE_MOONCAKE, &mooncake },
	{ TRACE_MOONCAKE_DELTA, &mooncake_delta },
	{ TRACE_AIPERF, &aiperf },
	{ TRACE_AZURE, &azure },
	{ TRACE_BURSTGPT, &burstgpt },
	{ TRACE_VIDUR, &vidur },
};

const struct format_description *format_description_of(enum trace_format format)
{
	for (size_t i = 0; i < COUNT_OF(formats); i++)
		if (formats[i].format == format)
			return formats[i].description;
	return &any;
}

enum trace_format trace_format_detect(const struct named_row *cells,
				      bool is_json)
{
	for (size_t i = 0; i < COUNT_OF(formats); i++) {
		const struct format_description *description =
			formats[i].description;
		const char *const *marks = description->marks;

		if (marks[0] && (is_json || !description->json_only) &&
		    named_row_has(cells, marks[0]) &&
		    (!marks[1] || named_row_has(cells, marks[1])))
			return formats[i].format;
	}
	return is_json ? TRACE_JSONL : TRACE_CSV;
}

int trace_field_named(const struct format_description *description,
		      const struct trace_columns *columns, const char *name)
{
	for (int field = 0; columns && field < TRACE_FIELDS; field++)
		if (columns->names[field] &&
		    names_alike(columns->names[field], name))
			return field;
	for (int field = 0; field < TRACE_FIELDS; field++) {
		if (columns && columns->names[field])
			continue;
		for (const char *const *known = description->names[field];
		     known && *known; known++)
			if (names_alike(*known, name))
				return field;
	}
	return UNSET;
}
