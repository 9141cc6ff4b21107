#include "score/ranking/differences.h"

#include "base/text.h"
#include "score/metrics/report.h"
#include "score/ranking/candidate.h"

#define ENCODER "engine.workers.encoder"
#define SPECULATION "engine.speculation"
#define HOST(role) "engine.workers." role ".kv_cache.host_offload"
#define STORAGE(role) "engine.workers." role ".kv_cache.g3_offload"

/*
 * These are the parts of a configuration that only some deployments have. A
 * setting inside a part is compared only among the runs that have the part.
 * Part 0 stands for all that is outside the others, and a part comes after any
 * that holds it.
 */
static const struct part {
	const char *path;
	const char *prefix; /* starts the names of its settings in a label */

	/*
	 * If set, the part is a setting too, as in "encoder=native". Its value
	 * is that of this key inside it, or "none" in a run without the part.
	 * With "" for a key, the value is "on".
	 */
	const char *headline;
} parts[] = {
	{ "", "" },
	{ "engine.workers.aggregated", "" },
	{ "engine.workers.prefill", "prefill." },
	{ "engine.workers.decode", "decode." },
	{ ENCODER, "encoder.", "mode" },
	{ "engine.kv_transfer", "kv_transfer." },
	{ SPECULATION, "", "kind" },
	{ HOST("aggregated"), "host.", "" },
	{ HOST("prefill"), "prefill.host.", "" },
	{ HOST("decode"), "decode.host.", "" },
	{ STORAGE("aggregated"), "storage.", "" },
	{ STORAGE("prefill"), "prefill.storage.", "" },
	{ STORAGE("decode"), "decode.storage.", "" },
};

/* Adds each setting below a value to settings, under its dotted path. */
static void flatten(json_t *settings, const json_t *value, struct buffer *path)
{
	const json_t *cpu = json_at(value, "environment.cpu");
	size_t length = path->length;
	const char *key;
	json_t *member;

	/* A measured frontend is one setting: its digest, or else its CPU. */
	if (cpu)
		value = json_at(value, "digest") ? json_at(value, "digest")
						 : cpu;
	if (!json_is_object(value)) {
		if (value && !json_is_null(value))
			json_put(settings, buffer_string(path),
				 json_incref((json_t *)value));
		return;
	}
	json_object_foreach((json_t *)value, key, member) {
		if (length > 0)
			buffer_puts(path, ".");
		buffer_puts(path, key);
		flatten(settings, member, path);
		path->length = length;
	}
}

void setting_write(struct buffer *out, const json_t *value)
{
	if (json_is_string(value))
		buffer_puts(out, json_string_value(value));
	else
		json_write(out, value, JSON_SORTED);
}

/* Returns whether two settings read alike, as 1 and 1.0 do. NULL is like none.
 */
static bool are_alike(const json_t *a, const json_t *b)
{
	if (json_equal(a, b))
		return true;
	if (!a || !b)
		return false;

	struct buffer a_text = { 0 }, b_text = { 0 };

	setting_write(&a_text, a);
	setting_write(&b_text, b);

	bool alike =
		strcmp(buffer_string(&a_text), buffer_string(&b_text)) == 0;

	buffer_release(&a_text);
	buffer_release(&b_text);
	return alike;
}

/* A report from before these keys existed ran at their defaults. */
static void add_later_keys(json_t *settings)
{
#define WORKER "engine.workers.aggregated."
	static const char *const defaults[][2] = {
		{ WORKER "parallelism.pipeline", "1" },
		{ WORKER "scheduler.prefill_decode_interval", "0" },
		{ WORKER "scheduler.prefill_schedule_interval", "1" },
		{ WORKER "scheduler.async_scheduling", "true" },
		{ WORKER "kv_cache.decode_radix_cache", "false" },
		{ "router.overlap_score_credit", "1" },
		{ "router.prefill_load_scale", "1" },
		{ "router.temperature", "0" },
	};

	if (!json_object_get(settings, WORKER "parallelism.tensor"))
		return;
	for (size_t i = 0; i < COUNT_OF(defaults); i++)
		if (!json_object_get(settings, defaults[i][0]))
			json_put(settings, defaults[i][0],
				 json_string(defaults[i][1]));
}

/* A worker that states no context parallelism has none. */
static void add_context_sizes(json_t *settings, const json_t *report)
{
	static const char *const keys[] = { "prefill_context",
					    "decode_context" };
	struct buffer path = { 0 };
	const char *role;
	json_t *worker;

	json_object_foreach(json_at(report, "config.engine.workers"), role,
			    worker) {
		const json_t *sizes = json_at(worker, "parallelism");

		for (size_t i = 0; sizes && i < COUNT_OF(keys); i++) {
			if (json_at(sizes, keys[i]))
				continue;
			path.length = 0;
			buffer_printf(&path, "engine.workers.%s.parallelism.%s",
				      role, keys[i]);
			json_put(settings, buffer_string(&path),
				 json_string("1"));
		}
	}
	buffer_release(&path);
}

static void add_headline(const struct flat_config *entry,
			 const struct part *part)
{
	const json_t *section =
		json_at(json_at(entry->report, "config"), part->path);
	struct buffer path = { 0 };

	if (!section) {
		if (!report_is_measured(entry->report))
			json_put(entry->settings, part->path,
				 json_string("none"));
		return;
	}
	if (!*part->headline) {
		json_put(entry->settings, part->path, json_string("on"));
		return;
	}
	json_put(entry->settings, part->path,
		 json_string(json_text_at(section, part->headline)));
	buffer_printf(&path, "%s.%s", part->path, part->headline);
	json_object_del(entry->settings, buffer_string(&path));
	buffer_release(&path);
}

struct flat_config flat_config_of(json_t *report)
{
	struct flat_config entry = { .report = report,
				     .settings = json_object() };
	struct buffer path = { 0 };

	flatten(entry.settings, json_at(report, "config"), &path);
	if (!report_is_measured(report))
		add_later_keys(entry.settings);
	add_context_sizes(entry.settings, report);
	/* A search gives each candidate the length that its verdict needs. */
	if (report_is_searched(report))
		json_object_del(entry.settings, "traffic.stop.requests");
	for (size_t i = 0; i < COUNT_OF(parts); i++)
		if (parts[i].headline)
			add_headline(&entry, &parts[i]);
	buffer_release(&path);
	return entry;
}

static bool is_inside(const char *path, const char *section)
{
	size_t length = strlen(section);

	return strncmp(path, section, length) == 0 && path[length] == '.';
}

static size_t part_of(const char *path)
{
	size_t part = COUNT_OF(parts) - 1;

	while (part && !is_inside(path, parts[part].path))
		part--;
	return part;
}

/*
 * Adds to the set of paths each setting in which an entry differs from another,
 * if it lies in one of some parts, which have a bit each. A setting that either
 * one lacks differs.
 */
static void add_differences(json_t *paths, const struct flat_config *entry,
			    const struct flat_config *other, unsigned in_parts)
{
	size_t shared = 0;
	const char *path;
	json_t *value;

	json_object_foreach(other->settings, path, value) {
		const json_t *own = json_object_get(entry->settings, path);

		if (own)
			shared++;
		if (!are_alike(value, own) && in_parts >> part_of(path) & 1)
			json_put(paths, path, json_null());
	}
	if (shared == json_object_size(entry->settings))
		return;
	json_object_foreach(entry->settings, path, value)
		if (!json_object_get(other->settings, path) &&
		    in_parts >> part_of(path) & 1)
			json_put(paths, path, json_null());
}

/* Returns a bit for each part that an entry has. */
static unsigned parts_of(const struct flat_config *entry)
{
	const json_t *config = json_at(entry->report, "config");
	unsigned present = 1;

	for (size_t part = 1; part < COUNT_OF(parts); part++)
		if (json_at(config, parts[part].path))
			present |= 1u << part;
	return present;
}

/* Compares each entry, in each of its parts, with the first that has the part.
 */
static json_t *differing_paths(const struct flat_config *entries, size_t count)
{
	struct {
		const struct flat_config *entry;
		unsigned parts; /* those that it was the first to have */
	} firsts[COUNT_OF(parts)];
	size_t first_count = 0;
	json_t *paths = json_object();

	for (const struct flat_config *entry = entries; entry < entries + count;
	     entry++) {
		unsigned left = parts_of(entry);

		for (size_t i = 0; i < first_count; i++) {
			if (left & firsts[i].parts)
				add_differences(paths, entry, firsts[i].entry,
						left & firsts[i].parts);
			left &= ~firsts[i].parts;
		}
		if (left) {
			firsts[first_count].entry = entry;
			firsts[first_count++].parts = left;
		}
	}
	return paths;
}

/* Returns whether another path with the same prefix also ends in tail. */
static bool ends_another(json_t *paths, const char *path, const char *tail)
{
	const char *prefix = parts[part_of(path)].prefix;
	const char *other;
	json_t *value;

	json_object_foreach(paths, other, value)
		if (other != path && ends_with(other, tail) &&
		    strcmp(parts[part_of(other)].prefix, prefix) == 0)
			return true;
	return false;
}

/*
 * Returns the shortest end of a path that tells it from the other paths. A bare
 * "type" or "uniform" would say nothing, so those keep the key above them.
 */
static json_t *short_name(json_t *paths, const char *path)
{
	for (const char *dot = path + strlen(path); dot > path; dot--)
		if (*dot == '.' && strcmp(dot, ".type") != 0 &&
		    strcmp(dot, ".uniform") != 0 &&
		    !ends_another(paths, path, dot))
			return json_sprintf("%s%s", parts[part_of(path)].prefix,
					    dot + 1);
	return json_string_nocheck(path);
}

/* These settings have a default that depends on other settings. */
static const struct follower {
	const char *tail;    /* how its path ends */
	bool only_in_search; /* elsewhere, users tend to set it themselves */
	bool by_layout;	     /* it also depends on how workers lie on GPUs */
} followers[] = {
	{ .tail = ".backend_version" },
	{ .tail = ".enable_chunked_prefill" },
	{ .tail = ".scheduler.policy" },
	{ .tail = ".skip_finishing_rows" },
	{ .tail = ".prefill_decode_interval" },
	{ .tail = ".cuda_graph_padding" },
	{ .tail = ".full_windows" },
	{ .tail = ".cache_mib" },
	{ .tail = ".cuda_ipc" },
	{ .tail = ".first_token" },
	{ .tail = ".rank_policy" },
	{ .tail = ".block_size", .only_in_search = true },
	{ .tail = ".host_loop", .only_in_search = true },
	{ .tail = ".frontend", .only_in_search = true },
	{ .tail = ".context_length",
	  .only_in_search = true,
	  .by_layout = true },
	{ .tail = ".bandwidth_gb_per_second",
	  .only_in_search = true,
	  .by_layout = true },
};

static const struct follower *follower_at(const char *path)
{
	for (size_t i = 0; i < COUNT_OF(followers); i++)
		if (ends_with(path, followers[i].tail))
			return &followers[i];
	return NULL;
}

/* Appends an entry's values of the settings that a follower depends on. */
static void describe_choice(struct buffer *out, const struct flat_config *entry,
			    const struct follower *follower)
{
	const char *path;
	json_t *value;

	json_object_foreach(entry->settings, path, value) {
		if (strcmp(path, "engine.backend") == 0 ||
		    strcmp(path, "engine.model") == 0 ||
		    strcmp(path, "engine.hardware") == 0 ||
		    strcmp(path, ENCODER) == 0 ||
		    (follower->by_layout && strstr(path, ".parallelism."))) {
			setting_write(out, value);
			buffer_puts(out, " ");
		}
	}
}

/*
 * Returns whether a setting of simulated runs merely follows from choices such
 * as their backend, as the block size does. Labels leave it out.
 */
static bool follows_choice(const struct flat_config *entries, size_t count,
			   const char *path)
{
	const struct follower *follower = follower_at(path);
	json_t *by_choice = json_object();
	struct buffer choice = { 0 };
	bool follows = follower != NULL;

	for (size_t i = 0; follows && i < count; i++) {
		const json_t *report = entries[i].report;
		json_t *own = json_object_get(entries[i].settings, path);

		choice.length = 0;
		describe_choice(&choice, &entries[i], follower);

		json_t *known =
			json_object_get(by_choice, buffer_string(&choice));

		follows = !report_is_measured(report) &&
			  (!follower->only_in_search ||
			   json_at(report, "search.id")) &&
			  (!own || !known || are_alike(own, known));
		if (own)
			json_object_set(by_choice, buffer_string(&choice), own);
	}
	buffer_release(&choice);
	json_decref(by_choice);
	return follows;
}

/*
 * Returns whether the entries differ in an engine's setting only because some
 * do not state it: reports from before configs stated every default. Those lack
 * engine.dtype, and may give "max" for a number.
 */
static bool is_only_unstated(const struct flat_config *entries, size_t count,
			     const char *path)
{
	const json_t *stated = NULL;

	if (!is_inside(path, "engine") && !is_inside(path, "router"))
		return false;
	for (size_t i = 0; i < count; i++) {
		const json_t *own = json_object_get(entries[i].settings, path);

		if (report_is_measured(entries[i].report))
			return false;
		if (!json_at(entries[i].report, "config.engine.dtype")) {
			if (own &&
			    !(json_is_string(own) &&
			      strcmp(json_string_value(own), "max") == 0))
				return false;
		} else if (!own || (stated && !are_alike(own, stated))) {
			return false;
		} else {
			stated = own;
		}
	}
	return stated != NULL;
}

void differences_find(json_t *set, const struct flat_config *entries,
		      size_t count)
{
	json_t *paths = differing_paths(entries, count);
	const char *path;
	json_t *value;
	void *next;

	json_object_foreach_safe(paths, next, path, value)
		if (follows_choice(entries, count, path) ||
		    is_only_unstated(entries, count, path))
			json_object_del(paths, path);
	json_object_update_new(set, paths);
}

void differences_name(json_t *paths)
{
	const char *path;
	json_t *value;

	json_object_foreach(paths, path, value)
		json_put(paths, path, short_name(paths, path));
}
