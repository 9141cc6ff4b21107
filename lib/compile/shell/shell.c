/*
 * This file follows a script's lists, conditions, loops and functions. It does
 * not check syntax: a token that fits nowhere is passed over.
 */
#include <fnmatch.h>

#include "base/text.h"
#include "compile/shell/builtins.h"
#include "compile/shell/expand.h"
#include "compile/shell/follower.h"

enum {
	DEPTH_MAX = 100,
	TOKEN_WORK = 64, /* what it costs to pass a token; see scope_spend() */
};

bool follower_sees(const struct follower *follower, const char *list)
{
	const struct token *token = follower->at;

	return (token->kind == TOKEN_WORD || token->kind == TOKEN_OPERATOR) &&
	       word_among(token->text, list);
}

struct word follower_take(struct follower *follower)
{
	struct word word = { .text = follower->at->text };

	if (follower->first_line)
		word.line = follower->first_line + follower->at->line - 1;
	if (follower->at->kind != TOKEN_END)
		follower->at++;
	scope_spend(follower->scope, TOKEN_WORK);
	return word;
}

void follower_fail(struct follower *follower, size_t line)
{
	follower->failed = true;
	follower->error->line = line;
	while (follower->at->kind != TOKEN_END)
		follower->at++;
}

static bool accept(struct follower *follower, const char *list)
{
	if (!follower_sees(follower, list))
		return false;
	follower_take(follower);
	return true;
}

static void skip_all(struct follower *follower, const char *list)
{
	while (follower_sees(follower, list))
		follower_take(follower);
}

/* Where a branch began, to which leave_branch() returns. */
struct fork {
	struct surroundings around;
	const struct variable *variables;
	bool doubtful;
};

/* Starts on commands that run only if a condition holds. */
static struct fork enter_branch(struct follower *follower, enum truth taken)
{
	struct fork fork = {
		.around = follower->around,
		.variables = follower->scope->newest,
		.doubtful = taken != TRUTH_TRUE && taken != TRUTH_FALSE,
	};

	if (taken == TRUTH_FALSE)
		follower->around.skipped = true;
	if (fork.doubtful) {
		follower->around.branch = ++follower->branches;
		follower->around.aside = true;
	}
	return fork;
}

/* What a branch that may not have run has set is unknown after it. */
static void leave_branch(struct follower *follower, struct fork fork)
{
	struct scope *scope = follower->scope;
	const struct variable *set = scope->newest;

	follower->around = fork.around;
	if (!fork.doubtful)
		return;
	scope->newest = fork.variables;
	for (; set != fork.variables; set = set->older) {
		struct word unknown = scope_unknown(scope, set->name);
		struct word old = scope_value(scope, set->name);

		if (strcmp(set->name, PARAMETERS) == 0 ||
		    (old.expands && strcmp(old.text, unknown.text) == 0))
			continue;
		if (set->exported)
			scope_export(scope, set->name, unknown);
		else
			scope_set(scope, set->name, unknown);
	}
}

static enum truth follow_pipeline(struct follower *follower)
{
	bool negated = accept(follower, "!");
	enum truth outcome = follow_command(follower);

	while (accept(follower, "|")) {
		skip_all(follower, "& \n");
		outcome = follow_command(follower);
	}
	return negated ? truth_not(outcome) : outcome;
}

/* Follows pipelines that && and || join. */
static enum truth follow_chain(struct follower *follower)
{
	enum truth outcome = follow_pipeline(follower);

	while (follower_sees(follower, "&& ||")) {
		bool either = *follower_take(follower).text == '|';
		enum truth taken = either ? truth_not(outcome) : outcome;

		if (taken == TRUTH_LIKELY)
			taken = TRUTH_TRUE;
		skip_all(follower, "\n");

		struct fork fork = enter_branch(follower, taken);

		outcome =
			truth_join(outcome, follow_pipeline(follower), either);
		leave_branch(follower, fork);
	}
	return outcome;
}

/* Marks the commands from first on as run one after another, or as not. */
static void set_looped(struct simple_command *first, bool looped)
{
	for (; first; first = first->next)
		first->looped = looped;
}

/* Follows commands up to one of the closing tokens, which it does not pass. */
static enum truth follow_list(struct follower *follower, const char *closing)
{
	enum truth outcome = TRUTH_LIKELY;

	while (follower->at->kind != TOKEN_END &&
	       !follower_sees(follower, closing)) {
		struct simple_command **first = follower->tail;

		if (accept(follower, "\n ; ;; & && | || )"))
			continue;
		outcome = follow_chain(follower);
		if (!follower_sees(follower, "&"))
			continue;
		if (follower->around.counted)
			set_looped(*first, false);
		for (struct simple_command *each = *first; each;
		     each = each->next)
			each->is_certain = false;
	}
	return outcome;
}

static void follow_if(struct follower *follower)
{
	enum truth reached = TRUTH_TRUE; /* no earlier branch was taken */
	bool has_condition = true;

	do {
		enum truth holds = TRUTH_TRUE;

		if (has_condition) {
			struct fork test = enter_branch(follower, reached);

			holds = follow_list(follower, "then");
			leave_branch(follower, test);
			accept(follower, "then");
		}

		struct fork fork = enter_branch(
			follower, truth_join(reached, holds, false));

		follow_list(follower, "elif else fi");
		leave_branch(follower, fork);
		reached = truth_join(reached, truth_not(holds), false);
		has_condition = follower_sees(follower, "elif");
	} while (accept(follower, "elif else"));
	accept(follower, "fi");
}

/* Reads the patterns of one branch of a `case`. */
static enum truth match_patterns(struct follower *follower, struct word subject)
{
	enum truth matches = TRUTH_FALSE;

	accept(follower, "(");
	do {
		struct word pattern =
			expand_text(follower_take(follower), QUOTING_SHELL,
				    follower->scope);

		if (subject.expands || pattern.expands)
			matches = truth_join(matches, TRUTH_UNKNOWN, true);
		else if (fnmatch(pattern.text, subject.text, 0) == 0)
			matches = TRUTH_TRUE;
	} while (accept(follower, "|"));
	accept(follower, ")");
	return matches;
}

/*
 * A script that chooses by its argument, such as a host's number or a role, is
 * run once for each. So all its branches count, and none excludes another.
 */
static void follow_case(struct follower *follower)
{
	struct word written = follower_take(follower);
	struct word subject =
		expand_text(written, QUOTING_SHELL, follower->scope);
	bool matched = false;

	if (!scope_value(follower->scope, PARAMETERS).text &&
	    starts_with(written.text + strspn(written.text, "\"${"), "1"))
		subject.expands = true;
	skip_all(follower, "in \n");
	while (follower->at->kind != TOKEN_END && !accept(follower, "esac")) {
		enum truth matches = match_patterns(follower, subject);
		struct fork fork =
			enter_branch(follower, matched ? TRUTH_FALSE : matches);

		follower->around.branch = fork.around.branch;
		follow_list(follower, ";; esac");
		leave_branch(follower, fork);
		matched = matched || matches == TRUTH_TRUE;
		skip_all(follower, ";; & \n");
	}
}

/*
 * Follows a loop's body once. Only if it surely runs are its rounds counted,
 * so that each command that it starts with & is one more.
 */
static void follow_round(struct follower *follower, const struct token *body,
			 enum truth runs)
{
	struct fork fork = enter_branch(follower, runs);

	if (!follower->failed)
		follower->at = body;
	follower->around.counted =
		!fork.doubtful && (fork.around.counted || !fork.around.looped);
	follower->around.looped = true;
	follow_list(follower, "done");
	accept(follower, "done");
	leave_branch(follower, fork);
}

static const struct token *find_body(struct follower *follower)
{
	skip_all(follower, "; \n");
	accept(follower, "do");
	return follower->at;
}

static bool goes_on(const struct follower *follower)
{
	return !follower->failed && !follower->around.skipped &&
	       scope_spend(follower->scope, TOKEN_WORK);
}

static void follow_while(struct follower *follower, bool until)
{
	enum truth holds = follow_list(follower, "do");

	if (until)
		holds = truth_not(holds);
	follow_round(follower, find_body(follower),
		     holds == TRUTH_FALSE ? holds : TRUTH_UNKNOWN);
}

/* Follows `for ((START; TEST; STEP))`. */
static void follow_counting(struct follower *follower, const char *header)
{
	struct scope *scope = follower->scope;
	const struct token *body = find_body(follower);
	const char *parts[3];
	enum truth holds = TRUTH_FALSE;

	for (size_t i = 0; i < 3; i++) {
		header += strspn(header, i ? ";" : "(");

		int length = (int)strcspn(header, ";");

		parts[i] = arena_printf(scope->arena, "((%.*s%s", length,
					header, i < 2 ? "))" : "");
		header += length;
	}
	if (goes_on(follower))
		builtin_arithmetic(scope, parts[0]);
	while (goes_on(follower) &&
	       (holds = builtin_arithmetic(scope, parts[1])) == TRUTH_TRUE) {
		follow_round(follower, body, TRUTH_TRUE);
		builtin_arithmetic(scope, parts[2]);
	}
	follow_round(follower, body, holds);
}

/* Reads the words after `in`. A range such as {0..3} counts as `seq` does. */
static const struct word *read_loop_items(struct follower *follower)
{
	struct arena *arena = follower->scope->arena;
	struct words items = { 0 };

	while (follower->at->kind == TOKEN_WORD) {
		struct word word = follower_take(follower);
		const char *dots = strstr(word.text, "..");

		if (*word.text == '{' && dots)
			word.text = arena_printf(
				arena, "$(seq %.*s %.*s)",
				(int)(dots - word.text - 1), word.text + 1,
				(int)strcspn(dots + 2, "}"), dots + 2);
		expand_words(&items, word, follower->scope);
	}
	return words_finish(&items, arena);
}

static void follow_for(struct follower *follower)
{
	const char *name = follower_take(follower).text;

	if (starts_with(name, "((")) {
		follow_counting(follower, name);
		return;
	}

	bool listed = accept(follower, "in");
	const struct word *item = listed ? read_loop_items(follower) : NULL;
	const struct token *body = find_body(follower);

	for (; item && item->text && goes_on(follower); item++) {
		scope_set(follower->scope, name, *item);
		follow_round(follower, body,
			     item->expands ? TRUTH_UNKNOWN : TRUTH_TRUE);
	}
	follow_round(follower, body, TRUTH_FALSE);
}

/*
 * A loop that stops or awaits what it starts runs one thing at a time, and one
 * that leaves a round early cannot be counted.
 */
static void follow_loop(struct follower *follower)
{
	struct simple_command **first = follower->tail;
	const char *kind = follower_take(follower).text;

	if (strcmp(kind, "for") == 0)
		follow_for(follower);
	else
		follow_while(follower, strcmp(kind, "until") == 0);
	for (const struct simple_command *each = *first; each;
	     each = each->next)
		if (word_among(each->words->text,
			       "kill pkill killall wait break continue")) {
			set_looped(*first, true);
			return;
		}
}

static bool sees_function(const struct follower *follower)
{
	const struct token *at = follower->at;

	return at->kind == TOKEN_WORD && !is_assignment(at->text) &&
	       strcmp(at[1].text, "(") == 0 && strcmp(at[2].text, ")") == 0;
}

static void define_function(struct follower *follower)
{
	const char *name = follower_take(follower).text;

	if (accept(follower, "("))
		accept(follower, ")");
	skip_all(follower, "\n");
	if (!follower->around.skipped)
		json_put(follower->functions, name,
			 json_integer(follower->at - follower->tokens));

	struct fork fork = enter_branch(follower, TRUTH_FALSE);

	follow_command(follower);
	leave_branch(follower, fork);
}

static enum truth follow_subshell(struct follower *follower)
{
	struct scope outer = *follower->scope;
	bool aside = follower->around.aside;

	follower->around.aside = true;

	enum truth outcome = follow_list(follower, ")");

	accept(follower, ")");
	follower->around.aside = aside;
	*follower->scope = outer;
	return outcome;
}

static enum truth follow_any(struct follower *follower)
{
	enum truth outcome = TRUTH_LIKELY;

	if (accept(follower, "if")) {
		follow_if(follower);
	} else if (accept(follower, "case")) {
		follow_case(follower);
	} else if (follower_sees(follower, "for while until")) {
		follow_loop(follower);
	} else if (accept(follower, "{")) {
		outcome = follow_list(follower, "}");
		accept(follower, "}");
	} else if (accept(follower, "(")) {
		outcome = follow_subshell(follower);
	} else if (accept(follower, "function") || sees_function(follower)) {
		define_function(follower);
	} else if (starts_with(follower->at->text, "((")) {
		const char *expression = follower_take(follower).text;

		if (!follower->around.skipped)
			outcome =
				builtin_arithmetic(follower->scope, expression);
	} else {
		return follow_simple_command(follower);
	}
	while (follower->at->kind > TOKEN_OPERATOR)
		follower_take(follower);
	return outcome;
}

enum truth follow_command(struct follower *follower)
{
	enum truth outcome = TRUTH_UNKNOWN;

	if (follower->failed)
		return outcome;
	if (follower->around.depth == DEPTH_MAX) {
		error_limit(follower->error,
			    "commands and calls are nested over %d deep",
			    DEPTH_MAX);
		error_hint(follower->error,
			   "look for a function that calls itself");
		follower_fail(follower, follower_take(follower).line);
	} else if (!scope_check_work(follower->scope, follower->error)) {
		follower_fail(follower, follower_take(follower).line);
	} else {
		follower->around.depth++;
		outcome = follow_any(follower);
		follower->around.depth--;
	}
	return outcome;
}

bool shell_follow(struct simple_command **commands, struct word script,
		  struct scope *scope, json_t *files, struct error *error)
{
	const struct token *tokens =
		tokens_read(script.text, scope->arena, error);

	*commands = NULL;
	scope_spend(scope, sizeof(*tokens) * strlen(script.text) / 4);
	if (!tokens) {
		error->line = script.line ? script.line + error->line - 1 : 0;
		return false;
	}

	struct follower follower = {
		.tokens = tokens,
		.at = tokens,
		.first_line = script.line,
		.scope = scope,
		.functions = json_object(),
		.files = files,
		.tail = commands,
		.error = error,
	};

	follow_list(&follower, "");
	json_decref(follower.functions);
	return !follower.failed && scope_check_work(scope, error);
}
