/*
 * A field describes one setting: its key in YAML or JSON, the struct member
 * that holds it, its range, its default and its help. Each setting is described
 * once, as a row in a table of fields, which ends with a row that has no key. A
 * section is a field whose value is a mapping with a table of its own.
 *
 * The functions here walk those tables to validate JSON values into structs,
 * fill in defaults, write the structs back as JSON, and make the reference page
 * and the JSON Schema. A new setting is one member and one row.
 */
#ifndef SETTINGS_FIELD_H
#define SETTINGS_FIELD_H

#include "base/arena.h"
#include "base/number.h"
#include "io/json.h"

/*
 * The kind of a field. Each comment gives the C type of its member, and then
 * the member's value if the key is absent and has no default. UNSET is -1.
 */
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

	/*
	 * A key for something that is not modelled. It has no member, and any
	 * value but its default is an error.
	 */
	FIELD_REFUSED,

	/*
	 * A key without a member or an effect, accepted with a remark to the
	 * user that it is not modelled.
	 */
	FIELD_NOTED,
};

/* ARRAY declares the member of a FIELD_LIST. Its items live in an arena. */
#define ARRAY(type)           \
	struct {              \
		type *items;  \
		size_t count; \
	}

/*
 * The member of a FIELD_AMOUNTS. A plain number gives one amount whose name is
 * NULL, and a mapping of names to numbers gives one amount for each.
 */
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

	/* Where the member lies in the struct that owns it. */
	size_t offset;

	/*
	 * What the setting means. For FIELD_REFUSED and FIELD_NOTED, why it is
	 * not modelled.
	 */
	const char *help;

	/* The default as YAML, which is parsed like user input; or NULL. */
	const char *default_text;

	bool required; /* leaving the key out is an error */

	/*
	 * The first row of a table may be a choice, such as "type", that
	 * selects a variant of the section. This is a mask with a VARIANT() bit
	 * for each variant in which the key exists, or 0 if it exists in all.
	 */
	unsigned only;

	/*
	 * If this key is given and that choice is not, the choice is the first
	 * variant in which the key exists, and not its default.
	 */
	bool selects_variant;

	/*
	 * The range of a number, or of a list's length. A max of 0 means
	 * INT32_MAX.
	 */
	double min, max;
	bool above_min; /* min itself is out of range */

	/*
	 * field_write() writes an unset number as null, and does not omit it.
	 */
	bool nullable;

	/* field_write() leaves out a FIELD_BOOL that is false. */
	bool omits_false;

	/* A word that users may write to leave a number unset, or NULL. */
	const char *word;

	/*
	 * The words of a FIELD_CHOICE, ending with NULL. Users may write them
	 * in any letter case.
	 */
	const char *const *choices;

	/* Other known words, ending with NULL, refused as not modelled. */
	const char *const *unmodelled;

	/* The table of a FIELD_SECTION or a FIELD_OPTIONAL. */
	const struct field *fields;

	/* Whether keys that are not in that table are ignored, not refused. */
	bool open;

	/*
	 * If the section may be written as one scalar in place of a mapping,
	 * the field that the scalar sets.
	 */
	const struct field *scalar;

	/* Its other keys go with that field, so it is saved as a mapping. */
	bool writes_mapping;

	/* Describes each element of a FIELD_LIST. Its offset is 0. */
	const struct field *item;

	/*
	 * Whether a FIELD_LIST of strings such as "NAME=VALUE" may be written
	 * as a mapping of those names to their values.
	 */
	bool pairs;

	/* The size of a FIELD_OPTIONAL's struct, or of a list's element. */
	size_t size;

	/*
	 * Checks the rules across a section's keys once they are read, and may
	 * derive one member from others. section points to the section's
	 * struct. given is the mapping as the user wrote it, or NULL if it was
	 * absent. To refuse the section, the function sets the error and
	 * returns false. The keys in its errors are relative to the section.
	 */
	bool (*check)(void *section, const json_t *given, struct error *error);
};

/*
 * Starts the row for a member of struct owner. kind is an enum field_type
 * without its prefix, such as INT. The member's name is the key that users
 * write, so renaming the member changes the file format.
 */
#define FIELD(kind, owner, member)            \
	.key = #member, .type = FIELD_##kind, \
	.offset = offsetof(struct owner, member)

/* Gives the bit of one choice, for a field's only mask. */
#define VARIANT(choice) (1u << (choice))

/* Turns a macro's value into a string, for use as a default_text. */
#define TEXT_OF(macro) TEXT_AS_WRITTEN(macro)
#define TEXT_AS_WRITTEN(text) #text

/* Where field_read() puts what it makes, other than the member itself. */
struct field_context {
	struct arena *arena; /* gets the strings, lists and optional structs */
	/*
	 * A JSON array to which remarks for the user are appended as strings,
	 * or NULL to drop them.
	 */
	json_t *notes;
	struct error *error;
};

/*
 * Validates a value, and stores it in the field's member of owner, which must
 * be zeroed. A NULL value means that the key is absent, so its default applies.
 * An error's key starts with the field's own, if it has one; the caller adds
 * the file and line.
 */
bool field_read(const struct field *field, const json_t *value, void *owner,
		const struct field_context *context);

/* Returns the field at a dotted path below a section, or NULL. */
const struct field *field_find(const struct field *section, const char *path);

/*
 * Returns the field's member of owner as a new JSON value. Returns NULL if the
 * key is to be left out, as when it is unset.
 */
json_t *field_write(const struct field *field, const void *owner);

/* Appends what the field takes in words, such as "an integer from 1 to 8". */
void field_describe(struct buffer *out, const struct field *field);

/*
 * Appends the condition that field->only sets on the field, which is a row of
 * the table, in words such as "type is fixed or polynomial".
 */
void field_describe_variants(struct buffer *out, const struct field *field,
			     const struct field *table);

/*
 * Appends the reference page in Markdown: a table of keys for the section, and
 * one for each section below it. A table that sections share appears once.
 */
void field_reference(struct buffer *out, const struct field *section);

/*
 * Returns a new JSON Schema, of draft 7, for what the field takes. A section's
 * schema has each key under "properties". Rules across keys are left out.
 */
json_t *field_schema(const struct field *field);

/* Returns the field's default as a new value, or NULL if it has none. */
json_t *field_default(const struct field *field);

/*
 * Returns whether a field of this table exists in the variant that the struct
 * at section has chosen.
 */
bool field_applies(const struct field *field, const struct field *table,
		   const void *section);

/* Returns the upper end of the field's range. */
static inline double field_max(const struct field *field)
{
	return field->max != 0 ? field->max : INT32_MAX;
}

#endif
