#include "compile/from_launch/api_keep.h"

#include <string.h>

#include "compile/config/api_config.h"
#include "compile/from_launch/api_read.h"
#include "compile/launch/launcher.h"

/* The state of api_keep(). */
struct gathering {
	const struct invocation *list, *server; /* all, and the first server */
	bool other_model; /* the user names one in place of the server's */
	json_t *section;  /* engine.api */
	json_t *names;	  /* its keys name the flags that were kept */
	json_t *notes;
};

/* Returns a new item of engine.api.flags. The value may be NULL. */
static json_t *item_of(const char *name, const char *value)
{
	return value ? json_sprintf("%s=%s", name, value) : json_string(name);
}

/* Returns a setting as a new JSON array of items of engine.api.flags. */
static json_t *items_of(const struct api_setting *setting, const char *name)
{
	json_t *items = json_array();

	if (!setting->first && !setting->template)
		json_array_append_new(items, item_of(name, NULL));
	for (const struct api_item *item = setting->first; item;
	     item = item->next)
		json_array_append_new(items, item_of(name, item->text));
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
		const struct api_setting *setting =
			api_setting_find(each, flag);
		bool counts = each->program->kind == PROGRAM_SERVER ||
			      flag->kind == API_SECRET ||
			      invocation_backend(each) ==
				      invocation_backend(all->server);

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

/* Clients that were given no other name use the model's, so keep that. */
static void gather_model_name(struct gathering *all, const char *name)
{
	if (!all->other_model || json_object_get(all->names, name))
		return;

	struct word model = { .text = all->server->knobs[KNOB_MODEL].text };
	const char *value = api_copiable(&api_flags[API_MODEL_NAME], model);

	json_array_append_new(json_at(all->section, "flags"),
			      item_of(name, value));
	json_put(all->names, name, json_true());
}

static bool is_key_in_doubt(const struct invocation *list)
{
	bool in_doubt = false;

	for (const struct invocation *each = list; each; each = each->next) {
		const struct api_setting *key =
			api_setting_find(each, &api_flags[API_CLIENT_KEY]);

		if (key && key->is_on)
			return false;
		in_doubt = in_doubt || each->key_in_doubt;
	}
	return in_doubt;
}

void api_keep(json_t *keys, const struct invocation *list, const char *model,
	      json_t *notes)
{
	const struct invocation *server = list;

	while (server && server->program->kind != PROGRAM_SERVER)
		server = server->next;
	if (!server)
		return;

	const char *served = server->knobs[KNOB_MODEL].text;
	enum backend backend = invocation_backend(server);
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
		if (i == API_MODEL_NAME)
			gather_model_name(&all, name);
	}

	bool in_doubt = is_key_in_doubt(list);

	if (in_doubt) {
		json_put(all.section, "key_in_doubt", json_true());
		json_append_printf(notes, API_KEY_DOUBT);
	}
	if (json_object_size(all.names))
		json_append_printf(
			notes, "engine.api keeps what clients depend on: %s",
			json_join_keys(all.names, list->arena));
	if (in_doubt || json_object_size(all.names))
		json_put(keys, "engine.api", json_incref(all.section));
	json_decref(all.section);
	json_decref(all.names);
}
