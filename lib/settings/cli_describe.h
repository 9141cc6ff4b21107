/* A command, described from its table. Common options follow its own. */
#ifndef SETTINGS_CLI_DESCRIBE_H
#define SETTINGS_CLI_DESCRIBE_H

#include "settings/cli.h"

void cli_describe_help(struct buffer *out, const struct command *command,
		       const struct option *common);

/* The sections of a man page, in Markdown, with those of its parts. */
void cli_describe_manual(struct buffer *out, const struct command *command,
			 const struct option *common);

/*
 * For completion, a line for each option, and one named "-" for the arguments.
 * After the name comes what it takes: "nothing", "text", "file", "folder",
 * "list" and a listing, or "choice" and the choices.
 */
void cli_describe_words(struct buffer *out, const struct command *command,
			const struct option *common);

#endif
