#include "compile/scenario/scenario.h"

#include <string.h>

bool scenarios_read(struct scenarios *scenarios, const json_t *root,
		    struct error *error)
{
	const json_t *survive =
		json_at(root, "optimization.constraints.survive");
	const char *name;
	json_t *changes;

	*scenarios = (struct scenarios){ 0 };
	json_object_foreach(json_at(root, "scenarios"), name, changes) {
		if (scenarios->count == SCENARIOS_MAX)
			return error_key(error, "scenarios", "too many");
		struct scenario *scenario = &scenarios->own[scenarios->count++];

		*scenario = (struct scenario){ .name = name,
					       .kind = SCENARIO_OWN,
					       .changes = changes };
		for (size_t i = 0; i < json_array_size(survive); i++)
			if (json_is_string(json_array_get(survive, i)) &&
			    strcmp(json_string_value(
					   json_array_get(survive, i)),
				   name) == 0)
				scenario->must_survive = true;
	}
	return true;
}

json_t *scenario_apply(const struct scenario *scenario, const json_t *config)
{
	json_t *changed = json_deep_copy(config);
	const char *path;
	json_t *value;

	json_object_foreach((json_t *)scenario->changes, path, value)
		json_put_at(changed, path, json_deep_copy(value));
	return changed;
}

bool scenario_blame(const struct scenario *scenario, struct error *error)
{
	error_under(error, scenario->name);
	return error_under(error, "scenarios");
}
