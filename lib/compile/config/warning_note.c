#include "compile/config/warning_note.h"

#include <string.h>

#include "base/text.h"

void warning_notes_copy(json_t *warnings, const json_t *notes)
{
	for (size_t i = 0; i < json_array_size(notes); i++) {
		const char *note = json_string_value(json_array_get(notes, i));

		if (starts_with(note, WARNING_NOTE))
			json_add_once(warnings,
				      json_string(note + strlen(WARNING_NOTE)));
	}
}
