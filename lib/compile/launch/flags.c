#include "compile/launch/flags.h"

#include <string.h>

#include "backend/version.h"
#include "compile/launch/shared_flags.h"

const struct flag common_flags[] = {
	{ "CUDA_VISIBLE_DEVICES", FLAG_ANY, KNOB_GPUS, .effect = IRRELEVANT },
	{ "ZE_AFFINITY_MASK", FLAG_ANY, KNOB_INTEL_GPUS, .effect = IRRELEVANT },
	{ "--served-model-name --api-key --tokenizer --tokenizer-mode "
	  "--revision --download-dir --load-format "
	  "--model-loader-extra-config* --seed --chat-template* "
	  "--default-chat-template-kwargs* --reasoning-parser* "
	  "--tool-call-parser --tool-server --log-* --ssl-* --otlp-* "
	  "--allowed-* --kv-events-config* HF_* HUGGING_FACE_* HUGGINGFACE_* "
	  "TRANSFORMERS_* PATH HOME USER TZ LANG LC_* XDG_* PYTHON* "
	  "LD_LIBRARY_PATH TMPDIR CUDA_HOME CUDA_DEVICE_ORDER "
	  "HIP_VISIBLE_DEVICES ROCR_VISIBLE_DEVICES ONEAPI_DEVICE_SELECTOR "
	  "NVIDIA_VISIBLE_DEVICES NVIDIA_DRIVER_CAPABILITIES NCCL_DEBUG* "
	  "NCCL_SOCKET_IFNAME NCCL_IB_HCA NCCL_IB_GID_INDEX "
	  "GLOO_SOCKET_IFNAME TP_SOCKET_IFNAME UCX_* NIXL_LOG_LEVEL "
	  "OPENAI_API_KEY OTEL_* PROMETHEUS_* POD_* DO_NOT_TRACK "
	  "TOKENIZERS_PARALLELISM TORCH_CUDA_ARCH_LIST TRITON_CACHE_DIR "
	  "TORCHINDUCTOR_CACHE_DIR SAFETENSORS_FAST_GPU HTTP_PROXY "
	  "HTTPS_PROXY NO_PROXY http_proxy https_proxy no_proxy",
	  .effect = IRRELEVANT },
	{ "PYTORCH_CUDA_ALLOC_CONF PYTORCH_ALLOC_CONF", .effect = IRRELEVANT },
	{ "OMP_NUM_THREADS", .effect = IRRELEVANT, .why = WHY_FRONTEND },
	{ "NCCL_P2P_DISABLE", FLAG_CHOICE, KNOB_NO_PEER_COPIES, "0 1" },
	{ "NCCL_IB_DISABLE NCCL_SHM_DISABLE", .words = "0",
	  .effect = UNSUPPORTED,
	  .why = "the GPUs' links are priced at their full speed" },
	{ NULL },
};

const struct flag unknown_flag = {
	.names = "",
	.effect = UNSUPPORTED,
	.why = "aisim does not know it",
};

const char *words_next(const char *list, const char *separators)
{
	list += strcspn(list, separators);
	return *list ? list + 1 : list;
}

static bool word_matches(const char *word, size_t length, const char *value)
{
	if (*word == '*' && strlen(value) >= length - 1) {
		word++;
		length--;
		value += strlen(value) - length;
	}
	return length == strlen(value) && strncmp(word, value, length) == 0;
}

int words_find(const char *words, const char *value)
{
	for (int position = 0; words && *words;
	     words = words_next(words, " |")) {
		size_t length = strcspn(words, " |");

		if (*words != '-' && word_matches(words, length, value))
			return position;
		if (words[length] == ' ')
			position++;
	}
	return UNSET;
}

const char *words_at(const char *words, int choice)
{
	for (; *words && choice > 0; choice--)
		words = words_next(words, " ");
	return *words && *words != '-' ? words : NULL;
}

/*
 * Returns how many characters the name a shares with the start of the list b.
 * After the first character, the engines take _ and - for the same.
 */
static size_t common_length(const char *a, const char *b)
{
	size_t i = 0;

	while (a[i] && b[i] && b[i] != ' ' &&
	       (a[i] == b[i] ||
		(i && strchr("-_", a[i]) && strchr("-_", b[i]))))
		i++;
	return i;
}

/* How a name must relate to one of a row's spellings. */
enum match {
	MATCH_WHOLE,	/* it is the spelling, or fits its * */
	MATCH_PARENT,	/* it is the spelling up to a dot */
	MATCH_SHORTENED /* it is any start of the spelling */
};

static bool matches_one(const char *name, const char *spelling,
			enum match match)
{
	size_t same = common_length(name, spelling);
	char next = spelling[same];

	if (match == MATCH_WHOLE && next == '*')
		return true;
	if (name[same] != '\0')
		return false;
	if (match == MATCH_WHOLE)
		return next == '\0' || next == ' ';
	return match == MATCH_SHORTENED || next == '.';
}

static bool matches(const char *name, const char *names, enum match match)
{
	for (; *names; names = words_next(names, " "))
		if (matches_one(name, names, match))
			return true;
	return false;
}

bool names_include(const char *names, const char *name)
{
	return matches(name, names, MATCH_WHOLE);
}

/*
 * Returns the first row that a name matches, in the program's table and then in
 * that of the program that it wraps. The row `except` is passed over.
 */
static const struct flag *find_in(const struct program *program,
				  const char *name, enum match match,
				  const struct flag *except)
{
	for (; program; program = program->wraps)
		for (const struct flag *flag = program->flags; flag->names;
		     flag++)
			if (flag != except && matches(name, flag->names, match))
				return flag;
	return NULL;
}

bool flag_is_parent(const struct program *program, const char *name)
{
	return find_in(program, name, MATCH_PARENT, NULL);
}

const struct flag *flag_find(const struct program *program, const char *name)
{
	static const struct program any = { .flags = common_flags };
	const struct flag *flag = find_in(program, name, MATCH_WHOLE, NULL);

	if (!flag)
		flag = find_in(&any, name, MATCH_WHOLE, NULL);
	if (flag)
		return flag;
	if (strncmp(name, "--", 2) != 0 || flag_is_parent(program, name))
		return &unknown_flag;

	/* Python's parser takes the start of a flag, if only one starts so. */
	flag = find_in(program, name, MATCH_SHORTENED, NULL);
	if (!flag || find_in(program, name, MATCH_SHORTENED, flag))
		return &unknown_flag;
	return flag;
}

const struct flag *flag_for_value(const struct flag *flag, const char *value)
{
	while (flag->kind == FLAG_CHOICE &&
	       words_find(flag->words, value) == UNSET && flag[1].names &&
	       strcmp(flag[1].names, flag->names) == 0)
		flag++;
	return flag;
}

const struct flag *flag_of(const struct program *program, enum knob knob)
{
	for (; program; program = program->wraps)
		for (const struct flag *flag = program->flags; flag->names;
		     flag++)
			if (flag->knob == knob)
				return flag;
	return NULL;
}

static bool predates(const char *release, const struct flag_lifetime *lifetime)
{
	return lifetime->since && version_is_before(release, lifetime->since);
}

bool lifetime_includes(const struct flag_lifetime *lifetime,
		       const char *release)
{
	if (predates(release, lifetime))
		return false;
	return !lifetime->until || version_is_before(release, lifetime->until);
}

const struct flag_lifetime *flag_refusal(const struct program *program,
					 const char *name, const char *release)
{
	for (const struct flag_lifetime *each = program->lifetimes;
	     each && each->names; each++)
		if (names_include(each->names, name) &&
		    !lifetime_includes(each, release))
			return each;
	return NULL;
}

const struct program *program_in_release(const struct program *program,
					 const char *release)
{
	while (program->predecessor && predates(release, &program->lifetime))
		program = program->predecessor;
	return program;
}
