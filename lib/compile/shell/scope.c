#include "compile/shell/scope.h"

#include <ctype.h>
#include <string.h>

#include "io/json.h"

enum {
	WORK_MAX = 256 << 20
};

struct scope scope_new(struct arena *arena)
{
	return (struct scope){
		.arena = arena,
		.work = arena_alloc(arena, sizeof(size_t)),
	};
}

bool scope_spend(const struct scope *scope, size_t work)
{
	if (*scope->work <= WORK_MAX)
		*scope->work += work;
	return *scope->work <= WORK_MAX;
}

bool scope_check_work(const struct scope *scope, struct error *error)
{
	if (scope_spend(scope, 0))
		return true;
	error_limit(error, "too long once its loops, functions and variables "
			   "are expanded");
	return error_hint(error, "give only the commands that start servers");
}

const struct variable *scope_find(const struct scope *scope, const char *name)
{
	for (const struct variable *each = scope->newest;
	     each && scope_spend(scope, 1); each = each->older)
		if (strcmp(each->name, name) == 0)
			return each;
	return NULL;
}

struct word scope_value(const struct scope *scope, const char *name)
{
	const struct variable *variable = scope_find(scope, name);

	if (!variable || !variable->values)
		return (struct word){ .text = NULL };
	return variable->values[0];
}

static void add(struct scope *scope, const char *name,
		const struct word *values, bool exported)
{
	const struct variable *old = scope_find(scope, name);
	struct variable variable = {
		.name = name,
		.values = values,
		.exported = exported || (old && old->exported),
		.older = scope->newest,
	};

	scope_spend(scope, sizeof(variable));
	scope->newest = arena_copy(scope->arena, &variable, sizeof(variable));
}

static const struct word *list_of(const struct scope *scope, struct word value)
{
	struct word list[] = { value, { .text = NULL } };

	return arena_copy(scope->arena, list, sizeof(list));
}

void scope_set(struct scope *scope, const char *name, struct word value)
{
	add(scope, name, list_of(scope, value), false);
}

void scope_set_list(struct scope *scope, const char *name,
		    const struct word *values)
{
	add(scope, name, values, false);
}

void scope_export(struct scope *scope, const char *name, struct word value)
{
	add(scope, name, list_of(scope, value), true);
}

void scope_export_assignment(struct scope *scope, struct word assignment)
{
	const char *text = assignment.text;
	size_t length = variable_name_length(text);

	if (!length || text[length] != '=')
		return;
	assignment.text += length + 1;
	scope_export(scope, text_slice(scope->arena, text, length), assignment);
}

struct word scope_unknown(const struct scope *scope, const char *name)
{
	return (struct word){
		.text = arena_printf(scope->arena, "${%s}", name),
		.expands = true,
	};
}

const struct word *scope_environment(const struct scope *scope)
{
	struct words words = { 0 };
	json_t *seen = json_object();

	for (const struct variable *each = scope->newest;
	     each && scope_spend(scope, 1); each = each->older) {
		if (!each->exported || json_object_get(seen, each->name))
			continue;
		json_put(seen, each->name, json_true());
		if (!each->values || !each->values->text)
			continue;

		struct word word = each->values[0];

		word.text = arena_printf(scope->arena, "%s=%s", each->name,
					 word.text);
		scope_spend(scope, strlen(word.text) + sizeof(word));
		VECTOR_PUSH(words, word);
	}
	json_decref(seen);
	for (size_t i = 0; i < words.count / 2; i++) {
		struct word newer = words.items[i];

		words.items[i] = words.items[words.count - 1 - i];
		words.items[words.count - 1 - i] = newer;
	}
	return words_finish(&words, scope->arena);
}

size_t variable_name_length(const char *text)
{
	size_t length = 0;

	if (isdigit((unsigned char)*text))
		return 0;
	while (isalnum((unsigned char)text[length]) || text[length] == '_')
		length++;
	return length;
}
