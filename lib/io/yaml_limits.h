/*
 * This module limits the size of a YAML document, so that a wrong or runaway
 * file is refused before it exhausts time or memory. yaml_read() applies the
 * limits, and docs/reference/limits.md lists them for users.
 */
#ifndef IO_YAML_LIMITS_H
#define IO_YAML_LIMITS_H

#include "base/error.h"

enum {
	YAML_TEXT_MAX_MIB = 16,
	YAML_DEPTH_MAX = 64,
	YAML_VALUES_MAX = 200000,
	YAML_ANCHORS_MAX = 1000,

	/* The limit on all scalars and their paths, with aliases expanded. */
	YAML_EXPANDED_MAX_MIB = 64
};

/*
 * Checks the text's size, depth, values and anchors as they are written, before
 * libyaml builds a tree from it. Past a limit, it fails with ERROR_LIMIT, and
 * sets error->line where a line is to blame. Syntax errors pass, for the parser
 * to report.
 */
bool yaml_check_size(const char *text, size_t length, struct error *error);

#endif
