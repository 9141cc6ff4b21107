/* How large a YAML document may be, for the files of the reader. */
#ifndef IO_YAML_LIMITS_H
#define IO_YAML_LIMITS_H

#include "base/error.h"

enum {
	YAML_TEXT_MAX_MIB = 16,
	YAML_DEPTH_MAX = 64,
	YAML_VALUES_MAX = 200000,
	YAML_ANCHORS_MAX = 1000,
	YAML_EXPANDED_MAX_MIB = 64 /* of scalars and their paths */
};

/*
 * Measures the text as it is written, before libyaml builds a tree of any size
 * from it. Faults of syntax pass. Sets error->line.
 */
bool yaml_check_size(const char *text, size_t length, struct error *error);

#endif
