/*
 * An invocation is one run of a server, a router or a benchmark client: the
 * program, and the values of its knobs (its settings, under the engine-neutral
 * names of knobs.h).
 *
 * When a command is read, arguments.h fills the knobs, and the code that builds
 * the configuration takes those that it uses. The user is then told in notes, a
 * list of sentences, what became of each flag: it is modelled (it went into the
 * configuration), irrelevant (it cannot change the prediction) or unsupported
 * (it may change the real run, but is left out). When a command is written, the
 * launch plan (plan.h) sets the knobs, and format.h spells them.
 */
#ifndef COMPILE_LAUNCH_INVOCATION_H
#define COMPILE_LAUNCH_INVOCATION_H

#include "compile/launch/flags.h"
#include "compile/manifest/container.h"

struct knob_value {
	bool given;	  /* a flag or a knob_set function gave it a value */
	double number;	  /* NAN for a choice that is not modelled */
	const char *text; /* as the user wrote it, or as it will be written */
	bool is_code;	  /* the text is shell code, to be written unquoted */
	bool from_file;	  /* it was read from the options file */
	bool taken;	  /* the configuration depends on it */
	const char *why_unsupported; /* NULL if the value is modelled */
};

/* One flag, variable or key that a command holds, kept for the user's notes. */
struct mention {
	const char *name; /* as the user spelt it */
	enum knob knob;
	enum flag_effect effect;
	const char *why; /* the reason for the effect; may be NULL */
	struct mention *next;
};

/* A flag that has no knob, as the shell code that is written for it. */
struct added_flag {
	const char *code;
	struct added_flag *next;
};

/* To start an invocation, set program and arena, and leave the rest zero. */
struct invocation {
	const struct program *program;
	struct arena *arena; /* owns its texts and mentions */

	/* The engine's release, such as "0.30.0". NULL is the newest. */
	const char *release;

	/* What a script or a manifest says about a command that is read. */
	int64_t copies;		/* how many such servers run; 0 counts as 1 */
	int64_t frontend_cores; /* that its CPU limit leaves; 0 without one */
	const char *image;	/* its container image with the tag, or NULL */
	const char *file;	/* where it stands, or NULL */
	size_t line;
	struct pod_facts pod;

	struct knob_value knobs[KNOBS];
	struct mention *mentions, *last_mention; /* in the order met */
	struct added_flag *added_flags; /* written after the knobs' flags */
	struct invocation *next;	/* the deployment's next command */

	/* What from_launch/api_read.h records of the flags for clients. */
	struct api_setting *api;
	bool key_in_doubt; /* a key may reach it in a way that is not seen */
};

/* Returns whether the knob has a value, without marking it as taken. */
static inline bool knob_given(const struct invocation *invocation,
			      enum knob knob)
{
	return invocation->knobs[knob].given;
}

/* Returns whether the program has any flag, variable or key for the knob. */
static inline bool knob_has_flag(const struct invocation *invocation,
				 enum knob knob)
{
	return flag_of(invocation->program, knob) != NULL;
}

/*
 * Returns whether the program has a flag for the knob, and its release accepts
 * the spelling that would be written.
 */
bool knob_is_accepted(const struct invocation *invocation, enum knob knob);

/*
 * For a knob whose values are those of an enum, returns whether the program's
 * flag can express the value choice.
 */
bool knob_has_choice(const struct invocation *invocation, enum knob knob,
		     int choice);

/* Returns the word for such a choice, which it must have, in the arena. */
const char *knob_word(const struct invocation *invocation, enum knob knob,
		      int choice);

/*
 * Returns the program's usual spelling of a knob, for messages, or NULL if it
 * has none. The string lives in the invocation's arena.
 */
const char *knob_name(const struct invocation *invocation, enum knob knob);

/*
 * Each knob_take function returns a knob's value, or the fallback if the
 * command gives none or names a choice that is not modelled. It also marks the
 * knob as taken, which makes its flag "modelled" in the notes. So take a knob
 * only where its value matters.
 */
double knob_take(struct invocation *invocation, enum knob knob,
		 double fallback);
int64_t knob_take_int(struct invocation *invocation, enum knob knob,
		      int64_t fallback);
bool knob_take_switch(struct invocation *invocation, enum knob knob,
		      bool fallback);
const char *knob_take_text(struct invocation *invocation, enum knob knob,
			   const char *fallback);

/*
 * Takes a knob of the kind FLAG_JSON, and returns its value as new JSON, or
 * NULL if the command gives none. A text that is not JSON becomes a string.
 */
json_t *knob_take_json(struct invocation *invocation, enum knob knob);

/*
 * Makes the notes call a knob unsupported, for the reason why, which is
 * borrowed. If the command does not give the knob, the notes say that its
 * default is unsupported.
 */
void knob_not_modelled(struct invocation *invocation, enum knob knob,
		       const char *why);

/*
 * Returns a sentence, in the invocation's arena, which says that its release
 * refuses the flag of this name, or NULL if the release accepts it.
 */
const char *invocation_refusal(const struct invocation *invocation,
			       const char *name);

/* Appends a copy of a mention to the invocation's list. */
void invocation_mention(struct invocation *invocation, struct mention mention);

/*
 * Appends to the JSON array notes one sentence for each mention in a non-empty
 * list of invocations, a warning for each that its release refuses, and then a
 * warning that names the unsupported ones. Call
 * it after all knobs have been taken: a flag whose knob nobody took is reported
 * as irrelevant.
 */
void invocations_report(json_t *notes, const struct invocation *list);

/*
 * Each knob_set function gives a knob the value to be written, in place of any
 * earlier one. It is harmless to set a knob that the program has no flag for.
 * The text is borrowed. For a flag that takes a list, the text has one item on
 * each line.
 */
void knob_set(struct invocation *invocation, enum knob knob, double number);
void knob_set_int(struct invocation *invocation, enum knob knob,
		  int64_t number);
void knob_set_text(struct invocation *invocation, enum knob knob,
		   const char *text);

/*
 * Appends a flag to the command, as borrowed shell code in which any text of
 * the user's is quoted. It does nothing if the invocation has no program.
 */
void invocation_add_flag(struct invocation *invocation, const char *code);

/* Sets a knob of the kind FLAG_JSON, and releases the value. */
void knob_set_json(struct invocation *invocation, enum knob knob,
		   json_t *value);

/* Returns a value as one line of JSON, which the arena owns. */
const char *json_in_arena(struct arena *arena, const json_t *value);

/*
 * Sets a knob to shell code, such as "$HOST0", that is written without quoting.
 * The code must not hold any text of the user's.
 */
void knob_set_code(struct invocation *invocation, enum knob knob,
		   const char *code);

#endif
