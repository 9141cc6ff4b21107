#include "compile/launch/invocation.h"

#include <string.h>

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

/*
 * The notes never show a flag's value, which may be a secret. A note that
 * several replicas would give appears once.
 */
void invocations_report(json_t *notes, const struct invocation *list)
{
	static const char *const effect_names[] = { "modelled", "irrelevant",
						    "unsupported" };
	struct arena *arena = list->arena;
	json_t *said = json_object();
	json_t *unsupported = json_object();

	for (; list; list = list->next) {
		const char *program = list->program->name;

		for (const struct mention *each = list->mentions; each;
		     each = each->next) {
			struct mention flag = final_effect(list, *each);
			const char *line = arena_printf(
				arena, "%.*s: %s: %s",
				(int)strcspn(program, "|"), program, flag.name,
				effect_names[flag.effect]);

			if (flag.why)
				line = arena_printf(arena, "%s: %s", line,
						    flag.why);
			if (!json_object_get(said, line))
				json_append_printf(notes, "%s", line);
			json_put(said, line, json_true());
			if (flag.effect == UNSUPPORTED)
				json_put(unsupported, flag.name, json_true());
		}
	}

	const char *names = json_join_keys(unsupported, arena);

	json_decref(said);
	json_decref(unsupported);
	if (*names)
		json_append_printf(
			notes,
			"WARNING: the real run may differ, as the prediction "
			"leaves out: %s",
			names);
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
