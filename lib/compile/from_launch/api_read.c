#include "compile/from_launch/api_read.h"

#include <ctype.h>
#include <strings.h>

#include "base/number.h"
#include "base/text.h"
#include "compile/config/api_config.h"
#include "compile/from_launch/flag_value.h"
#include "compile/launch/launcher.h"

/* One appearance of an API flag. */
struct api_use {
	const struct api_flag *flag;
	const char *member; /* what follows the dot of --flag.member, or NULL */
	bool negated;	    /* it was written --no-flag */
	bool of_dynamo;
	const json_t *files;
};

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
		use.flag = api_flag_find(invocation_backend(invocation), name,
					 length);
	if (!use.flag && starts_with(name, "--") &&
	    flag_find(program, name) == &unknown_flag)
		use.flag = find_shortened(invocation_backend(invocation), name);
	if (name[length])
		use.member = name + length + 1;
	return use;
}

struct api_setting *api_setting_find(const struct invocation *invocation,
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
	struct api_setting *setting = api_setting_find(invocation, flag);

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

/* Returns whether JSON text has a word that credentials go by. */
static bool has_credentials(const char *text)
{
	static const char *const marks[] = {
		"_key\"",   "apikey",	     "secret",
		"password", "authorization", "\"token\"",
		"hf_token", "auth_token",    "access_token",
	};

	for (; *text; text++)
		for (size_t i = 0; i < COUNT_OF(marks); i++)
			if (strncasecmp(text, marks[i], strlen(marks[i])) == 0)
				return true;
	return false;
}

const char *api_copiable(const struct api_flag *flag, struct word value)
{
	enum {
		NAME_ROOM = 64
	};

	if (flag->kind == API_SECRET || value.expands ||
	    !is_short_text(value.text, API_ITEM_BYTES_MAX - NAME_ROOM) ||
	    (flag->kind == API_JSON && has_credentials(value.text)))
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
		item->text = api_copiable(setting->flag,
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
		const char *text = api_copiable(flag, values[i]);

		if (text && use->of_dynamo)
			text = api_translate_dynamo(
				flag, text, invocation_backend(invocation),
				arena);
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
		    !api_setting_find(invocation, use.flag))
			read_option(invocation, &use, value);
	}
}

/* Returns the variable from which an engine takes its key, or "" for none. */
static const char *key_variable(const struct invocation *server)
{
	const char *names =
		api_flags[API_CLIENT_KEY].names[invocation_backend(server)];

	return names ? words_next(names, " ") : "";
}

void api_read_scope(struct invocation *invocation, const struct scope *scope)
{
	if (invocation->program->kind != PROGRAM_SERVER)
		return;

	const char *variable = key_variable(invocation);
	struct word key = scope_unknown(scope, variable);

	if (!*variable)
		return;
	if (scope_inherits(scope, variable))
		api_read_flag(invocation, variable, &key, 1, NULL);
	invocation->key_in_doubt = scope_has_unseen(scope);
}

/* Returns whether a text names an engine's key, other than in a comment. */
static bool speaks_of_key(const char *text, enum backend backend)
{
	for (const char *at = text; *at;) {
		size_t length = 0;

		if (*at == '#' &&
		    (at == text || isspace((unsigned char)at[-1]))) {
			at = words_next(at, "\n");
			continue;
		}
		while (isalnum((unsigned char)at[length]) ||
		       at[length] == '-' || at[length] == '_')
			length++;
		if (api_flag_is(&api_flags[API_CLIENT_KEY], backend, at,
				length))
			return true;
		at += length ? length : 1;
	}
	return false;
}

void api_read_text(struct invocation *list, const char *text)
{
	bool spoken[BACKENDS];

	for (enum backend backend = 0; backend < BACKENDS; backend++)
		spoken[backend] = speaks_of_key(text, backend);
	for (struct invocation *each = list; each; each = each->next)
		if (each->program->kind == PROGRAM_SERVER &&
		    spoken[invocation_backend(each)])
			each->key_in_doubt = true;
}
