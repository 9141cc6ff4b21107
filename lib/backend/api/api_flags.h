/*
 * An API flag is one that a server's clients depend on, such as the name that
 * the model is served under or the parser of its tool calls. No prediction uses
 * it, but a deployment without it would fail those clients. This module lists
 * such flags and their values as each engine spells them, so that they can be
 * kept from the commands that aisim reads to those that it writes.
 */
#ifndef BACKEND_API_API_FLAGS_H
#define BACKEND_API_API_FLAGS_H

#include "backend/backend.h"
#include "base/arena.h"

enum api_kind {
	API_SWITCH,   /* it has no value */
	API_TEXT,     /* it has one */
	API_JSON,     /* one JSON value; --flag.member sets a part of it */
	API_LIST,     /* several values follow the flag */
	API_REPEATED, /* the flag is given once for each value */
	API_SECRET,   /* as a list, but only the number of values is kept */

	/*
	 * The rest of a deployment would have to change with it, so only its
	 * name is kept, to remind the user.
	 */
	API_MANUAL,
};

/*
 * The arrays below have an item for each enum backend. An item of `names` lists
 * spellings, separated by spaces, of which the first is written. It is NULL if
 * that engine has nothing like it.
 */
struct api_value {
	const char *names[BACKENDS];
	const char *dynamo; /* NVIDIA Dynamo's own name for it, or NULL */
};

struct api_flag {
	/* An item is "" if that engine does the same without a flag. */
	const char *names[BACKENDS];
	const char *dynamo; /* the flag of Dynamo's workers, or NULL */
	enum api_kind kind;

	/*
	 * The values that mean the same in two engines, ending with a row of
	 * NULLs. If this is NULL, a value means the same in every engine,
	 * provided that it has the `ending`.
	 */
	const struct api_value *values;
	const char *ending; /* may be NULL */

	bool takes_one[BACKENDS];      /* only one value of a list */
	const char *refuses[BACKENDS]; /* characters in a value, or NULL */

	const char *variable; /* that an API_SECRET is taken from at launch */
	bool names_file;      /* its value may be a path */
	bool names_server;    /* its value is an address */
	bool names_code;      /* its value is Python code of the user's */
	bool pins_checkpoint; /* it is wrong for any other checkpoint */
};

/* The places in api_flags of those that have rules of their own. */
enum {
	API_MODEL_NAME,
	API_CLIENT_KEY,
	API_CHAT_TEMPLATE,
	API_TOOL_PARSER,
	API_AUTO_TOOLS, /* without it, the tool parser is not used */
};

extern const struct api_flag api_flags[];
extern const size_t api_flag_count;

/*
 * Returns whether an engine spells the flag as the first `length` characters of
 * a name, in which _ and - are alike.
 */
bool api_flag_is(const struct api_flag *flag, enum backend backend,
		 const char *name, size_t length);

/* Returns the flag that an engine spells so, or NULL if it has none. */
const struct api_flag *api_flag_find(enum backend backend, const char *name,
				     size_t length);

/* The same for a flag of Dynamo's workers. */
const struct api_flag *api_flag_of_dynamo(const char *name, size_t length);

/* Returns the first of a list of spellings, in the arena. */
const char *api_spelling(const char *names, struct arena *arena);

/*
 * Returns the value that means to the engine `to` what `value` means to the
 * engine `from`, or NULL if none is known. It is `value`, or is in the arena.
 */
const char *api_translate(const struct api_flag *flag, const char *value,
			  enum backend from, enum backend to,
			  struct arena *arena);

/* The same for a value of one of Dynamo's flags. */
const char *api_translate_dynamo(const struct api_flag *flag, const char *value,
				 enum backend to, struct arena *arena);

#endif
