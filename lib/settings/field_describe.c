#include "settings/field.h"

static void describe_number(struct buffer *out, const struct field *field)
{
	buffer_puts(out, field->type == FIELD_INT ? "an integer" : "a number");
	if (field->above_min)
		buffer_printf(out, " above %.15g and up to %.15g", field->min,
			      field_max(field));
	else
		buffer_printf(out, " from %.15g to %.15g", field->min,
			      field_max(field));
	if (field->word)
		buffer_printf(out, ", or %s", field->word);
}

/* With no variants it lists every choice, even more than a mask can hold. */
static void describe_choices(struct buffer *out, const char *const *choices,
			     unsigned variants)
{
	size_t count = 0;
	size_t index = 0;

	for (int i = 0; choices[i]; i++)
		if (!variants || variants & VARIANT(i))
			count++;
	for (int i = 0; choices[i]; i++)
		if (!variants || variants & VARIANT(i))
			buffer_list_item(out, choices[i], index++, count);
}

static void describe_list(struct buffer *out, const struct field *field)
{
	if (field->min == field->max && field->min > 0)
		buffer_printf(out, "a list of exactly %.0f", field->min);
	else if (field->max != 0)
		buffer_printf(out, "a list of %.0f to %.0f", field->min,
			      field->max);
	else
		buffer_puts(out,
			    field->min > 0 ? "a non-empty list" : "a list");
	buffer_puts(out, ", each ");
	field_describe(out, field->item);
}

void field_describe(struct buffer *out, const struct field *field)
{
	if (field->scalar) {
		field_describe(out, field->scalar);
		buffer_puts(out, ", or ");
	}
	if (field->type == FIELD_INT || field->type == FIELD_REAL)
		describe_number(out, field);
	else if (field->type == FIELD_CHOICE)
		describe_choices(out, field->choices, 0);
	else if (field->type == FIELD_LIST)
		describe_list(out, field);
	else if (field->type == FIELD_AMOUNTS)
		buffer_puts(out, "a number above 0, or a mapping of names to "
				 "such numbers");
	else if (field->type == FIELD_BOOL)
		buffer_puts(out, "true or false");
	else
		buffer_puts(out,
			    field->type == FIELD_STRING ? "text" : "a mapping");
}

void field_describe_variants(struct buffer *out, const struct field *field,
			     const struct field *table)
{
	buffer_printf(out, "%s is ", table->key);
	describe_choices(out, table->choices, field->only);
}
