/* A host table's rows: a table on a terminal, and JSON lines otherwise. */
#ifndef COLLECT_HOST_HOST_SHOW_H
#define COLLECT_HOST_HOST_SHOW_H

#include "compile/config/frontend.h"
#include "io/output.h"

/* A VECTOR of what rows were measured for. */
struct subjects {
	struct measured_for *items;
	size_t count, capacity;
};

/* The rows for these subjects; or with NULL, all. Errors have their place. */
bool host_show(const char *path, const struct subjects *only,
	       struct output *output, struct arena *arena, struct error *error);

#endif
