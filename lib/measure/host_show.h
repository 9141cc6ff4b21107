/* A host table's rows: a table on a terminal, and JSON lines otherwise. */
#ifndef MEASURE_HOST_SHOW_H
#define MEASURE_HOST_SHOW_H

#include "base/output.h"
#include "config/frontend.h"

/* A VECTOR of what rows were measured for. */
struct subjects {
	struct measured_for *items;
	size_t count, capacity;
};

/* The rows for these subjects; or with NULL, all. Errors have their place. */
bool host_show(const char *path, const struct subjects *only,
	       struct output *output, struct arena *arena, struct error *error);

#endif
