#include "score/ranking/compare.h"

#include <ctype.h>

#include "base/suggest.h"
#include "score/measured/measured.h"
#include "score/metrics/chunks.h"
#include "score/metrics/report.h"
#include "score/ranking/candidate.h"
#include "score/ranking/labels.h"

enum {
	LISTED_MAX = 12
};

bool comparison_applies(const struct comparison *comparison,
			const json_t *reports)
{
	for (size_t i = 0; i < json_array_size(reports); i++)
		if (report_is_measured(json_array_get(reports, i)))
			return true;
	return comparison->group_by || comparison->baseline;
}

void comparison_forget(json_t *report)
{
	json_object_del(report, "group");
	json_object_del(report, "baseline");
	json_object_del(report, "versus");
}

/*
 * Sets the error's hint to the lead, followed by the first keys of an object.
 */
static bool hint_list(struct error *error, const char *lead, json_t *set)
{
	struct buffer list = { 0 };
	size_t count = 0;
	const char *name;
	json_t *unused;

	json_object_foreach(set, name, unused) {
		if (count < LISTED_MAX)
			buffer_printf(&list, "%s'%s'", count ? ", " : "", name);
		count++;
	}
	if (count > LISTED_MAX)
		buffer_printf(&list, " and %zu more", count - LISTED_MAX);
	error_hint(error, "%s %s", lead, buffer_string(&list));
	buffer_release(&list);
	return false;
}

struct key_search {
	struct suggestion key;
	struct buffer path;
	json_t *matches; /* a set of paths */
};

/*
 * Collects each path below a mapping that is the wanted key or ends in it.
 * Until one is found, it also looks for a key to suggest.
 */
static void match_keys(struct key_search *search, json_t *mapping)
{
	size_t length = search->path.length;
	size_t wanted = strlen(search->key.word);
	const char *key;
	json_t *member;

	json_object_foreach(mapping, key, member) {
		if (length > 0)
			buffer_puts(&search->path, ".");
		buffer_puts(&search->path, key);

		const char *path = buffer_string(&search->path);
		size_t start = search->path.length - wanted;

		if (wanted <= search->path.length &&
		    strcmp(path + start, search->key.word) == 0 &&
		    (!start || path[start - 1] == '.'))
			json_put(search->matches, path, json_null());
		else if (!json_object_size(search->matches))
			suggest_offer(&search->key, key);
		match_keys(search, member);
		search->path.length = length;
	}
}

/*
 * Returns the one dotted path in the reports' configurations that is the key or
 * ends in it. The caller frees it. Returns NULL if there are none or several.
 */
static char *find_path(const char *key, const json_t *reports,
		       struct error *error)
{
	struct key_search search = { .key = { .word = key },
				     .matches = json_object() };
	char *path = NULL;

	for (size_t i = 0; i < json_array_size(reports); i++)
		match_keys(&search,
			   json_at(json_array_get(reports, i), "config"));
	if (json_object_get(search.matches, key)) {
		path = xstrdup(key);
	} else if (json_object_size(search.matches) == 1) {
		path = xstrdup(
			json_object_iter_key(json_object_iter(search.matches)));
	} else if (json_object_size(search.matches)) {
		error_option(error, "--group-by", "'%s' ends several keys",
			     key);
		hint_list(error, "give one of", search.matches);
	} else {
		error_option(error, "--group-by", "no run's config has '%s'",
			     key);
		if (search.key.best)
			error_hint(error, "did you mean '%s'?",
				   search.key.best);
		else
			error_hint(error, "--format json shows each config");
	}
	buffer_release(&search.path);
	json_decref(search.matches);
	return path;
}

static void add_setting(struct buffer *name, const char *key,
			const json_t *value)
{
	buffer_printf(name, "%s%s=", name->length ? " " : "", key);
	if (!value)
		buffer_puts(name, "unknown");
	else if (json_is_string(value))
		buffer_puts(name, json_string_value(value));
	else if (json_is_real(value))
		buffer_printf(name, "%.*g",
			      fabs(json_real_value(value)) < 1e6 ? 6 : 15,
			      json_real_value(value));
	else
		json_write(name, value, JSON_SORTED);
}

/*
 * Names a group by its load, such as "concurrency=4". A setting whose value has
 * no effect is left out, since only some benchmark clients record it.
 */
static void name_load(struct buffer *name, const json_t *config,
		      bool is_beside_log)
{
	const json_t *load = json_at(config, "traffic.load");
	const char *type = json_text_at(load, "type");
	const struct {
		const char *key;
		bool has_no_effect;
	} keys[] = {
		{ "concurrency" },
		{ "requests_per_second" },
		{ "sessions_per_second" },
		{ "fraction" },
		{ "speedup",
		  is_beside_log && json_number_at(load, "speedup") == 1 },
		{ "burstiness", json_number_at(load, "burstiness") == 1 },
		{ "max_concurrency",
		  json_number_at(load, "max_concurrency") >=
			  json_number_at(config, "traffic.stop.requests") },
	};

	for (size_t i = 0; i < COUNT_OF(keys); i++)
		if (json_at(load, keys[i].key) && !keys[i].has_no_effect)
			add_setting(name, keys[i].key,
				    json_at(load, keys[i].key));
	if (strcmp(type, "concurrency") == 0) {
		if (!name->length)
			buffer_puts(name, "concurrency=unlimited");
	} else if (strcmp(type, "poisson") != 0 &&
		   !(is_beside_log && strcmp(type, "trace_timestamps") == 0)) {
		add_setting(name, "load", json_at(load, "type"));
	}
}

/* A scaled load is another load. A capacity load finds its own rate. */
static void name_rate(struct buffer *name, const json_t *config)
{
	const json_t *rate = json_at(config, "traffic.scale.rate");

	if (rate && json_number_value(rate) != 1 &&
	    strcmp(json_text_at(config, "traffic.load.type"), "capacity") != 0)
		add_setting(name, "rate", rate);
}

static bool is_log(const json_t *report)
{
	return strcmp(json_text_at(report, "client"), LOG_CLIENT) == 0;
}

static bool has_log(const json_t *reports)
{
	for (size_t i = 0; i < json_array_size(reports); i++)
		if (is_log(json_array_get(reports, i)))
			return true;
	return false;
}

/* Adds source.where in sorted order, since its own order has no effect. */
static void add_conditions(struct buffer *name, const json_t *where)
{
	json_t *sorted = json_array();

	for (size_t i = 0; i < json_array_size(where); i++) {
		json_t *condition = json_array_get(where, i);
		size_t at = 0;

		if (!json_is_string(condition))
			continue;
		while (at < json_array_size(sorted) &&
		       strcmp(json_string_value(json_array_get(sorted, at)),
			      json_string_value(condition)) < 0)
			at++;
		json_array_insert(sorted, at, condition);
	}
	if (json_array_size(sorted))
		add_setting(name, "where", sorted);
	json_decref(sorted);
}

/*
 * Names the rows of a log that a run measured or replayed, so that a log's
 * latencies meet only predictions of the same rows. The folder is left out,
 * since one file has many paths; the count tells namesakes apart.
 */
static void name_rows(struct buffer *name, const json_t *report)
{
	static const char *const choices[] = { "window", "peak" };
	const json_t *traffic = json_at(report, "config.traffic");
	const json_t *source = json_at(traffic, "source");
	const char *path =
		json_string_value(json_array_get(json_at(source, "paths"), 0));
	const char *key;
	json_t *factor;

	if (!path)
		return;

	const char *slash = strrchr(path, '/');
	/* The rows that failed are not replayed. */
	enum metric rows = is_log(report) ? METRIC_COMPLETED_REQUESTS
					  : METRIC_NUM_REQUESTS;

	buffer_printf(name, "log=%s", slash ? slash + 1 : path);
	add_conditions(name, json_at(source, "where"));
	for (size_t i = 0; i < COUNT_OF(choices); i++)
		if (json_at(source, choices[i]))
			add_setting(name, choices[i],
				    json_at(source, choices[i]));
	add_setting(name, "requests", report_metric_json(report, rows));
	json_object_foreach(json_at(traffic, "scale"), key, factor)
		if (json_number_value(factor) != 1 && strcmp(key, "rate") != 0)
			add_setting(name, key, factor);
}

/* Returns a new object that maps each group's name to its reports. */
static json_t *group_reports(const json_t *reports, const char *key,
			     const char *path)
{
	json_t *groups = json_object();
	struct buffer name = { 0 };
	bool by_log = has_log(reports);

	for (size_t i = 0; i < json_array_size(reports); i++) {
		json_t *report = json_array_get(reports, i);
		const json_t *config = json_at(report, "config");

		name.length = 0;
		if (path) {
			add_setting(&name, key, json_at(config, path));
		} else {
			if (by_log)
				name_rows(&name, report);
			name_load(&name, config, by_log);
			name_rate(&name, config);
		}
		json_append_under(groups, buffer_string(&name),
				  json_incref(report));
		json_put(report, "group", json_string_nocheck(name.data));
		/* Runs side by side have no leader. */
		json_object_del(report, "too_close_to_call");
	}
	buffer_release(&name);
	return groups;
}

/* Orders names as text, but the numbers in them by value: 2 before 16. */
static int compare_naturally(const void *left, const void *right)
{
	const char *whole_a = *(const char *const *)left;
	const char *whole_b = *(const char *const *)right;
	char *a = (char *)whole_a;
	char *b = (char *)whole_b;

	while (*a && *b) {
		if (isdigit((unsigned char)*a) && isdigit((unsigned char)*b)) {
			double x = strtod(a, &a);
			double y = strtod(b, &b);

			if (x != y)
				return x < y ? -1 : 1;
		} else if (*a == *b) {
			a++;
			b++;
		} else {
			break;
		}
	}
	if (*a != *b)
		return (unsigned char)*a - (unsigned char)*b;
	return strcmp(whole_a, whole_b);
}

/*
 * Replay gives a chunk's gap to its first token, one client
 * spreads it over all of them, and another counts it once. The first two agree
 * only in the mean, and the third with neither.
 */
static void drop_unlike_itl(json_t *versus, const json_t *a, const json_t *b)
{
	if (metrics_itl_counts_chunks(a) != metrics_itl_counts_chunks(b))
		json_object_del(versus, metric_key(METRIC_MEAN_ITL_MS));
	if (!metrics_show_chunks(a) && !metrics_show_chunks(b))
		return;
	for (enum metric_statistic i = STATISTIC_MEAN + 1;
	     i < METRIC_STATISTICS; i++)
		json_object_del(versus, metric_key(METRIC_OF(FAMILY_ITL, i)));
}

/*
 * Returns each metric's change from the baseline, as a fraction of the
 * baseline. A change from 0 has no such ratio, and is left out. This goes by
 * the report's own keys, so it covers metrics that this release does not know.
 */
static json_t *versus_of(const json_t *report, const json_t *baseline)
{
	const json_t *bases = json_at(baseline, "metrics");
	json_t *versus = json_object();
	const char *metric;
	json_t *own;

	json_object_foreach(json_at(report, "metrics"), metric, own) {
		double base = json_number_at(bases, metric);
		double change = json_number_value(own) - base;
		double ratio = change == 0 ? 0 : change / base;

		if (json_is_number(own) && isfinite(ratio))
			json_put(versus, metric, json_real(ratio));
	}
	drop_unlike_itl(versus, json_at(report, "metrics"), bases);
	return versus;
}

/* Where any run sends chunks, a client's ITL may be a gap between chunks. */
static void align_gaps(const json_t *group)
{
	bool chunked = false;
	size_t i;
	json_t *report;

	json_array_foreach(group, i, report)
		if (metrics_show_chunks(json_at(report, "metrics")))
			chunked = true;
	json_array_foreach(group, i, report)
		if (chunked && report_is_measured(report))
			metrics_take_itl_as_chunks(json_at(report, "metrics"));
}

static bool may_be_baseline(const json_t *report, const char *label)
{
	if (label)
		return strcmp(json_text_at(report, "label"), label) == 0;
	return report_is_measured(report);
}

static bool set_baseline(json_t *group, const char *label, struct error *error)
{
	json_t *baseline = NULL;
	size_t found = 0;
	size_t i;
	json_t *report;

	json_array_foreach(group, i, report) {
		if (may_be_baseline(report, label)) {
			baseline = report;
			found++;
		}
	}
	if (label && found > 1) {
		error_option(error, "--baseline", "%zu runs of %s are '%s'",
			     found, json_text_at(baseline, "group"), label);
		return error_hint(error, "tell them apart with --label");
	}
	if (found != 1 || (!label && json_array_size(group) == 1))
		return true;
	json_array_foreach(group, i, report)
		if (report == baseline)
			json_put(report, "baseline", json_true());
		else
			json_put(report, "versus", versus_of(report, baseline));
	return true;
}

static bool check_label(const char *label, const json_t *reports,
			struct error *error)
{
	json_t *labels = json_object();

	for (size_t i = 0; i < json_array_size(reports); i++)
		json_put(labels,
			 json_text_at(json_array_get(reports, i), "label"),
			 json_null());

	bool known = json_object_get(labels, label);

	if (!known) {
		error_option(error, "--baseline", "no run is labelled '%s'",
			     label);
		hint_list(error, "the labels are", labels);
	}
	json_decref(labels);
	return known;
}

/* The baseline stays, as the others are stated against it. */
static void add_top(json_t *rows, const json_t *group, size_t top)
{
	for (size_t i = 0; i < json_array_size(group); i++)
		if (!top || i < top ||
		    report_is_compared(json_array_get(group, i)) ||
		    json_at(json_array_get(group, i), "baseline"))
			json_array_append(rows, json_array_get(group, i));
}

static bool add_groups(json_t *rows, json_t *groups,
		       const struct comparison *comparison, struct error *error)
{
	const char **names = xcalloc(json_object_size(groups), sizeof(*names));
	size_t count = 0;
	const char *name;
	json_t *group;
	bool ok = true;

	json_object_foreach(groups, name, group)
		names[count++] = name;
	reports_label_groups(groups);
	qsort(names, count, sizeof(*names), compare_naturally);
	for (size_t i = 0; ok && i < count; i++) {
		group = json_object_get(groups, names[i]);
		align_gaps(group);
		ok = set_baseline(group, comparison->baseline, error);
		add_top(rows, group, comparison->top);
	}
	free(names);
	return ok;
}

json_t *comparison_make(const struct comparison *comparison,
			const json_t *reports, struct error *error)
{
	const char *key = comparison->group_by;
	char *path = key ? find_path(key, reports, error) : NULL;

	if (key && !path)
		return NULL;

	json_t *groups = group_reports(reports, key, path);
	json_t *rows = json_array();
	bool ok = add_groups(rows, groups, comparison, error) &&
		  (!comparison->baseline ||
		   check_label(comparison->baseline, reports, error));

	free(path);
	json_decref(groups);
	if (ok)
		return rows;
	json_decref(rows);
	return NULL;
}
