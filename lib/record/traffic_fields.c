/* These tables describe every key of the traffic section; see traffic.h. */
#include "base/text.h"
#include "record/traffic.h"

#include "record/request.h"

#define SYNTHETIC VARIANT(SOURCE_SYNTHETIC)
#define SESSION VARIANT(SOURCE_SESSION)
#define TRACE VARIANT(SOURCE_TRACE)
#define RANDOM (VARIANT(LOAD_POISSON) | VARIANT(LOAD_CAPACITY))
#define RATED (VARIANT(LOAD_POISSON) | VARIANT(LOAD_CONSTANT_RATE))

static const char agent_traces[] =
	"snapshots, profiles and clients of agents are not modelled";

static const struct field token_count = { .type = FIELD_INT,
					  .min = 1,
					  .max = TOKENS_MAX };

static const struct field lognormal_fields[] = {
	{ FIELD(REAL, lognormal, mean), .required = true, .min = 1,
	  .max = TOKENS_MAX,
	  .help = "Mean of the lengths themselves, not of their logarithms." },
	{ FIELD(REAL, lognormal, std), .required = true, .max = TOKENS_MAX,
	  .help = "Standard deviation of the lengths." },
	{ .key = NULL },
};

static const struct field fixed_length = { FIELD(INT, length, fixed), .min = 1,
					   .max = TOKENS_MAX };

static const struct field length_fields[] = {
	{ FIELD(LIST, length, uniform), .min = 2, .max = 2,
	  .item = &token_count, .size = sizeof(int64_t),
	  .help = "The shortest and the longest length, both included." },
	{ FIELD(OPTIONAL, length, lognormal), .fields = lognormal_fields,
	  .size = sizeof(struct lognormal),
	  .help = "Lengths with a long tail, rounded, and at least 1." },
	{ .key = NULL },
};

static bool check_length(void *section, const json_t *given,
			 struct error *error)
{
	const struct length *length = section;

	(void)given;
	if (!length->uniform.count == !length->lognormal) {
		error_set(error, "needs exactly one of uniform and lognormal");
		return error_hint(error, "for example, {uniform: [800, 1200]}");
	}
	if (length->uniform.count &&
	    length->uniform.items[0] > length->uniform.items[1])
		return error_key(error, "uniform",
				 "the shortest length must come first");
	return true;
}

#define LENGTH_FIELD(member)                                     \
	FIELD(SECTION, source, member), .fields = length_fields, \
					.scalar = &fixed_length, \
					.check = check_length

static const struct field session_fields[] = {
	{ FIELD(INT, session_shape, turns), .min = 2, .max = 10000,
	  .default_text = "4",
	  .help = "Each turn's prompt extends the previous prompt and reply." },
	{ FIELD(REAL, session_shape, inter_turn_delay_ms), .default_text = "0",
	  .help = "From the end of a reply to the next turn." },
	{ FIELD(REAL, session_shape, shared_prefix_ratio), .max = 1,
	  .default_text = "0",
	  .help = "This share of the first turn's mean length is common to a "
		  "group." },
	{ FIELD(INT, session_shape, prefix_groups), .default_text = "0",
	  .help = "Each session draws one of this many groups." },
	{ .key = NULL },
};

static bool check_session(void *section, const json_t *given,
			  struct error *error)
{
	const struct session_shape *session = section;

	(void)given;
	if (session->shared_prefix_ratio == 0 || session->prefix_groups > 0)
		return true;
	error_key(error, "shared_prefix_ratio",
		  "there is no group to share a prefix");
	return error_hint(error, "set prefix_groups to 1 or more");
}

const char *const trace_format_names[] = { "auto",
					   "mooncake",
					   "mooncake-delta",
					   "aisim",
					   "aiperf",
					   "azure",
					   "bailian",
					   "burstgpt",
					   "vidur",
					   "otlp",
					   "dynamo",
					   "agentic_mooncake",
					   "weka",
					   "applied_compute_agentic",
					   "csv",
					   "jsonl",
					   NULL };
const char *const time_unit_names[] = { "s", "ms", "us", "ns", NULL };

#define TRACE_COLUMN(field, name, text) \
	[field] = { name, FIELD_STRING, \
		    offsetof(struct trace_columns, names[field]), text }

const struct field trace_column_fields[] = {
	TRACE_COLUMN(TRACE_ARRIVAL, "arrival_ms",
		     "A date, or a number in `time_unit`."),
	TRACE_COLUMN(
		TRACE_DELAY, "delay_ms",
		"From the previous reply to a later turn, in `time_unit`."),
	TRACE_COLUMN(TRACE_INPUT, "input_tokens", "Text tokens in the prompt."),
	TRACE_COLUMN(TRACE_OUTPUT, "output_tokens", "Tokens in the reply."),
	TRACE_COLUMN(TRACE_IMAGES, "images", "How many images the prompt has."),
	TRACE_COLUMN(TRACE_HASH_IDS, "hash_ids",
		     "A list with an id for each `block_size` tokens."),
	TRACE_COLUMN(
		TRACE_SESSION_ID, "session_id",
		"Rows with one id are turns, if they have delays or no times."),
	TRACE_COLUMN(TRACE_REQUEST_ID, "request_id", "Copied to the result."),
	TRACE_COLUMN(TRACE_CACHED, "cached_tokens",
		     "Leading prompt tokens that were served from cache."),
	TRACE_COLUMN(TRACE_TTFT, "ttft_ms",
		     "The measured time to the first token."),
	TRACE_COLUMN(TRACE_E2E_LATENCY, "e2e_latency_ms",
		     "The measured time to the last token."),
	TRACE_COLUMN(TRACE_STATUS, "status",
		     "How the request ended. A failed row is dropped."),
	TRACE_COLUMN(TRACE_MODEL, "model",
		     "The model that served the request."),
	{ .key = NULL },
};

static const struct field source_fields[] = {
	{ FIELD(CHOICE, source, type),
	  .choices = (const char *const[]){ "synthetic", "synthetic-session",
					    "trace", NULL },
	  .default_text = "synthetic",
	  .help = "Single requests, conversations, or a recorded trace." },
	{ LENGTH_FIELD(input_tokens), .only = SYNTHETIC, .default_text = "1024",
	  .help = "Text tokens in a prompt; image tokens come on top." },
	{ LENGTH_FIELD(output_tokens), .only = SYNTHETIC, .default_text = "128",
	  .help = "Tokens in a reply." },
	{ FIELD(INT, source, cached_prefix_tokens), .only = SYNTHETIC,
	  .max = TOKENS_MAX, .default_text = "0",
	  .help = "Leading text tokens common to all requests." },
	{ FIELD(OPTIONAL, source, images), .only = SYNTHETIC | TRACE,
	  .fields = images_fields, .size = sizeof(struct images),
	  .check = images_check,
	  .help = "Images in each request. A trace has its own, and "
		  "takes only the pixel budget, and a size for those that it "
		  "only counts." },
	{ FIELD(OPTIONAL, source, video), .only = SYNTHETIC,
	  .fields = video_fields, .size = sizeof(struct video),
	  .help = "A video clip in each request, after any images." },
	{ FIELD(CHOICE, source, image_position), .only = SYNTHETIC | TRACE,
	  .choices = (const char *const[]){ "first", "after_prefix", "last",
					    NULL },
	  .help = "Where images and clips stand in the text. No text after a "
		  "unique one is reused. Unset, `after_prefix`, or in a trace "
		  "`first`." },
	{ FIELD(BOOL, source, add_template), .only = SYNTHETIC | TRACE,
	  .omits_false = true,
	  .help = "The text's length leaves out the chat template and its "
		  "markers, so add the model's to requests with images." },
	{ LENGTH_FIELD(new_input_tokens_per_turn), .only = SESSION,
	  .default_text = "1024",
	  .help = "Tokens that a turn adds to the prompt." },
	{ LENGTH_FIELD(output_tokens_per_turn), .only = SESSION,
	  .default_text = "128", .help = "Tokens in a turn's reply." },
	{ FIELD(SECTION, source, session), .only = SESSION,
	  .fields = session_fields, .check = check_session,
	  .help = "The shape of a conversation." },
	{ FIELD(INT, source, seed), .only = SYNTHETIC | SESSION, .max = 0x1p63,
	  .default_text = "42",
	  .help = "Seeds the lengths, the image mix and the prefix groups." },
	{ FIELD(CHOICE, source, format), .only = TRACE,
	  .choices = trace_format_names, .default_text = "auto",
	  .help = "`auto` tells them by their columns, except "
		  "`mooncake-delta`. `aisim` is request lines." },
	{ FIELD(LIST, source, paths), .only = TRACE, .required = true, .min = 1,
	  .item = &(const struct field){ .type = FIELD_STRING },
	  .size = sizeof(const char *),
	  .help = "The trace, relative to the working directory. Only "
		  "`dynamo` takes several." },
	{ FIELD(INT, source, block_size), .only = TRACE, .min = 1,
	  .max = TOKENS_MAX, .default_text = "512",
	  .help = "Tokens for each of a row's hash ids; not the KV "
		  "block size." },
	{ FIELD(OPTIONAL, source, columns), .only = TRACE,
	  .fields = trace_column_fields, .size = sizeof(struct trace_columns),
	  .help = "The trace's own names for its columns or keys, where they "
		  "are not the format's." },
	{ FIELD(CHOICE, source, time_unit), .only = TRACE,
	  .choices = time_unit_names,
	  .help = "Of the times that are numbers. Unset, the format's own." },
	{ FIELD(LIST, source, window), .only = TRACE, .min = 1, .max = 2,
	  .item = &(const struct field){ .type = FIELD_REAL },
	  .size = sizeof(double),
	  .help = "Keeps what arrives from this many seconds after the first "
		  "request, and before the second number." },
	{ FIELD(REAL, source, peak), .only = TRACE, .above_min = true,
	  .help = "Keeps the window of this many seconds that has the most "
		  "tokens." },
	{ FIELD(LIST, source, where), .only = TRACE, .pairs = true,
	  .item = &(const struct field){ .type = FIELD_STRING },
	  .size = sizeof(const char *),
	  .help = "Keeps the rows that match, as `[COLUMN=VALUE]` or `{COLUMN: "
		  "VALUE}`." },
	{ FIELD(BOOL, source, repeat), .only = TRACE, .omits_false = true,
	  .help = "Under `trace_timestamps`, plays a short trace again and "
		  "again, until a backlog could show. Unset, only searches "
		  "and scenarios do." },
	{ FIELD(CHOICE, source, nested_timestamp_basis), .only = TRACE,
	  .choices =
		  (const char *const[]){ "auto", "absolute", "relative", NULL },
	  .default_text = "auto",
	  .help = "Whether the times of a `weka` subagent's requests count "
		  "from its own start." },
	{ "client", FIELD_REFUSED, .help = agent_traces },
	{ "chat_template", FIELD_REFUSED, .help = agent_traces },
	{ .key = NULL },
};

/* Returns the longest length of a fixed or uniform distribution. */
static int64_t longest_length(const struct length *length)
{
	return length->uniform.count ? length->uniform.items[1] : length->fixed;
}

static bool check_recording(const struct source *source, struct error *error)
{
	if (source->paths.count > 1 && source->format != TRACE_DYNAMO) {
		error_key(error, "paths",
			  "only the format dynamo takes several");
		return error_hint(error, "join the files into one");
	}
	if (source->window.count == 2 &&
	    source->window.items[0] >= source->window.items[1])
		return error_key(error, "window", "must end after it starts");
	for (size_t i = 0; i < source->where.count; i++) {
		const char *condition = source->where.items[i];

		if (condition[0] == '=' || !strchr(condition, '='))
			return error_key(error, "where",
					 "expected COLUMN=VALUE, got '%s'",
					 condition);
	}
	return true;
}

static bool check_source(void *section, const json_t *given,
			 struct error *error)
{
	struct source *source = section;
	const struct length *input = &source->input_tokens;

	(void)given;
	if (!images_complete(source->images, source->video,
			     source->type == SOURCE_TRACE, error))
		return false;
	if (source->type == SOURCE_TRACE)
		return check_recording(source, error);
	if (source->images)
		source->images->encoding =
			images_encoding(source->images, ENCODING_PNG);
	/* A spec states this default; see spec_read_traffic(). */
	if ((source->images || source->video) &&
	    source->image_position == UNSET)
		source->image_position = IMAGES_AFTER_PREFIX;
	if (source->type != SOURCE_SYNTHETIC || input->lognormal ||
	    source->cached_prefix_tokens <= longest_length(input))
		return true;
	error_key(error, "cached_prefix_tokens", "is longer than any prompt");
	return error_hint(error, "input_tokens includes the prefix");
}

static const struct field load_fields[] = {
	{ FIELD(CHOICE, load, type),
	  .choices = (const char *const[]){ "concurrency", "poisson",
					    "constant_rate", "trace_timestamps",
					    "capacity", "kv_capacity_fraction",
					    NULL },
	  .default_text = "concurrency",
	  .help = "A closed loop, random or even arrivals, a trace's own "
		  "times, the highest rate that meets the SLA, or a closed "
		  "loop sized by the KV cache." },
	{ FIELD(INT, load, concurrency), .only = VARIANT(LOAD_CONCURRENCY),
	  .min = 1, .default_text = "10",
	  .help = "Clients. A session keeps its client through all its turns "
		  "and delays." },
	{ FIELD(REAL, load, requests_per_second), .only = RATED,
	  .selects_variant = true, .above_min = true,
	  .help = "The rate of a synthetic source. It makes `poisson` the "
		  "default `type`." },
	{ FIELD(REAL, load, sessions_per_second), .only = RATED,
	  .selects_variant = true, .above_min = true,
	  .help = "The same for a synthetic-session source." },
	{ FIELD(LIST, load, schedule), .only = RATED, .selects_variant = true,
	  .min = 1, .max = SCHEDULE_POINTS_MAX, .item = &schedule_point_field,
	  .size = sizeof(struct schedule_point),
	  .help = "A rate that varies: `[[seconds, rate], ...]`, joined by "
		  "straight lines. It makes `poisson` the default `type`, and "
		  "needs no `stop`." },
	{ FIELD(REAL, load, burstiness), .only = RANDOM, .min = 0.001,
	  .default_text = "1",
	  .help = "Shape of the gamma-distributed gaps: below 1 is burstier "
		  "than Poisson, above 1 more even." },
	{ FIELD(INT, load, seed), .only = RANDOM, .max = 0x1p63,
	  .default_text = "42", .help = "Seeds the arrivals." },
	{ FIELD(REAL, load, speedup), .only = VARIANT(LOAD_TRACE_TIMESTAMPS),
	  .selects_variant = true, .above_min = true, .default_text = "1",
	  .help = "Divides the trace's arrival times and delays. It makes "
		  "`trace_timestamps` the default `type`." },
	{ FIELD(INT, load, max_concurrency),
	  .only = RATED | VARIANT(LOAD_TRACE_TIMESTAMPS), .min = 1,
	  .help = "The client holds requests back beyond this many. That wait "
		  "is not in their latency." },
	{ FIELD(INT, load, warmup_requests), .default_text = "0",
	  .help = "Requests (or sessions) that run to their end, unreported, "
		  "before the clock starts. They warm the caches." },
	{ FIELD(REAL, load, fraction), .only = VARIANT(LOAD_KV_FRACTION),
	  .required = true, .above_min = true, .max = 1e3,
	  .help = "Of the requests that the decoding workers' caches hold, "
		  "each with its prompt and half its reply." },
	{ FIELD(INT, load, agentic_lanes),
	  .only = VARIANT(LOAD_TRACE_TIMESTAMPS), .min = 1,
	  .help = "The most tasks of an agent trace at once. A lane starts "
		  "the next task when its last one ends." },
	{ "agentic_snapshot", FIELD_REFUSED, .help = agent_traces },
	{ "agentic_warmup", FIELD_REFUSED, .default_text = "false",
	  .help = agent_traces },
	{ "agentic_warmup_policy", FIELD_REFUSED, .help = agent_traces },
	{ "agentic_profile", FIELD_REFUSED, .help = agent_traces },
	{ .key = NULL },
};

static bool check_load(void *section, const json_t *given, struct error *error)
{
	const struct load *load = section;

	(void)given;
	if (load->schedule.count && fmax(load->requests_per_second,
					 load->sessions_per_second) != UNSET) {
		error_key(error, "schedule", "does not go with a fixed rate");
		return error_hint(error,
				  "remove one of them; traffic.scale.rate "
				  "multiplies a schedule");
	}
	return schedule_check(&load->schedule, error) ||
	       error_under(error, "schedule");
}

static const struct field stop_fields[] = {
	{ FIELD(INT, stop, requests), .min = 1, .max = 1e12,
	  .help = "How many a synthetic source sends." },
	{ FIELD(REAL, stop, requests_per_load_unit), .above_min = true,
	  .help = "The same, as a multiple of the concurrency or the rate." },
	{ FIELD(INT, stop, sessions), .min = 1, .max = 1e12,
	  .help = "How many a synthetic-session source sends." },
	{ FIELD(REAL, stop, sessions_per_load_unit), .above_min = true,
	  .help = "The same, as a multiple of the concurrency or the rate." },
	{ FIELD(REAL, stop, max_virtual_time_seconds), .above_min = true,
	  .help = "Events at this time still run; requests that have not ended "
		  "by then are incomplete." },
	{ .key = NULL },
};

#define FACTOR(member)                                                \
	.key = #member, .type = FIELD_REAL,                           \
	.offset = offsetof(struct scale, factors.member), .max = 1e3, \
	.default_text = "1"

static const struct field scale_fields[] = {
	{ FACTOR(input_tokens), .min = 1e-3,
	  .help = "On the text of prompts. Their shared and cached parts keep "
		  "their share." },
	{ FACTOR(output_tokens), .min = 1e-3,
	  .help = "On the length of replies." },
	{ FACTOR(images), .help = "On the number of images in a request." },
	{ FACTOR(reuse), .help = "On the text that a prefix cache could "
				 "supply. Prompts keep their length." },
	{ FACTOR(rate), .min = 1e-3,
	  .help = "On the rate, a trace's `speedup`, or the clients of a "
		  "closed loop." },
	{ .key = NULL },
};

const char *const endpoint_names[] = { "chat", "completions", NULL };

int endpoint_named(const char *text)
{
	static const char *const plain_protocols[] = {
		"openai",	 "vllm",       "sglang",
		"sglang-native", "sglang-oai", "lmdeploy",
	};

	if (ends_with(text, "chat") || strstr(text, "chat/completions"))
		return ENDPOINT_CHAT;
	if (strstr(text, "completions"))
		return ENDPOINT_COMPLETIONS;
	for (size_t i = 0; i < COUNT_OF(plain_protocols); i++)
		if (strcmp(text, plain_protocols[i]) == 0)
			return ENDPOINT_COMPLETIONS;
	return UNSET;
}

const struct field traffic_fields[] = {
	{ FIELD(SECTION, traffic, source), .required = true,
	  .fields = source_fields, .check = check_source,
	  .help = "What the requests are." },
	{ FIELD(SECTION, traffic, load), .fields = load_fields,
	  .check = check_load,
	  .help = "When they arrive. A synthetic source needs it. Without it, "
		  "a trace keeps its own times." },
	{ FIELD(SECTION, traffic, stop), .fields = stop_fields,
	  .help = "When the run ends. A synthetic source needs one count, "
		  "unless the load is `capacity` or has a `schedule`." },
	{ FIELD(OPTIONAL, traffic, scale), .fields = scale_fields,
	  .size = sizeof(struct scale),
	  .help = "Factors on any source, recorded ones too." },
	{ FIELD(CHOICE, traffic, endpoint), .choices = endpoint_names,
	  .help = "Whether clients call `/v1/chat/completions`, or send a "
		  "whole "
		  "prompt as to `/v1/completions`. Unset, `chat`. Only vLLM "
		  "0.11.0 is slower for `chat`." },
	{ .key = NULL },
};

const struct field traffic_field = { TRAFFIC_FIELD };
