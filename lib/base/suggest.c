#include "base/suggest.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>
#include <strings.h>

enum {
	WORD_MAX = 96
};

static bool same_letter(char a, char b)
{
	return tolower((unsigned char)a) == tolower((unsigned char)b);
}

static size_t least(size_t a, size_t b)
{
	return a < b ? a : b;
}

/* Counts the insertions, deletions, substitutions and swaps from a to b. */
static size_t edit_distance(const char *a, size_t m, const char *b, size_t n)
{
	size_t rows[3][WORD_MAX + 1] = { 0 };

	for (size_t j = 0; j <= n; j++)
		rows[0][j] = j;
	for (size_t i = 1; i <= m; i++) {
		size_t *row = rows[i % 3];
		const size_t *above = rows[(i + 2) % 3];
		const size_t *two_above = rows[(i + 1) % 3];

		row[0] = i;
		for (size_t j = 1; j <= n; j++) {
			size_t substitution =
				same_letter(a[i - 1], b[j - 1]) ? 0 : 1;

			row[j] = least(least(above[j], row[j - 1]) + 1,
				       above[j - 1] + substitution);
			if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) &&
			    same_letter(a[i - 2], b[j - 1]))
				row[j] = least(row[j], two_above[j - 2] + 1);
		}
	}
	return rows[m % 3][n];
}

static bool contains(const char *text, const char *part, size_t length)
{
	for (; *text; text++) {
		size_t i = 0;

		while (i < length && same_letter(text[i], part[i]))
			i++;
		if (i == length)
			return true;
	}
	return false;
}

void suggest_offer(struct suggestion *suggestion, const char *candidate)
{
	const char *word = suggestion->word;
	size_t m = strlen(word);
	size_t n = strlen(candidate);

	if (m > WORD_MAX || n > WORD_MAX)
		return;

	/* A name left unfinished, as "h200" for "h200_sxm", is one slip. */
	bool unfinished =
		m >= 3 && m < n && strncasecmp(word, candidate, m) == 0;
	size_t distance = unfinished ? 1 : edit_distance(word, m, candidate, n);
	bool near = distance <= 1 + m / 4 ||
		    (m >= 4 && contains(candidate, word, m)) ||
		    (n >= 4 && contains(word, candidate, n));

	bool better = !suggestion->best || distance < suggestion->distance ||
		      (distance == suggestion->distance &&
		       n < strlen(suggestion->best));

	if (near && better) {
		suggestion->best = candidate;
		suggestion->distance = distance;
	}
}
