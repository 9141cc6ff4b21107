/*
 * This module marks the notes that must also reach the report. A note is a
 * remark that aisim-compile prints on standard error, where the report's reader
 * never sees it. A note that begins with WARNING_NOTE says that the prediction
 * left something out or assumed it. Compile copies each such note into the
 * warnings of the specs that it concerns, and every report shows those.
 */
#ifndef COMPILE_CONFIG_WARNING_NOTE_H
#define COMPILE_CONFIG_WARNING_NOTE_H

#include "settings/cli.h"

/*
 * Appends to the JSON array warnings the text of each note that begins with
 * WARNING_NOTE, without that mark. A warning that is there is not repeated.
 */
void warning_notes_copy(json_t *warnings, const json_t *notes);

#endif
