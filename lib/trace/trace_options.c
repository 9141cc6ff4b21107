#include "trace/trace_options.h"

#include "settings/document.h"
#include "trace/import/decimal.h"
#include "trace/import/formats.h"

/* Returns the last option that set this key, or NULL if none did. */
static const struct setting *find_setting(const struct settings *settings,
					  const char *key)
{
	for (size_t i = settings->count; i--;)
		if (strcmp(settings->items[i].option->key, key) == 0)
			return &settings->items[i];
	return NULL;
}

/* Parses "1024x768" into a width and a height. Returns NULL if malformed. */
static json_t *parse_size(const char *text)
{
	size_t width = strspn(text, "0123456789");
	const char *height = text + width + 1;

	if (!width || (text[width] != 'x' && text[width] != 'X') || !*height ||
	    height[strspn(height, "0123456789")])
		return NULL;
	return json_pack("{s:I, s:I}", "width", strtoll(text, NULL, 10),
			 "height", strtoll(height, NULL, 10));
}

static bool add_seconds(json_t *window, const char *text)
{
	return decimal_is_number(text) && !strchr(text, ',') &&
	       json_array_append_new(window, json_real(strtod(text, NULL))) ==
		       0;
}

/* Parses "600:1200", which may lack either end. Returns NULL if malformed. */
static json_t *parse_window(const char *text)
{
	char *from = xstrdup(text);
	char *until = strchr(from, ':');
	json_t *window = json_array();

	if (until)
		*until++ = '\0';
	if (!until || !add_seconds(window, *from ? from : "0") ||
	    (*until && !add_seconds(window, until))) {
		json_decref(window);
		window = NULL;
	}
	free(from);
	return window;
}

/* Applies --column FIELD=NAME. FIELD may be any name that CSV traces use. */
static bool apply_column(struct document *document,
			 const struct setting *setting, struct error *error)
{
	const char *option = setting->option->name;
	const char *equals = strchr(setting->value, '=');
	struct buffer text = { 0 };

	if (!equals)
		return error_key(error, option, "expected FIELD=NAME, got '%s'",
				 setting->value);
	buffer_add(&text, setting->value, (size_t)(equals - setting->value));

	int field = column_meaning_of(format_description_of(TRACE_CSV), NULL,
				      buffer_string(&text))
			    .field;
	bool ok = (field != UNSET && field < TRACE_FIELDS) ||
		  error_key(error, option, "'%s' is not a field", text.data);

	text.length = 0;
	if (ok) {
		buffer_printf(&text, TRACE_KEY_COLUMNS ".%s",
			      trace_column_fields[field].key);
		ok = document_put(document, text.data, json_string(equals + 1),
				  option, error);
	} else {
		for (size_t i = 0; i < TRACE_OUTPUT_IDS; i++)
			buffer_list_item(&text, trace_column_fields[i].key, i,
					 TRACE_OUTPUT_IDS);
		error_hint(error, "before the = comes %s",
			   buffer_string(&text));
	}
	buffer_release(&text);
	return ok;
}

/* Takes over the value, which is NULL if the option's text did not parse. */
static bool apply_parsed(struct document *document,
			 const struct setting *setting, json_t *value,
			 const char *expected, struct error *error)
{
	const struct option *option = setting->option;

	if (!value)
		return error_key(error, option->name, "expected %s, got '%s'",
				 expected, setting->value);
	return document_put(document, option->key, value, option->name, error);
}

/* Returns the conditions so far and this one, or NULL if it is not UTF-8. */
static json_t *add_condition(const struct document *document, const char *text)
{
	json_t *conditions = json_array();

	json_array_extend(conditions, json_at(document->root, TRACE_KEY_WHERE));
	if (json_array_append_new(conditions, json_string(text)) == 0)
		return conditions;
	json_decref(conditions);
	return NULL;
}

static bool apply(struct document *document, const struct setting *setting,
		  struct error *error)
{
	const char *key = setting->option->key;
	const char *text = setting->value;

	if (strcmp(key, TRACE_KEY_IMPORT) == 0)
		return apply_parsed(document, setting, json_pack("[s]", text),
				    "a path in UTF-8", error);
	if (strcmp(key, TRACE_KEY_IMAGE) == 0)
		return apply_parsed(document, setting, parse_size(text),
				    "a size such as 1024x768", error);
	if (strcmp(key, TRACE_KEY_WINDOW) == 0)
		return apply_parsed(document, setting, parse_window(text),
				    "seconds such as 600:1200", error);
	if (strcmp(key, TRACE_KEY_WHERE) == 0)
		return apply_parsed(document, setting,
				    add_condition(document, text),
				    "COLUMN=VALUE in UTF-8", error);
	if (strcmp(key, TRACE_KEY_COLUMNS) == 0)
		return apply_column(document, setting, error);
	return document_apply(document, setting, error);
}

/* The types of source and load follow from which options are there. */
static bool describe(struct document *document, const struct settings *settings,
		     struct error *error)
{
	const struct setting *seed = find_setting(settings, TRACE_KEY_SEED);
	bool recorded = find_setting(settings, TRACE_KEY_IMPORT);
	bool rated = find_setting(settings, TRACE_KEY_RATE);
	bool closed = find_setting(settings, TRACE_KEY_CONCURRENCY) ||
		      (!recorded && !rated);
	const char *open_type = recorded ? "trace_timestamps" : "poisson";

	if (rated && (closed || recorded))
		return error_set(error, "--rate does not go with %s",
				 closed ? "--concurrency" : "--import");
	if (!recorded && !find_setting(settings, TRACE_KEY_REQUESTS))
		return error_set(
			error,
			"these options need --requests N or --import FILE");
	json_put(document->root, "traffic",
		 json_pack("{s:{s:s}, s:{s:s}}", "source", "type",
			   recorded ? "trace" : "synthetic", "load", "type",
			   closed ? "concurrency" : open_type));
	for (size_t i = 0; i < settings->count; i++)
		if (!apply(document, &settings->items[i], error))
			return false;
	if (!seed || !rated)
		return true;
	/* --seed seeds the arrivals as well as the lengths. */
	return document_put(
		document, "traffic.load.seed",
		json_deep_copy(json_at(document->root, TRACE_KEY_SEED)),
		seed->option->name, error);
}

/* A hint about YAML keys is of no use on the command line. */
static bool blame_option(const struct document *document, struct error *error)
{
	error_hint(error, "aisim-trace --help shows which options go together");
	return document_locate(document, error);
}

bool trace_options_read(struct traffic *traffic,
			const struct settings *settings, bool stats,
			const struct field_context *context)
{
	struct error *error = context->error;
	struct document document;

	if (stats && !find_setting(settings, TRACE_KEY_IMPORT)) {
		error_set(error, "--stats needs --import FILE");
		return error_hint(error, "pipe other requests into aisim-trace "
					 "--import - --stats");
	}

	bool ok = document_read(&document, NULL, error) &&
		  describe(&document, settings, error) &&
		  (field_read(&traffic_field, json_at(document.root, "traffic"),
			      traffic, context) ||
		   blame_option(&document, error));

	document_release(&document);
	return ok;
}
