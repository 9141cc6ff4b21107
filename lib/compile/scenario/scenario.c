#include "compile/scenario/scenario.h"

#include <ctype.h>
#include <string.h>

#include "base/alloc.h"
#include "base/suggest.h"
#include "compile/config/config.h"
#include "compile/scenario/changes.h"

enum {
	NAME_BYTES_MAX = 120
};

static const char example[] =
	"longer prompts: {traffic.scale.input_tokens: 1.3}";

static bool check_name(const char *name, struct error *error)
{
	if (strlen(name) > NAME_BYTES_MAX) {
		error_limit(error, "a name has over %d bytes", NAME_BYTES_MAX);
		error_hint(error, "shorten it");
		return error_under(error, "scenarios");
	}
	for (const char *at = name; *at; at++)
		if (iscntrl((unsigned char)*at))
			return error_key(error, "scenarios",
					 "a name has a tab, a line break or "
					 "another control character");
	return name[strspn(name, " ")] ||
	       error_key(error, "scenarios", "a name is empty");
}

static bool check_changes(const json_t *changes, struct error *error)
{
	static const char *const fixed[] = { "scenarios", "optimization",
					     "optimizer" };
	const char *path;
	json_t *value;

	if (!json_object_size(changes)) {
		error_set(error, "expected the keys to change, got %s",
			  json_is_object(changes) ? "none"
						  : json_show(changes).text);
		return error_hint(error, "for example, %s", example);
	}
	for (size_t i = 0; i < COUNT_OF(fixed); i++) {
		if (!changes_touch(changes, fixed[i]))
			continue;
		error_key(error, fixed[i], "cannot differ in a scenario");
		return error_hint(error, "a scenario changes the deployment, "
					 "the traffic or the evaluation");
	}
	json_object_foreach((json_t *)changes, path, value) {
		if (!strpbrk(path, "=["))
			continue;
		error_key(error, path, "is not a path of keys");
		return error_hint(error,
				  "write KEY: VALUE, and give a list whole");
	}
	return true;
}

size_t scenarios_index(const struct scenarios *scenarios, const char *name)
{
	size_t index = 0;

	while (index < scenarios->count &&
	       strcmp(scenarios->own[index].name, name) != 0)
		index++;
	return index;
}

static bool refuse_survivor(const struct scenarios *scenarios, const char *name,
			    struct error *error)
{
	struct suggestion suggestion = { .word = name };

	for (size_t i = 0; i < scenarios->count; i++)
		suggest_offer(&suggestion, scenarios->own[i].name);
	error_set(error, "there is no scenario named '%s'", name);
	if (suggestion.best)
		return error_hint(error, "did you mean '%s'?", suggestion.best);
	return error_hint(error,
			  "add it under scenarios, as in node lost: {faults: "
			  "[{at_seconds: 60, node: 0}]}");
}

/* The goal's own table refuses a value that is not a list of names. */
static bool mark_survivors(struct scenarios *scenarios, const json_t *root,
			   struct error *error)
{
	static const char path[] = "optimization.constraints.survive";
	const json_t *names = json_at(root, path);

	for (size_t i = 0; i < json_array_size(names); i++) {
		const char *name = json_string_value(json_array_get(names, i));

		if (!name)
			continue;

		size_t index = scenarios_index(scenarios, name);

		if (index == scenarios->count) {
			refuse_survivor(scenarios, name, error);
			error_under_index(error, i);
			return error_under(error, path);
		}
		scenarios->own[index].must_survive = true;
	}
	return true;
}

bool scenarios_read(struct scenarios *scenarios, const json_t *root,
		    struct error *error)
{
	json_t *section = json_at(root, "scenarios");
	const char *name;
	json_t *changes;

	*scenarios = (struct scenarios){ 0 };
	if (section && !json_is_object(section)) {
		error_key(error, "scenarios",
			  "expected a mapping from names to changes, got %s",
			  json_show(section).text);
		return error_hint(error, "for example, %s", example);
	}
	if (json_object_size(section) > SCENARIOS_MAX) {
		error_limit(error, "there are over %d", SCENARIOS_MAX);
		error_hint(error, "split them over several files");
		return error_under(error, "scenarios");
	}
	json_object_foreach(section, name, changes) {
		struct scenario *scenario = &scenarios->own[scenarios->count++];

		*scenario = (struct scenario){ .name = name,
					       .kind = SCENARIO_OWN,
					       .changes = changes };
		if (!check_name(name, error))
			return false;
		if (!check_changes(changes, error))
			return scenario_blame(scenario, error);
	}
	return mark_survivors(scenarios, root, error);
}

json_t *scenario_apply(const struct scenario *scenario, const json_t *config)
{
	json_t *changed = alloc_checked(json_deep_copy(config));

	changes_make(changed, scenario->changes);
	config_repeat_traces(json_at(changed, "traffic.source"));
	return changed;
}

/* A fault inside the file that a name leads to has its own key. */
static bool blame_name(const char *key, struct error *error)
{
	if (!*error->file)
		error_under(error, key);
	return false;
}

/* The names are looked up too, so that a misspelt one is an error. */
static bool check_keys(const json_t *root, struct compile_cache *cache,
		       struct error *error)
{
	struct arena arena = { 0 };
	struct field_context context = { .arena = &arena, .error = error };
	struct config config;
	bool ok = config_read_keys(&config, root, &context);

	if (ok && !compile_cache_model(cache, config.engine.model, error))
		ok = blame_name("engine.model", error);
	if (ok && !compile_cache_gpu(cache, config.engine.hardware, error))
		ok = blame_name("engine.hardware", error);
	arena_release(&arena);
	return ok;
}

bool scenarios_check_keys(const struct scenarios *scenarios,
			  const json_t *config, struct compile_cache *cache,
			  struct error *error)
{
	if (!scenarios->count ||
	    !check_keys(config, cache, &(struct error){ 0 }))
		return true;
	for (size_t i = 0; i < scenarios->count; i++) {
		json_t *changed = scenario_apply(&scenarios->own[i], config);
		bool ok = check_keys(changed, cache, error);

		json_decref(changed);
		if (!ok)
			return scenario_blame(&scenarios->own[i], error);
	}
	return true;
}

bool scenario_blame(const struct scenario *scenario, struct error *error)
{
	/* A fault in another file, such as a model's, keeps its own key. */
	if (*error->file) {
		struct error cause = *error;

		snprintf(error->message, sizeof(error->message),
			 "%.800s (in the scenario '%s')", cause.message,
			 scenario->name);
		return false;
	}
	error_under(error, scenario->name);
	return error_under(error, "scenarios");
}

json_t *scenario_keeping_targets(const struct scenario *scenario,
				 const json_t *config, const json_t *settled)
{
	static const char *const paths[] = {
		"autoscaler.target",	     "autoscaler.other_metrics",
		"autoscaler.prefill.target", "autoscaler.prefill.other_metrics",
		"autoscaler.decode.target",  "autoscaler.decode.other_metrics",
	};
	json_t *changes = alloc_checked(json_deep_copy(scenario->changes));

	if (!changes_touch(changes, "traffic") ||
	    changes_touch(changes, "engine") ||
	    changes_touch(changes, "autoscaler"))
		return changes;
	for (size_t i = 0; i < COUNT_OF(paths); i++) {
		json_t *value = json_at(settled, paths[i]);

		if (value && !json_at(config, paths[i]))
			json_put(changes, paths[i], json_incref(value));
	}
	return changes;
}
