#include "trace/import/formats.h"

#include "trace/import/calendar.h"

#define NAMES(...) ((const char *const[]){ __VA_ARGS__, NULL })

/* In a list of names, those that follow give way to those before. */
#define ELSE ""

/* What a log of any format may say of how a request was served. */
static const struct format_description served = {
	.names = {
		[TRACE_CACHED] = NAMES(
			"cached_tokens", ELSE, "cached_input_tokens",
			"cached_prompt_tokens",
			ELSE, "*.prompt_tokens_details.cached_tokens",
			ELSE, "*.input_tokens_details.cached_tokens",
			ELSE, "*.usage.cached_tokens",
			ELSE, "*.usage.prompt_cache_hit_tokens",
			ELSE, "*.gen_ai.usage.cache_read.input_tokens",
			"*.gen_ai.usage.cached_input_tokens",
			"*.gen_ai.usage.cache_read_input_tokens",
			ELSE, "*.llm.token_count.prompt_details.cache_read"),
		[TRACE_TTFT] = NAMES(
			"ttft_ms", ELSE, "ttft_s",
			ELSE, "time_to_first_token_ms",
			ELSE, "time_to_first_token_s"),
		[TRACE_E2E_LATENCY] = NAMES(
			"e2e_latency_ms", ELSE, "e2e_latency_s",
			ELSE, "e2e_ms", ELSE, "latency_ms", ELSE, "latency_s",
			ELSE, "request_duration_ms", ELSE, "duration_ms",
			ELSE, "duration_s"),
		[TRACE_STATUS] = NAMES(
			"status", ELSE, "*.status_code", ELSE, "response_code",
			ELSE, "http_status"),
		[TRACE_MODEL] = NAMES(
			"model", ELSE, "model_name",
			ELSE, "*.gen_ai.request.model",
			ELSE, "*.gen_ai.response.model",
			ELSE, "*.llm.model_name", ELSE, "genai_model_name",
			ELSE, "request.model", "response.model",
			"response.body.model"),
		[LOG_ERROR] = NAMES("error.type", "error.message"),
	},
};

#define MOONCAKE_COLUMNS                                                  \
	.time_unit = "ms", .json_only = true, .turns_wait = true,         \
	.base = &served,                                                  \
	.names = {                                                        \
		[TRACE_ARRIVAL] = NAMES("timestamp", "created_time"),     \
		[TRACE_DELAY] = NAMES("delay", "delay_ms"),               \
		[TRACE_INPUT] = NAMES("input_length", "input_tokens"),    \
		[TRACE_OUTPUT] = NAMES("output_length", "output_tokens"), \
		[TRACE_HASH_IDS] = NAMES("hash_ids"),                     \
		[TRACE_SESSION_ID] = NAMES("session_id"),                 \
		[TRACE_REQUEST_ID] = NAMES("request_id"),                 \
		[LOG_WAITS] = NAMES("wait_for", "dependencies"),          \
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
	.base = &served,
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
	.base = &served,
	.marks = { "ContextTokens", "GeneratedTokens" },
	.names = {
		[TRACE_ARRIVAL] = NAMES("TIMESTAMP"),
		[TRACE_INPUT] = NAMES("ContextTokens"),
		[TRACE_OUTPUT] = NAMES("GeneratedTokens"),
		[TRACE_IMAGES] = NAMES("NumImages"),
	},
};

static const struct format_description burstgpt = {
	.base = &served,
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
	.base = &served,
	.marks = { "num_prefill_tokens", "num_decode_tokens" },
	.time_unit = "s",
	.names = {
		[TRACE_ARRIVAL] = NAMES("arrived_at"),
		[TRACE_INPUT] = NAMES("num_prefill_tokens"),
		[TRACE_OUTPUT] = NAMES("num_decode_tokens"),
	},
};

/* The responses of OpenAI's API, and of those that imitate it. */
static const struct format_description openai = {
	.base = &served,
	.time_unit = "s",
	.names = {
		[TRACE_ARRIVAL] = NAMES("*.created", ELSE, "created_at"),
		[TRACE_INPUT] = NAMES(
			"*.usage.prompt_tokens", ELSE, "*.usage.input_tokens"),
		[TRACE_OUTPUT] = NAMES(
			"*.usage.completion_tokens",
			ELSE, "*.usage.output_tokens"),
		[LOG_CACHE_READ] = NAMES(
			"usage.cache_read_input_tokens",
			"response.usage.cache_read_input_tokens"),
		[LOG_CACHE_WRITE] = NAMES(
			"usage.cache_creation_input_tokens",
			"response.usage.cache_creation_input_tokens"),
	},
};

static const struct format_description any = {
	.base = &openai,
	.names = {
		[TRACE_ARRIVAL] = NAMES(
			"arrival_ms", "arrival", ELSE, "start_time",
			ELSE, "timestamp", "time", ELSE, "ts",
			ELSE, "@timestamp", ELSE, "timestamp_ms"),
		[TRACE_DELAY] = NAMES("delay_ms", "delay"),
		[TRACE_INPUT] = NAMES(
			"input_tokens", "input_length", "prompt_tokens",
			ELSE, "genai_tokens_input", "llm_input_token",
			"*.llm.token_count.prompt"),
		[TRACE_OUTPUT] = NAMES(
			"output_tokens", "output_length", "completion_tokens",
			ELSE, "genai_tokens_output", "llm_output_token",
			"*.llm.token_count.completion"),
		[TRACE_IMAGES] = NAMES("images", "num_images", "image_count"),
		[TRACE_HASH_IDS] = NAMES("hash_ids"),
		[TRACE_SESSION_ID] = NAMES("session_id"),
		[TRACE_REQUEST_ID] = NAMES("request_id"),
		[LOG_FIRST_TOKEN_TIME] = NAMES(
			"completion_start_time", ELSE, "first_token_time"),
		[LOG_END_TIME] = NAMES("end_time"),
		[LOG_WAITS] = NAMES("wait_for"),
	},
};

/* LiteLLM's spend log, and the payload that it hands to its loggers. */
static const struct format_description litellm = {
	.base = &any,
	.time_unit = "s",
	.json_column = "metadata",
	.zero_is_gap = true,
	.names = {
		[TRACE_ARRIVAL] = NAMES("startTime"),
		[TRACE_MODEL] = NAMES("model", ELSE, "model_group"),
		[LOG_FIRST_TOKEN_TIME] = NAMES("completionStartTime"),
		[LOG_END_TIME] = NAMES("endTime"),
		[LOG_CACHE_HIT] = NAMES("cache_hit"),
	},
};

static const struct format_description envoy = {
	.base = &any,
	.marks = { "start_time", "response_code" },
	.latency_unit = "ms",
	.zero_is_gap = true,
	.names = { [TRACE_E2E_LATENCY] = NAMES("duration") },
};

/* The cells are those that otlp.h makes of a span. */
static const struct format_description otlp = {
	.base = &any,
	.marks = { "resourceSpans" },
	.json_only = true,
	.time_unit = "ns",
	.latency_unit = "s",
	.zero_is_gap = true,
	.names = {
		[TRACE_ARRIVAL] = NAMES("startTimeUnixNano"),
		[TRACE_REQUEST_ID] = NAMES(
			"gen_ai.request.id", ELSE, "gen_ai.response.id"),
		[TRACE_TTFT] = NAMES(
			"gen_ai.latency.time_to_first_token",
			ELSE, "gen_ai.response.time_to_first_chunk"),
		[TRACE_E2E_LATENCY] = NAMES("gen_ai.latency.e2e"),
		[LOG_END_TIME] = NAMES("endTimeUnixNano"),
		[LOG_TRACE_ID] = NAMES("traceId"),
		[LOG_OBSERVER] = NAMES("observer"),
		[LOG_SPAN_ID] = NAMES("spanId"),
		[LOG_PARENT_ID] = NAMES("parentSpanId"),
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
	{ TRACE_OTLP, &otlp },
};

const struct format_description *format_description_of(enum trace_format format)
{
	for (size_t i = 0; i < COUNT_OF(formats); i++)
		if (formats[i].format == format)
			return formats[i].description;
	return &any;
}

static bool has_marks(const struct format_description *description,
		      const struct named_row *cells)
{
	const char *const *marks = description->marks;

	return marks[0] && named_row_has(cells, marks[0]) &&
	       (!marks[1] || named_row_has(cells, marks[1]));
}

/* An export may hold only some of LiteLLM's columns. */
static bool is_litellm(const struct named_row *cells)
{
	static const char *const marks[] = { "call_type", "spend", "cache_hit",
					     "completionStartTime",
					     "model_group" };

	if (!named_row_has(cells, "startTime"))
		return false;
	for (size_t i = 0; i < COUNT_OF(marks); i++)
		if (named_row_has(cells, marks[i]))
			return true;
	return false;
}

const struct format_description *
format_description_for(enum trace_format format, const struct named_row *cells)
{
	const struct format_description *usual = format_description_of(format);

	if (usual == &any && is_litellm(cells))
		return &litellm;
	if (usual == &any && has_marks(&envoy, cells))
		return &envoy;
	return usual;
}

bool format_reads(const struct format_description *description,
		  const struct trace_columns *columns,
		  const struct named_row *cells, int field)
{
	for (size_t i = 0; i < cells->row.count; i++)
		if (column_meaning_of(description, columns,
				      cells->row.items[i].name)
			    .field == field)
			return true;
	return false;
}

/*
 * Returns whether a row is from a user's own log, which only shares some names
 * with a benchmark's format: that would miss its time or a count, or its time
 * is a date.
 */
static bool is_own_log(const struct format_description *description,
		       const struct named_row *cells)
{
	static const int essentials[] = { TRACE_ARRIVAL, TRACE_INPUT,
					  TRACE_OUTPUT };

	for (size_t i = 0; i < COUNT_OF(essentials); i++)
		if (!format_reads(description, NULL, cells, essentials[i]) &&
		    format_reads(&any, NULL, cells, essentials[i]))
			return true;
	for (size_t i = 0; i < cells->row.count; i++) {
		const struct named_cell *cell = &cells->row.items[i];
		struct moment moment;

		if (column_meaning_of(description, NULL, cell->name).field ==
			    TRACE_ARRIVAL &&
		    cell->text && calendar_parse(cell->text, &moment))
			return true;
	}
	return false;
}

enum trace_format trace_format_detect(const struct named_row *cells,
				      bool is_json)
{
	for (size_t i = 0; i < COUNT_OF(formats); i++) {
		const struct format_description *description =
			formats[i].description;

		if ((is_json || !description->json_only) &&
		    has_marks(description, cells) &&
		    !(description->turns_wait &&
		      is_own_log(description, cells)))
			return formats[i].format;
	}
	return is_json ? TRACE_JSONL : TRACE_CSV;
}

static bool name_matches(const char *known, const char *name)
{
	if (known[0] != '*')
		return names_alike(known, name);
	while (!names_alike(known + 2, name)) {
		name = strchr(name, '.');
		if (!name)
			return false;
		name++;
	}
	return true;
}

/* Fills in *meaning if the name is one of those for meaning->field. */
static bool find_name(const struct format_description *description,
		      const char *name, struct column_meaning *meaning)
{
	for (; description; description = description->base, meaning->rank++) {
		const char *const *known = description->names[meaning->field];

		for (; known && *known; known++) {
			if (!**known) {
				meaning->rank++;
			} else if (name_matches(*known, name)) {
				meaning->name = *known;
				meaning->format = description;
				return true;
			}
		}
	}
	return false;
}

struct column_meaning
column_meaning_of(const struct format_description *description,
		  const struct trace_columns *columns, const char *name)
{
	for (int field = 0; columns && field < TRACE_FIELDS; field++) {
		struct column_meaning meaning = { .field = field };

		if (columns->names[field] &&
		    names_alike(columns->names[field], name)) {
			find_name(description, name, &meaning);
			return meaning;
		}
	}
	for (int field = 0; field < LOG_FIELDS; field++) {
		struct column_meaning meaning = { .field = field };
		bool renamed = columns && field < TRACE_FIELDS &&
			       columns->names[field];

		if (!renamed && find_name(description, name, &meaning))
			return meaning;
	}
	return (struct column_meaning){ .field = UNSET };
}

const char *format_usual_name(const struct format_description *description,
			      enum trace_field field)
{
	while (description && !description->names[field])
		description = description->base;
	return description ? description->names[field][0] : NULL;
}
