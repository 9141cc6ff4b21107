#include "compile/launch/flags.h"

#include <string.h>

const struct flag unknown_flag = { "", .verdict = UNSUPPORTED,
				   "aisim does not know it" };

const char *words_next(const char *list, const char *separators)
{
	list += strcspn(list, separators);
	return list + (*list != '\0');
}

int words_find(const char *words, const char *value)
{
	for (int position = 0; words && *words;
	     words = words_next(words, " |")) {
		size_t length = strcspn(words, " |");

		if (*words != '-' && length == strlen(value) &&
		    strncmp(words, value, length) == 0)
			return position;
		position += words[length] == ' ';
	}
	return UNSET;
}

const char *words_at(const char *words, int choice)
{
	for (; *words && choice > 0; choice--)
		words = words_next(words, " ");
	return *words && *words != '-' ? words : NULL;
}

/* How far two names agree. The engines take _ for -. */
static size_t common_length(const char *a, const char *b)
{
	size_t i = 0;

	while (a[i] && b[i] && b[i] != ' ' &&
	       (a[i] == b[i] ||
		(i && strchr("-_", a[i]) && strchr("-_", b[i]))))
		i++;
	return i;
}

enum match {
	MATCH_WHOLE,
	MATCH_PARENT,
	MATCH_SHORTENED
};

static bool matches(const char *name, const char *names, enum match match)
{
	for (; *names; names = words_next(names, " ")) {
		size_t same = common_length(name, names);

		if (match == MATCH_WHOLE && names[same] == '*')
			return true;
		if (!name[same] &&
		    (match == MATCH_SHORTENED ||
		     (match == MATCH_PARENT
			      ? names[same] == '.'
			      : !names[same] || names[same] == ' ')))
			return true;
	}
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
		flag = find_in(launch_common_flags, name, MATCH_WHOLE);
	if (flag)
		return flag;
	if (strncmp(name, "--", 2) != 0 || flag_is_parent(program, name))
		return &unknown_flag;

	/* Python's parser takes the start of a flag, if only one starts so. */
	flag = find_in(program->flags, name, MATCH_SHORTENED);
	return flag && !find_in(flag + 1, name, MATCH_SHORTENED)
		       ? flag
		       : &unknown_flag;
}

const struct flag *flag_of(const struct program *program, enum knob knob)
{
	for (const struct flag *flag = program->flags; flag->names; flag++)
		if (flag->knob == knob)
			return flag;
	return NULL;
}

/* How many words spell one of a program's names; 0 if they do not. */
static size_t name_words(const struct word *words, const char *name)
{
	for (size_t count = 0; words[count].text;
	     name = words_next(name, " ")) {
		const char *slash = count ? NULL : strrchr(words->text, '/');
		const char *text = slash ? slash + 1 : words[count].text;
		size_t length = strcspn(name, " |");

		if (length != strlen(text) || strncmp(text, name, length) != 0)
			break;
		count++;
		if (name[length] != ' ')
			return count;
	}
	return 0;
}

const struct program *program_find(const struct word *words, size_t *count)
{
	static const struct program *const programs[] = {
		&launch_servers[0], &launch_servers[1], &launch_servers[2],
		&launch_clients[0], &launch_clients[1], &launch_clients[2],
		&launch_routers[0], &launch_routers[1], &trtllm_encoder,
		&trtllm_proxy,
	};
	const struct program *found = NULL;

	*count = 0;
	for (size_t i = 0; i < COUNT_OF(programs); i++)
		for (const char *name = programs[i]->name; *name;
		     name = words_next(name, "|"))
			if (name_words(words, name) > *count) {
				*count = name_words(words, name);
				found = programs[i];
			}
	return found;
}
