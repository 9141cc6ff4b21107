#include "compile/launch/api_write.h"

#include "base/text.h"
#include "compile/launch/launcher.h"
#include "io/shell_quote.h"

/* One flag on its way from engine.api to the commands. */
struct api_writer {
	const struct api_config *api;
	enum backend from, to;
	const struct invocation *server; /* one that is to get the flags */
	struct arena *arena;
	json_t *caveats;
	json_t *lost; /* its keys name the flags that are not written whole */
	bool parses_tools; /* a tool parser is written */

	const struct api_flag *flag;
	const char *name; /* as the engine `to` spells it */

	/* What engine.api gives it. A value that is not known is NULL. */
	const char *values[API_ITEMS_MAX];
	size_t count;
};

/* Adds a caveat about the flag. The text must hold no text of the user's. */
static void caveat(const struct api_writer *writer, const char *text)
{
	const char *names = writer->flag->names[writer->from];

	json_add_once(writer->caveats,
		      json_sprintf("%s %s", api_spelling(names, writer->arena),
				   text));
}

static void lose(const struct api_writer *writer, const char *text)
{
	json_put(writer->lost,
		 api_spelling(writer->flag->names[writer->from], writer->arena),
		 json_true());
	caveat(writer, text);
}

/* Tells the user that clients will miss something, and why. */
static void leave_out(const struct api_writer *writer, const char *why)
{
	const char *loss = "clients may depend on it";

	if (writer->flag == &api_flags[API_CLIENT_KEY])
		loss = "anyone who reaches the servers can use them";
	lose(writer,
	     arena_printf(writer->arena, "is left out, as %s; %s", why, loss));
}

static const char *about_engine(const struct api_writer *writer,
				const char *text)
{
	return arena_printf(writer->arena, "%s %s",
			    backend_traits(writer->to)->title, text);
}

/* Returns a flag with values as shell code. A lone value may start with a -. */
static const char *spell(const char *name, const char *const *values,
			 size_t count, struct arena *arena)
{
	struct buffer text = { 0 };

	if (count == 1 && *values[0] == '-') {
		shell_quote(&text,
			    arena_printf(arena, "%s=%s", name, values[0]));
	} else {
		buffer_puts(&text, name);
		for (size_t i = 0; i < count; i++)
			shell_quote(&text, values[i]);
	}

	const char *code = arena_string(arena, buffer_string(&text));

	buffer_release(&text);
	return code;
}

/* An encoder that is a program of its own has none of the server's flags. */
static void give_servers(struct plan *plan, const char *code)
{
	for (size_t i = 0; i < plan->set->count; i++)
		if (plan->servers[i].program == plan->launcher->server)
			invocation_add_flag(&plan->servers[i], code);
}

/* Sets a knob of every server, to a text or, if that is NULL, to true. */
static void set_on_servers(struct plan *plan, enum knob knob, const char *text)
{
	for (size_t i = 0; i < plan->set->count; i++) {
		if (text)
			knob_set_text(&plan->servers[i], knob, text);
		else
			knob_set(&plan->servers[i], knob, true);
	}
}

/* Returns a value for the new engine and release, or NULL with a caveat. */
static const char *value_for_engine(const struct api_writer *writer,
				    const char *value)
{
	const struct api_flag *flag = writer->flag;
	struct arena *arena = writer->arena;

	if (!value) {
		leave_out(writer,
			  "its value was not known or not safe to copy");
		return NULL;
	}
	if (writer->from != writer->to ||
	    invocation_refusal(
		    writer->server,
		    arena_printf(arena, "%s=%s", writer->name, value)))
		value = api_translate(flag, value, writer->from, writer->to,
				      arena);
	if (!value || (flag->refuses[writer->to] &&
		       strpbrk(value, flag->refuses[writer->to]))) {
		leave_out(writer,
			  about_engine(writer,
				       "has no known match for its value"));
		return NULL;
	}
	return value;
}

static bool looks_like_path(const char *text)
{
	return strspn(text, "./~") || ends_with(text, ".jinja") ||
	       ends_with(text, ".json");
}

static void keep_what_fits(struct api_writer *writer)
{
	if (writer->count <= 1 || !writer->flag->takes_one[writer->to])
		return;
	writer->count = 1;
	lose(writer,
	     arena_printf(writer->arena, "keeps only its first value, as %s",
			  about_engine(writer, "takes one")));
}

/* Leaves in the writer only the values that will be written. */
static void settle_values(struct api_writer *writer)
{
	const struct api_flag *flag = writer->flag;
	size_t kept = 0;

	for (size_t i = 0; i < writer->count; i++) {
		const char *value = value_for_engine(writer, writer->values[i]);

		if (!value)
			continue;
		if (flag->kind == API_TEXT || flag->kind == API_JSON)
			kept = 0;
		writer->values[kept++] = value;
		if (flag->names_code ||
		    (flag->names_file && looks_like_path(value)))
			caveat(writer, "names files of yours, which every "
				       "server must have");
	}
	writer->count = kept;
}

static void write_values(struct plan *plan, const struct api_writer *writer)
{
	enum knob knob = flag_find(plan->launcher->server, writer->name)->knob;

	if (knob != KNOB_NONE) {
		set_on_servers(plan, knob,
			       writer->count ? writer->values[0] : NULL);
	} else if (writer->flag->kind != API_REPEATED) {
		give_servers(plan, spell(writer->name, writer->values,
					 writer->count, plan->arena));
	} else {
		for (size_t i = 0; i < writer->count; i++)
			give_servers(plan,
				     spell(writer->name, &writer->values[i], 1,
					   plan->arena));
	}
}

/* Adds a variable to the plan's secrets. Returns the code for its value. */
static const char *add_secret(struct plan *plan,
			      const struct api_writer *writer, size_t index)
{
	const char *variable = writer->flag->variable;

	if (index > 0)
		variable = arena_printf(plan->arena, "%s_%zu", variable,
					index + 1);
	json_array_append_new(plan->secrets, json_string(variable));
	return arena_printf(plan->arena, "\"$%s\"", variable);
}

/*
 * The routers pass a client's key on to the servers, which check it. They need
 * the key only for their own questions.
 */
static void write_secret(struct plan *plan, const struct api_writer *writer)
{
	bool of_clients = writer->flag == &api_flags[API_CLIENT_KEY];
	const char *first = add_secret(plan, writer, 0);
	const char *one =
		arena_printf(plan->arena, "%s=%s", writer->name, first);
	const char *all =
		arena_printf(plan->arena, "%s %s", writer->name, first);

	for (size_t i = 1; i < writer->count; i++)
		all = arena_printf(plan->arena, "%s %s", all,
				   add_secret(plan, writer, i));
	if (of_clients) {
		invocation_add_flag(&plan->router, one);
		knob_set_code(&plan->client, KNOB_API_KEY, first);
	}
	if (writer->count > 1) {
		give_servers(plan, all);
	} else if (of_clients && knob_has_flag(plan->servers, KNOB_API_KEY)) {
		/* Unlike a flag, a variable is in no log or process list. */
		for (size_t i = 0; i < plan->set->count; i++)
			knob_set_code(&plan->servers[i], KNOB_API_KEY, first);
	} else {
		give_servers(plan, one);
	}
}

/* Returns whether the new release has the flag, and if not, says so. */
static bool is_accepted(const struct api_writer *writer)
{
	const char *why;

	if (!writer->name) {
		leave_out(writer, about_engine(writer, "has nothing like it"));
		return false;
	}
	if (writer->flag->kind == API_MANUAL)
		why = "it must be set up by hand";
	else
		why = invocation_refusal(writer->server, writer->name);
	if (why)
		leave_out(writer, why);
	return !why;
}

/* Makes the writer that of the flag at this place in api_flags. */
static void turn_to(struct api_writer *writer, size_t place)
{
	const char *names = api_flags[place].names[writer->to];

	writer->flag = &api_flags[place];
	writer->name = names ? api_spelling(names, writer->arena) : NULL;
	writer->count = 0;
	for (size_t i = 0; i < writer->api->flags.count; i++) {
		const char *value;

		if (api_config_item(writer->api, i, &value) == writer->flag)
			writer->values[writer->count++] = value;
	}
}

/*
 * Turns to the flag at a place in api_flags, and leaves in the writer what can
 * be written of it. Returns false if that is nothing. Places go in order.
 */
static bool settle(struct api_writer *writer, size_t place)
{
	turn_to(writer, place);
	if (place == API_CHAT_TEMPLATE && writer->api->chat_template)
		return false;
	/* The switch needs a parser, and another engine may have implied it. */
	if (place == API_AUTO_TOOLS &&
	    (!writer->parses_tools || writer->from != writer->to))
		writer->count = writer->parses_tools ? 1 : 0;
	if (!writer->count || !is_accepted(writer) || !*writer->name)
		return false;
	if (writer->flag->kind == API_SWITCH) {
		writer->count = 0;
		return true;
	}
	if (writer->flag->kind != API_SECRET)
		settle_values(writer);
	keep_what_fits(writer);
	if (place == API_TOOL_PARSER)
		writer->parses_tools = writer->count > 0;
	return writer->count > 0;
}

/* Returns a writer, whose `lost` the caller releases. */
static struct api_writer writer_for(const struct config *config,
				    const struct invocation *server,
				    json_t *caveats)
{
	return (struct api_writer){
		.api = config->engine.api,
		.from = (enum backend)config->engine.api->backend,
		.to = config_backend(config),
		.server = server,
		.arena = server->arena,
		.caveats = caveats,
		.lost = json_object(),
	};
}

static void say_key_doubt(json_t *sentences, struct api_writer *writer)
{
	turn_to(writer, API_CLIENT_KEY);
	if (writer->api->key_in_doubt && !writer->count)
		json_add_once(sentences, json_string(API_KEY_DOUBT));
}

void api_write(struct plan *plan)
{
	const struct config *config = plan->set->config;

	if (!config->engine.api)
		return;

	struct api_writer writer =
		writer_for(config, plan->servers, plan->caveats);

	plan->chat_template = writer.api->chat_template;
	say_key_doubt(plan->caveats, &writer);
	if (writer.from != writer.to)
		json_append_printf(plan->caveats,
				   "the flags for clients were translated from "
				   "%s's; engines' replies differ in details, "
				   "so try your clients first",
				   backend_traits(writer.from)->title);
	for (size_t place = 0; place < api_flag_count; place++) {
		bool is_written = settle(&writer, place);

		if (place == API_CHAT_TEMPLATE && plan->chat_template)
			give_servers(plan,
				     arena_printf(plan->arena,
						  "%s " PLAN_TEMPLATE_PATH,
						  writer.name));
		if (!is_written)
			continue;
		if (writer.flag->kind == API_SECRET)
			write_secret(plan, &writer);
		else
			write_values(plan, &writer);
		if (place == API_MODEL_NAME)
			invocation_add_flag(&plan->client,
					    spell("--served-model-name",
						  writer.values, 1,
						  plan->arena));
	}
	json_decref(writer.lost);
}

void api_warn(json_t *warnings, const struct role_set *set)
{
	const struct config *config = set->config;

	if (!config->engine.api)
		return;

	struct arena arena = { 0 };
	struct invocation server = {
		.program = launcher_of(config_backend(config))->server,
		.arena = &arena,
		.release = role_platform(set->roles).version,
	};
	struct api_writer writer = writer_for(config, &server, json_array());

	say_key_doubt(warnings, &writer);
	for (size_t place = 0; place < api_flag_count; place++)
		if (!settle(&writer, place) && place == API_CLIENT_KEY &&
		    writer.count)
			json_append_printf(
				warnings,
				"%s checks no API key, so anyone who "
				"reaches these servers can use them",
				backend_traits(writer.to)->title);
	if (writer.from != writer.to && json_object_size(writer.lost))
		json_append_printf(
			warnings,
			"on %s, clients lose all or part of %s's %s; --emit "
			"launch says why",
			backend_traits(writer.to)->title,
			backend_traits(writer.from)->title,
			json_join_keys(writer.lost, &arena));
	json_decref(writer.caveats);
	json_decref(writer.lost);
	arena_release(&arena);
}
