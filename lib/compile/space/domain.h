/*
 * A domain is the set of values that a search tries for one key. A search file
 * writes it in place of the key's value, as {choices: [...]} or as {range:
 * {min: ..., max: ...}}. This module reads a domain, and gives its values by
 * index.
 */
#ifndef COMPILE_SPACE_DOMAIN_H
#define COMPILE_SPACE_DOMAIN_H

#include "settings/field.h"

struct domain {
	int64_t count; /* of values */

	/*
	 * An owned array of the values. It is NULL for a linear range, which
	 * may be too long to list, and which the other members describe.
	 */
	json_t *choices;

	double min, step;
	bool whole; /* the range's values are integers */
};

/*
 * Returns whether a value is a mapping with the key "choices" or "range". It
 * checks nothing else, and accepts NULL.
 */
bool is_domain(const json_t *value);

/*
 * Reads value, for which is_domain() holds, into *domain. field describes the
 * configuration key whose value the domain stands for. Scalar values must be
 * valid for that field, but zero_too also allows 0. Values that are mappings or
 * lists are checked only later, when the search reads a configuration that uses
 * them.
 *
 * Keys in errors start inside the domain, as in "range.min". Call
 * domain_release() afterwards, even if this fails.
 */
bool domain_read(struct domain *domain, const json_t *value,
		 const struct field *field, bool zero_too, struct error *error);

/*
 * Returns the domain of the items of the JSON array choices. The domain takes
 * over the caller's reference to the array.
 */
struct domain domain_of_list(json_t *choices);

void domain_release(struct domain *domain);

/* Returns a new copy of the value at an index below domain->count. */
json_t *domain_value(const struct domain *domain, int64_t index);

/* Returns the value at an index as a number, or 0 if it is not a number. */
double domain_number(const struct domain *domain, int64_t index);

/* Describes the keys inside a domain's "range", for the JSON Schema. */
extern const struct field range_field;

#endif
