/*
 * This file writes the reference page. Several sections may share one table of
 * fields. The page has it once, under the first of them, and the others link
 * there.
 */
#include "settings/field.h"

#include <ctype.h>

struct section {
	const struct field *table;
	const char *path; /* dotted, such as "faults[]"; empty for the root */
};

struct page {
	struct arena arena; /* holds the paths */
	VECTOR(struct section) sections;
};

/* Returns the table of the field's mapping, or of its list's; or NULL. */
static const struct field *table_below(const struct field *field)
{
	return field->item ? field->item->fields : field->fields;
}

static const char *path_below(struct page *page, const char *path,
			      const struct field *field)
{
	return arena_printf(&page->arena, "%s%s%s%s", path, *path ? "." : "",
			    field->key, field->item ? "[]" : "");
}

/* Returns the path under which the page has this table, or NULL. */
static const char *home_of(const struct page *page, const struct field *table)
{
	for (size_t i = 0; i < page->sections.count; i++)
		if (page->sections.items[i].table == table)
			return page->sections.items[i].path;
	return NULL;
}

/* Adds the section and those below it, unless the page has its table. */
static void add_sections(struct page *page, struct section section)
{
	if (!section.table || home_of(page, section.table))
		return;
	VECTOR_PUSH(page->sections, section);
	for (const struct field *field = section.table; field->key; field++) {
		struct section below = {
			.table = table_below(field),
			.path = path_below(page, section.path, field),
		};

		add_sections(page, below);
	}
}

/* A heading's anchor is its text without the punctuation. */
static void write_link(struct buffer *out, const char *path)
{
	buffer_printf(out, " See [`%s`](#", path);
	for (const char *letter = path; *letter; letter++)
		if (isalnum((unsigned char)*letter) || *letter == '_')
			buffer_add(out, letter, 1);
	buffer_puts(out, ").");
}

static void write_row(struct buffer *out, struct page *page,
		      const struct section *section, const struct field *field)
{
	const char *home = home_of(page, table_below(field));

	buffer_printf(out, "| `%s` | ", field->key);
	field_describe(out, field);
	if (field->default_text)
		buffer_printf(out, " | `%s` | ", field->default_text);
	else
		buffer_puts(out, field->required ? " | required | " : " | | ");
	buffer_puts(out, field->help);
	if (field->only) {
		buffer_puts(out, " Only when ");
		field_describe_variants(out, field, section->table);
		buffer_puts(out, ".");
	}
	if (home && strcmp(home, path_below(page, section->path, field)) != 0)
		write_link(out, home);
	buffer_puts(out, " |\n");
}

/* Lists the fields of one type, under a title that appears only if any do. */
static void write_unmodelled(struct buffer *out, const struct field *table,
			     enum field_type type, const char *title)
{
	for (const struct field *field = table; field->key; field++) {
		if (field->type != type)
			continue;
		buffer_printf(out, "%s- `%s`", title, field->key);
		if (field->default_text)
			buffer_printf(out, " other than `%s`",
				      field->default_text);
		buffer_printf(out, ": %s\n", field->help);
		title = "";
	}
}

static void write_section(struct buffer *out, struct page *page,
			  const struct section *section)
{
	if (*section->path)
		buffer_printf(out, "\n## `%s`\n", section->path);
	buffer_puts(
		out,
		"\n| Key | Takes | Default | Meaning |\n|---|---|---|---|\n");
	for (const struct field *field = section->table; field->key; field++)
		if (field->type < FIELD_REFUSED)
			write_row(out, page, section, field);
	write_unmodelled(out, section->table, FIELD_NOTED,
			 "\nAccepted with a note:\n\n");
	write_unmodelled(out, section->table, FIELD_REFUSED, "\nRefused:\n\n");
}

void field_reference(struct buffer *out, const struct field *section)
{
	struct section root = { .table = section->fields, .path = "" };
	struct page page = { 0 };

	add_sections(&page, root);
	for (size_t i = 0; i < page.sections.count; i++)
		write_section(out, &page, &page.sections.items[i]);
	free(page.sections.items);
	arena_release(&page.arena);
}
