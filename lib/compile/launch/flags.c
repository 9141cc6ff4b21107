#include "compile/launch/flags.h"

#include <string.h>

const struct flag common_flags[] = {
	{ "CUDA_VISIBLE_DEVICES", FLAG_ANY, KNOB_GPUS, .effect = IRRELEVANT },
	{ "--served-model-name --api-key --tokenizer --tokenizer-mode "
	  "--revision "
	  "--download-dir --load-format --model-loader-extra-config* --seed "
	  "--chat-template* --reasoning-parser --tool-call-parser --log-* "
	  "--ssl-* "
	  "--otlp-traces-endpoint HF_* PATH PYTHON* LD_LIBRARY_PATH TMPDIR "
	  "CUDA_HOME CUDA_DEVICE_ORDER NCCL_DEBUG NCCL_SOCKET_IFNAME "
	  "GLOO_SOCKET_IFNAME UCX_* OPENAI_API_KEY",
	  .effect = IRRELEVANT },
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

int words_find(const char *words, const char *value)
{
	for (int position = 0; words && *words;
	     words = words_next(words, " |")) {
		size_t length = strcspn(words, " |");

		if (*words != '-' && length == strlen(value) &&
		    strncmp(words, value, length) == 0)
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

static const struct flag *find_in(const struct flag *flags, const char *name,
				  enum match match)
{
	for (; flags->names; flags++)
		if (matches(name, flags->names, match))
			return flags;
	return NULL;
}

bool flag_is_parent(const struct program *program, const char *name)
{
	return find_in(program->flags, name, MATCH_PARENT);
}

const struct flag *flag_find(const struct program *program, const char *name)
{
	const struct flag *flag = find_in(program->flags, name, MATCH_WHOLE);

	if (!flag)
		flag = find_in(common_flags, name, MATCH_WHOLE);
	if (flag)
		return flag;
	if (strncmp(name, "--", 2) != 0 || flag_is_parent(program, name))
		return &unknown_flag;

	/* Python's parser takes the start of a flag, if only one starts so. */
	flag = find_in(program->flags, name, MATCH_SHORTENED);
	if (!flag || find_in(flag + 1, name, MATCH_SHORTENED))
		return &unknown_flag;
	return flag;
}

const struct flag *flag_of(const struct program *program, enum knob knob)
{
	for (const struct flag *flag = program->flags; flag->names; flag++)
		if (flag->knob == knob)
			return flag;
	return NULL;
}
