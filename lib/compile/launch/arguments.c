#include "compile/launch/arguments.h"

#include <ctype.h>
#include <string.h>

#include "io/input.h"
#include "io/yaml.h"

struct parser {
	struct invocation *invocation;
	struct arena *arena;
	struct error *error;
	const json_t *files;
	bool in_file;
};

/* With the engines' suffixes: k is 1000, and K is 1024. NAN if it is none. */
static double parse_number(const char *text)
{
	static const char suffixes[] = "kmgtKMGT";
	char *end;
	double number = strtod(text, &end);
	const char *suffix = *end && !end[1] ? strchr(suffixes, *end) : NULL;

	if (end == text || (*end && !suffix))
		return NAN;
	return suffix ? floor(number *
			      pow(isupper((unsigned char)*end) ? 1024 : 1000,
				  (double)((suffix - suffixes) % 4 + 1)))
		      : number;
}

static bool read_number(const struct flag *flag, const char *text,
			double *number, struct error *error)
{
	double min = flag->kind != FLAG_WHOLE;
	double max = flag->kind == FLAG_SIZE ? KV_TOKENS_MAX : INT32_MAX;

	*number = parse_number(text);
	if (flag->kind == FLAG_NUMBER)
		return *number >= 0 ||
		       error_set(error, "expected a number from 0, got '%s'",
				 text);
	if (flag->kind == FLAG_LIMIT &&
	    (*number == -1 || strcmp(text, flag->words) == 0)) {
		*number = UNSET;
		return true;
	}
	return (*number >= min && *number <= max &&
		*number == floor(*number)) ||
	       error_set(error,
			 "expected an integer from %.0f to %.0f, got '%s'", min,
			 max, text);
}

static bool read_knob(struct parser *parser, const struct flag *flag,
		      const char *text, struct knob_value *knob)
{
	int position;

	knob->text = text;
	switch (flag->kind) {
	case FLAG_SWITCH:
		position = words_find("false true", text);
		knob->number = position != flag->inverted;
		return position != UNSET ||
		       error_set(parser->error,
				 "expected true or false, got '%s'", text);
	case FLAG_CHOICE:
		position = words_find(flag->words, text);
		knob->number = position == UNSET ? (double)NAN : position;
		knob->objection =
			position != UNSET
				? NULL
				: arena_printf(parser->arena,
					       "'%s' is not modelled", text);
		return true;
	case FLAG_LIST:
		for (knob->number = 0; *text; text = words_next(text, " "))
			knob->number++;
		return true;
	case FLAG_REPEATED:
		knob->number++;
		return true;
	case FLAG_TEXT:
	case FLAG_FILE:
		return true;
	default:
		return read_number(flag, text, &knob->number, parser->error);
	}
}

static bool refuse_expansion(const char *text, struct error *error)
{
	error_set(error, "'%s' is for a shell to expand", text);
	return error_hint(
		error, "write its value, or put the command in double quotes");
}

static bool read_tree(struct parser *parser, const char *name,
		      const json_t *tree);

static bool read_yaml(struct parser *parser, const char *name, const char *text)
{
	json_t *tree = yaml_read(text, strlen(text), NULL, parser->error);
	bool ok = tree ? read_tree(parser, name, tree)
		       : error_under(parser->error, name);

	json_decref(tree);
	return ok;
}

static bool read_assignment(struct parser *parser, const char *text)
{
	size_t length = strcspn(text, "=");

	if (!text[length] || *text == '-')
		return error_option(parser->error, "--set",
				    "expected KEY=VALUE, got '%s'", text);
	return read_yaml(parser,
			 arena_printf(parser->arena, "%.*s", (int)length, text),
			 text + length + 1);
}

static bool read_value(struct parser *parser, const char *name,
		       struct word value)
{
	struct invocation *invocation = parser->invocation;
	const struct flag *flag = flag_find(invocation->program, name);
	struct knob_value *knob = &invocation->knobs[flag->knob];
	bool harmless = flag->verdict == UNSUPPORTED &&
			words_find(flag->words, value.text) != UNSET;
	bool overridden = parser->in_file && knob->given && !knob->from_file;
	bool counted = flag->kind == FLAG_LIST || flag->kind == FLAG_REPEATED;

	if (harmless || overridden) {
		invocation_mention(
			invocation,
			(struct mention){
				name, KNOB_NONE, IRRELEVANT,
				harmless ? "this value changes nothing"
					 : "the command line overrides it" });
		return true;
	}
	if (flag->verdict != MODELLED) {
		invocation_mention(invocation,
				   (struct mention){ name, KNOB_NONE,
						     flag->verdict,
						     flag->why });
		return true;
	}
	if (flag->kind == FLAG_ASSIGNMENT)
		return read_assignment(parser, value.text);
	invocation_mention(invocation, (struct mention){ name, flag->knob });
	knob->given = true;
	knob->from_file = parser->in_file;
	if (value.expands && !counted &&
	    !(flag->kind == FLAG_FILE &&
	      json_object_get(parser->files, value.text)))
		refuse_expansion(value.text, parser->error);
	else if (read_knob(parser, flag, value.text, knob))
		return true;
	return error_under(parser->error, name);
}

static const char *text_of(struct arena *arena, const json_t *value)
{
	struct buffer text = { 0 };
	size_t count = json_is_array(value) ? json_array_size(value) : 1;

	for (size_t i = 0; i < count; i++) {
		const json_t *item =
			json_is_array(value) ? json_array_get(value, i) : value;

		buffer_add(&text, " ", i > 0);
		if (json_is_string(item))
			buffer_puts(&text, json_string_value(item));
		else
			json_write(&text, item, JSON_LINE);
	}

	const char *copy = arena_string(arena, buffer_string(&text));

	buffer_release(&text);
	return copy;
}

static bool read_members(struct parser *parser, const char *prefix,
			 const json_t *tree)
{
	const char *key;
	json_t *value;

	json_object_foreach((json_t *)tree, key, value)
		if (!read_tree(parser,
			       arena_printf(parser->arena, "%s%s", prefix, key),
			       value))
			return false;
	return true;
}

static bool read_tree(struct parser *parser, const char *name,
		      const json_t *tree)
{
	const struct program *program = parser->invocation->program;

	if (json_is_object(tree) && flag_is_parent(program, name))
		return read_members(
			parser, arena_printf(parser->arena, "%s.", name), tree);
	if (!json_is_null(tree) ||
	    flag_find(program, name)->verdict != MODELLED)
		return read_value(
			parser, name,
			(struct word){ text_of(parser->arena, tree) });
	invocation_mention(parser->invocation,
			   (struct mention){ name, KNOB_NONE, IRRELEVANT,
					     "null is the default" });
	return true;
}

/* TensorRT-LLM's file has keys of its own. In the others', they are flags. */
static bool read_file(struct parser *parser, const char *path)
{
	bool has_keys = backend_of(parser->invocation) == BACKEND_TRTLLM;
	const json_t *written = json_object_get(parser->files, path);
	struct error *error = parser->error;
	struct buffer text = { 0 };
	json_t *tree = NULL;

	if (written)
		buffer_puts(&text, json_string_value(written));
	if (written || input_read_file(path, &text, error))
		tree = yaml_read(buffer_string(&text), text.length, NULL,
				 error);
	parser->in_file = true;

	bool ok = tree &&
		  (json_is_object(tree) || json_is_null(tree) ||
		   error_set(error, "expected a mapping, got %s",
			     json_show(tree).text)) &&
		  read_members(parser, has_keys ? "" : "--", tree);

	json_decref(tree);
	buffer_release(&text);
	return ok || error_at(error, path, error->line);
}

static bool is_flag(const struct word *word)
{
	return word->text && word->text[0] == '-' && word->text[1] &&
	       !isdigit((unsigned char)word->text[1]);
}

/* A word such as $MORE could be any number of flags. */
static bool is_value(const struct word *word, bool first)
{
	return word->text && !is_flag(word) &&
	       (first || !word->expands || !strchr("$`", *word->text));
}

static bool lacks_model(const struct invocation *invocation)
{
	return invocation->program->kind == PROGRAM_SERVER &&
	       !invocation->knobs[KNOB_MODEL].given;
}

/* The words that belong to a flag, as one. NULL text if there are none. */
static struct word take_words(struct parser *parser, const struct flag *flag,
			      const struct word **cursor)
{
	bool several = flag->kind == FLAG_LIST || flag->kind == FLAG_REPEATED ||
		       (flag->kind == FLAG_ANY &&
			!(parser->invocation->program->model_first &&
			  lacks_model(parser->invocation)));

	if (flag->kind == FLAG_SWITCH || !is_value(*cursor, true))
		return (struct word){ NULL };

	struct word value = *(*cursor)++;

	for (; several && is_value(*cursor, false); ++*cursor)
		value.text = arena_printf(parser->arena, "%s %s", value.text,
					  (*cursor)->text);
	return value;
}

static bool read_flag(struct parser *parser, const struct word **cursor)
{
	const struct program *program = parser->invocation->program;
	struct word word = *(*cursor)++;
	size_t length = strcspn(word.text, "=");
	const char *name =
		arena_printf(parser->arena, "%.*s", (int)length, word.text);
	const struct flag *flag = flag_find(program, name);

	if (flag == &unknown_flag && program->negates &&
	    strncmp(name, "--no-", 5) == 0) {
		if (!read_value(parser,
				arena_printf(parser->arena, "--%s", name + 5),
				(struct word){ "false" }))
			return false;
		parser->invocation->last_mention->name = name;
		return true;
	}

	struct word value =
		word.text[length]
			? (struct word){ word.text + length + 1, word.expands }
			: take_words(parser, flag, cursor);

	if (!value.text && flag->kind != FLAG_SWITCH && flag->kind != FLAG_ANY)
		return error_key(parser->error, name, "needs a value");
	if (!value.text)
		value.text = "true";
	if (*value.text == '{' && flag_is_parent(program, name))
		return read_yaml(parser, name, value.text);
	return read_value(parser, name, value);
}

static bool read_model(struct parser *parser, const struct word *word)
{
	if (word->expands)
		return refuse_expansion(word->text, parser->error);
	if (!lacks_model(parser->invocation))
		return error_set(parser->error, "unexpected argument '%s'",
				 word->text);
	knob_set_text(parser->invocation, KNOB_MODEL, word->text);
	return true;
}

bool launch_read_arguments(struct invocation *invocation,
			   const struct word *word, const json_t *files,
			   struct error *error)
{
	struct parser parser = { invocation, invocation->arena, error, files };

	while (word->text)
		if (is_flag(word) ? !read_flag(&parser, &word)
				  : !read_model(&parser, word++))
			return false;

	const char *path = knob_take_text(invocation, KNOB_FILE, NULL);

	if (path && !read_file(&parser, path))
		return false;
	if (!lacks_model(invocation))
		return true;
	error_set(error, "a server's command names no model");
	return error_hint(error, "put it before the other flags");
}

static size_t variable_length(const char *word)
{
	size_t length = 0;

	while (isalnum((unsigned char)word[length]) || word[length] == '_')
		length++;
	return word[length] == '=' ? length : 0;
}

bool launch_read_preamble(struct invocation *invocation,
			  const struct word *word, const struct word *end,
			  struct error *error)
{
	struct parser parser = { invocation, invocation->arena, error };
	bool wrapped = false;

	for (; word != end && word->text; word++) {
		size_t length = variable_length(word->text);

		/* A wrapper has settings too, such as docker's memlock=-1. */
		if (length &&
		    !(wrapped && islower((unsigned char)*word->text))) {
			if (!read_value(&parser,
					arena_printf(invocation->arena, "%.*s",
						     (int)length, word->text),
					(struct word){ word->text + length + 1,
						       word->expands }))
				return false;
		} else if (!wrapped && !names_include("python* -m export env",
						      word->text)) {
			invocation_mention(
				invocation,
				(struct mention){
					word->text, KNOB_NONE, IRRELEVANT,
					"it only starts the program" });
			wrapped = true;
		}
	}
	return true;
}
