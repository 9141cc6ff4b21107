#include "compile/manifest/variables_file.h"

#include <sys/stat.h>

#include "base/text.h"
#include "compile/config/warning_note.h"
#include "compile/shell/expand.h"
#include "io/input.h"

bool named_file_read(const char *path, struct buffer *text)
{
	struct stat status;
	struct error ignored;

	return strcmp(path, "-") != 0 && stat(path, &status) == 0 &&
	       S_ISREG(status.st_mode) && input_read_file(path, text, &ignored);
}

static void read_line(struct scope *scope, const char *line)
{
	line += strspn(line, " \t");
	if (starts_with(line, "export "))
		line += strlen("export ");

	const char *value = line + strcspn(line, "=");
	const char *comment = strstr(line, " #");
	size_t length = comment ? (size_t)(comment - line) : strlen(line);
	bool quoted = starts_with(value, "=\"") || starts_with(value, "='");

	while (length && strchr(" \t\r", line[length - 1]))
		length--;

	struct word word = { .text = text_slice(scope->arena, line, length) };

	scope_export_assignment(
		scope,
		expand_text(word, quoted ? QUOTING_SHELL : QUOTING_COMPOSE,
			    scope));
}

void variables_file_read(struct scope *scope, const char *path, json_t *notes)
{
	struct buffer text = { 0 };

	if (!named_file_read(path, &text)) {
		scope_add_unseen(scope);
		json_append_printf(notes,
				   WARNING_NOTE
				   "the variables of '%s' are left out, as it "
				   "cannot be read",
				   path);
	}
	for (const char *at = buffer_string(&text);
	     *at && scope_spend(scope, 64); at += strspn(at, "\n")) {
		size_t length = strcspn(at, "\n");

		read_line(scope, text_slice(scope->arena, at, length));
		at += length;
	}
	buffer_release(&text);
}
