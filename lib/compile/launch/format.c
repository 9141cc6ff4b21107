#include "compile/launch/format.h"

#include <ctype.h>
#include <string.h>

#include "io/shell_quote.h"
#include "io/yaml.h"

enum {
	COMMENT_WIDTH = 78
};

#define NEXT_LINE " \\\n\t\t"

static const char *text_before(struct arena *arena, const char *text,
			       const char *ends)
{
	return arena_printf(arena, "%.*s", (int)strcspn(text, ends), text);
}

static json_t *lines_of(const char *text)
{
	json_t *lines = json_array();

	while (*text) {
		size_t length = strcspn(text, "\n");

		json_array_append_new(lines, json_stringn(text, length));
		text = words_next(text, "\n");
	}
	return lines;
}

/*
 * Returns a knob's value as new JSON, or NULL for a choice that the program
 * lacks. A list becomes an array with an item for each line of its text.
 */
static json_t *value_of(const struct flag *flag, const struct knob_value *knob)
{
	if (flag->kind == FLAG_LIST || flag->kind == FLAG_REPEATED)
		return lines_of(knob->text);
	if (flag->kind == FLAG_JSON)
		return json_loads(knob->text, 0, NULL);
	if (knob->text)
		return json_string_nocheck(knob->text);
	if (flag->kind == FLAG_SWITCH)
		return json_boolean((knob->number != 0) != flag->inverted);
	if (flag->kind == FLAG_LIMIT && knob->number == UNSET)
		return json_string(flag->words);
	if (flag->kind == FLAG_CHOICE) {
		const char *word = words_at(flag->words, (int)knob->number);

		return word ? json_stringn(word, strcspn(word, " |")) : NULL;
	}
	if (isinf(knob->number))
		return json_string("inf");
	if (flag->kind == FLAG_NUMBER)
		return json_real(knob->number);
	return json_integer((int64_t)knob->number);
}

/*
 * Returns the values of the knobs that are set, each under its first spelling.
 * Dotted spellings become nested objects.
 */
static struct document gather_flags(const struct invocation *invocation)
{
	struct document flags;
	struct error unused;

	document_read(&flags, NULL, &unused);
	for (const struct flag *flag = invocation->program->flags; flag->names;
	     flag++) {
		const struct knob_value *knob = &invocation->knobs[flag->knob];
		json_t *value = knob->given ? value_of(flag, knob) : NULL;

		if (value)
			document_put(&flags,
				     text_before(invocation->arena, flag->names,
						 " "),
				     value, "", &unused);
	}
	return flags;
}

static void write_value(struct buffer *out, const json_t *value, bool is_code)
{
	struct buffer text = { 0 };
	struct buffer word = { 0 };

	if (json_is_string(value))
		buffer_puts(&text, json_string_value(value));
	else
		json_write(&text, value, JSON_LINE);
	if (is_code)
		buffer_puts(&word, buffer_string(&text));
	else
		shell_quote(&word, buffer_string(&text));
	buffer_puts(out, buffer_string(&word));
	buffer_release(&text);
	buffer_release(&word);
}

/* Writes a flag on a new line. A switch that is off needs a --no- form. */
static void write_flag(struct buffer *out, const struct invocation *invocation,
		       const struct flag *flag, const char *name,
		       const json_t *value)
{
	bool is_code = invocation->knobs[flag->knob].is_code;

	if (json_is_false(value)) {
		if (invocation->program->negates)
			buffer_printf(out, NEXT_LINE "--no-%s", name + 2);
		return;
	}
	buffer_printf(out, NEXT_LINE "%s", name);
	if (json_is_true(value))
		return;
	for (size_t i = 0; i < json_array_size(value); i++) {
		if (i && flag->kind == FLAG_REPEATED)
			buffer_printf(out, NEXT_LINE "%s", name);
		buffer_puts(out, " ");
		write_value(out, json_array_get(value, i), is_code);
	}
	if (!json_is_array(value)) {
		buffer_puts(out, " ");
		write_value(out, value, is_code);
	}
}

/* Writes NAME=VALUE for each environment variable of a table that is set. */
static void write_variables(struct buffer *out,
			    const struct invocation *invocation,
			    const struct flag *flags)
{
	for (const struct flag *flag = flags; flag->names; flag++) {
		const struct knob_value *knob = &invocation->knobs[flag->knob];

		if (!knob->given || !isupper((unsigned char)*flag->names))
			continue;

		json_t *value = value_of(flag, knob);

		buffer_printf(out, "%s=",
			      text_before(invocation->arena, flag->names, " "));
		write_value(out, value, knob->is_code);
		buffer_puts(out, " ");
		json_decref(value);
	}
}

void format_command(struct buffer *out, const struct invocation *invocation,
		    const char *wrapper)
{
	const struct program *program = invocation->program;
	struct document flags = gather_flags(invocation);

	write_variables(out, invocation, common_flags);
	write_variables(out, invocation, program->flags);
	buffer_printf(out, "%s%s%s", wrapper,
		      program->is_module ? "python3 -m " : "",
		      text_before(invocation->arena, program->name, "|"));
	if (program->model_first) {
		shell_quote(out, invocation->knobs[KNOB_MODEL].text);
		json_object_del(flags.root, "--model");
	}
	for (const struct flag *flag = program->flags; flag->names; flag++) {
		const char *name =
			text_before(invocation->arena, flag->names, " .");
		const json_t *value = json_object_get(flags.root, name);

		if (value && *name == '-')
			write_flag(out, invocation, flag, name, value);
		/* Several rows may lead into one JSON value. Write it once. */
		json_object_del(flags.root, name);
	}
	for (const struct added_flag *flag = invocation->added_flags; flag;
	     flag = flag->next)
		buffer_printf(out, NEXT_LINE "%s", flag->code);
	document_release(&flags);
}

void format_options_file(struct buffer *out,
			 const struct invocation *invocation)
{
	struct document flags = gather_flags(invocation);
	struct buffer text = { 0 };
	const char *name;
	json_t *value;
	void *next;

	json_object_foreach_safe(flags.root, next, name, value)
		if (!islower((unsigned char)*name))
			json_object_del(flags.root, name);
	yaml_write(&text, flags.root);
	/* A server's file has no shell code, but may have a user's text. */
	for (const char *at = buffer_string(&text); *at; at++) {
		if (invocation->program->kind == PROGRAM_SERVER &&
		    strchr("$`\\", *at))
			buffer_puts(out, "\\");
		buffer_add(out, at, 1);
	}
	buffer_release(&text);
	document_release(&flags);
}

/*
 * Writes a caveat as a wrapped item of a comment. Caveats are our own
 * sentences, with no user's text in them.
 */
static void write_caveat(struct buffer *out, const char *text)
{
	size_t line = out->length;

	buffer_puts(out, "#  -");
	for (; *text; text += strspn(text, " ")) {
		size_t length = strcspn(text, " ");

		if (out->length - line + length > COMMENT_WIDTH) {
			line = out->length + 1;
			buffer_puts(out, "\n#   ");
		}
		buffer_printf(out, " %.*s", (int)length, text);
		text += length;
	}
	buffer_puts(out, "\n");
}

void format_caveats(struct buffer *out, const struct plan *plan)
{
	if (json_array_size(plan->caveats))
		buffer_puts(out,
			    "#\n# Where this differs from what was scored:\n");
	for (size_t i = 0; i < json_array_size(plan->caveats); i++)
		write_caveat(out, json_string_value(
					  json_array_get(plan->caveats, i)));
}

void format_summary(struct buffer *out, const struct plan *plan)
{
	const struct role_set *set = plan->set;
	const char *release = role_platform(set->roles).version;

	/* The release is a user's text, and must not end the comment. */
	buffer_printf(
		out, "# for %s %.*s\n", set->roles->backend->title,
		(int)strspn(release, "0123456789.abcdefghijklmnopqrstuvwxyz+-"),
		release);
	for (size_t i = 0; i < set->count; i++) {
		buffer_printf(
			out, "# %s: %lld x %lld GPU",
			role_names[set->roles[i].kind],
			(long long)set->roles[i].worker->parallelism.replicas,
			(long long)role_gpus(&set->roles[i]));
		if (set->memories[i].kv_tokens)
			buffer_printf(
				out,
				", scored with %lld tokens of KV on a rank",
				(long long)set->memories[i].kv_tokens);
		buffer_puts(out, "\n");
	}
}
