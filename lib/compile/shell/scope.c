#include "compile/shell/scope.h"

#include <ctype.h>
#include <string.h>

#include "base/hash.h"

/* The variable of scope_add_unseen(), with a name that no script can set. */
#define UNSEEN "?"

enum {
	WORK_MAX = 256 << 20
};

/*
 * The newest variable of each name. At each level, the next bit of a name's
 * hash chooses the branch. A tree is never changed: a new one shares all but
 * one path with it, so every copy of a scope keeps its own, which a hash table
 * would not allow.
 */
struct name_tree {
	const struct variable *variable;
	const struct name_tree *branches[2];
};

struct variables {
	struct variable *items;
	size_t count, capacity;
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

static uint64_t hash_name(const char *name)
{
	return hash_bytes(name, strlen(name));
}

const struct variable *scope_find(const struct scope *scope, const char *name)
{
	const struct name_tree *tree =
		scope->newest ? scope->newest->all : NULL;

	for (uint64_t bits = hash_name(name); tree && scope_spend(scope, 1);
	     bits >>= 1) {
		if (strcmp(tree->variable->name, name) == 0)
			return tree->variable;
		tree = tree->branches[bits & 1];
	}
	return NULL;
}

/* Returns a tree like `old` in which the variable is the newest of its name. */
static const struct name_tree *tree_with(const struct scope *scope,
					 const struct name_tree *old,
					 const struct variable *variable,
					 uint64_t bits)
{
	struct name_tree *tree = arena_alloc(scope->arena, sizeof(*tree));

	scope_spend(scope, sizeof(*tree));
	if (old)
		*tree = *old;
	if (!old || strcmp(old->variable->name, variable->name) == 0)
		tree->variable = variable;
	else
		tree->branches[bits & 1] = tree_with(
			scope, old->branches[bits & 1], variable, bits >> 1);
	return tree;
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
	struct variable *variable =
		arena_alloc(scope->arena, sizeof(*variable));
	uint64_t hash = hash_name(name);

	if (scope->newest)
		*variable = *scope->newest;
	variable->name = name;
	variable->values = values;
	variable->exported = exported || (old && old->exported);
	variable->older = scope->newest;
	variable->serial++;
	variable->all = tree_with(scope, variable->all, variable, hash);
	if (variable->exported)
		variable->exports =
			tree_with(scope, variable->exports, variable, hash);
	scope_spend(scope, sizeof(*variable));
	scope->newest = variable;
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

void scope_add_unseen(struct scope *scope)
{
	scope_set(scope, UNSEEN, (struct word){ .text = "" });
}

bool scope_has_unseen(const struct scope *scope)
{
	return scope_find(scope, UNSEEN) != NULL;
}

void scope_export_name(struct scope *scope, const char *name)
{
	scope_export(scope, name, scope_value(scope, name));
}

bool scope_inherits(const struct scope *scope, const char *name)
{
	const struct variable *variable = scope_find(scope, name);

	return variable && variable->exported && variable->values &&
	       !variable->values->text;
}

static void collect(struct variables *list, const struct name_tree *tree)
{
	if (!tree)
		return;
	VECTOR_PUSH(*list, *tree->variable);
	collect(list, tree->branches[0]);
	collect(list, tree->branches[1]);
}

static int by_serial(const void *a, const void *b)
{
	size_t first = ((const struct variable *)a)->serial;
	size_t second = ((const struct variable *)b)->serial;

	return (first > second) - (first < second);
}

const struct word *scope_environment(const struct scope *scope)
{
	struct variables exports = { 0 };
	struct words words = { 0 };

	if (scope->newest && scope->newest->exports) {
		collect(&exports, scope->newest->exports);
		qsort(exports.items, exports.count, sizeof(*exports.items),
		      by_serial);
	}
	for (size_t i = 0; i < exports.count && scope_spend(scope, 1); i++) {
		const struct variable *each = &exports.items[i];

		if (!each->values || !each->values->text)
			continue;

		struct word word = each->values[0];

		word.text = arena_printf(scope->arena, "%s=%s", each->name,
					 word.text);
		scope_spend(scope, strlen(word.text) + sizeof(word));
		VECTOR_PUSH(words, word);
	}
	free(exports.items);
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
