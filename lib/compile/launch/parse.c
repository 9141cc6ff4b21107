#include "compile/launch/parse.h"

#include <string.h>

#include "compile/launch/arguments.h"

struct parser {
	struct invocation *invocation; /* of the last command */
	struct arena *arena;
	struct error *error;
	json_t *files;
};

/* From any registry, with any tag or digest. */
static bool is_vllm_image(const char *word)
{
	static const char name[] = "vllm/vllm-openai";
	const char *start = strstr(word, name);

	return start && (start == word || start[-1] == '/') &&
	       strcspn(start, ":@") == strlen(name);
}

/* In a `docker run` or the like, the image that starts vLLM; or NULL. */
static const struct word *find_vllm_image(const struct word *word)
{
	for (bool runs = false; word->text; word++) {
		if (names_include("--entrypoint*", word->text))
			break;
		if (runs && is_vllm_image(word->text))
			return word;
		runs |= strcmp(word->text, "run") == 0;
	}
	return NULL;
}

/* The word that names a command's program, and how many do; NULL if none. */
static const struct word *locate_program(const struct word *words,
					 const struct program **program,
					 size_t *count)
{
	for (const struct word *word = words; word->text; word++) {
		*program = program_find(word, count);
		if (*program)
			return word;
	}
	*program = &launch_servers[BACKEND_VLLM];
	*count = 1;
	return find_vllm_image(words);
}

static bool is_export(const struct simple_command *command)
{
	return strcmp(command->words->text, "export") == 0;
}

/* Sets parser->invocation, to NULL if the command runs no known program. */
static bool read_command(struct parser *parser,
			 const struct simple_command *script,
			 const struct simple_command *command)
{
	const struct program *program;
	size_t count;
	const struct word *word =
		locate_program(command->words, &program, &count);

	parser->invocation = NULL;
	if (!word || names_include("echo printf pip pip3 which pgrep pkill",
				   command->words->text))
		return true;
	if (command->looped) {
		error_set(parser->error,
			  "a loop runs '%s', and loops are not followed",
			  word->text);
		return error_hint(parser->error,
				  "give the command once for each replica");
	}
	parser->invocation =
		arena_alloc(parser->arena, sizeof(*parser->invocation));
	parser->invocation->program = program;
	parser->invocation->arena = parser->arena;
	for (; script != command; script = script->next)
		if (is_export(script) &&
		    !launch_read_preamble(parser->invocation, script->words,
					  NULL, parser->error))
			return false;
	return launch_read_preamble(parser->invocation, command->words, word,
				    parser->error) &&
	       launch_read_arguments(parser->invocation, word + count,
				     parser->files, parser->error);
}

/* Not an assignment, nor what a pattern or an array leaves. */
static bool is_name(const char *word)
{
	return word[strspn(word, "0123456789*$!")] && !strchr(word, '=');
}

static bool read_script(struct parser *parser,
			const struct simple_command *script,
			struct invocation **tail, json_t *others)
{
	for (const struct simple_command *command = script; command;
	     command = command->next) {
		const char *first = command->words->text;

		if (!read_command(parser, script, command))
			return false;
		if (parser->invocation) {
			*tail = parser->invocation;
			tail = &parser->invocation->next;
		} else if (!is_export(command) && is_name(first)) {
			json_put(others, first, json_true());
		}
	}
	return true;
}

bool launch_parse(struct invocation **list, const char *text,
		  const struct field_context *context)
{
	struct error *error = context->error;
	json_t *checked = json_string(text);

	if (!checked)
		return error_set(error, "the command is not valid UTF-8");
	json_decref(checked);
	while (*list)
		list = &(*list)->next;

	struct parser parser = { NULL, context->arena, error, json_object() };
	struct simple_command *script;
	json_t *others = json_object();
	bool ok =
		shell_split(&script, text, parser.files, parser.arena, error) &&
		read_script(&parser, script, list, others);
	const char *skipped = json_join_keys(others, parser.arena);

	json_decref(others);
	json_decref(parser.files);
	if (ok && !*list) {
		error_set(error, "found no server, router or benchmark client");
		return error_hint(error,
				  "start with vllm serve, python -m "
				  "sglang.launch_server or trtllm-serve");
	}
	if (ok && *skipped)
		json_say(context->notes, "these commands were passed over: %s",
			 skipped);
	return ok;
}
