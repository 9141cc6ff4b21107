#include "backend/api/api_flags.h"

#include <string.h>

#include "base/number.h"
#include "base/text.h"

/* In every row, the names are those of vLLM, SGLang and TensorRT-LLM. */
// clang-format off
#define ALL(name) { name, name, name }

static const struct api_value tool_parsers[] = {
	{ { "hermes", "qwen qwen25 hermes", "qwen3" } },
	{ { "qwen3_coder qwen3_xml", "qwen3_coder", "qwen3_coder" } },
	{ { "llama3_json llama4_json", "llama3" } },
	{ { "pythonic llama4_pythonic", "pythonic" } },
	{ { "mistral", "mistral" } },
	{ { "openai", "gpt-oss" }, .dynamo = "harmony" },
	{ { "deepseek_v3", "deepseekv3", "deepseek_v3" } },
	{ { "deepseek_v31", "deepseekv31", "deepseek_v31" },
	  .dynamo = "deepseek_v3_1" },
	{ { "deepseek_v32", "deepseekv32", "deepseek_v32" },
	  .dynamo = "deepseek_v3_2" },
	{ { "deepseek_v4", "deepseekv4", "deepseek_v4" } },
	{ { "deepseek_v41", "deepseekv41", "deepseek_v41" } },
	{ { "glm45", "glm glm45", "glm4" } },
	{ ALL("glm47") },
	{ ALL("kimi_k2") },
	{ ALL("kimi_k3") },
	{ { "minimax_m2", "minimax-m2", "minimax_m2" } },
	{ { "minimax_m3", "minimax-m3", "minimax_m3" } },
	{ ALL("gemma4") },
	{ ALL("poolside_v1") },
	{ { "internlm", "interns1" } },
	{ { "cohere_command4", "cohere_command4" } },
	{ { "lfm2", "lfm2" } },
	{ { "mimo", "mimo" } },
	{ { "minicpm5", "minicpm5" } },
	{ { "step3", "step3" } },
	{ { "step3p5", "step3p5" } },
	{ { NULL } },
};

static const struct api_value reasoning_parsers[] = {
	{ { "deepseek_r1", "deepseek-r1", "deepseek-r1" } },
	{ { "deepseek_v3", "deepseek-v3" } },
	{ { "deepseek_v4", "deepseek-v4" } },
	{ { "deepseek_v41", "deepseek-v41" } },
	{ ALL("qwen3") },
	{ { "qwen3", "qwen3-thinking", "qwen3_5" } },
	{ { "openai_gptoss", "gpt-oss" }, .dynamo = "gpt_oss" },
	{ ALL("glm45") },
	{ { "glm47", "glm45", "glm47" } },
	{ { "kimi_k2", "kimi_k2" } },
	{ { "kimi_k3", "kimi_k3" } },
	{ { "minimax_m2", "minimax", "minimax_m2" } },
	{ { "minimax_m2_append_think", "minimax-append-think",
	    "minimax_m2_append_think" } },
	{ { "minimax_m3", "minimax-m3" } },
	{ { "nemotron_v3", "nemotron_3" } },
	{ { "gemma4", "gemma4" } },
	{ { "mistral", "mistral" } },
	{ { "cohere_command4", "cohere_command4" } },
	{ { "poolside_v1", "poolside_v1" } },
	{ { "mimo", "mimo" } },
	{ { "step3", "step3" } },
	{ { "step3p5", "step3p5" } },
	{ { NULL } },
};

static const struct api_value tokenizer_modes[] = {
	{ { "auto", "auto" } },
	{ { "slow", "slow" } },
	{ { "mistral", "mistral" } },
	{ { NULL } },
};

static const struct api_value load_formats[] = {
	{ { "auto", "auto" } },
	{ { "safetensors", "safetensors" } },
	{ { "mistral", "mistral" } },
	{ { NULL } },
};

/* Whether a request's sampling starts from the model's own settings. */
static const struct api_value sampling_defaults[] = {
	{ { "auto", "model" } },
	{ { "vllm", "openai" } },
	{ { NULL } },
};

static const struct api_value grammar_backends[] = {
	{ { NULL, "xgrammar", "xgrammar" } },
	{ { NULL, "llguidance", "llguidance" } },
	{ { NULL } },
};

const struct api_flag api_flags[] = {
	[API_MODEL_NAME] = {
		{ "--served-model-name", "--served-model-name",
		  "--served_model_name" },
		.kind = API_LIST, .takes_one = { false, true, true },
		.refuses = { [BACKEND_SGLANG] = ":" } },
	[API_CLIENT_KEY] = {
		{ "--api-key VLLM_API_KEY", "--api-key" },
		.kind = API_SECRET, .takes_one = { [BACKEND_SGLANG] = true },
		.variable = "API_KEY" },
	[API_CHAT_TEMPLATE] = {
		{ "--chat-template", "--chat-template", "--chat_template" },
		.dynamo = "--custom-jinja-template",
		.kind = API_TEXT, .ending = ".jinja", .names_file = true },
	[API_TOOL_PARSER] = {
		{ "--tool-call-parser", "--tool-call-parser", "--tool_parser" },
		.dynamo = "--dyn-tool-call-parser",
		.kind = API_TEXT, .values = tool_parsers },
	[API_AUTO_TOOLS] = { { "--enable-auto-tool-choice", "", "" } },

	/* What several engines have. */
	{ { "--reasoning-parser", "--reasoning-parser", "--reasoning_parser" },
	  .dynamo = "--dyn-reasoning-parser",
	  .kind = API_TEXT, .values = reasoning_parsers },
	{ { "--trust-remote-code", "--trust-remote-code",
	    "--trust_remote_code" } },
	{ { "--revision", "--revision", "--hf_revision --revision" },
	  .kind = API_TEXT, .pins_checkpoint = true },
	{ { "--tokenizer", "--tokenizer-path", "--tokenizer" },
	  .kind = API_TEXT, .names_file = true },
	{ { "--tokenizer-mode", "--tokenizer-mode" },
	  .kind = API_TEXT, .values = tokenizer_modes },
	{ { "--load-format", "--load-format" },
	  .kind = API_TEXT, .values = load_formats, .pins_checkpoint = true },
	{ { "--default-chat-template-kwargs",
	    "--default-chat-template-kwargs" }, .kind = API_JSON },
	{ { "--trust-request-chat-template", "--trust-request-chat-template",
	    "--allow_request_chat_template" } },
	{ { "--generation-config", "--sampling-defaults" },
	  .kind = API_TEXT, .values = sampling_defaults, .names_file = true },
	{ { "", "--grammar-backend", "guided_decoding_backend" },
	  .kind = API_TEXT, .values = grammar_backends },
	{ { "--enable-prompt-tokens-details", "--enable-cache-report" } },
	{ { "--enable-force-include-usage",
	    "--stream-response-default-include-usage" } },
	{ { "--tool-server", "--tool-server" }, .kind = API_TEXT,
	  .names_server = true },
	{ { "--root-path", "--fastapi-root-path" }, .kind = API_TEXT },
	{ { "--allowed-media-domains", "--allowed-media-domains" },
	  .kind = API_LIST },
	{ { "--allowed-local-media-path", "--allowed-local-media-paths" },
	  .kind = API_LIST, .takes_one = { [BACKEND_VLLM] = true },
	  .names_file = true },
	{ { "", "--enable-metrics" } },

	/* vLLM's own. */
	{ { "--code-revision" }, .kind = API_TEXT, .pins_checkpoint = true },
	{ { "--tokenizer-revision" }, .kind = API_TEXT,
	  .pins_checkpoint = true },
	{ { "--config-format" }, .kind = API_TEXT, .pins_checkpoint = true },
	{ { "--chat-template-content-format" }, .kind = API_TEXT },
	{ { "--tool-parser-plugin" }, .kind = API_TEXT, .names_code = true },
	{ { "--reasoning-parser-plugin" }, .kind = API_TEXT,
	  .names_code = true },
	{ { "--middleware" }, .kind = API_REPEATED, .names_code = true },
	{ { "--tool-strict-level" }, .kind = API_TEXT },
	{ { "--exclude-tools-when-tool-choice-none" } },
	{ { "--reasoning-config" }, .kind = API_JSON },
	{ { "--reasoning-effort-map" }, .kind = API_JSON },
	{ { "--structured-outputs-config" }, .kind = API_JSON },
	{ { "--guided-decoding-backend" }, .kind = API_TEXT },
	{ { "--override-generation-config" }, .kind = API_JSON },
	{ { "--max-logprobs" }, .kind = API_TEXT },
	{ { "--logprobs-mode" }, .kind = API_TEXT },
	{ { "--response-role" }, .kind = API_TEXT },
	{ { "--return-tokens-as-token-ids" } },
	{ { "--enable-prompt-token-ids" } },
	{ { "--trust-request-mm-kwargs" } },
	{ { "--interleave-mm-strings" } },
	{ { "--enable-request-id-headers" } },
	{ { "--enable-per-request-metrics" } },
	{ { "--enable-tokenizer-info-endpoint" } },
	{ { "--enable-server-load-tracking" } },
	{ { "--sse-keep-alive-interval" }, .kind = API_TEXT },
	{ { "--allow-credentials" } },
	{ { "--allowed-origins" }, .kind = API_JSON },
	{ { "--allowed-methods" }, .kind = API_JSON },
	{ { "--allowed-headers" }, .kind = API_JSON },

	/* SGLang's own. */
	{ { NULL, "--admin-api-key" }, .kind = API_SECRET,
	  .takes_one = { [BACKEND_SGLANG] = true },
	  .variable = "ADMIN_API_KEY" },
	{ { NULL, "--hf-chat-template-name" }, .kind = API_TEXT },
	{ { NULL, "--completion-template" }, .kind = API_TEXT,
	  .names_file = true },
	{ { NULL, "--preferred-sampling-params" }, .kind = API_JSON },
	{ { NULL, "--constrained-json-whitespace-pattern" }, .kind = API_TEXT },
	{ { NULL, "--constrained-json-disable-any-whitespace" } },
	{ { NULL, "--enable-strict-thinking" } },
	{ { NULL, "--enable-custom-logit-processor" } },
	{ { NULL, "--enable-response-store" } },
	{ { NULL, "--incremental-streaming-output --stream-output" } },
	{ { NULL, "--return-input-ids" } },
	{ { NULL, "--return-output-ids" } },
	{ { NULL, "--allow-auto-truncate" } },
	{ { NULL, "--allow-local-media-files" } },
	{ { NULL, "--allow-private-media-hosts" } },
	{ { NULL, "--weight-version" }, .kind = API_TEXT },

	/* TensorRT-LLM's own. */
	{ { NULL, NULL, "--middleware" }, .kind = API_REPEATED,
	  .names_code = true },
	{ { NULL, NULL, "--generation-config" }, .kind = API_TEXT },
	{ { NULL, NULL, "--custom_tokenizer" }, .kind = API_TEXT },

	/* These change the routers and probes, or what was predicted. */
	{ { "--ssl-certfile", "--ssl-certfile" }, .kind = API_MANUAL },
	{ { "--grpc", "--grpc-mode", "--grpc" }, .kind = API_MANUAL },
	{ { "--uds" }, .kind = API_MANUAL },
	{ { "--enable-lora --lora-modules", "--enable-lora --lora-paths",
	    "lora_config" }, .kind = API_MANUAL },
	{ { "--enable-prompt-embeds" }, .kind = API_MANUAL },
	{ { "--enable-mm-embeds" }, .kind = API_MANUAL },
	{ { "--logits-processors" }, .kind = API_MANUAL },

	/* This may hold the credentials of a store of weights. */
	{ { "--model-loader-extra-config", "--model-loader-extra-config" },
	  .kind = API_MANUAL },
};
// clang-format on

const size_t api_flag_count = COUNT_OF(api_flags);

static bool are_alike(char a, char b)
{
	return a == b || (strchr("-_", a) && strchr("-_", b));
}

/* Returns whether a list of spellings, which may be NULL, has this one. */
static bool spells(const char *names, const char *name, size_t length)
{
	while (names && *names) {
		size_t size = strcspn(names, " ");
		size_t same = 0;

		while (size == length && same < size &&
		       are_alike(names[same], name[same]))
			same++;
		if (same == size)
			return true;
		names += size + (names[size] == ' ');
	}
	return false;
}

bool api_flag_is(const struct api_flag *flag, enum backend backend,
		 const char *name, size_t length)
{
	return spells(flag->names[backend], name, length);
}

const struct api_flag *api_flag_find(enum backend backend, const char *name,
				     size_t length)
{
	for (size_t i = 0; i < api_flag_count; i++)
		if (api_flag_is(&api_flags[i], backend, name, length))
			return &api_flags[i];
	return NULL;
}

const struct api_flag *api_flag_of_dynamo(const char *name, size_t length)
{
	for (size_t i = 0; i < api_flag_count; i++)
		if (spells(api_flags[i].dynamo, name, length))
			return &api_flags[i];
	return NULL;
}

const char *api_spelling(const char *names, struct arena *arena)
{
	return arena_printf(arena, "%.*s", (int)strcspn(names, " "), names);
}

static bool is_row(const struct api_value *value)
{
	return value->names[BACKEND_VLLM] || value->names[BACKEND_SGLANG];
}

const char *api_translate(const struct api_flag *flag, const char *value,
			  enum backend from, enum backend to,
			  struct arena *arena)
{
	if (!flag->values)
		return !flag->ending || ends_with(value, flag->ending) ? value
								       : NULL;
	for (const struct api_value *row = flag->values; is_row(row); row++)
		if (row->names[to] &&
		    spells(row->names[from], value, strlen(value)))
			return api_spelling(row->names[to], arena);
	return NULL;
}

/* Dynamo has vLLM's names for most parsers. */
const char *api_translate_dynamo(const struct api_flag *flag, const char *value,
				 enum backend to, struct arena *arena)
{
	for (const struct api_value *row = flag->values; row && is_row(row);
	     row++)
		if (row->names[to] && spells(row->dynamo, value, strlen(value)))
			return api_spelling(row->names[to], arena);
	return api_translate(flag, value, BACKEND_VLLM, to, arena);
}
