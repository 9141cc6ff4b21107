#include "score/render/blocks.h"

enum {
	UNFOLDED_LINES = 8 /* longer commands are folded */
};

static void append(struct blocks *blocks, const char *kind, json_t *body)
{
	json_array_append_new(blocks->list, json_pack("{s:s, s:o}", "kind",
						      kind, "body", body));
}

void blocks_section(struct blocks *blocks, const char *heading)
{
	blocks->heading = heading;
	blocks->heading_kind = "heading";
}

void blocks_appendix(struct blocks *blocks, const char *heading)
{
	blocks->heading = heading;
	blocks->heading_kind = "appendix";
}

void blocks_add(struct blocks *blocks, const char *kind, json_t *body)
{
	if (!json_array_size(body) && !json_object_size(body) &&
	    !json_string_length(body)) {
		json_decref(body);
		return;
	}
	if (blocks->heading && blocks->full_page)
		append(blocks, blocks->heading_kind,
		       json_string(blocks->heading));
	blocks->heading = NULL;
	append(blocks, kind, body);
}

void blocks_add_text(struct blocks *blocks, const char *kind)
{
	blocks_add(blocks, kind, json_take_text(&blocks->text));
}

void blocks_say(struct blocks *blocks, const char *kind, const char *words)
{
	if (!words)
		return;
	buffer_puts(&blocks->text, words);
	blocks_add_text(blocks, kind);
}

void blocks_add_table(struct blocks *blocks, json_t *rows,
		      const struct sheet_column *const *columns)
{
	if (json_array_size(rows))
		blocks_add(blocks, "table",
			   sheet_new(rows, columns, blocks->full_page));
	json_decref(rows);
}

void blocks_add_code(struct blocks *blocks, const char *summary,
		     const char *commands)
{
	size_t lines = 0;

	if (!commands)
		return;
	for (const char *at = commands; *at; at++)
		if (*at == '\n')
			lines++;

	json_t *body = json_pack("{s:s}", "text", commands);

	if (lines > UNFOLDED_LINES)
		json_put(body, "summary",
			 json_sprintf("%s (%zu lines)", summary, lines));
	blocks_add(blocks, "code", body);
}

void blocks_add_chart(struct blocks *blocks, const char *name)
{
	if (blocks->full_page)
		append(blocks, "chart", json_string(name));
}

bool block_is(const json_t *block, const char *kind)
{
	return strcmp(json_text_at(block, "kind"), kind) == 0;
}
