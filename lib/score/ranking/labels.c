#include "score/ranking/labels.h"

#include "score/metrics/report.h"
#include "score/ranking/candidate.h"
#include "score/ranking/candidate_name.h"
#include "score/ranking/differences.h"

/* Appends a setting to a label. A candidate's label reads as a phrase. */
static void add_setting(struct buffer *label, const struct flat_config *entry,
			const char *path, const char *name)
{
	const json_t *value = json_object_get(entry->settings, path);
	bool is_searched = report_is_searched(entry->report);

	if (is_searched && strcmp(path, "router.policy") == 0) {
		buffer_puts(label, ", ");
		setting_write(label, value);
		buffer_puts(label, " routing");
		return;
	}
	if (is_searched)
		buffer_printf(label, ", %s ", name);
	else
		buffer_printf(label, "%s%s=", label->length ? " " : "", name);
	setting_write(label, value);
}

static json_t *label_of(const struct flat_config *entry, const char *own_name,
			json_t *differences)
{
	struct buffer text = { 0 };
	const char *path;
	json_t *value;

	buffer_puts(&text, own_name);
	json_object_foreach(entry->settings, path, value) {
		const char *name =
			json_string_value(json_object_get(differences, path));

		if (name)
			add_setting(&text, entry, path, name);
	}
	if (!text.length)
		buffer_printf(
			&text, "%s on %s",
			json_text_at(entry->report, "config.engine.model"),
			json_text_at(entry->report, "config.engine.hardware"));
	return json_take_text(&text);
}

/*
 * Labels an array of lists of reports that all share a name, which may be
 * empty. A setting that differs within any one list goes in every label, so
 * that labels match across the lists.
 */
static void label_namesakes(const json_t *lists, const char *name)
{
	VECTOR(struct flat_config) entries = { 0 };
	json_t *paths = json_object();
	json_t *list, *value;
	size_t i, j;

	json_array_foreach(lists, i, list) {
		json_array_foreach(list, j, value)
			VECTOR_PUSH(entries, flat_config_of(value));
		if (j)
			differences_find(paths,
					 entries.items + entries.count - j, j);
	}
	differences_name(paths);
	for (i = 0; i < entries.count; i++) {
		json_put(entries.items[i].report, "label",
			 label_of(&entries.items[i], name, paths));
		json_decref(entries.items[i].settings);
	}
	json_decref(paths);
	free(entries.items);
}

static const char *base_name(const json_t *report)
{
	const char *file = json_text_at(report, "file");
	const char *slash = strrchr(file, '/');

	return slash ? slash + 1 : file;
}

/*
 * Returns a new object that maps the name of each unlabelled report's file to
 * the set of paths that end in it.
 */
static json_t *paths_by_base_name(const json_t *reports)
{
	json_t *paths = json_object();

	for (size_t i = 0; i < json_array_size(reports); i++) {
		const json_t *report = json_array_get(reports, i);
		const char *name = base_name(report);

		if (json_at(report, "given_label"))
			continue;
		if (!json_object_get(paths, name))
			json_put(paths, name, json_object());
		json_put(json_object_get(paths, name),
			 json_text_at(report, "file"), json_null());
	}
	return paths;
}

/*
 * Returns the name that starts a report's label, or "". A measured run goes by
 * its file's name, or by the whole path if another file has the same name.
 */
static const char *name_of(const json_t *report, const json_t *paths)
{
	if (json_at(report, "given_label") || !report_is_measured(report))
		return json_text_at(report, "given_label");
	if (json_object_size(json_object_get(paths, base_name(report))) > 1)
		return json_text_at(report, "file");
	return base_name(report);
}

/* Appends the phrase that starts the label of a search's candidate. */
static void name_searched(struct buffer *out, const json_t *report,
			  struct varied varied)
{
	if (json_at(report, "given_label"))
		buffer_printf(out, "%s: ", json_text_at(report, "given_label"));
	if (report_is_compared(report))
		buffer_printf(out,
			      "%s: ", json_text_at(report, "search.compared"));
	candidate_name(out, report, varied);
}

/* Returns a new object that maps each name to an array of its reports. */
static json_t *group_by_name(const json_t *reports)
{
	struct varied varied = candidates_vary(reports);
	json_t *paths = paths_by_base_name(reports);
	json_t *by_name = json_object();
	struct buffer name = { 0 };

	for (size_t i = 0; i < json_array_size(reports); i++) {
		json_t *report = json_array_get(reports, i);

		name.length = 0;
		if (report_is_searched(report))
			name_searched(&name, report, varied);
		else
			buffer_puts(&name, name_of(report, paths));
		json_append_under(by_name, buffer_string(&name),
				  json_incref(report));
	}
	buffer_release(&name);
	json_decref(paths);
	return by_name;
}

/*
 * Tells apart measurements of the same settings, which would share a label, by
 * their file and their place in it.
 */
static void label_repeats(json_t *repeats, const char *label)
{
	const json_t *first_file = json_at(json_array_get(repeats, 0), "file");
	bool one_file = true;
	size_t i;
	json_t *report;

	json_array_foreach(repeats, i, report)
		if (!json_equal(json_at(report, "file"), first_file))
			one_file = false;
	json_array_foreach(repeats, i, report) {
		const char *file = json_text_at(report, "file");
		double run = json_number_at(report, "run");

		if (one_file)
			json_put(report, "label",
				 json_sprintf("%s run=%.0f", label, run));
		else
			json_put(report, "label",
				 json_sprintf("%s %s run=%.0f", label, file,
					      run));
	}
}

/*
 * Labels the reports that have a name, and appends an array of the others to
 * nameless, for the caller to label.
 */
static void label_named(json_t *reports, json_t *nameless)
{
	json_t *by_name = group_by_name(reports);
	json_t *by_label = json_object();
	const char *key;
	json_t *list, *report;
	size_t i;

	json_array_append(nameless, json_object_get(by_name, ""));
	json_object_del(by_name, "");
	json_object_foreach(by_name, key, list) {
		if (json_array_size(list) == 1) {
			json_put(json_array_get(list, 0), "label",
				 json_string_nocheck(key));
			continue;
		}

		json_t *lists = json_pack("[O]", list);

		label_namesakes(lists, key);
		json_decref(lists);
	}
	json_array_foreach(reports, i, report)
		if (report_is_measured(report))
			json_append_under(by_label,
					  json_text_at(report, "label"),
					  json_incref(report));
	json_object_foreach(by_label, key, list)
		if (json_array_size(list) > 1)
			label_repeats(list, key);
	json_decref(by_name);
	json_decref(by_label);
}

void reports_label_groups(json_t *groups)
{
	json_t *nameless = json_array();
	const char *name;
	json_t *group;

	json_object_foreach(groups, name, group)
		label_named(group, nameless);
	label_namesakes(nameless, "");
	json_decref(nameless);
}

void reports_label(json_t *reports)
{
	json_t *groups = json_pack("{sO}", "all", reports);

	reports_label_groups(groups);
	json_decref(groups);
}
