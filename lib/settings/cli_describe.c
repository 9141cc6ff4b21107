#include "settings/cli_describe.h"

#include <string.h>

enum {
	HELP_COLUMN = 26
};

/* A line for each form, the first after lead and the others below it. */
static void add_usage(struct buffer *out, const struct command *command,
		      const char *lead)
{
	int width = (int)strlen(lead);

	for (const char *form = command->usage; *form; lead = "") {
		int length = (int)strcspn(form, "\n");

		buffer_printf(out, "%*s%s %.*s\n", width, lead, command->name,
			      length, form);
		form += length;
		if (*form == '\n')
			form++;
	}
}

static void help_options(struct buffer *out, const struct option *option)
{
	for (; option->name; option++) {
		size_t start = out->length;

		buffer_printf(out, "  %s %s", option->name,
			      option->value ? option->value : "");

		int width = (int)(out->length - start);

		buffer_printf(out, "%*s%s\n",
			      width < HELP_COLUMN ? HELP_COLUMN - width : 1, "",
			      option->help);
	}
}

void cli_describe_help(struct buffer *out, const struct command *command,
		       const struct option *common)
{
	add_usage(out, command, "usage: ");
	buffer_printf(out, "\n%s\n\n", command->about);
	help_options(out, command->options);
	help_options(out, common);
	buffer_printf(out, "\nexample:\n  %s\n", command->example);
}

static void manual_options(struct buffer *out, const struct option *option)
{
	if (option->name)
		buffer_puts(out,
			    "| Option | Choices | Meaning |\n|---|---|---|\n");
	for (; option->name; option++) {
		buffer_printf(out, "| `%s` %s | ", option->name,
			      option->value ? option->value : "");
		for (size_t i = 0; option->choices && option->choices[i]; i++)
			buffer_printf(out, "%s`%s`", i ? ", " : "",
				      option->choices[i]);
		buffer_printf(out, " | %s |\n", option->help);
	}
	buffer_puts(out, "\n");
}

static void manual_part(struct buffer *out, const struct command *part)
{
	buffer_printf(out, "\n### %s %s\n\n", part->name, part->part);
	add_usage(out, part, "    ");
	buffer_printf(out, "\n%s\n\n", part->about);
	manual_options(out, part->options);
	buffer_printf(out, "For example:\n\n    %s\n", part->example);
}

void cli_describe_manual(struct buffer *out, const struct command *command,
			 const struct option *common)
{
	if (command->part) {
		manual_part(out, command);
		return;
	}
	buffer_printf(out, "## Name\n\n%s - %s\n\n## Synopsis\n\n",
		      command->name, command->summary);
	add_usage(out, command, "    ");
	buffer_printf(out, "\n## Description\n\n%s\n\n## Options\n\n",
		      command->about);
	manual_options(out, command->options);
	manual_options(out, common);
	if (!command->parts)
		buffer_printf(out, "## Example\n\n    %s\n", command->example);
	for (size_t i = 0; command->parts && command->parts[i]; i++)
		manual_part(out, command->parts[i]);
}

static const char *kind_of_value(const struct option *option)
{
	if (option->type == OPTION_FLAG)
		return "nothing";
	if (option->choices)
		return "choice";
	if (option->listing)
		return "list";
	if (strcmp(option->value, "FILE") == 0 ||
	    strcmp(option->value, "PATH") == 0)
		return "file";
	return strcmp(option->value, "DIR") == 0 ? "folder" : "text";
}

static void option_words(struct buffer *out, const struct option *option)
{
	for (; option->name; option++) {
		buffer_printf(out, "%s %s", option->name,
			      kind_of_value(option));
		for (size_t i = 0; option->choices && option->choices[i]; i++)
			buffer_printf(out, " %s", option->choices[i]);
		if (option->listing)
			buffer_printf(out, " %s", option->listing);
		buffer_puts(out, "\n");
	}
}

void cli_describe_words(struct buffer *out, const struct command *command,
			const struct option *common)
{
	if (command->parts)
		buffer_puts(out, "- choice");
	else if (command->files_max)
		buffer_puts(out, "- file");
	else
		buffer_puts(out, "- nothing");
	for (size_t i = 0; command->parts && command->parts[i]; i++)
		buffer_printf(out, " %s", command->parts[i]->part);
	buffer_puts(out, "\n");
	option_words(out, command->options);
	option_words(out, common);
}
