/*
 * This module describes the programs that aisim can read and write commands
 * for, and looks flags up in their tables. A row of a table ties a flag's
 * spellings to a knob, the engine-neutral name of a setting (knobs.h). The same
 * table serves reading and writing. The tables themselves are in the folder
 * compile/engines.
 */
#ifndef COMPILE_LAUNCH_FLAGS_H
#define COMPILE_LAUNCH_FLAGS_H

#include "compile/launch/knobs.h"
#include "compile/shell/word.h"
#include "settings/field.h"

/* What a flag takes, and the number that its knob then holds. */
enum flag_kind {
	FLAG_ANY,      /* any words, or none; they are not checked */
	FLAG_SWITCH,   /* no value; the knob is 1 or 0 */
	FLAG_COUNT,    /* an integer from 1 */
	FLAG_WHOLE,    /* an integer from 0 */
	FLAG_SIZE,     /* an integer from 1 that may pass 32 bits */
	FLAG_BYTES,    /* the same, from 0 */
	FLAG_LIMIT,    /* a count; -1 or the row's word gives UNSET */
	FLAG_NUMBER,   /* a real number from 0 */
	FLAG_SIGNED,   /* any real number */
	FLAG_CHOICE,   /* one of the row's words; the knob is its position */
	FLAG_TEXT,     /* one word */
	FLAG_OBJECT,   /* JSON, whole or one member at a time as --flag.a.b */
	FLAG_JSON,     /* any JSON value, which is kept whole */
	FLAG_PARTS,    /* a JSON list, each item a value of the flag `words` */
	FLAG_LIST,     /* several words; the knob is how many */
	FLAG_REPEATED, /* the knob is how often the flag is given */
	FLAG_FILE,     /* the path of a YAML file with more options */
	FLAG_ASSIGNMENT, /* KEY=YAML, for one key of that file */
};

/* What a flag means for a prediction. The user is told this for each flag. */
enum flag_effect {
	MODELLED,   /* it goes into the configuration */
	IRRELEVANT, /* it cannot change the prediction */
	UNSUPPORTED /* it may change the real run, but is left out */
};

/* One row of a program's table. */
struct flag {
	/*
	 * The flag's spellings, separated by spaces; the first is the one that
	 * is written. A name in capitals is an environment variable, and any
	 * other name without a leading dash is a key of the options file. Dots
	 * lead into a JSON or YAML value, and a final * matches any ending.
	 */
	const char *names;
	enum flag_kind kind;
	enum knob knob;

	/*
	 * For a FLAG_CHOICE, these are its values in the order of the knob's
	 * enum. Spaces separate them, | joins synonyms, and - stands for a
	 * value that the program lacks. A word may start with a *, which
	 * matches any start. A value that is not there is looked for in the
	 * next row, if that has the same names. For an unsupported flag, they
	 * are the values that change nothing. For a FLAG_LIMIT, this is the
	 * word for "no limit", and for a modelled switch the one for "the
	 * default".
	 */
	const char *words;
	bool inverted;	     /* the switch turns its knob off */
	bool may_be_unknown; /* its value may be a variable that is not set */
	enum flag_effect effect;

	/* Tells the user why the flag is not modelled. It may be NULL. */
	const char *why;
};

/*
 * The releases of an engine that accept some flags. A row has `since` or
 * `until`, not both. A flag that has no row is taken to be in every release.
 */
struct flag_lifetime {
	const char *names;   /* spellings, as in struct flag */
	const char *since;   /* the first release that has them, or NULL */
	const char *until;   /* the first release that refuses them, or NULL */
	const char *instead; /* what the other releases take; may be NULL */
};

enum program_kind {
	PROGRAM_SERVER,
	PROGRAM_ROUTER,
	PROGRAM_CLIENT,
	PROGRAM_CACHE /* it holds the host tier of the servers beside it */
};

struct program {
	/*
	 * The words that start the program, such as "vllm serve". Other ways to
	 * start it follow, each after a |. The first is the one that is
	 * written.
	 */
	const char *name;
	enum program_kind kind;
	const struct launcher *launcher; /* the engine that it belongs to */
	const struct flag *flags; /* ends with a row whose names is NULL */

	/*
	 * The program that this one wraps, or NULL. It takes that program's
	 * flags too, after its own.
	 */
	const struct program *wraps;

	/* It ends like `flags`, or is NULL. */
	const struct flag_lifetime *lifetimes;

	/*
	 * The releases that have the program; `names` is unused. For an older
	 * release, `predecessor` is written in its place.
	 */
	struct flag_lifetime lifetime;
	const struct program *predecessor;

	bool is_module;	  /* it is started with "python3 -m" */
	bool model_first; /* the model is written first, without a flag */
	bool negates;	  /* --no-X turns off --X, and --disable-X --enable-X */
	bool file_wins;	  /* its options file overrides its command line */

	/*
	 * The keys of its YAML options file have names of their own, and are
	 * not the names of its flags.
	 */
	bool file_has_keys;

	bool encodes; /* it is an encoder server, whatever its flags */

	/*
	 * The program finds its peers as they start. Such a router serves
	 * aggregated and split servers alike, and such a server with no role
	 * decodes if another one prefills.
	 */
	bool discovers_peers;

	enum router_policy default_policy; /* of a router */
};

/* The rows that every program has besides those of its own table. */
extern const struct flag common_flags[];

/* The row that stands for any flag that no table has. It is unsupported. */
extern const struct flag unknown_flag;

/*
 * Returns the row for a name as the user spelt it, or &unknown_flag. As in the
 * engines' own parsers, _ may stand for -, and a long flag may be shortened
 * while only one row starts that way.
 */
const struct flag *flag_find(const struct program *program, const char *name);

/*
 * Returns whether the program has rows named NAME.MEMBER, so that this name
 * takes a JSON object whose members are read as flags.
 */
bool flag_is_parent(const struct program *program, const char *name);

/*
 * Returns the row that takes a value: `flag`, or for a choice that it lacks one
 * of the rows of the same names that follow it.
 */
const struct flag *flag_for_value(const struct flag *flag, const char *value);

/* Returns the program's first row for a knob, or NULL. */
const struct flag *flag_of(const struct program *program, enum knob knob);

/* Returns whether a release is within a lifetime. NULL is the newest. */
bool lifetime_includes(const struct flag_lifetime *lifetime,
		       const char *release);

/*
 * Returns the lifetime by which a release of the program refuses the flag of
 * this name, or NULL if the release accepts it.
 */
const struct flag_lifetime *flag_refusal(const struct program *program,
					 const char *name, const char *release);

/* Returns the program, or the predecessor that a release has in its place. */
const struct program *program_in_release(const struct program *program,
					 const char *release);

/*
 * Returns whether name matches one of names, a list of spellings that are
 * separated by spaces, in which a final * matches any ending.
 */
bool names_include(const char *names, const char *name);

/*
 * Returns the position of value, counted from 0, in words, a list in which
 * spaces separate the positions and | joins synonyms, or UNSET if it is not
 * there. The list may be NULL.
 */
int words_find(const char *words, const char *value);

/*
 * Returns a pointer into words at the position choice, counted from 0, or NULL
 * if the list is shorter or has a - there. The word there ends at a space, a |
 * or the string's end.
 */
const char *words_at(const char *words, int choice);

/*
 * Returns the text after the first character of list that is among separators,
 * or the end of the list if there is none.
 */
const char *words_next(const char *list, const char *separators);

#endif
