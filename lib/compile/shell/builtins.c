#include "compile/shell/builtins.h"

#include "base/text.h"
#include "compile/shell/arithmetic.h"
#include "compile/shell/expand.h"

bool is_assignment(const char *text)
{
	const char *sign = text + variable_name_length(text);

	if (*sign == '[' && strstr(sign, "]="))
		return sign > text;
	return sign > text && (*sign == '=' || starts_with(sign, "+="));
}

bool is_declaration(const char *name)
{
	return word_among(name, "export local declare typeset readonly");
}

bool sources_settings(const struct word *words)
{
	const char *file = words[1].text;

	return word_among(words->text, "source .") && file &&
	       !strstr(file, "activate") && !strstr(file, "conda") &&
	       !strstr(file, "profile") && !strstr(file, "bashrc");
}

static const char *name_of(const struct scope *scope, const char *text)
{
	return text_slice(scope->arena, text, variable_name_length(text));
}

static void assign_array(struct scope *scope, const char *name, bool appends,
			 const struct word *items)
{
	const struct variable *old = scope_find(scope, name);
	struct words all = { 0 };

	if (appends && old)
		words_extend(&all, old->values);
	words_extend(&all, items);
	scope_spend(scope, all.count * sizeof(*items));
	scope_set_list(scope, name, words_finish(&all, scope->arena));
}

void assign(struct scope *scope, struct word assignment,
	    const struct word *items)
{
	const char *name = name_of(scope, assignment.text);
	const char *sign = assignment.text + strlen(name);
	struct word old = scope_value(scope, name);
	struct word value = assignment;

	if (items) {
		assign_array(scope, name, *sign == '+', items);
		return;
	}
	if (*sign == '=') {
		value.text = sign + 1;
	} else if (starts_with(sign, "+=")) {
		value.text = arena_printf(scope->arena, "%s%s",
					  old.text ? old.text : "", sign + 2);
		value.expands = value.expands || old.expands;
		scope_spend(scope, strlen(value.text));
	} else {
		value = scope_unknown(scope, name);
	}
	scope_set(scope, name, value);
}

enum truth builtin_arithmetic(struct scope *scope, const char *expression)
{
	const char *text = expand_text((struct word){ .text = expression },
				       QUOTING_SHELL, scope)
				   .text;
	const char *start = text + strspn(text, "( +-");
	const char *name = name_of(scope, start);
	const char *sign = start + strlen(name);
	int64_t value;

	sign += strspn(sign, " ");
	if (!strstr(text, "++") && !strstr(text, "--") &&
	    arithmetic_compute(text, scope, &value))
		return truth_of(value != 0);
	if (strstr(text, "++"))
		text = arena_printf(scope->arena, "%s+1", name);
	else if (*sign == '=' && sign[1] != '=')
		text = arena_printf(scope->arena, "((%s", sign + 1);
	else if (*sign && strchr("+-*/", *sign) && sign[1] == '=')
		text = arena_printf(scope->arena, "%s%c((%s", name, *sign,
				    sign + 2);
	else if (!strstr(text, "--"))
		return TRUTH_UNKNOWN;

	struct word result = scope_unknown(scope, name);

	if (!strstr(text, "--") && arithmetic_compute(text, scope, &value))
		result = word_of_integer(scope->arena, value);
	scope_set(scope, name, result);
	return TRUTH_LIKELY;
}

static void shift(struct scope *scope, int64_t count)
{
	const struct variable *parameters = scope_find(scope, PARAMETERS);

	if (!parameters)
		return;

	const struct word *rest = parameters->values;

	for (; count > 0 && rest->text; count--)
		rest++;
	scope_set_list(scope, PARAMETERS, rest);
}

/* Does to one variable what export, unset or read does. */
static void change_variable(struct scope *scope, const char *command,
			    struct word argument)
{
	const char *name = name_of(scope, argument.text);
	bool exports = strcmp(command, "export") == 0;

	if (!*name) {
		/* As in `export $(cat .env)`. */
		if (exports && argument.expands)
			scope_add_unseen(scope);
		return;
	}
	if (exports)
		scope_export_name(scope, name);
	else if (strcmp(command, "unset") == 0)
		scope_set_list(scope, name, NULL);
	else
		scope_set(scope, name, scope_unknown(scope, name));
}

bool builtin_run(struct scope *scope, const struct word *words, size_t count,
		 enum truth *outcome)
{
	const char *name = words->text;

	*outcome = TRUTH_LIKELY;
	if (word_among(name, "[ [[") && count > 1) {
		*outcome = condition_test(words + 1, count - 2, scope);
	} else if (strcmp(name, "test") == 0) {
		*outcome = condition_test(words + 1, count - 1, scope);
	} else if (word_among(name, "true false :")) {
		*outcome = truth_of(strcmp(name, "false") != 0);
	} else if (strcmp(name, "shift") == 0) {
		shift(scope, word_integer(words[1], 1));
	} else if (strcmp(name, "set") == 0) {
		if (count > 1 && strcmp(words[1].text, "--") == 0)
			scope_set_list(scope, PARAMETERS, words + 2);
	} else if (strcmp(name, "let") == 0) {
		for (size_t i = 1; i < count; i++)
			builtin_arithmetic(scope,
					   arena_printf(scope->arena, "((%s))",
							words[i].text));
	} else if (word_among(name, "export unset read mapfile readarray")) {
		for (size_t i = 1; i < count; i++)
			change_variable(scope, name, words[i]);
	} else {
		if (sources_settings(words))
			scope_add_unseen(scope);
		return is_declaration(name);
	}
	return true;
}
