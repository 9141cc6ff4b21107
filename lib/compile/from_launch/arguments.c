#include "compile/from_launch/arguments.h"

#include <ctype.h>
#include <string.h>

#include "base/text.h"
#include "compile/from_launch/api_read.h"
#include "compile/from_launch/flag_value.h"
#include "io/input.h"
#include "io/yaml.h"

struct parser {
	struct invocation *invocation;
	struct arena *arena;
	struct error *error;
	const json_t *files; /* the texts of options files, by name */
	bool in_file;	     /* the options file is being read */
};

static bool refuse_expansion(const char *text, struct error *error)
{
	error_set(error,
		  "the value of '%s' cannot be known without running anything",
		  text);
	return error_hint(
		error,
		"write the value, or set the variable earlier in the text");
}

static bool read_tree(struct parser *parser, const char *name,
		      const json_t *tree);

static bool read_yaml(struct parser *parser, const char *name, const char *text)
{
	json_t *tree = yaml_read(text, strlen(text), NULL, parser->error);

	if (!tree)
		return error_under(parser->error, name);

	bool ok = read_tree(parser, name, tree);

	json_decref(tree);
	return ok;
}

/* Reads the KEY=YAML of TensorRT-LLM's --set. */
static bool read_assignment(struct parser *parser, const char *text)
{
	size_t length = strcspn(text, "=");

	if (!text[length] || *text == '-')
		return error_option(parser->error, "--set",
				    "expected KEY=VALUE, got '%s'", text);

	const char *key = text_slice(parser->arena, text, length);
	json_t *option = json_pack("{ss}", key, text + length + 1);

	api_read_options(parser->invocation, option, parser->files);
	json_decref(option);
	return read_yaml(parser, key, text + length + 1);
}

/* Records a flag that sets no knob. */
static void pass_over(struct parser *parser, const char *name,
		      enum flag_effect effect, const char *why)
{
	invocation_mention(
		parser->invocation,
		(struct mention){ .name = name, .effect = effect, .why = why });
}

/*
 * Returns whether a flag can be read though its value has an expansion. Lists
 * are only counted, and a here-document is found by its unexpanded name.
 */
static bool needs_no_expansion(const struct parser *parser,
			       const struct flag *flag, const char *text)
{
	if (flag->kind == FLAG_FILE)
		return json_object_get(parser->files, text) != NULL;
	return flag->may_be_unknown || flag->kind == FLAG_LIST ||
	       flag->kind == FLAG_REPEATED;
}

static bool read_modelled(struct parser *parser, const struct flag *flag,
			  const char *name, struct word value)
{
	struct knob_value *knob = &parser->invocation->knobs[flag->knob];

	invocation_mention(
		parser->invocation,
		(struct mention){ .name = name, .knob = flag->knob });
	knob->given = true;
	knob->from_file = parser->in_file;
	if (value.expands && !needs_no_expansion(parser, flag, value.text))
		return refuse_expansion(value.text, parser->error);
	if (flag->kind == FLAG_OBJECT && strchr(name, '.'))
		return flag_value_add_member(&knob->text, strchr(name, '.') + 1,
					     value.text, parser->arena,
					     parser->error);
	return flag_value_read(knob, flag, value.text, parser->arena,
			       parser->error);
}

static bool changes_nothing(const struct flag *flag, const char *text)
{
	int truth = flag_value_truth(text);

	if (truth != UNSET)
		text = truth ? "true" : "false";
	return flag->effect == UNSUPPORTED &&
	       words_find(flag->words, text) != UNSET;
}

/* Reads a value by a row of the table. The notes will call it `name`. */
static bool read_row(struct parser *parser, const struct flag *flag,
		     const char *name, struct word value)
{
	const struct knob_value *knob = &parser->invocation->knobs[flag->knob];

	if (changes_nothing(flag, value.text))
		pass_over(parser, name, IRRELEVANT,
			  "this value changes nothing");
	else if (parser->in_file && knob->given && !knob->from_file &&
		 !parser->invocation->program->file_wins)
		pass_over(parser, name, IRRELEVANT,
			  "the command line overrides it");
	else if (flag->effect != MODELLED)
		pass_over(parser, name, flag->effect, flag->why);
	else if (flag->kind == FLAG_ASSIGNMENT)
		return read_assignment(parser, value.text);
	else if (!read_modelled(parser, flag, name, value))
		return error_under(parser->error, name);
	return true;
}

/*
 * Returns the row of the switch that a name such as --no-X turns the other way,
 * or NULL if the name has a row of its own or is no such name.
 */
static const struct flag *negated_row(const struct parser *parser,
				      const char *name)
{
	static const char *const opposites[][2] = {
		{ "--no-*", "--" },
		{ "--disable-*", "--enable-" },
		{ "--enable-*", "--disable-" },
	};
	const struct program *program = parser->invocation->program;

	if (!program->negates || flag_find(program, name) != &unknown_flag)
		return NULL;
	for (size_t i = 0; i < COUNT_OF(opposites); i++) {
		if (!names_include(opposites[i][0], name))
			continue;

		const char *stem = name + strlen(opposites[i][0]) - 1;
		const struct flag *flag =
			flag_find(program, arena_printf(parser->arena, "%s%s",
							opposites[i][1], stem));

		if (flag->kind == FLAG_SWITCH || flag->kind == FLAG_ANY)
			return flag;
	}
	return NULL;
}

/* Reads one flag, variable or key with its value, wherever it was written. */
static bool read_value(struct parser *parser, const char *name,
		       struct word value)
{
	const struct flag *negated = negated_row(parser, name);
	int truth = flag_value_truth(value.text);

	if (!negated)
		return read_row(
			parser,
			flag_for_value(
				flag_find(parser->invocation->program, name),
				value.text),
			name, value);
	if (truth == 0) {
		pass_over(parser, name, IRRELEVANT,
			  "this value changes nothing");
		return true;
	}
	if (truth == 1)
		value.text = "false";
	return read_row(parser, negated, name, value);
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

static bool read_parts(struct parser *parser, const char *name,
		       const json_t *list)
{
	for (size_t i = 0; i < json_array_size(list); i++)
		if (!read_tree(parser, name, json_array_get(list, i)))
			return false;
	return true;
}

/* Reads a JSON value as one flag, or an object as a flag for each member. */
static bool read_tree(struct parser *parser, const char *name,
		      const json_t *tree)
{
	const struct program *program = parser->invocation->program;
	const struct flag *flag = flag_find(program, name);

	if (flag->kind == FLAG_PARTS && json_is_array(tree))
		return read_parts(parser, flag->words, tree);
	if (json_is_object(tree) && flag_is_parent(program, name))
		return read_members(
			parser, arena_printf(parser->arena, "%s.", name), tree);
	if (flag->kind == FLAG_JSON && !json_is_null(tree))
		return read_value(
			parser, name,
			(struct word){
				.text = json_in_arena(parser->arena, tree) });
	if (!json_is_null(tree) || flag->effect != MODELLED)
		return read_value(
			parser, name,
			(struct word){ .text = flag_value_of_json(parser->arena,
								  tree) });
	pass_over(parser, name, IRRELEVANT, "null is the default");
	return true;
}

/* Returns the options file's YAML as new JSON, or NULL with the error set. */
static json_t *load_file(struct parser *parser, const char *path)
{
	const json_t *written = json_object_get(parser->files, path);
	struct buffer text = { 0 };
	json_t *tree = NULL;

	if (written)
		buffer_puts(&text, json_string_value(written));
	if (written || input_read_file(path, &text, parser->error))
		tree = yaml_read(buffer_string(&text), text.length, NULL,
				 parser->error);
	buffer_release(&text);
	return tree;
}

/* Reads the options in a YAML mapping, which may be NULL, and releases it. */
static bool read_options(struct parser *parser, json_t *tree)
{
	/* Most programs' files hold their flags, without the dashes. */
	const char *prefix =
		parser->invocation->program->file_has_keys ? "" : "--";
	bool ok = false;

	parser->in_file = true;
	api_read_options(parser->invocation, tree, parser->files);
	if (json_is_object(tree) || json_is_null(tree))
		ok = read_members(parser, prefix, tree);
	else if (tree)
		error_set(parser->error, "expected a mapping, got %s",
			  json_show(tree).text);
	json_decref(tree);
	return ok;
}

/* Reads the options file, and then the keys that override it. */
static bool read_file(struct parser *parser)
{
	struct invocation *invocation = parser->invocation;
	struct error *error = parser->error;
	const char *path = knob_take_text(invocation, KNOB_FILE, NULL);
	const char *keys = knob_take_text(invocation, KNOB_OVERRIDES, NULL);

	if (path && !read_options(parser, load_file(parser, path)))
		return error_at(error, path, error->line);
	if (keys &&
	    !read_options(parser, yaml_read(keys, strlen(keys), NULL, error)))
		return error_under(error,
				   knob_name(invocation, KNOB_OVERRIDES));
	return true;
}

static bool is_flag(const struct word *word)
{
	return word->text && word->text[0] == '-' && word->text[1] &&
	       !isdigit((unsigned char)word->text[1]);
}

/*
 * Returns whether a word is a flag's value. After the first value, a word such
 * as $MORE is not taken for one, as it could be any number of flags.
 */
static bool is_value(const struct word *word, bool first)
{
	if (!word->text || is_flag(word))
		return false;
	return first || !word->expands || !strchr("$`", *word->text);
}

static bool lacks_model(const struct invocation *invocation)
{
	return invocation->program->kind == PROGRAM_SERVER &&
	       !knob_given(invocation, KNOB_MODEL);
}

static bool takes_several_words(const struct invocation *invocation,
				const struct flag *flag)
{
	/* An unchecked flag must not swallow a model that is yet to come. */
	if (flag->kind == FLAG_ANY)
		return !invocation->program->model_first ||
		       !lacks_model(invocation);
	return flag->kind == FLAG_LIST || flag->kind == FLAG_REPEATED;
}

/* A list's item that cannot be known counts as one, whatever spaces it has. */
static const char *item_text(const struct flag *flag, const struct word *word)
{
	return flag->kind == FLAG_LIST && word->expands ? "?" : word->text;
}

/*
 * Moves the cursor past a flag's values, and returns them joined by spaces. The
 * text is NULL if there are none.
 */
static struct word take_words(struct parser *parser, const struct flag *flag,
			      const struct word **cursor)
{
	bool several = takes_several_words(parser->invocation, flag);

	if (!is_value(*cursor, true) ||
	    (flag->kind == FLAG_SWITCH &&
	     flag_value_truth((*cursor)->text) == UNSET))
		return (struct word){ .text = NULL };

	struct word value = **cursor;
	struct buffer text = { 0 };

	buffer_puts(&text, item_text(flag, (*cursor)++));
	for (; several && is_value(*cursor, false); ++*cursor)
		buffer_printf(&text, " %s", item_text(flag, *cursor));
	value.text = arena_string(parser->arena, buffer_string(&text));
	buffer_release(&text);
	return value;
}

static bool read_flag(struct parser *parser, const struct word **cursor)
{
	static const struct flag negation = { .kind = FLAG_SWITCH };
	const struct program *program = parser->invocation->program;
	struct word word = *(*cursor)++;
	size_t length = strcspn(word.text, "=");
	const char *name =
		arena_printf(parser->arena, "%.*s", (int)length, word.text);
	const struct flag *flag = flag_find(program, name);
	struct word value = word;

	if (negated_row(parser, name))
		flag = &negation;
	if (word.text[length] == '=') {
		value.text += length + 1;
		api_read_flag(parser->invocation, name, &value, 1,
			      parser->files);
	} else {
		const struct word *first = *cursor;

		value = take_words(parser, flag, cursor);
		api_read_flag(parser->invocation, name, first,
			      (size_t)(*cursor - first), parser->files);
	}
	if (!value.text && flag->kind != FLAG_SWITCH && flag->kind != FLAG_ANY)
		return error_key(parser->error, name, "needs a value");
	if (!value.text)
		value.text = "true";

	char opening = value.text[strspn(value.text, " \t\n")];

	if ((opening == '{' && flag_is_parent(program, name)) ||
	    flag->kind == FLAG_PARTS)
		return read_yaml(parser, name, value.text);
	return read_value(parser, name, value);
}

/* Reads a word that belongs to no flag, which can only be a server's model. */
static bool read_model(struct parser *parser, const struct word *word)
{
	if (word->expands)
		return refuse_expansion(word->text, parser->error);
	if (starts_with(word->text, "\u2013") ||
	    starts_with(word->text, "\u2014")) {
		error_set(parser->error,
			  "'%.*s' starts with a typographic dash",
			  (int)strcspn(word->text, "="), word->text);
		return error_hint(parser->error, "type -- in its place");
	}
	if (!lacks_model(parser->invocation))
		return error_set(parser->error, "unexpected argument '%s'",
				 word->text);
	knob_set_text(parser->invocation, KNOB_MODEL, word->text);
	return true;
}

bool arguments_read(struct invocation *invocation, const struct word *word,
		    const json_t *files, struct error *error)
{
	struct parser parser = {
		.invocation = invocation,
		.arena = invocation->arena,
		.error = error,
		.files = files,
	};

	while (word->text) {
		bool ok;

		if (is_flag(word))
			ok = read_flag(&parser, &word);
		else
			ok = read_model(&parser, word++);
		if (!ok)
			return false;
	}
	if (!read_file(&parser))
		return false;
	if (!lacks_model(invocation))
		return true;
	error_set(error, "a server's command names no model");
	return error_hint(error, "put it before the other flags");
}

/* Returns the length of NAME in a word NAME=VALUE, or 0 for any other word. */
static size_t variable_length(const char *word)
{
	size_t length = 0;

	while (isalnum((unsigned char)word[length]) || word[length] == '_')
		length++;
	return word[length] == '=' ? length : 0;
}

bool arguments_read_prefix(struct invocation *invocation,
			   const struct word *word, const struct word *end,
			   struct error *error)
{
	struct parser parser = {
		.invocation = invocation,
		.arena = invocation->arena,
		.error = error,
	};
	bool wrapped = false;

	for (; word != end && word->text; word++) {
		size_t length = variable_length(word->text);

		/* A wrapper has settings too, such as docker's memlock=-1. */
		if (length &&
		    !(wrapped && islower((unsigned char)*word->text))) {
			const char *name =
				arena_printf(invocation->arena, "%.*s",
					     (int)length, word->text);
			struct word value = {
				.text = word->text + length + 1,
				.expands = word->expands,
			};

			api_read_flag(invocation, name, &value, 1, NULL);
			if (!read_value(&parser, name, value))
				return false;
		} else if (!wrapped && !names_include("python* -m export env",
						      word->text)) {
			pass_over(&parser, word->text, IRRELEVANT,
				  "it only starts the program");
			wrapped = true;
		}
	}
	return true;
}
