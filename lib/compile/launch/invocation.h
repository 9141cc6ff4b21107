/* The knobs of one command: read from its flags, or set to be written. */
#ifndef COMPILE_LAUNCH_INVOCATION_H
#define COMPILE_LAUNCH_INVOCATION_H

#include "compile/launch/flags.h"

struct knob_value {
	bool given;
	double number; /* NAN for a choice that is not modelled */
	const char *text;
	bool is_code; /* the text is the script's own, and not quoted */
	bool from_file, taken; /* when it was read */
	const char *objection;
};

/* A flag as the user spelt it, and what became of it. */
struct mention {
	const char *name;
	enum knob knob;
	enum flag_effect verdict;
	const char *why;
	struct mention *next;
};

/* One run of a program. Start with the first two members. */
struct invocation {
	const struct program *program;
	struct arena *arena;
	struct knob_value knobs[KNOBS];
	struct mention *mentions, *last_mention;
	struct invocation *next;
};

/* Reading. A knob's number or text, which counts as modelled from now on. */
double knob_take(struct invocation *invocation, enum knob knob,
		 double fallback);
int64_t knob_take_int(struct invocation *invocation, enum knob knob,
		      int64_t fallback);
const char *knob_take_text(struct invocation *invocation, enum knob knob,
			   const char *fallback);

/* The knob's value, which may be the program's default, is not modelled. */
void knob_not_modelled(struct invocation *invocation, enum knob knob,
		       const char *why);

/* The first spelling of a knob, for messages; NULL if the program has none. */
const char *knob_name(const struct invocation *invocation, enum knob knob);

/* Adds a copy to the end of its mentions. */
void invocation_mention(struct invocation *invocation, struct mention mention);

/* Notes the verdict on each flag. One that nobody took is irrelevant. */
void launch_report(json_t *notes, const struct invocation *list);

/* Writing. A knob that the program has no flag for is left out. */
void knob_set(struct invocation *invocation, enum knob knob, double number);
void knob_set_int(struct invocation *invocation, enum knob knob,
		  int64_t number);
void knob_set_text(struct invocation *invocation, enum knob knob,
		   const char *text);
void knob_set_code(struct invocation *invocation, enum knob knob,
		   const char *code);

/* Whether the program has a word for this value of a choice. */
bool knob_offers(const struct invocation *invocation, enum knob knob,
		 int choice);

static inline enum backend backend_of(const struct invocation *invocation)
{
	return invocation->program->backend;
}

#endif
