#include "compile/config/api_config.h"

#include <string.h>

const struct field api_config_fields[] = {
	{ FIELD(CHOICE, api_config, backend), .choices = backend_names,
	  .required = true,
	  .help = "The engine whose flags these are. For another, they are "
		  "translated." },
	{ FIELD(LIST, api_config, flags), .max = API_ITEMS_MAX,
	  .item = &(const struct field){ .type = FIELD_STRING },
	  .size = sizeof(const char *),
	  .help = "Such as `--served-model-name=chat`, with an item for each "
		  "value. A switch has none, and nor has `--api-key`." },
	{ FIELD(STRING, api_config, chat_template),
	  .help = "The text of a Jinja chat template, in place of the "
		  "model's." },
	{ FIELD(BOOL, api_config, key_in_doubt), .omits_false = true,
	  .help = "The servers may ask for a key that their commands do not "
		  "show. Without `--api-key` among the flags, reports and "
		  "scripts then warn." },
	{ .key = NULL },
};

const struct api_flag *api_config_item(const struct api_config *api,
				       size_t index, const char **value)
{
	const char *item = api->flags.items[index];
	size_t length = strcspn(item, "=");

	*value = item[length] ? item + length + 1 : NULL;
	return api_flag_find((enum backend)api->backend, item, length);
}

/* An error shows no part of an item, which may be a secret. */
static bool check_item(const struct api_config *api, size_t index,
		       struct error *error)
{
	const char *value;
	const struct api_flag *flag = api_config_item(api, index, &value);

	if (strlen(api->flags.items[index]) > API_ITEM_BYTES_MAX)
		return error_limit(error, "a flag may have up to %d bytes",
				   API_ITEM_BYTES_MAX);
	if (!flag) {
		error_set(error, "not one of %s's flags for clients",
			  backend_traits((enum backend)api->backend)->title);
		return error_hint(error,
				  "write --NAME=VALUE as one item; "
				  "docs/reference/flags.md lists the names");
	}
	if (!value)
		return true;
	if (flag->kind == API_SECRET) {
		error_set(
			error,
			"a secret would be copied into every spec and report");
		return error_hint(
			error,
			"leave out its value; the commands take it from $%s",
			flag->variable);
	}
	if (flag->kind == API_SWITCH || flag->kind == API_MANUAL)
		return error_set(error, "this flag is kept without a value");
	return true;
}

bool api_config_check(void *section, const json_t *given, struct error *error)
{
	const struct api_config *api = section;

	(void)given;
	if (api->chat_template &&
	    strlen(api->chat_template) > API_TEMPLATE_BYTES_MAX) {
		error_limit(error, "a template may have up to %d bytes",
			    API_TEMPLATE_BYTES_MAX);
		error_hint(error, "name its file among the flags");
		return error_under(error, "chat_template");
	}
	for (size_t i = 0; i < api->flags.count; i++) {
		if (check_item(api, i, error))
			continue;
		error_under_index(error, i);
		return error_under(error, "flags");
	}
	return true;
}
