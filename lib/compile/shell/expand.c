#include "compile/shell/expand.h"

#include <fnmatch.h>

#include "base/buffer.h"
#include "base/text.h"
#include "compile/shell/arithmetic.h"
#include "compile/shell/tokens.h"

#define BLANKS " \t\n"

enum {
	DEPTH_MAX = 16,	      /* of expansions inside expansions */
	SEQUENCE_MAX = 16384, /* numbers from `seq` */
	TRIMMED_MAX = 1024, /* characters in ${NAME#PATTERN} and its pattern */
};

struct expander {
	struct scope *scope;
	enum quoting quoting;
	struct word written;
	int depth;

	struct words *out;  /* NULL if the result is one word */
	struct buffer text; /* of the word that is being built */
	bool quoted;	    /* that word exists even if it is empty */
	bool unknown;
};

/* The parts of ${NAME[INDEX]REST}. */
struct parameter {
	const char *name, *rest;
	const struct word *values; /* NULL if it is not set */
	size_t count;
	bool is_list; /* each value is a word of its own, even in quotes */
};

static void expand(struct expander *expander, const char *at, char quote);

static struct word take_word(struct expander *expander)
{
	struct word word = {
		.text = arena_string(expander->scope->arena,
				     buffer_string(&expander->text)),
		.expands = expander->unknown || expander->written.expands,
		.line = expander->written.line,
	};

	scope_spend(expander->scope, 2 * sizeof(word));
	buffer_release(&expander->text);
	expander->quoted = expander->unknown = false;
	/* Of a text with an unknown part, only some words have that part. */
	if (!strpbrk(word.text, "$`"))
		word.expands = false;
	return word;
}

static void end_word(struct expander *expander)
{
	if (expander->text.length || expander->quoted) {
		struct word word = take_word(expander);

		VECTOR_PUSH(*expander->out, word);
	}
}

static void add_text(struct expander *expander, const char *text, size_t length)
{
	if (scope_spend(expander->scope, 4 * length))
		buffer_add(&expander->text, text, length);
}

/* Adds a value, which outside quotes is split at its blanks. */
static void add_value(struct expander *expander, struct word value, char quote)
{
	const char *at = value.text;

	while (*at && scope_spend(expander->scope, 1)) {
		size_t length = value.expands ? bracketed_length(at) : 0;

		if (value.expands && strchr("$`", *at))
			expander->unknown = true;
		if (!length)
			length = 1;
		if (!quote && expander->out && strchr(BLANKS, *at))
			end_word(expander);
		else
			add_text(expander, at, length);
		at += length;
	}
}

static void add_number(struct expander *expander, int64_t number)
{
	buffer_printf(&expander->text, "%lld", (long long)number);
}

/* Expands a part of an expansion, such as a default, into one word. */
static struct word expand_part(const struct expander *outer, const char *text)
{
	struct expander inner = {
		.scope = outer->scope,
		.quoting = outer->quoting,
		.written = { .line = outer->written.line },
		.depth = outer->depth,
	};

	expand(&inner, text, 0);
	return take_word(&inner);
}

static bool compute(const struct expander *expander, const char *text,
		    int64_t *value)
{
	return arithmetic_compute(expand_part(expander, text).text,
				  expander->scope, value);
}

static void select_item(struct parameter *parameter, int64_t index)
{
	if (index >= 0 && (size_t)index < parameter->count) {
		parameter->values += index;
		parameter->count = 1;
	} else {
		parameter->values = NULL;
		parameter->count = 0;
	}
}

/* Looks up the variable that starts the text. Fails if it is not understood. */
static bool find_parameter(struct parameter *parameter,
			   const struct expander *expander, const char *text)
{
	struct arena *arena = expander->scope->arena;
	size_t length = variable_name_length(text);
	bool named = length > 0;
	int64_t index = 0;

	if (!named)
		length = strspn(text, "0123456789");
	if (!length && *text && strchr("@*", *text))
		length = 1;
	*parameter = (struct parameter){
		.name = text_slice(arena, text, length),
		.rest = text + length,
	};

	const struct variable *variable = scope_find(
		expander->scope, named ? parameter->name : PARAMETERS);
	const char *subscript = named ? "0" : parameter->name;

	if (variable)
		parameter->values = variable->values;
	while (parameter->values && parameter->values[parameter->count].text)
		parameter->count++;
	scope_spend(expander->scope, parameter->count);
	if (named && *parameter->rest == '[' && strchr(text, ']')) {
		length = strcspn(++parameter->rest, "]");
		subscript = text_slice(arena, parameter->rest, length);
		parameter->rest += length + 1;
	}
	if (word_among(subscript, "@ *")) {
		parameter->is_list = *subscript == '@';
		return true;
	}
	if (!arithmetic_compute(subscript, expander->scope, &index) &&
	    !compute(expander, subscript, &index))
		return false;
	/* An unknown value may stand for any number of items. */
	if (named && index && parameter->count && parameter->values->expands)
		return false;
	select_item(parameter, named ? index : index - 1);
	return true;
}

static bool add_values(struct expander *expander,
		       const struct parameter *parameter, char quote)
{
	/* A script is read as if it were started without arguments. */
	if (!parameter->values && !word_among(parameter->name, "@ *"))
		return false;
	if (parameter->is_list && !parameter->count)
		expander->quoted = false;
	for (size_t i = 0; i < parameter->count; i++) {
		if (i && quote && parameter->is_list && expander->out) {
			end_word(expander);
			expander->quoted = true;
		} else if (i) {
			add_value(expander, (struct word){ .text = " " },
				  quote);
		}
		add_value(expander, parameter->values[i], quote);
	}
	return true;
}

/* Adds ${NAME#PATTERN} or ${NAME%PATTERN}. A doubled sign cuts the most. */
static bool add_trimmed(struct expander *expander,
			const struct parameter *parameter, char quote)
{
	const char *sign = parameter->rest;
	bool longest = sign[1] == sign[0];
	struct word pattern = expand_part(expander, sign + 1 + longest);

	if (parameter->count != 1 || parameter->values->expands ||
	    pattern.expands)
		return false;

	struct word value = parameter->values[0];
	size_t length = strlen(value.text);

	if (length + strlen(pattern.text) > TRIMMED_MAX)
		return false;
	for (size_t i = 0; i <= length; i++) {
		size_t cut = longest ? length - i : i;
		size_t middle = *sign == '#' ? cut : length - cut;
		const char *head =
			text_slice(expander->scope->arena, value.text, middle);
		const char *tail = value.text + middle;

		if (!scope_spend(expander->scope, length))
			break;
		if (fnmatch(pattern.text, *sign == '#' ? head : tail, 0) == 0) {
			value.text = *sign == '#' ? tail : head;
			break;
		}
	}
	add_value(expander, value, quote);
	return true;
}

/* Adds ${NAME:-DEFAULT}, or its like with = + or ?, or without the colon. */
static bool add_alternative(struct expander *expander,
			    const struct parameter *parameter, char quote)
{
	bool colon = *parameter->rest == ':';
	const char *sign = parameter->rest + colon;
	bool is_set = parameter->count && (!colon || *parameter->values->text);

	if (!*sign || !strchr("-=+?", *sign))
		return false;
	if (*sign == '+') {
		if (is_set && parameter->values->expands)
			return false;
		if (is_set)
			expand(expander, sign + 1, quote);
		return true;
	}
	if (is_set)
		return add_values(expander, parameter, quote);
	if (*sign == '?')
		return false;

	struct word value = expand_part(expander, sign + 1);

	if (*sign == '=')
		scope_set(expander->scope, parameter->name, value);
	add_value(expander, value, quote);
	return true;
}

/* Adds $TEXT or ${TEXT}. Returns false, adding nothing, if it is unknown. */
static bool add_parameter(struct expander *expander, const char *text,
			  char quote)
{
	struct parameter parameter;

	if (strcmp(text, "#") == 0)
		text = "#@";
	if (*text == '#') {
		if (!find_parameter(&parameter, expander, text + 1) ||
		    !parameter.is_list ||
		    (parameter.count && parameter.values->expands))
			return false;
		add_number(expander, (int64_t)parameter.count);
		return true;
	}
	if (!find_parameter(&parameter, expander, text))
		return false;
	if (!*parameter.rest)
		return add_values(expander, &parameter, quote);
	if (strchr("#%", *parameter.rest))
		return add_trimmed(expander, &parameter, quote);
	return add_alternative(expander, &parameter, quote);
}

/* Adds the output of `seq [FIRST] LAST`, over which loops often count. */
static bool add_sequence(struct expander *expander, const char *arguments,
			 char quote)
{
	const char *text = expand_part(expander, arguments).text;
	size_t length = strcspn(text, " ");
	int64_t first = 1;
	int64_t last;

	if (text[length] &&
	    !compute(expander, text_slice(expander->scope->arena, text, length),
		     &first))
		return false;
	if (!compute(expander, text[length] ? text + length : text, &last) ||
	    last - first >= SEQUENCE_MAX)
		return false;
	for (int64_t i = first; i <= last && scope_spend(expander->scope, 16);
	     i++) {
		if (i > first)
			add_value(expander, (struct word){ .text = "\n" },
				  quote);
		add_number(expander, i);
	}
	return true;
}

/* Adds $(TEXT) or `TEXT`, for the few whose result needs no running. */
static bool add_substitution(struct expander *expander, const char *text,
			     char quote)
{
	int64_t value;

	if (*text == '#')
		return true;
	if (starts_with(text, "seq "))
		return add_sequence(expander, text + strlen("seq "), quote);
	if (*text != '(' || !compute(expander, text, &value))
		return false;
	add_number(expander, value);
	return true;
}

/* Returns the length of the expansion that starts at the text, or 0. */
static size_t expansion_length(const struct expander *expander, const char *at)
{
	size_t name = *at == '$' ? variable_name_length(at + 1) : 0;

	if (expander->quoting == QUOTING_ONLY)
		return 0;
	if (name)
		return 1 + name;
	if (expander->quoting == QUOTING_COMPOSE)
		return starts_with(at, "${") ? bracketed_length(at) : 0;
	if (*at == '$' && at[1] && strchr("0123456789@*#?!$", at[1]))
		return 2;
	return bracketed_length(at);
}

static void add_expansion(struct expander *expander, const char *at,
			  size_t length, char quote)
{
	bool bracketed = bracketed_length(at) > 0;
	size_t start = bracketed && *at == '$' ? 2 : 1;
	size_t end = bracketed && length > start ? length - 1 : length;
	const char *inside =
		text_slice(expander->scope->arena, at + start, end - start);
	bool known = false;

	scope_spend(expander->scope, length + sizeof(struct word));
	if (expander->depth++ < DEPTH_MAX) {
		if (*at == '`' || at[1] == '(')
			known = add_substitution(expander, inside, quote);
		else
			known = add_parameter(expander, inside, quote);
	}
	expander->depth--;
	if (!known) {
		add_text(expander, at, length);
		expander->unknown = true;
	}
}

/* Returns whether the text's first character only escapes the second. */
static bool is_escape(const struct expander *expander, const char *at,
		      char quote)
{
	if (expander->quoting == QUOTING_COMPOSE)
		return starts_with(at, "$$");
	if (at[0] != '\\' || !at[1] || quote == '\'')
		return false;
	if (expander->quoting == QUOTING_DOCUMENT)
		return strchr("$`\\\n", at[1]);
	return !quote || strchr("$`\"\\\n", at[1]);
}

static void expand(struct expander *expander, const char *at, char quote)
{
	bool has_quotes = expander->quoting == QUOTING_SHELL ||
			  expander->quoting == QUOTING_ONLY;
	char outer = quote; /* in "${A:+"$B"}", the inner quotes end nothing */

	while (*at && scope_spend(expander->scope, 1)) {
		size_t length =
			quote == '\'' ? 0 : expansion_length(expander, at);

		if (is_escape(expander, at, quote)) {
			if (at[1] != '\n')
				add_text(expander, at + 1, 1);
			at += 2;
		} else if (length) {
			add_expansion(expander, at, length, quote);
			at += length;
		} else if (has_quotes && !quote && starts_with(at, "$'")) {
			at++;
		} else if (*at == quote) {
			quote = outer;
			at++;
		} else if (has_quotes && !quote && strchr("'\"", *at)) {
			quote = *at++;
			expander->quoted = true;
		} else if (!quote && expander->out && strchr(BLANKS, *at)) {
			end_word(expander);
			at++;
		} else {
			add_text(expander, at++, 1);
		}
	}
}

static void expand_into(struct words *out, struct word written,
			enum quoting quoting, struct scope *scope)
{
	struct expander expander = {
		.scope = scope,
		.quoting = quoting,
		.written = written,
		.out = out,
	};

	expand(&expander, written.text, 0);
	end_word(&expander);
	buffer_release(&expander.text);
}

void expand_words(struct words *out, struct word written, struct scope *scope)
{
	expand_into(out, written, QUOTING_SHELL, scope);
}

void split_words(struct words *out, struct word written, struct scope *scope)
{
	expand_into(out, written, QUOTING_ONLY, scope);
}

struct word expand_text(struct word written, enum quoting quoting,
			struct scope *scope)
{
	struct expander expander = {
		.scope = scope,
		.quoting = quoting,
		.written = written,
	};

	expand(&expander, written.text, 0);
	return take_word(&expander);
}
