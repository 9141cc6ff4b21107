/*
 * A host table is a JSON file of frontend times that were measured on one host,
 * with a row for each size and number of images (see frontend.h). Its format is
 * AISimulate's schema 3. `aisim-collect host` writes such tables, and compile
 * reads them for a role's host_profile.
 *
 * The frontend is the CPU work on a request before an engine's scheduler, such
 * as resizing its images. A row has the time of each stage of that work. A role
 * is one kind of worker, and host_profile is its YAML key that names a table.
 */
#ifndef COMPILE_CONFIG_HOST_TABLE_H
#define COMPILE_CONFIG_HOST_TABLE_H

#include "compile/config/frontend.h"

struct host_table {
	int64_t schema_version;
	struct host_environment environment;
	struct host_rows rows; /* each with its digest */
};

/*
 * Reads a table from the parsed JSON `file`, into memory that belongs to the
 * arena. It refuses another schema version, and two rows that measure the same
 * thing. Errors name keys from the file's root.
 */
bool host_table_read(struct host_table *table, const json_t *file,
		     struct arena *arena, struct error *error);

/*
 * Reads the table at `path` as host_table_read() does, and returns the file's
 * JSON, which the caller owns. On failure it returns NULL, and the error has
 * the path and line.
 */
json_t *host_table_load(struct host_table *table, const char *path,
			struct arena *arena, struct error *error);

/* Returns the row that was measured for exactly `wanted`, or NULL. */
struct host_row *host_table_find(const struct host_table *table,
				 const struct measured_for *wanted);

/* Returns the new JSON of a table that has no rows yet. */
json_t *host_table_new(const struct host_environment *environment);

/* Returns a row as new JSON, without the "provenance" that a file adds. */
json_t *host_row_write(const struct host_row *row);

/*
 * Returns the digest that identifies a measurement, in the arena: the first 16
 * hex digits of the SHA-256 of the row and its environment. It equals the one
 * that AISimulate computes.
 */
const char *host_row_digest(const struct host_row *row,
			    const struct host_environment *environment,
			    struct arena *arena);

#endif
