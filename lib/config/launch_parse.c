/* From a command line to knobs, with a verdict on every flag. */
#include <ctype.h>
#include <string.h>

#include "base/input.h"
#include "base/yaml.h"
#include "config/launch_flags.h"

struct mention {
	const char *name;
	enum knob knob;
	enum verdict verdict;
	const char *why;
	struct mention *next;
};

struct parser {
	struct invocation *invocation;
	struct arena *arena;
	struct error *error;
	json_t *files;
	bool in_file;
};

static const struct flag unknown_flag = { "", .verdict = UNSUPPORTED,
					  "aisim does not know it" };

static const char *next_item(const char *list, const char *separators)
{
	list += strcspn(list, separators);
	return list + (*list != '\0');
}

/* How far two names agree. The engines take _ for -. */
static size_t common_length(const char *a, const char *b)
{
	size_t i = 0;

	while (a[i] && b[i] && b[i] != ' ' &&
	       (a[i] == b[i] ||
		(i && strchr("-_", a[i]) && strchr("-_", b[i]))))
		i++;
	return i;
}

enum match {
	MATCH_WHOLE,
	MATCH_PARENT,
	MATCH_SHORTENED
};

static bool matches(const char *name, const char *names, enum match match)
{
	for (; *names; names = next_item(names, " ")) {
		size_t same = common_length(name, names);

		if (match == MATCH_WHOLE && names[same] == '*')
			return true;
		if (!name[same] &&
		    (match == MATCH_SHORTENED ||
		     (match == MATCH_PARENT
			      ? names[same] == '.'
			      : !names[same] || names[same] == ' ')))
			return true;
	}
	return false;
}

static const struct flag *find_in(const struct flag *flags, const char *name,
				  enum match match)
{
	for (; flags->names; flags++)
		if (matches(name, flags->names, match))
			return flags;
	return NULL;
}

static const struct flag *find_flag(const struct program *program,
				    const char *name)
{
	const struct flag *flag = find_in(program->flags, name, MATCH_WHOLE);

	if (!flag)
		flag = find_in(launch_common_flags, name, MATCH_WHOLE);
	if (flag)
		return flag;
	if (strncmp(name, "--", 2) != 0 ||
	    find_in(program->flags, name, MATCH_PARENT))
		return &unknown_flag;

	/* Python's parser takes the start of a flag, if only one starts so. */
	flag = find_in(program->flags, name, MATCH_SHORTENED);
	return flag && !find_in(flag + 1, name, MATCH_SHORTENED)
		       ? flag
		       : &unknown_flag;
}

/* The position of a value among a flag's words, or UNSET. */
static int find_word(const char *words, const char *value)
{
	for (int position = 0; words && *words;
	     words = next_item(words, " |")) {
		size_t length = strcspn(words, " |");

		if (*words != '-' && length == strlen(value) &&
		    strncmp(words, value, length) == 0)
			return position;
		position += words[length] == ' ';
	}
	return UNSET;
}

static void mention(struct invocation *invocation, struct mention new)
{
	struct mention *copy = arena_copy(invocation->arena, &new, sizeof(new));

	if (invocation->mentions)
		invocation->last_mention->next = copy;
	else
		invocation->mentions = copy;
	invocation->last_mention = copy;
}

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
		position = find_word("false true", text);
		knob->number = position != flag->inverted;
		return position != UNSET ||
		       error_set(parser->error,
				 "expected true or false, got '%s'", text);
	case FLAG_CHOICE:
		position = find_word(flag->words, text);
		knob->number = position == UNSET ? (double)NAN : position;
		knob->objection =
			position != UNSET
				? NULL
				: arena_printf(parser->arena,
					       "'%s' is not modelled", text);
		return true;
	case FLAG_LIST:
		for (knob->number = 0; *text; text = next_item(text, " "))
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
		return error_key(parser->error, "--set",
				 "expected KEY=VALUE, got '%s'", text);
	return read_yaml(parser,
			 arena_printf(parser->arena, "%.*s", (int)length, text),
			 text + length + 1);
}

static bool read_value(struct parser *parser, const char *name,
		       struct word value)
{
	struct invocation *invocation = parser->invocation;
	const struct flag *flag = find_flag(invocation->program, name);
	struct knob_value *knob = &invocation->knobs[flag->knob];
	bool harmless = flag->verdict == UNSUPPORTED &&
			find_word(flag->words, value.text) != UNSET;
	bool overridden = parser->in_file && knob->given && !knob->from_file;
	bool counted = flag->kind == FLAG_LIST || flag->kind == FLAG_REPEATED;

	if (harmless || overridden) {
		mention(invocation,
			(struct mention){
				name, KNOB_NONE, IRRELEVANT,
				harmless ? "this value changes nothing"
					 : "the command line overrides it" });
		return true;
	}
	if (flag->verdict != MODELLED) {
		mention(invocation,
			(struct mention){ name, KNOB_NONE, flag->verdict,
					  flag->why });
		return true;
	}
	if (flag->kind == FLAG_ASSIGNMENT)
		return read_assignment(parser, value.text);
	mention(invocation, (struct mention){ name, flag->knob });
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

	if (json_is_object(tree) && find_in(program->flags, name, MATCH_PARENT))
		return read_members(
			parser, arena_printf(parser->arena, "%s.", name), tree);
	if (!json_is_null(tree) ||
	    find_flag(program, name)->verdict != MODELLED)
		return read_value(
			parser, name,
			(struct word){ text_of(parser->arena, tree) });
	mention(parser->invocation,
		(struct mention){ name, KNOB_NONE, IRRELEVANT,
				  "null is the default" });
	return true;
}

/* TensorRT-LLM's file has keys of its own. In the others', they are flags. */
static bool read_file(struct parser *parser, const char *path)
{
	bool has_keys = parser->invocation->program->backend == BACKEND_TRTLLM;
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
	const struct flag *flag = find_flag(program, name);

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
	if (*value.text == '{' && find_in(program->flags, name, MATCH_PARENT))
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

static bool read_arguments(struct parser *parser, const struct word *word)
{
	while (word->text)
		if (is_flag(word) ? !read_flag(parser, &word)
				  : !read_model(parser, word++))
			return false;

	const char *path = knob_take_text(parser->invocation, KNOB_FILE, NULL);

	if (path && !read_file(parser, path))
		return false;
	if (!lacks_model(parser->invocation))
		return true;
	error_set(parser->error, "a server's command names no model");
	return error_hint(parser->error, "put it before the other flags");
}

static size_t variable_length(const char *word)
{
	size_t length = 0;

	while (isalnum((unsigned char)word[length]) || word[length] == '_')
		length++;
	return word[length] == '=' ? length : 0;
}

/* What precedes the program: variables, and wrappers such as nohup or mpirun.
 */
static bool read_preamble(struct parser *parser, const struct word *word,
			  const struct word *end)
{
	bool wrapped = false;

	for (; word != end && word->text; word++) {
		size_t length = variable_length(word->text);

		/* A wrapper has settings too, such as docker's memlock=-1. */
		if (length &&
		    !(wrapped && islower((unsigned char)*word->text))) {
			if (!read_value(parser,
					arena_printf(parser->arena, "%.*s",
						     (int)length, word->text),
					(struct word){ word->text + length + 1,
						       word->expands }))
				return false;
		} else if (!wrapped &&
			   !matches(word->text, "python* -m export env",
				    MATCH_WHOLE)) {
			mention(parser->invocation,
				(struct mention){
					word->text, KNOB_NONE, IRRELEVANT,
					"it only starts the program" });
			wrapped = true;
		}
	}
	return true;
}

/* How many words spell one of a program's names; 0 if they do not. */
static size_t name_words(const struct word *words, const char *name)
{
	for (size_t count = 0; words[count].text; name = next_item(name, " ")) {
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

/* The program with the longest name that these words start with, or NULL. */
static const struct program *find_program(const struct word *words,
					  size_t *count)
{
	static const struct program *const programs[] = {
		&launch_servers[0], &launch_servers[1], &launch_servers[2],
		&launch_clients[0], &launch_clients[1], &launch_clients[2],
		&launch_routers[0], &launch_routers[1], &trtllm_encoder,
		&trtllm_proxy,
	};
	const struct program *found = NULL;

	*count = 0;
	for (size_t i = 0; i < COUNT_OF(programs); i++)
		for (const char *name = programs[i]->name; *name;
		     name = next_item(name, "|"))
			if (name_words(words, name) > *count) {
				*count = name_words(words, name);
				found = programs[i];
			}
	return found;
}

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
		if (matches(word->text, "--entrypoint*", MATCH_WHOLE))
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
		*program = find_program(word, count);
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
	parser->in_file = false;
	if (!word ||
	    matches(command->words->text,
		    "echo printf pip pip3 which pgrep pkill", MATCH_WHOLE))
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
		    !read_preamble(parser, script->words, NULL))
			return false;
	return read_preamble(parser, command->words, word) &&
	       read_arguments(parser, word + count);
}

/* The members of a set, between commas. It releases the set. */
static const char *join_keys(struct arena *arena, json_t *set)
{
	const char *list = "";
	const char *key;
	json_t *value;

	json_object_foreach(set, key, value)
		list = arena_printf(arena, "%s%s%s", list, *list ? ", " : "",
				    key);
	json_decref(set);
	return list;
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
	const char *skipped = join_keys(parser.arena, others);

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

double knob_take(struct invocation *invocation, enum knob knob, double fallback)
{
	struct knob_value *value = &invocation->knobs[knob];

	value->taken = true;
	return value->given && !isnan(value->number) ? value->number : fallback;
}

int64_t knob_take_int(struct invocation *invocation, enum knob knob,
		      int64_t fallback)
{
	return (int64_t)knob_take(invocation, knob, (double)fallback);
}

const char *knob_take_text(struct invocation *invocation, enum knob knob,
			   const char *fallback)
{
	struct knob_value *value = &invocation->knobs[knob];

	value->taken = true;
	return value->given ? value->text : fallback;
}

void knob_object(struct invocation *invocation, enum knob knob, const char *why)
{
	const char *name = knob_name(invocation, knob);

	invocation->knobs[knob].objection = why;
	if (!invocation->knobs[knob].given && name)
		mention(invocation,
			(struct mention){ arena_printf(invocation->arena,
						       "the default of %s",
						       name),
					  knob });
}

static struct mention settle(const struct invocation *invocation,
			     struct mention flag)
{
	const struct knob_value *knob = &invocation->knobs[flag.knob];

	if (flag.verdict == MODELLED && knob->objection)
		return (struct mention){ flag.name, flag.knob, UNSUPPORTED,
					 knob->objection };
	if (flag.verdict == MODELLED && !knob->taken)
		return (struct mention){ flag.name, flag.knob, IRRELEVANT,
					 "it has no effect here" };
	return flag;
}

/* No value is repeated, as one may be a key. Replicas are listed once. */
void launch_report(json_t *notes, const struct invocation *list)
{
	static const char *const verdicts[] = { "modelled", "irrelevant",
						"unsupported" };
	struct arena *arena = list->arena;
	json_t *said = json_object();
	json_t *unsupported = json_object();

	for (; list; list = list->next) {
		const char *program = list->program->name;

		for (const struct mention *each = list->mentions; each;
		     each = each->next) {
			struct mention flag = settle(list, *each);
			const char *line = arena_printf(
				arena, "%.*s: %s: %s%s%s",
				(int)strcspn(program, "|"), program, flag.name,
				verdicts[flag.verdict], flag.why ? ": " : "",
				flag.why ? flag.why : "");

			if (!json_object_get(said, line))
				json_say(notes, "%s", line);
			json_put(said, line, json_true());
			if (flag.verdict == UNSUPPORTED)
				json_put(unsupported, flag.name, json_true());
		}
	}
	json_decref(said);

	const char *names = join_keys(arena, unsupported);

	if (*names)
		json_say(notes,
			 "WARNING: the real run may differ, as the prediction "
			 "leaves out: %s",
			 names);
}
