#include "compile/shell/word.h"

#include <errno.h>
#include <string.h>

struct word *words_finish(struct words *words, struct arena *arena)
{
	VECTOR_PUSH(*words, (struct word){ .text = NULL });

	struct word *list =
		arena_copy(arena, words->items, words->count * sizeof(*list));

	free(words->items);
	*words = (struct words){ 0 };
	return list;
}

void words_extend(struct words *words, const struct word *more)
{
	for (; more && more->text; more++)
		VECTOR_PUSH(*words, *more);
}

bool word_among(const char *word, const char *list)
{
	for (; *list; list += strspn(list, " ")) {
		size_t length = strcspn(list, " ");

		if (strncmp(word, list, length) == 0 && !word[length])
			return true;
		list += length;
	}
	return false;
}

int64_t word_integer(struct word word, int64_t fallback)
{
	char *end;

	if (!word.text || word.expands)
		return fallback;
	errno = 0;

	long long value = strtoll(word.text, &end, 10);

	return errno || *end || end == word.text ? fallback : value;
}

const char *text_slice(struct arena *arena, const char *text, size_t length)
{
	return memcpy(arena_alloc(arena, length + 1), text, length);
}

struct word word_of_integer(struct arena *arena, int64_t number)
{
	return (struct word){
		.text = arena_printf(arena, "%lld", (long long)number),
	};
}
