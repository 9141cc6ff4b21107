/* A file of frontend measurements from one host, in AISimulate's schema 3. */
#ifndef COMPILE_CONFIG_HOST_TABLE_H
#define COMPILE_CONFIG_HOST_TABLE_H

#include "compile/config/frontend.h"

struct host_table {
	int64_t schema_version;
	struct host_environment environment;
	struct host_rows rows; /* each with its digest */
};

/* The table is the arena's. Errors name keys from the file's root. */
bool host_table_read(struct host_table *table, const json_t *file,
		     struct arena *arena, struct error *error);

/* From a path; errors have their place. Returns the file's value, or NULL. */
json_t *host_table_load(struct host_table *table, const char *path,
			struct arena *arena, struct error *error);

/* NULL if there is no such row. */
struct host_row *host_table_find(const struct host_table *table,
				 const struct measured_for *wanted);

/* New values: a file without rows, and a row without provenance. */
json_t *host_table_new(const struct host_environment *environment);
json_t *host_row_write(const struct host_row *row);

/* AISimulate's: the start of the SHA-256 of a row and its environment. */
const char *host_row_digest(const struct host_row *row,
			    const struct host_environment *environment,
			    struct arena *arena);

#endif
