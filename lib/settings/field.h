/*
 * A setting is described once, as a row of a table. The same tables validate
 * JSON values into structs, fill in defaults, write the structs back and make
 * the reference page. A table ends with a row that has no key.
 */
#ifndef SETTINGS_FIELD_H
#define SETTINGS_FIELD_H

#include "base/arena.h"
#include "base/number.h"
#include "io/json.h"

/* Each with its member's C type, and its value if absent with no default. */
enum field_type {
	FIELD_INT,	/* int64_t; UNSET */
	FIELD_REAL,	/* double; UNSET */
	FIELD_BOOL,	/* bool; false */
	FIELD_CHOICE,	/* int, an index into choices; UNSET */
	FIELD_STRING,	/* const char *; NULL */
	FIELD_SECTION,	/* a struct; as for an empty mapping */
	FIELD_OPTIONAL, /* a pointer to a struct; NULL */
	FIELD_LIST,	/* ARRAY(item); empty */
	FIELD_AMOUNTS,	/* struct amounts, of one number or many; empty */
	FIELD_REFUSED, /* no member: known, but refused unless at its default */
	FIELD_NOTED, /* no member: accepted with a note, as it has no effect */
};

#define ARRAY(type)           \
	struct {              \
		type *items;  \
		size_t count; \
	}

/* One amount without a name, or any number with names. */
struct amounts {
	struct amount {
		const char *name;
		double value;
	} * items;
	size_t count;
};

struct field {
	const char *key;
	enum field_type type;
	size_t offset;
	const char *help;

	const char *default_text; /* YAML, parsed like user input */
	bool required;

	/*
	 * Unless 0, the key exists only for these values, each a VARIANT(), of
	 * the choice in the table's first row.
	 */
	unsigned only;

	/* Numbers, and a list's length. A max of 0 means INT32_MAX. */
	double min, max;
	bool above_min;	  /* min itself is out of range */
	bool nullable;	  /* unset is written as null, not left out */
	bool quiet;	  /* left out if false, or a number at its min */
	const char *word; /* another way to leave a number unset */

	const char *const *choices;    /* ends with NULL; in any letter case */
	const char *const *unmodelled; /* choices that are refused by name */

	const struct field *fields; /* a section's table */
	bool open; /* keys that are not in it are passed over */
	const struct field *scalar; /* the member that a scalar sets instead */
	const struct field *item;   /* a list's element, at offset 0 */
	size_t size;		    /* of an optional struct or of an element */

	/*
	 * Rules across a section's keys, run once they are read. It may derive
	 * one member from others. Keys in errors start inside the section.
	 */
	bool (*check)(void *section, const json_t *given, struct error *error);
};

#define FIELD(kind, owner, member)            \
	.key = #member, .type = FIELD_##kind, \
	.offset = offsetof(struct owner, member)

#define VARIANT(choice) (1u << (choice))

/* A macro as a default_text. */
#define TEXT_OF(macro) TEXT_AS_WRITTEN(macro)
#define TEXT_AS_WRITTEN(text) #text

struct field_context {
	struct arena *arena; /* gets the strings, lists and optional structs */
	json_t *notes;	     /* an array for the notes; may be NULL */
	struct error *error;
};

/*
 * Reads a value, which may be NULL, into a zeroed member of owner. Keys in
 * errors start with the field's own, if it has one.
 */
bool field_read(const struct field *field, const json_t *value, void *owner,
		const struct field_context *context);

/* The row at a dotted path below a section, or NULL. */
const struct field *field_find(const struct field *section, const char *path);

/* The field's member of owner as a new value, or NULL if it is unset. */
json_t *field_write(const struct field *field, const void *owner);

/* What the field takes, in words: "an integer from 1 to 8". */
void field_describe(struct buffer *out, const struct field *field);

/* The variants that have this key, in words: "type is fixed or polynomial". */
void field_describe_variants(struct buffer *out, const struct field *field,
			     const struct field *table);

/* A Markdown table for a section and for each section below it. */
void field_reference(struct buffer *out, const struct field *section);

/*
 * A JSON Schema, of draft 7, for what the field takes. A section's has each key
 * under "properties". Rules across keys are left out.
 */
json_t *field_schema(const struct field *field);

/* The value of default_text, as a new one; NULL if there is none. */
json_t *field_default(const struct field *field);

/* Whether a row exists in the variant that a struct read by table is in. */
bool field_applies(const struct field *field, const struct field *table,
		   const void *section);

static inline double field_max(const struct field *field)
{
	return field->max != 0 ? field->max : INT32_MAX;
}

#endif
