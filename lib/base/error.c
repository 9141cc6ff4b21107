#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* Copies as much as fits, always with a NUL. */
static void copy_text(char *to, size_t size, const char *from)
{
	size_t length = strnlen(from, size - 1);

	memcpy(to, from, length);
	to[length] = '\0';
}

__attribute__((format(printf, 3, 0))) static void start(struct error *error,
							enum error_kind kind,
							const char *format,
							va_list arguments)
{
	*error = (struct error){ .kind = kind };
	vsnprintf(error->message, sizeof(error->message), format, arguments);
}

bool error_set(struct error *error, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	start(error, ERROR_INPUT, format, arguments);
	va_end(arguments);
	return false;
}

bool error_key(struct error *error, const char *key, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	start(error, ERROR_INPUT, format, arguments);
	va_end(arguments);
	return error_under(error, key);
}

bool error_limit(struct error *error, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	start(error, ERROR_LIMIT, format, arguments);
	va_end(arguments);
	return false;
}

bool error_option(struct error *error, const char *option, const char *format,
		  ...)
{
	va_list arguments;

	va_start(arguments, format);
	start(error, ERROR_USAGE, format, arguments);
	va_end(arguments);
	return error_under(error, option);
}

bool error_fail(struct error *error, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	start(error, ERROR_FAILED, format, arguments);
	va_end(arguments);
	return false;
}

bool error_hint(struct error *error, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(error->hint, sizeof(error->hint), format, arguments);
	va_end(arguments);
	return false;
}

bool error_under(struct error *error, const char *key)
{
	char path[2 * sizeof(error->key)];
	bool dot = error->key[0] && error->key[0] != '[';

	snprintf(path, sizeof(path), "%.200s%s%s", key, dot ? "." : "",
		 error->key);
	copy_text(error->key, sizeof(error->key), path);
	return false;
}

bool error_under_index(struct error *error, size_t index)
{
	char key[32];

	snprintf(key, sizeof(key), "[%zu]", index);
	return error_under(error, key);
}

bool error_at(struct error *error, const char *file, size_t line)
{
	if (!error->file[0]) {
		copy_text(error->file, sizeof(error->file), file);
		error->line = line;
	}
	return false;
}

enum status error_status(const struct error *error)
{
	switch (error->kind) {
	case ERROR_NONE:
		return STATUS_OK;
	case ERROR_FAILED:
		return STATUS_FAILED;
	default:
		return STATUS_BAD_INPUT;
	}
}

int error_print(const struct error *error, const char *program)
{
	char line[32] = "";

	if (error->line)
		snprintf(line, sizeof(line), ":%zu", error->line);
	/* One call, so that the errors of a pipeline do not interleave. */
	fprintf(stderr, "%s: %s%s%s%s%s%s%s%s\n", program, error->file, line,
		error->file[0] ? ": " : "", error->key,
		error->key[0] ? ": " : "", error->message,
		error->hint[0] ? "\nhint: " : "", error->hint);
	return (int)error_status(error);
}
