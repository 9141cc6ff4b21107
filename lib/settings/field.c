#include "settings/field.h"

#include "base/invariant.h"
#include "io/yaml.h"

const struct field *field_find(const struct field *section, const char *path)
{
	size_t length = strcspn(path, ".");

	for (const struct field *field = section->fields; field && field->key;
	     field++) {
		if (strlen(field->key) != length ||
		    strncmp(field->key, path, length) != 0)
			continue;
		if (!path[length])
			return field;
		return field_find(field, path + length + 1);
	}
	return NULL;
}

json_t *field_default(const struct field *field)
{
	const char *text = field->default_text;

	if (!text)
		return NULL;

	/* Most defaults are scalars, which need no parser. */
	if (!strchr("{[", *text))
		return yaml_plain_scalar(text);

	struct error impossible;
	json_t *value = yaml_read(text, strlen(text), NULL, &impossible);

	INVARIANT(value);
	return value;
}

bool field_applies(const struct field *field, const struct field *table,
		   const void *section)
{
	const void *choice = (const char *)section + table->offset;

	return !field->only || field->only & VARIANT(*(const int *)choice);
}
