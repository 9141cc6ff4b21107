/*
 * This module keeps the bulky members of nested lines as text, which is several
 * times cheaper than a tree of JSON values to read, hold and write again. They
 * are a spec's "engine", which only aisim-replay reads, the "series" of an end
 * line or a report, which is only passed on, and the "bins" of an end line's
 * histogram. Each is then a verbatim value (io/json.h), if it is spelled as
 * aisim writes it. Any other spelling is parsed as usual.
 */
#ifndef RECORD_FLAT_BULK_H
#define RECORD_FLAT_BULK_H

#include "base/histogram.h"
#include "io/input.h"
#include "io/json.h"

/*
 * Parses a line as json_parse_line() does, but for its bulky members. A kept
 * series is valid. An engine and bins are checked only when they are read.
 */
json_t *bulk_parse_line(struct line line, struct error *error);

/* Returns a new verbatim list of bins, as [{"ms":1.5,"count":2}]. */
json_t *bulk_of_bins(const struct bins *bins);

/*
 * Reads a verbatim list of bins into the arena. Returns false, with no error,
 * for any other value, or if a bin is not in the form above.
 */
bool bulk_read_bins(const json_t *value, struct bins *bins,
		    struct arena *arena);

#endif
