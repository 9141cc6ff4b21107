#include "compile/shell/condition.h"

#include <fnmatch.h>
#include <string.h>

enum {
	WORDS_MAX = 256
};

enum truth truth_not(enum truth outcome)
{
	if (outcome == TRUTH_TRUE || outcome == TRUTH_FALSE)
		return truth_of(outcome == TRUTH_FALSE);
	return TRUTH_UNKNOWN;
}

enum truth truth_join(enum truth left, enum truth right, bool either)
{
	if (either)
		return left > right ? left : right;
	return left < right ? left : right;
}

static enum truth is_empty(struct word word, const struct scope *scope)
{
	if (!word.expands)
		return truth_of(!*word.text);

	const char *name = word.text + strspn(word.text, "${");
	size_t length = variable_name_length(name);

	if (!length)
		length = strspn(name, "0123456789");
	if (!length || name[length + strspn(name + length, "}")] ||
	    scope_value(scope, text_slice(scope->arena, name, length)).text)
		return TRUTH_UNKNOWN;
	return TRUTH_TRUE;
}

static enum truth compare(struct word left, const char *sign, struct word right)
{
	if (left.expands || right.expands)
		return TRUTH_UNKNOWN;
	if (word_among(sign, "= == !=")) {
		bool same = strcmp(left.text, right.text) == 0;

		/* Whether it is a pattern depends on quotes that are gone. */
		if (!same && fnmatch(right.text, left.text, 0) == 0)
			return TRUTH_UNKNOWN;
		return truth_of(same == (*sign == '='));
	}

	int64_t a = word_integer(left, INT64_MIN);
	int64_t b = word_integer(right, INT64_MIN);

	if (a == INT64_MIN || b == INT64_MIN ||
	    !word_among(sign, "-eq -ne -lt -le -gt -ge"))
		return TRUTH_UNKNOWN;
	if (a == b)
		return truth_of(word_among(sign, "-eq -le -ge"));
	return truth_of(
		word_among(sign, a < b ? "-ne -lt -le" : "-ne -gt -ge"));
}

/* Returns the index of the first of some operators, or else count. */
static size_t find_operator(const struct word *words, size_t count,
			    const char *operators)
{
	size_t i = 0;

	while (i < count && !word_among(words[i].text, operators))
		i++;
	return i;
}

enum truth condition_test(const struct word *words, size_t count,
			  const struct scope *scope)
{
	if (count > WORDS_MAX || find_operator(words, count, "(") < count)
		return TRUTH_UNKNOWN;

	size_t middle = find_operator(words, count, "|| -o");
	bool either = middle < count;

	if (!either)
		middle = find_operator(words, count, "&& -a");
	if (middle < count)
		return truth_join(condition_test(words, middle, scope),
				  condition_test(words + middle + 1,
						 count - middle - 1, scope),
				  either);
	if (count > 1 && strcmp(words->text, "!") == 0)
		return truth_not(condition_test(words + 1, count - 1, scope));
	if (count == 3)
		return compare(words[0], words[1].text, words[2]);
	if (count == 2 && strcmp(words->text, "-z") == 0)
		return is_empty(words[1], scope);
	if (count == 1 || (count == 2 && strcmp(words->text, "-n") == 0))
		return truth_not(is_empty(words[count - 1], scope));
	return TRUTH_UNKNOWN;
}
