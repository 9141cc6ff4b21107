#include "compile/launch/invocation.h"

#include <string.h>

#include "compile/config/warning_note.h"
#include "compile/launch/launcher.h"

double knob_take(struct invocation *invocation, enum knob knob, double fallback)
{
	struct knob_value *value = &invocation->knobs[knob];

	value->taken = true;
	if (!value->given || isnan(value->number))
		return fallback;
	return value->number;
}

int64_t knob_take_int(struct invocation *invocation, enum knob knob,
		      int64_t fallback)
{
	return (int64_t)knob_take(invocation, knob, (double)fallback);
}

bool knob_take_switch(struct invocation *invocation, enum knob knob,
		      bool fallback)
{
	return knob_take(invocation, knob, fallback) != 0;
}

const char *knob_take_text(struct invocation *invocation, enum knob knob,
			   const char *fallback)
{
	struct knob_value *value = &invocation->knobs[knob];

	value->taken = true;
	return value->given ? value->text : fallback;
}

json_t *knob_take_json(struct invocation *invocation, enum knob knob)
{
	const char *text = knob_take_text(invocation, knob, NULL);

	if (!text)
		return NULL;

	json_t *value = json_loads(text, JSON_DECODE_ANY, NULL);

	return value ? value : json_string(text);
}

void knob_not_modelled(struct invocation *invocation, enum knob knob,
		       const char *why)
{
	const char *name = knob_name(invocation, knob);

	invocation->knobs[knob].why_unsupported = why;
	if (knob_given(invocation, knob) || !name)
		return;
	name = arena_printf(invocation->arena, "the default of %s", name);
	invocation_mention(invocation,
			   (struct mention){ .name = name, .knob = knob });
}

const char *knob_name(const struct invocation *invocation, enum knob knob)
{
	const struct flag *flag = flag_of(invocation->program, knob);

	if (!flag)
		return NULL;
	return arena_printf(invocation->arena, "%.*s",
			    (int)strcspn(flag->names, " "), flag->names);
}

void invocation_mention(struct invocation *invocation, struct mention mention)
{
	struct mention *copy =
		arena_copy(invocation->arena, &mention, sizeof(mention));

	if (invocation->mentions)
		invocation->last_mention->next = copy;
	else
		invocation->mentions = copy;
	invocation->last_mention = copy;
}

/*
 * Returns a mention with its final effect. A flag that its table calls modelled
 * may yet have had an unsupported value, or have gone unused.
 */
static struct mention final_effect(const struct invocation *invocation,
				   struct mention flag)
{
	const struct knob_value *knob = &invocation->knobs[flag.knob];

	if (flag.effect != MODELLED)
		return flag;
	if (knob->why_unsupported) {
		flag.effect = UNSUPPORTED;
		flag.why = knob->why_unsupported;
	} else if (!knob->taken) {
		flag.effect = IRRELEVANT;
		flag.why = "it has no effect here";
	}
	return flag;
}

static const char *refusal_text(const struct invocation *invocation,
				const char *name,
				const struct flag_lifetime *lifetime)
{
	const char *title =
		backend_traits(invocation_backend(invocation))->title;
	const char *bound = lifetime->until ? "from" : "before";
	const char *text = arena_printf(
		invocation->arena, "%s %s %s does not accept %s", title, bound,
		lifetime->until ? lifetime->until : lifetime->since, name);

	if (!lifetime->instead)
		return text;
	return arena_printf(invocation->arena, "%s, and takes %s", text,
			    lifetime->instead);
}

const char *invocation_refusal(const struct invocation *invocation,
			       const char *name)
{
	const struct program *program = invocation->program;
	const struct flag_lifetime *lifetime =
		flag_refusal(program->wraps ? program->wraps : program, name,
			     invocation->release);

	return lifetime ? refusal_text(invocation, name, lifetime) : NULL;
}

/* The notes that are being made. Each object is used as an ordered set. */
struct report {
	json_t *verdicts, *refusals, *unsupported;
};

/* The notes never show a flag's value, which may be a secret. */
static void report_invocation(struct report *report,
			      const struct invocation *invocation)
{
	static const char *const effect_names[] = { "modelled", "irrelevant",
						    "unsupported" };
	const struct program *program = invocation->program;
	struct arena *arena = invocation->arena;
	const char *name = arena_printf(
		arena, "%.*s", (int)strcspn(program->name, "|"), program->name);

	if (!lifetime_includes(&program->lifetime, invocation->release))
		json_put(report->refusals,
			 refusal_text(invocation, name, &program->lifetime),
			 json_true());
	for (const struct mention *each = invocation->mentions; each;
	     each = each->next) {
		struct mention flag = final_effect(invocation, *each);
		const char *refusal = invocation_refusal(invocation, flag.name);
		const char *line =
			arena_printf(arena, "%s: %s: %s", name, flag.name,
				     effect_names[flag.effect]);

		if (flag.why)
			line = arena_printf(arena, "%s: %s", line, flag.why);
		json_put(report->verdicts, line, json_true());
		if (refusal)
			json_put(report->refusals, refusal, json_true());
		if (flag.effect == UNSUPPORTED)
			json_put(report->unsupported, flag.name, json_true());
	}
}

void invocations_report(json_t *notes, const struct invocation *list)
{
	struct report report = { .verdicts = json_object(),
				 .refusals = json_object(),
				 .unsupported = json_object() };
	struct arena *arena = list->arena;
	const char *line;
	json_t *unused;

	for (const struct invocation *each = list; each; each = each->next)
		report_invocation(&report, each);
	json_object_foreach(report.verdicts, line, unused)
		json_append_printf(notes, "%s", line);
	json_object_foreach(report.refusals, line, unused)
		json_append_printf(notes,
				   WARNING_NOTE
				   "%s; if another release runs, set "
				   "engine.backend_version",
				   line);
	if (json_object_size(report.unsupported) > 0)
		json_append_printf(notes,
				   WARNING_NOTE
				   "the real run may differ, as the "
				   "prediction leaves out: %s",
				   json_join_keys(report.unsupported, arena));
	json_decref(report.verdicts);
	json_decref(report.refusals);
	json_decref(report.unsupported);
}

void knob_set(struct invocation *invocation, enum knob knob, double number)
{
	invocation->knobs[knob] =
		(struct knob_value){ .given = true, .number = number };
}

void knob_set_int(struct invocation *invocation, enum knob knob, int64_t number)
{
	knob_set(invocation, knob, (double)number);
}

void knob_set_text(struct invocation *invocation, enum knob knob,
		   const char *text)
{
	invocation->knobs[knob] =
		(struct knob_value){ .given = true, .text = text };
}

void invocation_add_flag(struct invocation *invocation, const char *code)
{
	struct added_flag **end = &invocation->added_flags;

	if (!invocation->program)
		return;
	while (*end)
		end = &(*end)->next;
	*end = arena_alloc(invocation->arena, sizeof(**end));
	(*end)->code = code;
}

const char *json_in_arena(struct arena *arena, const json_t *value)
{
	struct buffer text = { 0 };

	json_write(&text, value, JSON_LINE);

	const char *copy = arena_string(arena, buffer_string(&text));

	buffer_release(&text);
	return copy;
}

void knob_set_json(struct invocation *invocation, enum knob knob, json_t *value)
{
	knob_set_text(invocation, knob,
		      json_in_arena(invocation->arena, value));
	json_decref(value);
}

void knob_set_code(struct invocation *invocation, enum knob knob,
		   const char *code)
{
	invocation->knobs[knob] = (struct knob_value){ .given = true,
						       .text = code,
						       .is_code = true };
}

bool knob_has_choice(const struct invocation *invocation, enum knob knob,
		     int choice)
{
	const struct flag *flag = flag_of(invocation->program, knob);

	return flag && words_at(flag->words, choice);
}

const char *knob_word(const struct invocation *invocation, enum knob knob,
		      int choice)
{
	const char *word =
		words_at(flag_of(invocation->program, knob)->words, choice);

	return arena_printf(invocation->arena, "%.*s", (int)strcspn(word, " |"),
			    word);
}

bool knob_is_accepted(const struct invocation *invocation, enum knob knob)
{
	const char *name = knob_name(invocation, knob);

	return name && !invocation_refusal(invocation, name);
}
