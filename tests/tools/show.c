/*
 * Writes the report lines on standard input in the format named, as they stand.
 * aisim-score would first rank, label and compare them anew.
 */
#include <stdio.h>

#include "base/number.h"
#include "score/render/render.h"

int main(int argc, char **argv)
{
	enum format format = FORMAT_TABLE;

	while (argc == 2 && format_names[format] &&
	       strcmp(format_names[format], argv[1]) != 0)
		format++;
	if (argc != 2 || !format_names[format])
		return STATUS_BAD_INPUT;

	struct answer answer = { .reports = json_array(),
				 .skipped = json_array(),
				 .target = UNSET };
	struct buffer out = { 0 };
	struct error error = { 0 };

	while (json_array_append_new(
		       answer.reports,
		       json_loadf(stdin, JSON_DISABLE_EOF_CHECK, NULL)) == 0)
		;
	if (render_answer(&out, &answer, format, &error))
		fputs(buffer_string(&out), stdout);
	buffer_release(&out);
	json_decref(answer.reports);
	json_decref(answer.skipped);
	return error.kind ? error_print(&error, "show") : STATUS_OK;
}
