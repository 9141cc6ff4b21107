#include "compile/shell/tokens.h"

#include "base/buffer.h"
#include "base/text.h"
#include "compile/shell/word.h"

#define BLANKS " \t\r"
#define OPERATORS "\n;&|()"

enum {
	SCRIPT_TOKENS_MAX = 1000000
};

struct scanner {
	const char *at; /* the next character to read */
	size_t line;
	VECTOR(struct token) tokens;
	size_t line_start; /* the index of the current line's first token */
	struct arena *arena;
	struct error *error;
};

/* Measures from an opening bracket to the one that closes it. */
static size_t pair_length(const char *text)
{
	char closing = *text == '(' ? ')' : '}';
	size_t length = 1;

	for (size_t depth = 1; depth > 0 && text[length]; length++) {
		if (text[length] == '\\' && text[length + 1])
			length++;
		else if (text[length] == *text)
			depth++;
		else if (text[length] == closing)
			depth--;
	}
	return length;
}

size_t bracketed_length(const char *text)
{
	if (*text == '`') {
		const char *end = strchr(text + 1, '`');

		return end ? (size_t)(end + 1 - text) : strlen(text);
	}
	if (starts_with(text, "$(") || starts_with(text, "${"))
		return 1 + pair_length(text + 1);
	return 0;
}

static void advance(struct scanner *scanner, size_t length)
{
	for (; length; length--)
		if (*scanner->at++ == '\n')
			scanner->line++;
}

/* Skips blanks, and the backslashes that join lines. */
static void skip_blanks(struct scanner *scanner)
{
	for (;; advance(scanner, 2)) {
		advance(scanner, strspn(scanner->at, BLANKS));
		if (!starts_with(scanner->at, "\\\n"))
			return;
	}
}

static void add_token(struct scanner *scanner, enum token_kind kind,
		      size_t length)
{
	struct token token = {
		.kind = kind,
		.text = text_slice(scanner->arena, scanner->at, length),
		.line = scanner->line,
	};

	VECTOR_PUSH(scanner->tokens, token);
	advance(scanner, length);
}

static bool add_word(struct scanner *scanner, enum token_kind kind)
{
	const char *at = scanner->at;
	char quote = 0;

	while (*at && (quote || !strchr(BLANKS OPERATORS "<>", *at))) {
		size_t bracketed = quote == '\'' ? 0 : bracketed_length(at);

		if (bracketed) {
			at += bracketed;
			continue;
		}
		if (*at == '\\' && at[1] && quote != '\'')
			at++;
		else if (*at == quote)
			quote = 0;
		else if (!quote && strchr("'\"", *at))
			quote = *at;
		at++;
	}
	if (quote) {
		error_set(scanner->error, "a %c quote is not closed", quote);
		scanner->error->line = scanner->line;
		return error_hint(scanner->error, "close it, or write \\%c",
				  quote);
	}
	add_token(scanner, kind, (size_t)(at - scanner->at));
	return true;
}

static bool add_redirection(struct scanner *scanner, const char *sign)
{
	size_t length = strspn(sign, "<>&");
	enum token_kind kind = TOKEN_REDIRECTION;

	if (length == 2 && starts_with(sign, "<<"))
		kind = TOKEN_DOCUMENT;
	else if (length == 1 && *sign == '>')
		kind = TOKEN_OUTPUT;
	scanner->at = sign + length;

	bool strips_tabs = kind == TOKEN_DOCUMENT && *scanner->at == '-';

	if (strips_tabs)
		scanner->at++;
	skip_blanks(scanner);
	if (!add_word(scanner, kind))
		return false;
	/* Until the body is read, it holds what to strip from each line. */
	scanner->tokens.items[scanner->tokens.count - 1].body =
		strips_tabs ? "\t" : "";
	return true;
}

static bool is_delimiter(const char *line, size_t length, const char *word)
{
	for (; *word; word++) {
		if (strchr("'\"\\", *word))
			continue;
		if (!length-- || *line++ != *word)
			return false;
	}
	return length == 0;
}

static bool read_document(struct scanner *scanner, struct token *document)
{
	struct buffer body = { 0 };
	bool closed = false;

	while (*scanner->at && !closed) {
		advance(scanner, strspn(scanner->at, document->body));

		size_t length = strcspn(scanner->at, "\n");

		closed = is_delimiter(scanner->at, length, document->text);
		if (scanner->at[length])
			length++;
		if (!closed)
			buffer_add(&body, scanner->at, length);
		advance(scanner, length);
	}
	document->body = arena_string(scanner->arena, buffer_string(&body));
	buffer_release(&body);
	if (closed)
		return true;
	error_set(scanner->error, "a here-document has no line '%s'",
		  document->text);
	scanner->error->line = document->line;
	return error_hint(scanner->error, "end it with that word alone, at "
					  "the start of a line");
}

/* Reads the here-documents that the line just ended has announced. */
static bool read_documents(struct scanner *scanner)
{
	while (scanner->line_start < scanner->tokens.count) {
		struct token *token =
			&scanner->tokens.items[scanner->line_start++];

		if (token->kind == TOKEN_DOCUMENT &&
		    !read_document(scanner, token))
			return false;
	}
	return true;
}

static bool read_token(struct scanner *scanner)
{
	const char *at = scanner->at;
	const char *sign = at + strspn(at, "0123456789");

	if (scanner->tokens.count >= SCRIPT_TOKENS_MAX) {
		error_limit(scanner->error, "over %d words and operators",
			    SCRIPT_TOKENS_MAX);
		scanner->error->line = scanner->line;
		return error_hint(scanner->error,
				  "give only the commands that start servers");
	}
	if (*at == '#') {
		advance(scanner, strcspn(at, "\n"));
		return true;
	}
	if (*sign == '<' || *sign == '>' || starts_with(at, "&>"))
		return add_redirection(scanner, sign);
	if (starts_with(at, "((")) {
		add_token(scanner, TOKEN_WORD, pair_length(at));
		return true;
	}
	if (!strchr(OPERATORS, *at))
		return add_word(scanner, TOKEN_WORD);

	bool doubled = at[1] == *at && strchr(";&|", *at);

	add_token(scanner, TOKEN_OPERATOR, doubled ? 2 : 1);
	return *at != '\n' || read_documents(scanner);
}

const struct token *tokens_read(const char *text, struct arena *arena,
				struct error *error)
{
	struct scanner scanner = {
		.at = text,
		.line = 1,
		.arena = arena,
		.error = error,
	};
	const struct token *tokens = NULL;
	bool ok = true;

	for (skip_blanks(&scanner); ok && *scanner.at; skip_blanks(&scanner))
		ok = read_token(&scanner);
	add_token(&scanner, TOKEN_END, 0);
	if (ok && read_documents(&scanner))
		tokens = arena_copy(arena, scanner.tokens.items,
				    scanner.tokens.count * sizeof(*tokens));
	free(scanner.tokens.items);
	return tokens;
}
