/*
 * How each program spells its knobs. Its table serves both reading and writing.
 */
#ifndef COMPILE_LAUNCH_FLAGS_H
#define COMPILE_LAUNCH_FLAGS_H

#include "compile/launch/knobs.h"
#include "compile/launch/shell.h"

enum flag_kind {
	FLAG_ANY,    /* whatever words follow it */
	FLAG_SWITCH, /* 1 or 0 */
	FLAG_COUNT,  /* from 1 */
	FLAG_WHOLE,  /* from 0 */
	FLAG_SIZE,   /* a count that may pass 32 bits */
	FLAG_LIMIT,  /* a count, or UNSET for -1 and `auto` */
	FLAG_NUMBER,
	FLAG_CHOICE, /* the position among its words */
	FLAG_TEXT,
	FLAG_LIST,	 /* several words, and their number */
	FLAG_REPEATED,	 /* how often it is given; written once for each line */
	FLAG_FILE,	 /* YAML with more flags */
	FLAG_ASSIGNMENT, /* KEY=YAML, as in that file */
};

enum flag_effect {
	MODELLED,
	IRRELEVANT,
	UNSUPPORTED
};

struct flag {
	/*
	 * Its spellings, between spaces; the first is the one that is written.
	 * Capitals name a variable of the environment, and a name without
	 * dashes is a key of the program's file. Dots lead into a JSON value. A
	 * * at the end stands for anything.
	 */
	const char *names;
	enum flag_kind kind;
	enum knob knob;

	/*
	 * A choice's values, between spaces, with | between synonyms and - for
	 * one that the program lacks. For an unsupported flag, the harmless
	 * ones.
	 */
	const char *words;
	bool inverted; /* a switch that turns its knob off */
	enum flag_effect verdict;
	const char *why; /* of a verdict other than MODELLED */
};

enum program_kind {
	PROGRAM_SERVER,
	PROGRAM_ROUTER,
	PROGRAM_CLIENT
};

struct program {
	const char *name; /* its words; others that start it follow a | */
	bool module;	  /* of Python */
	enum program_kind kind;
	enum backend backend;
	const struct flag *flags; /* ends with a row that has no names */
	bool model_first;	  /* the model needs no flag */
	bool negates;		  /* --no-X turns off --X */
	bool encodes; /* it is an encoder server, whatever its flags */
};

/* By backend. Each of the last two is for one topology of TensorRT-LLM. */
extern const struct program launch_servers[3], launch_clients[3],
	launch_routers[2], trtllm_encoder, trtllm_proxy;

/* What every program's table leaves out. */
extern const struct flag launch_common_flags[];

/* Stands for any that no table has. */
extern const struct flag unknown_flag;

/* The program with the longest name that these words start with, or NULL. */
const struct program *program_find(const struct word *words, size_t *count);

/* By any of its spellings, or by a start that only it has; or &unknown_flag. */
const struct flag *flag_find(const struct program *program, const char *name);

/* Whether the name is of a JSON value whose members are flags. */
bool flag_is_parent(const struct program *program, const char *name);

/* NULL if the program has none for it. */
const struct flag *flag_of(const struct program *program, enum knob knob);

/* Whether a name is among these, which are written as a flag's are. */
bool names_include(const char *names, const char *name);

/* The position of a value among a flag's words, or UNSET. */
int words_find(const char *words, const char *value);

/* A choice's first word, which runs to a space or a |; or NULL. */
const char *words_at(const char *words, int choice);

/* What follows the first of the separators, or the end of the list. */
const char *words_next(const char *list, const char *separators);

#endif
