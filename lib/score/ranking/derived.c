#include "score/ranking/derived.h"

#include "base/number.h"
#include "record/what_if.h"
#include "score/metrics/metric.h"

bool report_is_derived(const json_t *report)
{
	return what_if_is_derived(what_if_of(report));
}

bool report_is_resized(const json_t *report)
{
	return what_if_of(report).resized;
}

bool reports_share_base(const json_t *a, const json_t *b)
{
	return strcmp(what_if_of(a).base, what_if_of(b).base) == 0 &&
	       strcmp(json_text_at(a, "search.id"),
		      json_text_at(b, "search.id")) == 0;
}

bool report_must_survive(const json_t *base, const char *scenario)
{
	json_t *name;
	size_t i;

	json_array_foreach(json_at(base, "search.constraints.survive"), i, name)
		if (json_is_string(name) &&
		    strcmp(json_string_value(name), scenario) == 0)
			return true;
	return false;
}

/* An autoscaler may have removed the worker that was to be lost. */
bool report_ends_before_faults(const json_t *report)
{
	return json_array_size(json_at(report, "config.faults")) &&
	       !json_at(report, "config.autoscaler") &&
	       !json_object_get(json_at(report, "metrics"),
				metric_key(METRIC_TIME_TO_RECOVER_SECONDS));
}

const char *report_left_out(const json_t *base, const char *scenario)
{
	json_t *entry;
	size_t i;

	json_array_foreach(json_at(base, "what_if.left_out"), i, entry)
		if (!json_is_true(json_at(entry, "resized")) &&
		    strcmp(json_text_at(entry, "scenario"), scenario) == 0)
			return json_text_at(entry, "reason");
	return NULL;
}

/* Returns the borrowed array of the runs under a report's token, or NULL. */
static json_t *runs_of(const json_t *derived, const json_t *report)
{
	return json_object_get(derived, what_if_of(report).base);
}

void derived_add(json_t *derived, json_t *report)
{
	json_append_under(derived, what_if_of(report).base,
			  json_incref(report));
}

bool run_is_of(const json_t *run, const json_t *base)
{
	return !report_is_resized(run) && reports_share_base(run, base);
}

json_t *derived_find(const json_t *derived, const json_t *base,
		     const char *scenario)
{
	const json_t *runs = runs_of(derived, base);
	json_t *run;
	size_t i;

	json_array_foreach(runs, i, run)
		if (run_is_of(run, base) &&
		    strcmp(json_text_at(run, "scenario"), scenario) == 0)
			return run;
	return NULL;
}

bool derived_is_whole(const json_t *derived, const json_t *base)
{
	json_t *name;
	size_t i;

	json_array_foreach(json_at(base, "what_if.scenarios"), i, name)
		if (json_is_string(name) &&
		    !derived_find(derived, base, json_string_value(name)))
			return false;
	return true;
}

void derived_drop(json_t *derived, const json_t *base)
{
	json_t *runs = runs_of(derived, base);

	for (size_t i = json_array_size(runs); i--;)
		if (run_is_of(json_array_get(runs, i), base))
			json_array_remove(runs, i);
	if (!json_array_size(runs))
		json_object_del(derived, what_if_of(base).base);
}

/* Moves the runs of a base's own fleet from a copy of derived to a list. */
static void take_own_runs(json_t *list, json_t *left, const json_t *base)
{
	json_t *name;
	size_t i;

	json_array_foreach(json_at(base, "what_if.scenarios"), i, name) {
		json_t *runs = runs_of(left, base);
		json_t *run = NULL;

		if (json_is_string(name))
			run = derived_find(left, base, json_string_value(name));
		for (size_t k = 0; run && k < json_array_size(runs); k++) {
			if (json_array_get(runs, k) != run)
				continue;
			json_array_append(list, run);
			json_array_remove(runs, k);
			break;
		}
	}
}

static int by_name(const void *left, const void *right)
{
	static const char *const keys[] = { "scenario", "search.id",
					    "what_if.base", "id" };
	const json_t *a = *(json_t *const *)left, *b = *(json_t *const *)right;
	int order = 0;

	for (size_t i = 0; !order && i < COUNT_OF(keys); i++)
		order = strcmp(json_text_at(a, keys[i]),
			       json_text_at(b, keys[i]));
	return order ? order : report_is_resized(a) - report_is_resized(b);
}

json_t *derived_list(const json_t *derived, const json_t *bases)
{
	VECTOR(json_t *) others = { 0 };
	json_t *left = json_object();
	json_t *list = json_array();
	const char *token;
	json_t *runs, *report;
	size_t i;

	json_object_foreach((json_t *)derived, token, runs)
		json_put(left, token, json_copy(runs));
	json_array_foreach(bases, i, report)
		take_own_runs(list, left, report);
	json_object_foreach(left, token, runs)
		json_array_foreach(runs, i, report)
			VECTOR_PUSH(others, report);
	if (others.count)
		qsort(others.items, others.count, sizeof(json_t *), by_name);
	for (i = 0; i < others.count; i++)
		json_array_append(list, others.items[i]);
	free(others.items);
	json_decref(left);
	return list;
}
