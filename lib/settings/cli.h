/*
 * Command lines. One table of options serves parsing, typo hints, --help, the
 * manual page and the shell's completion.
 */
#ifndef SETTINGS_CLI_H
#define SETTINGS_CLI_H

#include "base/alloc.h"
#include "io/json.h"

#define AISIM_VERSION "0.1.0"

enum option_type {
	OPTION_FLAG,	/* bool */
	OPTION_TEXT,	/* const char * */
	OPTION_CHOICE,	/* int, an index into choices */
	OPTION_SETTING, /* struct settings: appends its key and the value */
};

struct option {
	const char *name; /* with its dashes */
	enum option_type type;
	size_t offset;
	const char *value; /* what --help calls it */
	const char *help;

	/* Ends with NULL. A setting's are only shown: its key checks them. */
	const char *const *choices;
	const char *listing; /* the --list of aisim-compile that names values */
	const char *key;     /* a setting's dotted path */
	bool literal;	     /* a setting's value is text, not YAML */
};

/* Options whose order matters, as they were given. The caller frees items. */
struct settings {
	struct setting {
		const struct option *option;
		const char *value;
		size_t files_before; /* it on the command line */
	} * items;
	size_t count, capacity;
};

struct command {
	const char *name;
	const char *part; /* the word after the name, if this is a subcommand */
	const char *summary; /* a phrase, for the manual's index */
	const char *usage;   /* after the name; a line for each form */
	const char *about;
	const char *example;
	const struct option *options; /* ends with a row that has no name */
	size_t files_max;
	int (*main)(int argc, char **argv); /* a part's, without its word */
	const struct command *const *parts; /* if any; ends with NULL */
};

/* What every command takes. The strings are argv's. */
struct arguments {
	const char **files;
	size_t file_count;
	const char *output;
	bool answered; /* by --help or the like; nothing is left to do */
};

/*
 * Fills in the members of options that argv names, and leaves the others
 * alone. It reorders argv.
 */
bool cli_parse(const struct command *command, int argc, char **argv,
	       struct arguments *arguments, void *options, struct error *error);

/* Reads an option's value as a number from 1. */
bool cli_read_count(const char *option, const char *text, size_t *count,
		    struct error *error);

/* The error for a filter that has nothing to read but the keyboard. */
bool cli_refuse_terminal(const struct command *command, struct error *error);

/* Prints and frees the notes, prints any error, and returns the exit status. */
int cli_finish(const struct command *command, json_t *notes,
	       const struct error *error);

#endif
