/* These functions test how a C string starts or ends. Letter case counts. */
#ifndef BASE_TEXT_H
#define BASE_TEXT_H

#include <stdbool.h>
#include <string.h>

static inline bool starts_with(const char *text, const char *start)
{
	return strncmp(text, start, strlen(start)) == 0;
}

static inline bool ends_with(const char *text, const char *end)
{
	return strlen(text) >= strlen(end) &&
	       strcmp(text + strlen(text) - strlen(end), end) == 0;
}

/*
 * Returns the length of the UTF-8 byte order mark that starts the text, or 0 if
 * there is none.
 */
static inline size_t byte_order_mark_length(const char *text)
{
	return starts_with(text, "\xef\xbb\xbf") ? 3 : 0;
}

#endif
