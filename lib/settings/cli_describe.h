/*
 * This module writes a command's --help, its manual page and its words for
 * shell completion, all from its struct command. cli_parse() calls it. In each
 * function, common is the table of options that every command takes, which are
 * listed after the command's own.
 */
#ifndef SETTINGS_CLI_DESCRIBE_H
#define SETTINGS_CLI_DESCRIBE_H

#include "settings/cli.h"

/* Appends the text of --help: usage, description, options and an example. */
void cli_describe_help(struct buffer *out, const struct command *command,
		       const struct option *common);

/*
 * Appends the sections of the command's manual page in Markdown, with those of
 * its subcommands. packaging/man-page turns them into roff.
 */
void cli_describe_manual(struct buffer *out, const struct command *command,
			 const struct option *common);

/*
 * Appends what packaging/completion.bash reads: a line named "-" for the
 * arguments, and a line for each option. After the name comes what it takes:
 * "nothing", "text", "file", "folder", "list" and the NAME for which
 * "aisim-compile --list NAME" prints the values, or "choice" and the choices.
 */
void cli_describe_words(struct buffer *out, const struct command *command,
			const struct option *common);

#endif
