#include "record/what_if.h"

#include <string.h>

#include "record/spec.h"

const char *const scenario_kind_names[] = { "none", "own", "lever", "risk",
					    NULL };

/* A name with a kind that is missing or unknown counts as the user's own. */
static enum scenario_kind kind_of_scenario(const json_t *line)
{
	const char *word = json_text_at(line, "what_if.kind");

	if (strcmp(word, scenario_kind_names[SCENARIO_LEVER]) == 0)
		return SCENARIO_LEVER;
	if (strcmp(word, scenario_kind_names[SCENARIO_RISK]) == 0)
		return SCENARIO_RISK;
	return SCENARIO_OWN;
}

struct what_if what_if_of(const json_t *line)
{
	const char *name = json_string_value(json_at(line, "scenario"));

	return (struct what_if){
		.scenario = name,
		.kind = name ? kind_of_scenario(line) : SCENARIO_NONE,
		.base = json_text_at(line, "what_if.base"),
		.resized = json_is_true(json_at(line, "what_if.resized")),
	};
}

void what_if_copy(json_t *report, const json_t *spec)
{
	static const char *const keys[] = { "scenario", "what_if" };

	for (size_t i = 0; i < COUNT_OF(keys); i++)
		if (json_at(spec, keys[i]))
			json_put(report, keys[i],
				 json_incref(json_at(spec, keys[i])));
}

void what_if_rebase(json_t *spec, const json_t *change)
{
	json_t *base = json_at(spec, "what_if.base");

	if (!base)
		return;

	/* Other copies of the spec may share its member. */
	json_t *member = json_copy(json_at(spec, "what_if"));
	json_t *both = json_pack("[O, O]", base, change);

	json_put(member, "base", spec_hash(both));
	json_put(spec, "what_if", member);
	json_decref(both);
}
