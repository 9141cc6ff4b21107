/* An estimate, for programs and for people. */
#ifndef COMPILE_ESTIMATE_ESTIMATE_WRITE_H
#define COMPILE_ESTIMATE_ESTIMATE_WRITE_H

#include "compile/estimate/estimate.h"
#include "io/text_table.h"

/* A new estimate record. The label may be "". */
json_t *estimate_line(const struct proposal *proposal, enum outlook outlook,
		      const char *label);

/* An empty table gets its heading first. */
void estimate_add_row(struct text_table *table, const json_t *line);

#endif
