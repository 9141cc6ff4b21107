/*
 * This module parses the command line of each aisim command. A command is
 * described once, as a struct command with a table of options. That table
 * serves parsing, hints for typos, --help, the manual page and the shell's
 * completion. Every command also takes -o, --help, --version and --describe,
 * which prints its manual or the words to complete.
 */
#ifndef SETTINGS_CLI_H
#define SETTINGS_CLI_H

#include "base/alloc.h"
#include "io/json.h"

#define AISIM_VERSION "0.2.0"

/* How an option is stored. Each comment gives the C type of its member. */
enum option_type {
	OPTION_FLAG,	/* bool */
	OPTION_TEXT,	/* const char * */
	OPTION_CHOICE,	/* int, an index into choices */
	OPTION_SETTING, /* struct settings, to which each use is added */
};

/* One row of a command's table of options. */
struct option {
	const char *name; /* with its dashes */
	enum option_type type;

	/* Where its member lies in the struct that cli_parse() fills. */
	size_t offset;

	/* What --help calls the option's value, such as "FILE". */
	const char *value;

	const char *help;

	/*
	 * The values that it takes, ending with NULL. For an OPTION_SETTING
	 * they are only shown in help, and the value is checked when the YAML
	 * is read.
	 */
	const char *const *choices;

	/*
	 * For shell completion, the NAME for which "aisim-compile --list NAME"
	 * prints this option's values, or NULL.
	 */
	const char *listing;

	/*
	 * For an OPTION_SETTING, the dotted path in the YAML file that it sets.
	 * NULL if the user gives the path too, as in --set PATH=VALUE.
	 */
	const char *key;

	/* For an OPTION_SETTING, whether its value is plain text, not YAML. */
	bool literal;
};

/*
 * The OPTION_SETTING options of a command line, in the order given, since a
 * later one overrides an earlier one. The caller frees items.
 */
struct settings {
	struct setting {
		const struct option *option;
		const char *value;

		/* How many file arguments came before this option. */
		size_t files_before;
	} * items;
	size_t count, capacity;
};

/* The description of a command, or of a subcommand, here called a part. */
struct command {
	const char *name;

	/* For a subcommand, its word, such as "host". Otherwise NULL. */
	const char *part;

	/* A phrase for the manual's index. */
	const char *summary;

	/* What follows the name in a synopsis, with a line for each form. */
	const char *usage;

	/*
	 * For --help, about describes the command, and example shows one use of
	 * it.
	 */
	const char *about;

	const char *example;

	/* The command's own options, ending with a row that has no name. */
	const struct option *options;

	/* The most arguments that it takes besides options. */
	size_t files_max;

	/* A subcommand's entry point. Its argv lacks the subcommand's word. */
	int (*main)(int argc, char **argv);

	/* The subcommands, ending with NULL; or NULL if there are none. */
	const struct command *const *parts;
};

/*
 * What cli_parse() finds for every command. It points into argv, and owns
 * nothing.
 */
struct arguments {
	const char **files;
	size_t file_count;

	/* The value of -o, or NULL. */
	const char *output;

	/*
	 * Whether --help, --version or --describe has been answered, so that
	 * the command has nothing left to do.
	 */
	bool answered;
};

/*
 * Parses argv into *arguments, and into the struct at options, which the
 * command's table describes. Members whose options are not given keep their
 * values; an OPTION_TEXT member must start as NULL. It prints the answer to
 * --help and the like itself. It reorders argv and changes its strings. On bad
 * usage, it sets the error and returns false. It calls no subcommand: the
 * caller picks one from command->parts first.
 */
bool cli_parse(const struct command *command, int argc, char **argv,
	       struct arguments *arguments, void *options, struct error *error);

/*
 * Reads text into *count as a whole number from 1, of up to nine digits. option
 * is the name of the option that gave the text, for the error to blame.
 */
bool cli_read_count(const char *option, const char *text, size_t *count,
		    struct error *error);

/*
 * Sets the error for a command that has no file to read, and whose standard
 * input is a terminal. Returns false.
 */
bool cli_refuse_terminal(const struct command *command, struct error *error);

/*
 * This starts a note that is a warning. Use it as in
 * json_append_printf(notes, WARNING_NOTE "%s is left out", x).
 */
#define WARNING_NOTE "WARNING: "

/*
 * Ends a command: prints the notes to standard error and frees them, and then
 * prints the error if it is set. The notes are a JSON array of remarks for the
 * user, as strings, or NULL. Returns the exit status for main().
 */
int cli_finish(const struct command *command, json_t *notes,
	       const struct error *error);

#endif
