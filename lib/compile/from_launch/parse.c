#include "compile/from_launch/parse.h"

#include "base/number.h"
#include "base/text.h"
#include "compile/from_launch/api_read.h"
#include "compile/from_launch/deployment.h"
#include "compile/from_launch/passed_over.h"
#include "compile/from_launch/program_names.h"
#include "compile/from_launch/sighting.h"
#include "compile/manifest/manifest.h"
#include "compile/manifest/runner.h"
#include "compile/manifest/variables_file.h"
#include "compile/shell/builtins.h"
#include "compile/shell/shell.h"

enum {
	PROGRAMS_MAX = 8192, /* that one text starts */
	DEPTH_MAX = 16	     /* of scripts and containers inside each other */
};

/* What the search of one text has found so far. */
struct search {
	const struct field_context *context;
	const char *file, *folder;
	struct invocation **tail; /* where the next invocation goes */
	json_t *autoscalers;	  /* see struct manifest_request */
	size_t found, servers;	  /* all programs, and the servers among them */
	struct passed_over passed;

	/* The branch (see shell.h) that the last server was in, or 0. */
	size_t server_branch;
	bool started_ray;
};

/* What a command inherits from the scripts and containers that it is in. */
struct place {
	struct search *search;
	struct container container; /* its scope is the command's */
	json_t *files;
	bool looped;
	bool stopped_server; /* a command such as kill came after a server */
	size_t branch;
	int depth;
};

static bool search_command(struct place place, const struct word *words,
			   struct word input);
static bool search_text(struct place place, struct word text);

static bool refuse(const struct place *place, const char *message,
		   const char *hint)
{
	struct error *error = place->search->context->error;

	error_set(error, "%s", message);
	error->line = place->container.line;
	return error_hint(error, "%s", hint);
}

/* Adds to the files the one at this path, if it is mounted from the host. */
static void fetch_mounted(const struct place *place, const char *path)
{
	struct arena *arena = place->container.scope.arena;

	for (const struct word *mount = place->container.mounts;
	     mount && mount->text && scope_spend(&place->container.scope, 256);
	     mount++) {
		const char *to = words_next(mount->text, ":");
		size_t length = strcspn(to, ":");
		struct buffer text = { 0 };

		if (length && to[length - 1] == '/')
			length--;
		if (!length || strncmp(path, to, length) != 0 ||
		    !strchr("/", path[length]))
			continue;

		const char *source = arena_printf(
			arena, "%.*s%s", (int)strcspn(mount->text, ":"),
			mount->text, path + length);
		json_t *written = json_object_get(place->files, source);

		if (written)
			json_put(place->files, path, json_incref(written));
		else if (named_file_read(source, &text))
			json_put(place->files, path, json_take_text(&text));
		buffer_release(&text);
	}
}

static bool add_program(struct place *place, struct sighting sighting)
{
	struct search *search = place->search;
	bool is_server = sighting.program->kind == PROGRAM_SERVER;

	if (search->found == PROGRAMS_MAX)
		return refuse(place,
			      arena_printf(search->context->arena,
					   "over %d programs are started",
					   PROGRAMS_MAX),
			      "give a server once, with --replicas");
	if (place->looped)
		return refuse(
			place,
			"a loop runs this program, and such loops are not "
			"followed",
			"give the command once; a `for` over known values that "
			"starts each server with & is read as replicas");
	if (is_server && place->branch && search->server_branch &&
	    place->branch != search->server_branch)
		return refuse(place,
			      "which server starts depends on a condition that "
			      "cannot be known",
			      "set the variable that it tests earlier in the "
			      "text, or keep one branch");
	if (is_server && place->stopped_server)
		return refuse(place,
			      "this server starts after an earlier one is "
			      "stopped, so they are not one deployment",
			      "predict each of the runs apart");
	for (const struct word *word = sighting.arguments; word->text; word++)
		if (ends_with(word->text, ".yaml") ||
		    ends_with(word->text, ".yml") ||
		    ends_with(word->text, ".json") ||
		    ends_with(word->text, ".jinja"))
			fetch_mounted(place,
				      *word->text == '-'
					      ? words_next(word->text, "=")
					      : word->text);
	sighting.scope = &place->container.scope;
	sighting.container = &place->container;
	sighting.files = place->files;
	sighting.on_ray = search->started_ray;
	sighting.file = search->file;
	sighting.line = place->container.line;
	*search->tail = sighting_read(&sighting, search->context);
	if (!*search->tail)
		return false;
	search->tail = &(*search->tail)->next;
	search->found++;
	if (is_server) {
		search->server_branch = place->branch;
		search->servers++;
	}
	return true;
}

/* Makes the place that of a container's command. What it leaves open stays. */
static void enter(struct place *place, const struct container *inner)
{
	struct container outer = place->container;
	struct container *now = &place->container;

	*now = *inner;
	if (!now->image)
		now->image = outer.image;
	if (!now->line)
		now->line = outer.line;
	if (!now->mounts || !now->mounts->text)
		now->mounts = outer.mounts;
	if (!now->replicas.text) {
		now->replicas = outer.replicas;
		now->numbered = outer.numbered;
	}
	if (!now->gpus)
		now->gpus = outer.gpus;
	if (now->cpus == 0)
		now->cpus = outer.cpus;
	if (!now->pod.owner && !now->pod.gpu)
		now->pod = outer.pod;
}

static bool search_container(struct place place,
			     const struct container *container)
{
	static const struct word none[] = { { .text = NULL } };
	const struct word *arguments =
		container->arguments ? container->arguments : none;
	const struct word *unused;
	struct sighting entry_point = { .start = arguments,
					.name = arguments,
					.arguments = arguments };
	struct words words = { 0 };

	enter(&place, container);
	if (!container->command && container->image &&
	    !program_named(arguments, &unused))
		entry_point.program = program_of_image(container->image);
	if (entry_point.program)
		return add_program(&place, entry_point);
	words_extend(&words, container->command);
	words_extend(&words, arguments);
	scope_spend(&container->scope, words.count * sizeof(*arguments));
	return search_command(place,
			      words_finish(&words, container->scope.arena),
			      (struct word){ .text = NULL });
}

/* Takes one container of a manifest. The state is the manifest's place. */
static bool visit_container(const struct container *container, void *state)
{
	struct place place = *(struct place *)state;
	struct search *search = place.search;
	const char *name = container->name ? container->name : "";
	size_t found = search->found;

	if (word_integer(container->replicas, 1) == 0) {
		json_append_printf(search->context->notes,
				   "'%s' was passed over, as it has 0 replicas",
				   name);
		return true;
	}
	place.files = json_copy(place.files);
	json_object_update(place.files, (json_t *)container->files);

	bool ok = search_container(place, container);

	json_decref(place.files);
	if (!ok || search->found > found)
		return ok;
	passed_over_container(&search->passed, container);
	return true;
}

/* Follows a script with these words as $1, $2 and so on. */
static bool search_inner_script(struct place place, struct word script,
				const struct word *parameters)
{
	struct scope *scope = &place.container.scope;

	/* In a plain word, a script's lines are not those of the file. */
	script.line = 0;
	scope_set_list(scope, PARAMETERS, parameters);
	return search_text(place, script);
}

/* Returns the text of a script that the deployment itself holds, or NULL. */
static const char *script_at(const struct place *place, const char *path)
{
	if (ends_with(path, ".sh"))
		fetch_mounted(place, path);

	const char *text =
		json_string_value(json_object_get(place->files, path));

	return text ? arena_string(place->container.scope.arena, text) : NULL;
}

/* Reads what follows `sh`: options, then a script and its parameters. */
static bool search_shell(struct place place, const struct word *word,
			 struct word input)
{
	bool is_inline = false;

	for (; word->text && *word->text == '-' && !strpbrk(word->text, " \n");
	     word++) {
		if (word->text[1] == '-')
			continue;
		is_inline = is_inline || strchr(word->text, 'c');
		if (ends_with(word->text, "o") && word[1].text)
			word++;
	}
	if (!word->text)
		return !input.text || search_text(place, input);

	struct word script = *word++;

	if (script.line)
		place.container.line = script.line;
	if (!is_inline) {
		const char *path = script.text;

		script = (struct word){ .text = script_at(&place, path) };
		if (!script.text)
			json_put(place.search->passed.commands, path,
				 json_true());
		return !script.text || search_inner_script(place, script, word);
	}
	if (word->text && !strstr(script.text, "$@") &&
	    !strstr(script.text, "${@") &&
	    (*word->text == '-' ||
	     program_named(word - 1, &(const struct word *){ NULL })) &&
	    strcmp(word->text, "--") != 0)
		return refuse(&place,
			      "sh -c runs only its first argument, so the "
			      "server would not get the others",
			      "put the whole command in one item, or take sh "
			      "-c away");
	return search_inner_script(place, script, word->text ? word + 1 : word);
}

/* Joins words into a script, as eval and ssh do. */
static struct word join_words(const struct word *word, struct arena *arena)
{
	struct buffer text = { 0 };

	for (; word->text; word++)
		buffer_printf(&text, "%s ", word->text);

	struct word script = { .text = arena_string(arena,
						    buffer_string(&text)) };

	buffer_release(&text);
	return script;
}

/* Gives a script or a container the assignments that stand before it. */
static struct place with_variables(struct place place, const struct word *word,
				   const struct word *end)
{
	for (; word < end; word++)
		scope_export_assignment(&place.container.scope, *word);
	return place;
}

/*
 * Returns the script that a word of a command holds, as the last word of ssh
 * does, or NULL if it holds none.
 */
static const char *script_in(const struct word *word, const struct word *name)
{
	if (word == name)
		return NULL;
	if (strcmp(name->text, "sbatch") == 0) {
		if (starts_with(word->text, "--wrap="))
			return words_next(word->text, "=");
		return strcmp(word[-1].text, "--wrap") == 0 ? word->text : NULL;
	}
	if (!word_among(name->text, "ssh tmux su"))
		return NULL;
	/* tmux send-keys ends with the key that enters the line. */
	if (!word[1].text || word_among(word[1].text, "C-m Enter ENTER"))
		return word->text;
	return NULL;
}

/* Finds what a command runs, behind any variables and wrappers. */
static bool search_command(struct place place, const struct word *words,
			   struct word input)
{
	const struct word *name = words;
	json_t *notes = place.search->context->notes;

	while (name->text && is_assignment(name->text))
		name++;
	if (!name->text)
		return true;
	if (place.depth++ >= DEPTH_MAX)
		return refuse(&place,
			      arena_printf(place.search->context->arena,
					   "scripts and containers are nested "
					   "over %d deep",
					   DEPTH_MAX),
			      "look for a script that runs itself");
	if (names_include(
		    "apiVersion:* kind:* spec:* services:* servingEngineSpec:*",
		    name->text))
		return refuse(&place,
			      "this is YAML, but the text starts as a script",
			      "remove what stands before the YAML");
	if (input.text && word_among(name->text, "kubectl oc sbatch ssh"))
		return search_text(place, input);
	if (strcmp(name->text, "eval") == 0)
		return search_text(
			place,
			join_words(name + 1, place.container.scope.arena));

	/* These commands may mention a program, but do not run it. */
	bool only_mentions =
		word_among(name->text, "echo printf pip pip3 which pgrep pkill "
				       "grep cat chmod apt-get");

	for (const struct word *word = name; word->text && !only_mentions;
	     word++) {
		struct sighting sighting = { .start = words, .name = word };
		const char *slash = strrchr(word->text, '/');
		const char *script = script_in(word, name);
		struct container container;

		if (names_include("ray --ray*", slash ? slash + 1 : word->text))
			place.search->started_ray = true;
		sighting.program = program_named(word, &sighting.arguments);
		if (sighting.program)
			return add_program(&place, sighting);
		if (word_among(slash ? slash + 1 : word->text,
			       "sh bash dash zsh ash"))
			return search_shell(with_variables(place, words, word),
					    word + 1, input);
		if (word == name && script_at(&place, word->text))
			return search_shell(with_variables(place, words, word),
					    word, input);
		if (script)
			return search_text(place,
					   (struct word){ .text = script });
		if (!runner_is(word))
			continue;
		place = with_variables(place, words, word);
		runner_read(&container, word, &place.container.scope, notes);
		return search_container(place, &container);
	}
	if (!only_mentions)
		passed_over_check_client(&place.search->passed, name);
	passed_over_command(&place.search->passed, name);
	return true;
}

/*
 * Returns whether a command ends its script in the ordinary way. An exit with
 * an error guards against what the caller's environment will have put right.
 */
static bool ends_script(const struct word *words)
{
	if (strcmp(words->text, "exit") == 0)
		return !words[1].text || word_integer(words[1], 1) == 0;
	return strcmp(words->text, "exec") == 0 && words[1].text;
}

/* Returns whether a command ends processes. `kill -0` only looks for one. */
static bool stops_processes(const struct word *words)
{
	if (!words[1].text)
		return false;
	if (strcmp(words->text, "sudo") == 0)
		return stops_processes(words + 1);
	if (word_among(words->text, "docker podman"))
		return word_among(words[1].text, "stop kill");
	return word_among(words->text, "kill pkill killall") &&
	       strcmp(words[1].text, "-0") != 0;
}

static bool search_script(struct place place, struct word script)
{
	const struct field_context *context = place.search->context;
	struct simple_command *command;
	size_t found = place.search->found;
	size_t servers = place.search->servers;

	runner_read_job(&place.container.scope, script.text, context->notes);
	if (!shell_follow(&command, script, &place.container.scope, place.files,
			  context->error))
		return false;
	for (; command; command = command->next) {
		struct place inner = place;

		inner.container.scope = command->scope;
		inner.looped = place.looped || command->looped;
		if (command->branch)
			inner.branch = command->branch;
		if (command->words->line)
			inner.container.line = command->words->line;
		if (!search_command(inner, command->words, command->input))
			return false;
		if (place.search->servers > servers && command->is_certain &&
		    stops_processes(command->words))
			place.stopped_server = true;
		if (place.search->found == found ||
		    !ends_script(command->words))
			continue;
		if (command->is_certain)
			break;
		/* The rest of the script is then the other branch. */
		if (command->branch)
			place.branch = SIZE_MAX;
	}
	return true;
}

static bool search_text(struct place place, struct word text)
{
	const struct field_context *context = place.search->context;
	struct manifest_request request = {
		.text = text,
		.folder = place.search->folder,
		.scope = place.container.scope,
		.notes = context->notes,
		.error = context->error,
		.autoscalers = place.search->autoscalers,
		.visit = visit_container,
		.state = &place,
	};

	request.scope.newest = NULL;
	if (scope_check_work(&request.scope, context->error) &&
	    (manifest_recognize(text.text) ? manifest_read(&request)
					   : search_script(place, text)))
		return true;
	if (!context->error->file[0] && !context->error->line)
		context->error->line = place.container.line;
	return false;
}

/* A text may hold only an autoscaler, for the servers of another. */
static bool report(const struct search *search, const char *text)
{
	const struct field_context *context = search->context;

	passed_over_report(&search->passed, context->arena);
	if (search->found || (json_object_size(search->autoscalers) &&
			      !json_object_size(search->passed.containers)))
		return true;
	return passed_over_refuse(&search->passed, text, context->arena,
				  context->error);
}

bool parse_text(struct invocation **list, json_t *autoscalers, const char *text,
		const char *path, const struct field_context *context)
{
	const char *slash = path ? strrchr(path, '/') : NULL;

	while (*list)
		list = &(*list)->next;

	struct search search = {
		.context = context,
		.file = path ? path : LAUNCH_OPTION,
		.folder = slash ? text_slice(context->arena, path,
					     (size_t)(slash + 1 - path))
				: "",
		.tail = list,
		.autoscalers = json_object(),
		.passed = passed_over_new(context->notes),
	};
	struct place place = {
		.search = &search,
		.container = { .scope = scope_new(context->arena) },
		.files = json_object(),
	};
	/* One command on the command line needs no line number. */
	struct word whole = { .text = text,
			      .line = path || strchr(text, '\n') ? 1 : 0 };
	bool ok = search_text(place, whole) && report(&search, text);

	api_read_text(*list, text);
	json_object_update_new(autoscalers, search.autoscalers);
	json_decref(place.files);
	passed_over_release(&search.passed);
	return ok ||
	       error_at(context->error, search.file, context->error->line);
}
