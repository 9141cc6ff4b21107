#include "compile/launch/shell.h"

#include <ctype.h>
#include <string.h>

#include "base/alloc.h"

static const char blanks[] = " \t\r";
static const char separators[] = "\n;&|()";

struct splitter {
	const char *at; /* the next character to read */
	struct arena *arena;
	struct error *error;
	struct simple_command **tail; /* where the next command goes */
	VECTOR(struct word) words;    /* of the command being read */
	int loops;		      /* how many `do` are open */

	/*
	 * The word that ends this line's here-document, and the file that the
	 * line redirects to. Each is NULL if the line has none.
	 */
	const char *delimiter, *target;
	bool strips_tabs; /* the here-document began with <<- */
	json_t *files;
};

/* Skips blanks, and the backslashes that join lines. */
static void skip_blanks(struct splitter *splitter)
{
	for (;; splitter->at += 2) {
		splitter->at += strspn(splitter->at, blanks);
		if (strncmp(splitter->at, "\\\n", 2) != 0)
			return;
	}
}

/*
 * Returns how many characters of the expansion that starts here must be kept
 * together, or 0 if none starts here. For $NAME that is only the $.
 */
static size_t expansion_length(const char *at)
{
	if (*at == '`') {
		const char *end = strchr(at + 1, '`');

		return end ? (size_t)(end + 1 - at) : strlen(at);
	}
	if (*at != '$' || !at[1])
		return 0;
	if (isalnum((unsigned char)at[1]) || strchr("_@*", at[1]))
		return 1;
	if (!strchr("({", at[1]))
		return 0;

	char opening = at[1];
	char closing = opening == '(' ? ')' : '}';
	size_t length = 2;

	for (int depth = 1; depth > 0 && at[length]; length++) {
		if (at[length] == opening)
			depth++;
		else if (at[length] == closing)
			depth--;
	}
	return length;
}

static bool ends_word(char c)
{
	return strchr(blanks, c) || strchr(separators, c) || strchr("<>", c);
}

/* Returns whether this is a backslash that escapes the next character. */
static bool is_escape(const char *at, char quote)
{
	if (at[0] != '\\' || !at[1] || quote == '\'')
		return false;
	return !quote || strchr("$`\"\\\n", at[1]);
}

static bool read_word(struct splitter *splitter, struct word *word)
{
	struct buffer text = { 0 };
	const char *at = splitter->at;
	char quote = 0;

	word->expands = false;
	while (*at && (quote || !ends_word(*at))) {
		size_t expansion = quote == '\'' ? 0 : expansion_length(at);

		if (expansion) {
			buffer_add(&text, at, expansion);
			word->expands = true;
			at += expansion;
		} else if (quote && *at == quote) {
			quote = 0;
			at++;
		} else if (!quote && (*at == '\'' || *at == '"')) {
			quote = *at++;
		} else if (is_escape(at, quote)) {
			if (at[1] != '\n')
				buffer_add(&text, at + 1, 1);
			at += 2;
		} else {
			buffer_add(&text, at++, 1);
		}
	}
	word->text = arena_string(splitter->arena, buffer_string(&text));
	buffer_release(&text);
	splitter->at = at;
	return !quote ||
	       error_set(splitter->error, "a %c quote is not closed", quote);
}

/* Adds a word to the command, unless it is a reserved word at its start. */
static void add_word(struct splitter *splitter, struct word word)
{
	static const char *const reserved[] = { "{",	"}",	"!",   "if",
						"then", "else", "fi",  "elif",
						"do",	"done", "esac" };

	for (size_t i = 0; !splitter->words.count && i < COUNT_OF(reserved);
	     i++) {
		if (strcmp(word.text, reserved[i]) != 0)
			continue;
		if (strcmp(word.text, "do") == 0)
			splitter->loops++;
		else if (strcmp(word.text, "done") == 0)
			splitter->loops--;
		return;
	}
	VECTOR_PUSH(splitter->words, word);
}

static void end_command(struct splitter *splitter)
{
	if (!splitter->words.count)
		return;
	VECTOR_PUSH(splitter->words, (struct word){ .text = NULL });

	struct simple_command command = {
		.words =
			arena_copy(splitter->arena, splitter->words.items,
				   splitter->words.count * sizeof(struct word)),
		.looped = splitter->loops > 0,
	};

	*splitter->tail =
		arena_copy(splitter->arena, &command, sizeof(command));
	splitter->tail = &(*splitter->tail)->next;
	splitter->words.count = 0;
}

/* Skips a redirection, but remembers a here-document and an output file. */
static bool read_redirection(struct splitter *splitter)
{
	const char *sign = splitter->at + strcspn(splitter->at, "<>");
	size_t length = strspn(sign, "<>&");
	bool here = length == 2 && strncmp(sign, "<<", 2) == 0;
	struct word word;

	splitter->at = sign + length;
	if (here) {
		splitter->strips_tabs = *splitter->at == '-';
		if (splitter->strips_tabs)
			splitter->at++;
	}
	skip_blanks(splitter);
	if (!read_word(splitter, &word))
		return false;
	if (here)
		splitter->delimiter = word.text;
	else if (length == 1 && *sign == '>')
		splitter->target = word.text;
	return true;
}

static bool read_here_document(struct splitter *splitter)
{
	struct buffer text = { 0 };
	bool closed = false;

	while (*splitter->at && !closed) {
		const char *line = splitter->at;

		if (splitter->strips_tabs)
			line += strspn(line, "\t");

		size_t length = strcspn(line, "\n");

		closed = length == strlen(splitter->delimiter) &&
			 strncmp(line, splitter->delimiter, length) == 0;
		if (line[length] == '\n')
			length++;
		if (!closed)
			buffer_add(&text, line, length);
		splitter->at = line + length;
	}
	if (splitter->target)
		json_put(splitter->files, splitter->target,
			 json_string_nocheck(buffer_string(&text)));
	buffer_release(&text);
	return closed ||
	       error_set(splitter->error, "a here-document has no line '%s'",
			 splitter->delimiter);
}

static bool end_line(struct splitter *splitter)
{
	bool ok = !splitter->delimiter || read_here_document(splitter);

	splitter->delimiter = splitter->target = NULL;
	return ok;
}

static bool read_token(struct splitter *splitter)
{
	const char *at = splitter->at;
	char after_digits = at[strspn(at, "0123456789")];
	struct word word;

	if (*at == '#') {
		splitter->at += strcspn(at, "\n");
		return true;
	}
	if (strchr(separators, *at)) {
		splitter->at++;
		end_command(splitter);
		return *at != '\n' || end_line(splitter);
	}
	if (after_digits == '<' || after_digits == '>')
		return read_redirection(splitter);
	if (!read_word(splitter, &word))
		return false;
	add_word(splitter, word);
	return true;
}

bool shell_split(struct simple_command **commands, const char *text,
		 json_t *files, struct arena *arena, struct error *error)
{
	struct splitter splitter = {
		.at = text,
		.arena = arena,
		.error = error,
		.tail = commands,
		.files = files,
	};
	bool ok = true;

	*commands = NULL;
	for (skip_blanks(&splitter); ok && *splitter.at; skip_blanks(&splitter))
		ok = read_token(&splitter);
	end_command(&splitter);
	free(splitter.words.items);
	return ok;
}
