#include "settings/cli.h"

#include <string.h>

#include "base/number.h"
#include "base/suggest.h"
#include "base/text.h"
#include "io/output.h"
#include "settings/cli_describe.h"

enum description {
	DESCRIPTION_MANUAL,
	DESCRIPTION_WORDS
};

/* The values of the options that every command takes. */
struct common {
	const char *output;
	bool help, version;
	int description;
};

static const struct option common_options[] = {
	{ "-o", OPTION_TEXT, offsetof(struct common, output), "FILE",
	  .help = "write to FILE; a name in .zst is packed" },
	{ "--help", OPTION_FLAG, offsetof(struct common, help),
	  .help = "print a summary of the options" },
	{ "--version", OPTION_FLAG, offsetof(struct common, version),
	  .help = "print the version" },
	{ "--describe", OPTION_CHOICE, offsetof(struct common, description),
	  "WHAT", "print the manual in Markdown, or words to complete",
	  .choices = (const char *const[]){ "manual", "words", NULL } },
	{ .name = NULL },
};

/* Prints what --help, --version or --describe asks for. */
static bool answer(const struct command *command, const struct common *common,
		   struct error *error)
{
	struct output *output = output_open(NULL, error);

	if (!output)
		return false;

	struct buffer *out = output_buffer(output);

	if (common->help)
		cli_describe_help(out, command, common_options);
	else if (common->version)
		buffer_printf(out, "%s %s\n", command->name, AISIM_VERSION);
	else if (common->description == DESCRIPTION_MANUAL)
		cli_describe_manual(out, command, common_options);
	else
		cli_describe_words(out, command, common_options);
	return output_commit(output, error);
}

/* Looks for name->word, and offers the other names as suggestions. */
static const struct option *find_option(const struct option *option,
					struct suggestion *name)
{
	for (; option->name; option++) {
		if (strcmp(option->name, name->word) == 0)
			return option;
		suggest_offer(name, option->name);
	}
	return NULL;
}

static bool read_choice(const struct option *option, const char *value,
			int *choice, struct error *error)
{
	struct buffer list = { 0 };
	size_t count = 0;

	for (; option->choices[count]; count++) {
		if (strcmp(option->choices[count], value) == 0) {
			*choice = (int)count;
			return true;
		}
	}
	for (size_t i = 0; i < count; i++)
		buffer_list_item(&list, option->choices[i], i, count);
	error_option(error, option->name, "expected %s, got '%s'",
		     buffer_string(&list), value);
	buffer_release(&list);
	return false;
}

static bool store(struct setting setting, void *owner, struct error *error)
{
	const struct option *option = setting.option;
	const char *value = setting.value;
	void *member = (char *)owner + option->offset;

	if (option->type == OPTION_FLAG) {
		*(bool *)member = true;
		if (value)
			return error_option(error, option->name,
					    "takes no value");
		return true;
	}
	if (!value)
		return error_option(error, option->name, "needs a value: %s %s",
				    option->name, option->value);
	if (option->type == OPTION_CHOICE)
		return read_choice(option, value, member, error);
	if (option->type == OPTION_SETTING) {
		struct settings *settings = member;

		VECTOR_PUSH(*settings, setting);
		return true;
	}
	if (*(const char **)member)
		return error_option(error, option->name, "given twice");
	*(const char **)member = value;
	return true;
}

/* Reads the option at **cursor, and moves the cursor to its last word. */
static bool read_option(const struct command *command, char ***cursor,
			size_t files_before, struct common *common, void *owner,
			struct error *error)
{
	char *value = strchr(**cursor, '=');

	if (value)
		*value++ = '\0';

	bool short_help = strcmp(**cursor, "-h") == 0;
	struct suggestion name = { .word = short_help ? "--help" : **cursor };
	const struct option *option = find_option(command->options, &name);

	if (!option) {
		option = find_option(common_options, &name);
		owner = common;
	}
	if (!option) {
		error_option(error, "", "unknown option '%s'", name.word);
		if (name.best && name.word[1] == '-')
			return error_hint(error, "did you mean '%s'?",
					  name.best);
		return error_hint(error, "see %s --help", command->name);
	}
	if (!value && option->type != OPTION_FLAG && (*cursor)[1])
		value = *++*cursor;

	struct setting setting = {
		.option = option,
		.value = value,
		.files_before = files_before,
	};

	return store(setting, owner, error);
}

bool cli_parse(const struct command *command, int argc, char **argv,
	       struct arguments *arguments, void *options, struct error *error)
{
	struct common common = { .description = UNSET };
	bool only_files = false;

	*arguments = (struct arguments){ .files = (const char **)argv + 1 };
	for (char **word = argc ? argv + 1 : argv; *word; word++) {
		if (only_files || (*word)[0] != '-' || !(*word)[1])
			arguments->files[arguments->file_count++] = *word;
		else if (strcmp(*word, "--") == 0)
			only_files = true;
		else if (!read_option(command, &word, arguments->file_count,
				      &common, options, error))
			return false;
	}
	arguments->output = common.output;
	arguments->answered =
		common.help || common.version || common.description != UNSET;
	if (arguments->answered)
		return answer(command, &common, error);
	if (arguments->file_count <= command->files_max)
		return true;
	error_option(error, "", "unexpected argument '%s'",
		     arguments->files[command->files_max]);
	return error_hint(error, "see %s --help", command->name);
}

bool cli_read_count(const char *option, const char *text, size_t *count,
		    struct error *error)
{
	*count = 0;
	if (strlen(text) < 10 && !text[strspn(text, "0123456789")])
		*count = strtoul(text, NULL, 10);
	if (*count)
		return true;
	return error_option(error, option, "expected a number from 1, got '%s'",
			    text);
}

bool cli_refuse_terminal(const struct command *command, struct error *error)
{
	error_set(error, "nothing to read; see %s --help", command->name);
	return error_hint(error, "%s", command->example);
}

int cli_finish(const struct command *command, json_t *notes,
	       const struct error *error)
{
	for (size_t i = 0; i < json_array_size(notes); i++) {
		const char *note = json_string_value(json_array_get(notes, i));

		fprintf(stderr, "%s: %s%s\n", command->name,
			starts_with(note, WARNING_NOTE) ? "" : "note: ", note);
	}
	json_decref(notes);
	if (error->kind == ERROR_NONE)
		return STATUS_OK;
	return error_print(error, command->name);
}
