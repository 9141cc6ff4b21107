#include "compile/launch/parse.h"

#include <string.h>

#include "compile/launch/arguments.h"
#include "compile/launch/launcher.h"

/* Where a command names a known program. */
struct found_program {
	const struct program *program; /* NULL if it names none */
	const struct word *first;
	size_t words; /* in the program's name */
};

/*
 * Returns how many words spell one name of a program, or 0 if they do not. The
 * first word may have a folder before it.
 */
static size_t name_words(const struct word *words, const char *name)
{
	for (size_t count = 0; words[count].text;
	     name = words_next(name, " ")) {
		const char *slash = count ? NULL : strrchr(words->text, '/');
		const char *text = slash ? slash + 1 : words[count].text;
		size_t length = strcspn(name, " |");

		if (length != strlen(text) || strncmp(text, name, length) != 0)
			break;
		count++;
		if (name[length] != ' ')
			return count;
	}
	return 0;
}

/* Makes a program the one found, if a longer name of it starts at the word. */
static void try_program(struct found_program *found,
			const struct program *program)
{
	for (const char *name = program->name; *name;
	     name = words_next(name, "|")) {
		size_t words = name_words(found->first, name);

		if (words > found->words) {
			found->program = program;
			found->words = words;
		}
	}
}

/* Finds the program with the longest name that starts at this word. */
static struct found_program program_at(const struct word *word)
{
	struct found_program found = { .first = word };

	for (const struct program *const *each = launcher_programs(); *each;
	     each++)
		try_program(&found, *each);
	return found;
}

/* Returns whether a word names an image, from any registry and with any tag. */
static bool is_image(const char *word, const char *image)
{
	const char *start = strstr(word, image);

	return start && (start == word || start[-1] == '/') &&
	       strcspn(start, ":@") == strlen(image);
}

/* Returns the server that a container image starts, or NULL. */
static const struct program *image_server(const char *word)
{
	for (enum backend backend = 0; backend < BACKENDS; backend++) {
		const struct launcher *launcher = launcher_of(backend);

		if (launcher->image && is_image(word, launcher->image))
			return launcher->server;
	}
	return NULL;
}

/* Finds, in a `docker run` or the like, an image that starts a server. */
static struct found_program find_image(const struct word *word)
{
	struct found_program found = { .words = 1 };
	bool runs = false;

	for (; word->text && !found.program; word++) {
		if (names_include("--entrypoint*", word->text))
			break;
		found.first = word;
		if (runs)
			found.program = image_server(word->text);
		else
			runs = strcmp(word->text, "run") == 0;
	}
	return found;
}

/* Finds the program that a command runs, behind any variables and wrappers. */
static struct found_program find_program(const struct word *words)
{
	/* These commands may mention a program, but do not run it. */
	if (names_include("echo printf pip pip3 which pgrep pkill",
			  words->text))
		return (struct found_program){ .program = NULL };
	for (const struct word *word = words; word->text; word++) {
		struct found_program found = program_at(word);

		if (found.program)
			return found;
	}
	return find_image(words);
}

static bool is_export(const struct simple_command *command)
{
	return strcmp(command->words->text, "export") == 0;
}

/*
 * Reads one command of a script. Returns NULL, with the error set, on failure.
 */
static struct invocation *read_command(const struct simple_command *script,
				       const struct simple_command *command,
				       struct found_program found,
				       const json_t *files,
				       const struct field_context *context)
{
	struct error *error = context->error;

	if (command->looped) {
		error_set(error, "a loop runs '%s', and loops are not followed",
			  found.first->text);
		error_hint(error, "give the command once for each replica");
		return NULL;
	}

	struct invocation *invocation =
		arena_alloc(context->arena, sizeof(*invocation));

	invocation->program = found.program;
	invocation->arena = context->arena;
	for (; script != command; script = script->next)
		if (is_export(script) &&
		    !arguments_read_prefix(invocation, script->words, NULL,
					   error))
			return NULL;
	if (!arguments_read_prefix(invocation, command->words, found.first,
				   error) ||
	    !arguments_read(invocation, found.first + found.words, files,
			    error))
		return NULL;
	return invocation;
}

/*
 * Returns whether a first word may name a program. An assignment does not, nor
 * does what is left of a `case` pattern or of an array.
 */
static bool is_name(const char *word)
{
	return word[strspn(word, "0123456789*$!")] && !strchr(word, '=');
}

static void note_other_commands(const struct simple_command *command,
				const struct field_context *context)
{
	json_t *names = json_object();

	for (; command; command = command->next)
		if (!is_export(command) && is_name(command->words->text) &&
		    !find_program(command->words).program)
			json_put(names, command->words->text, json_true());
	if (json_object_size(names) > 0)
		json_append_printf(context->notes,
				   "these commands were passed over: %s",
				   json_join_keys(names, context->arena));
	json_decref(names);
}

bool parse_commands(struct invocation **list,
		    const struct simple_command *commands, const json_t *files,
		    const struct field_context *context)
{
	while (*list)
		list = &(*list)->next;

	struct invocation **tail = list;

	for (const struct simple_command *command = commands; command;
	     command = command->next) {
		struct found_program found = find_program(command->words);

		if (!found.program)
			continue;
		*tail = read_command(commands, command, found, files, context);
		if (!*tail)
			return false;
		tail = &(*tail)->next;
	}
	if (!*list) {
		error_set(context->error,
			  "found no server, router or benchmark client");
		return error_hint(context->error,
				  "start with vllm serve, python -m "
				  "sglang.launch_server or trtllm-serve");
	}
	note_other_commands(commands, context);
	return true;
}
