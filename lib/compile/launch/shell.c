#include "compile/launch/shell.h"

#include <ctype.h>
#include <string.h>

#include "base/alloc.h"

static const char blanks[] = " \t\r";
static const char separators[] = "\n;&|()";

struct splitter {
	const char *at;
	struct arena *arena;
	struct error *error;
	struct simple_command **tail;
	VECTOR(struct word) words;
	int loops;

	/* This line's here-document, and where it goes. */
	const char *delimiter, *target;
	bool strips_tabs;
	json_t *files;
};

static void skip_blanks(struct splitter *splitter)
{
	for (;; splitter->at += 2) {
		splitter->at += strspn(splitter->at, blanks);
		if (strncmp(splitter->at, "\\\n", 2) != 0)
			return;
	}
}

/* The length of the expansion that starts here, or 0 if none does. */
static size_t expansion_length(const char *at)
{
	size_t length = 2;

	if (*at == '`')
		return 1 + strcspn(at + 1, "`") + (strchr(at + 1, '`') != NULL);
	if (*at != '$' || !at[1])
		return 0;
	if (!strchr("({", at[1]))
		return isalnum((unsigned char)at[1]) || strchr("_@*", at[1]);
	for (int depth = 1; depth && at[length]; length++)
		depth += (at[length] == at[1]) -
			 (at[length] == (at[1] == '(' ? ')' : '}'));
	return length;
}

static bool ends_word(char c)
{
	return strchr(blanks, c) || strchr(separators, c) || strchr("<>", c);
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
		} else if (quote ? *at == quote : *at == '\'' || *at == '"') {
			quote = (char)(quote ? 0 : *at);
			at++;
		} else if (*at == '\\' && at[1] && quote != '\'' &&
			   (!quote || strchr("$`\"\\\n", at[1]))) {
			buffer_add(&text, at + 1, at[1] != '\n');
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

static void add_word(struct splitter *splitter, struct word word)
{
	static const char *const reserved[] = { "{",	"}",	"!",   "if",
						"then", "else", "fi",  "elif",
						"do",	"done", "esac" };

	for (size_t i = 0; !splitter->words.count && i < COUNT_OF(reserved);
	     i++) {
		if (strcmp(word.text, reserved[i]) != 0)
			continue;
		splitter->loops += (strcmp(word.text, "do") == 0) -
				   (strcmp(word.text, "done") == 0);
		return;
	}
	VECTOR_PUSH(splitter->words, word);
}

static void end_command(struct splitter *splitter)
{
	if (!splitter->words.count)
		return;
	VECTOR_PUSH(splitter->words, (struct word){ NULL });

	struct simple_command command = {
		arena_copy(splitter->arena, splitter->words.items,
			   splitter->words.count * sizeof(struct word)),
		splitter->loops > 0,
	};

	*splitter->tail =
		arena_copy(splitter->arena, &command, sizeof(command));
	splitter->tail = &(*splitter->tail)->next;
	splitter->words.count = 0;
}

static bool read_redirection(struct splitter *splitter)
{
	const char *sign = splitter->at + strcspn(splitter->at, "<>");
	size_t length = strspn(sign, "<>&");
	bool here = length == 2 && strncmp(sign, "<<", 2) == 0;
	struct word word;

	if (here)
		splitter->strips_tabs = sign[2] == '-';
	splitter->at = sign + length + (here && splitter->strips_tabs);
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

		line += splitter->strips_tabs ? strspn(line, "\t") : 0;

		size_t length = strcspn(line, "\n");

		closed = length == strlen(splitter->delimiter) &&
			 strncmp(line, splitter->delimiter, length) == 0;
		length += line[length] != '\0';
		buffer_add(&text, line, closed ? 0 : length);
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
	struct splitter splitter = { text, arena, error, commands,
				     .files = files };
	bool ok = true;

	*commands = NULL;
	for (skip_blanks(&splitter); ok && *splitter.at; skip_blanks(&splitter))
		ok = read_token(&splitter);
	end_command(&splitter);
	free(splitter.words.items);
	return ok;
}
