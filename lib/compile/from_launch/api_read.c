#include "compile/from_launch/api_read.h"

#include "base/text.h"
#include "compile/config/api_config.h"
#include "compile/from_launch/flag_value.h"
#include "compile/launch/launcher.h"

/* What one command says of one API flag. */
struct api_setting {
	const struct api_flag *flag;
	bool is_on;
	struct api_item *first, *last; /* its values, in order */
	const char *template;	       /* a chat template's text, or NULL */
	struct api_setting *next;
};

struct api_item {
	const char *text; /* NULL for a secret, or one that is not known */
	struct api_item *next;
};

/* One appearance of an API flag. */
struct api_use {
	const struct api_flag *flag;
	const char *member; /* what follows the dot of --flag.member, or NULL */
	bool negated;	    /* it was written --no-flag */
	bool of_dynamo;
	const json_t *files;
};

static enum backend backend_of(const struct invocation *invocation)
{
	return launcher_backend(invocation->program->launcher);
}

/* Python's parser takes the start of a flag, if only one starts so. */
static const struct api_flag *find_shortened(enum backend backend,
					     const char *name)
{
	const struct api_flag *found = NULL;

	for (size_t i = 0; i < api_flag_count; i++) {
		const char *names = api_flags[i].names[backend];

		if (!names || !starts_with(names, name))
			continue;
		if (found)
			return NULL;
		found = &api_flags[i];
	}
	return found;
}

static struct api_use find_use(const struct invocation *invocation,
			       const char *name)
{
	const struct program *program = invocation->program;
	struct api_use use = { .negated = starts_with(name, "--no-") };

	if (program->kind != PROGRAM_SERVER && program->kind != PROGRAM_ROUTER)
		return use;
	if (use.negated)
		name = arena_printf(invocation->arena, "--%s",
				    name + strlen("--no-"));

	size_t length = strcspn(name, ".");

	use.flag = api_flag_of_dynamo(name, length);
	use.of_dynamo = use.flag != NULL;
	if (!use.flag)
		use.flag = api_flag_find(backend_of(invocation), name, length);
	if (!use.flag && starts_with(name, "--") &&
	    flag_find(program, name) == &unknown_flag)
		use.flag = find_shortened(backend_of(invocation), name);
	if (name[length])
		use.member = name + length + 1;
	return use;
}

static struct api_setting *find_setting(const struct invocation *invocation,
					const struct api_flag *flag)
{
	struct api_setting *setting = invocation->api;

	while (setting && setting->flag != flag)
		setting = setting->next;
	return setting;
}

static struct api_setting *setting_for(struct invocation *invocation,
				       const struct api_flag *flag)
{
	struct api_setting *setting = find_setting(invocation, flag);

	if (setting)
		return setting;
	setting = arena_alloc(invocation->arena, sizeof(*setting));
	setting->flag = flag;
	setting->next = invocation->api;
	invocation->api = setting;
	return setting;
}

static void add_item(struct api_setting *setting, const char *text,
		     struct arena *arena)
{
	struct api_item *item = arena_alloc(arena, sizeof(*item));

	item->text = text;
	if (setting->first)
		setting->last->next = item;
	else
		setting->first = item;
	setting->last = item;
	setting->is_on = true;
}

static bool is_short_text(const char *text, size_t most)
{
	json_t *checked = strlen(text) <= most ? json_string(text) : NULL;
	bool is_utf8 = checked != NULL;

	json_decref(checked);
	return is_utf8;
}

/* Returns what may be copied of a value, or NULL. A URL may hold a password. */
static const char *copiable(const struct api_flag *flag, struct word value)
{
	enum {
		NAME_ROOM = 64
	};

	if (flag->kind == API_SECRET || value.expands ||
	    !is_short_text(value.text, API_ITEM_BYTES_MAX - NAME_ROOM))
		return NULL;

	const char *url =
		flag->names_server ? value.text : strstr(value.text, "://");

	return url && strpbrk(url, "@?") ? NULL : value.text;
}

/* Returns the Jinja text that a --chat-template holds or names, or NULL. */
static const char *template_text(struct word value, const json_t *files,
				 struct arena *arena)
{
	const char *text =
		json_string_value(json_object_get(files, value.text));

	if (!text && !value.expands && strchr(value.text, '{'))
		text = value.text;
	if (!text || ends_with(value.text, ".json") ||
	    !is_short_text(text, API_TEMPLATE_BYTES_MAX))
		return NULL;
	return arena_string(arena, text);
}

static void read_member(struct api_setting *setting, const char *member,
			struct word value, struct arena *arena)
{
	struct error not_an_object = { 0 };

	if (!setting->first)
		add_item(setting, "{}", arena);

	struct api_item *item = setting->first;

	if (item->text && !value.expands &&
	    flag_value_add_member(&item->text, member, value.text, arena,
				  &not_an_object))
		item->text = copiable(setting->flag,
				      (struct word){ .text = item->text });
	else
		item->text = NULL;
}

/* A flag replaces what an earlier one gave, unless it is one that adds. */
static void read_use(struct invocation *invocation, const struct api_use *use,
		     const struct word *values, size_t count)
{
	const struct api_flag *flag = use->flag;
	struct api_setting *setting = setting_for(invocation, flag);
	struct arena *arena = invocation->arena;

	if (flag->kind == API_SWITCH || flag->kind == API_MANUAL) {
		setting->is_on =
			!use->negated &&
			!(count && flag_value_truth(values->text) == 0);
		return;
	}
	if (count && use->member && flag->kind == API_JSON) {
		read_member(setting, use->member, *values, arena);
		return;
	}
	if (flag->kind != API_REPEATED)
		*setting = (struct api_setting){ .flag = flag,
						 .next = setting->next };
	if (count && flag == &api_flags[API_CHAT_TEMPLATE])
		setting->template = template_text(*values, use->files, arena);
	if (setting->template) {
		setting->is_on = true;
		return;
	}
	for (size_t i = 0; i < count; i++) {
		const char *text = copiable(flag, values[i]);

		if (text && use->of_dynamo)
			text = api_translate_dynamo(
				flag, text, backend_of(invocation), arena);
		if (*values[i].text)
			add_item(setting, text, arena);
	}
	/* Dynamo's frontend parses tool calls without being told to. */
	if (use->of_dynamo && flag == &api_flags[API_TOOL_PARSER] &&
	    setting->first && setting->first->text)
		setting_for(invocation, &api_flags[API_AUTO_TOOLS])->is_on =
			true;
}

void api_read_flag(struct invocation *invocation, const char *name,
		   const struct word *values, size_t count, const json_t *files)
{
	struct api_use use = find_use(invocation, name);

	use.files = files;
	if (use.flag)
		read_use(invocation, &use, values, count);
}

static void read_option(struct invocation *invocation,
			const struct api_use *use, const json_t *value)
{
	struct arena *arena = invocation->arena;
	bool is_list = json_is_array(value) && use->flag->kind != API_JSON;
	struct words words = { 0 };

	for (size_t i = 0; i < (is_list ? json_array_size(value) : 1); i++) {
		const json_t *item = is_list ? json_array_get(value, i) : value;
		struct word word = { .text = json_in_arena(arena, item) };

		if (json_is_string(item))
			word.text =
				arena_string(arena, json_string_value(item));
		VECTOR_PUSH(words, word);
	}
	read_use(invocation, use, words.items, words.count);
	free(words.items);
}

void api_read_options(struct invocation *invocation, const json_t *options,
		      const json_t *files)
{
	const char *key;
	json_t *value;

	json_object_foreach((json_t *)options, key, value) {
		struct api_use use = find_use(invocation, key);

		if (!use.flag)
			use = find_use(
				invocation,
				arena_printf(invocation->arena, "--%s", key));
		use.files = files;
		if (use.flag && !json_is_null(value) &&
		    !find_setting(invocation, use.flag))
			read_option(invocation, &use, value);
	}
}

/* The state of api_read_put(). */
struct gathering {
	const struct invocation *list, *server; /* all, and the first server */
	bool other_model; /* the user names one in place of the server's */
	json_t *section;  /* engine.api */
	json_t *names;	  /* its keys name the flags that were kept */
	json_t *notes;
};

/* Returns a setting as a new JSON array of items of engine.api.flags. */
static json_t *items_of(const struct api_setting *setting, const char *name)
{
	json_t *items = json_array();

	if (!setting->first && !setting->template)
		json_array_append_new(items, json_string(name));
	for (const struct api_item *item = setting->first; item;
	     item = item->next)
		json_array_append_new(
			items, item->text
				       ? json_sprintf("%s=%s", name, item->text)
				       : json_string(name));
	return items;
}

/*
 * Keeps a flag as the first command that has it gives it. Of a router for
 * another engine only a secret counts, as its other values would be misread.
 */
static void gather(struct gathering *all, const struct api_flag *flag,
		   const char *name)
{
	json_t *kept = NULL;

	for (const struct invocation *each = all->list; each;
	     each = each->next) {
		const struct api_setting *setting = find_setting(each, flag);
		bool counts = each->program->kind == PROGRAM_SERVER ||
			      flag->kind == API_SECRET ||
			      backend_of(each) == backend_of(all->server);

		if (!setting || !setting->is_on || !counts)
			continue;

		json_t *items = items_of(setting, name);

		if (!kept && setting->template)
			json_put(all->section, "chat_template",
				 json_string(setting->template));
		if (!kept)
			kept = json_incref(items);
		if (!json_equal(kept, items))
			json_add_once(
				all->notes,
				json_sprintf("the commands differ in %s, and "
					     "engine.api keeps the first",
					     name));
		json_decref(items);
	}
	if (kept && all->other_model && flag->pins_checkpoint) {
		json_append_printf(
			all->notes,
			"%s is not kept, as it was for another checkpoint",
			name);
	} else if (kept) {
		json_array_extend(json_at(all->section, "flags"), kept);
		json_put(all->names, name, json_true());
	}
	json_decref(kept);
}

void api_read_put(json_t *keys, const struct invocation *list,
		  const char *model, json_t *notes)
{
	const struct invocation *server = list;

	while (server && server->program->kind != PROGRAM_SERVER)
		server = server->next;
	if (!server)
		return;

	const char *served = server->knobs[KNOB_MODEL].text;
	enum backend backend = backend_of(server);
	struct gathering all = {
		.list = list,
		.server = server,
		.other_model = *model && strcmp(model, served) != 0,
		.section = json_pack("{ss s[]}", "backend",
				     backend_names[backend], "flags"),
		.names = json_object(),
		.notes = notes,
	};

	for (size_t i = 0; i < api_flag_count; i++) {
		const char *names = api_flags[i].names[backend];

		if (!names || !*names)
			continue;

		const char *name = api_spelling(names, list->arena);

		gather(&all, &api_flags[i], name);
		/* Clients that were given no other name use the model's. */
		if (i == API_MODEL_NAME && all.other_model &&
		    !json_object_get(all.names, name)) {
			json_append_printf(json_at(all.section, "flags"),
					   "%s=%s", name, served);
			json_put(all.names, name, json_true());
		}
	}
	if (json_object_size(all.names)) {
		json_put(keys, "engine.api", json_incref(all.section));
		json_append_printf(
			notes, "engine.api keeps what clients depend on: %s",
			json_join_keys(all.names, list->arena));
	}
	json_decref(all.section);
	json_decref(all.names);
}
