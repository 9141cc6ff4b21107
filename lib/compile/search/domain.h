/* A key's values in a search: {choices: [...]} or {range: {...}}. */
#ifndef COMPILE_SEARCH_DOMAIN_H
#define COMPILE_SEARCH_DOMAIN_H

#include "settings/field.h"

struct domain {
	int64_t count;
	json_t *choices; /* NULL for a linear range, which is never listed */
	double min, step;
	bool whole; /* its numbers are integers */
};

/* By its keys alone. Accepts NULL. */
bool is_domain(const json_t *value);

/*
 * For a key that the field describes. Numbers and words are held to the field,
 * though with zero_too a 0 passes. Keys in errors start inside the domain.
 */
bool domain_read(struct domain *domain, const json_t *value,
		 const struct field *field, bool zero_too, struct error *error);

/* Takes over the array. */
struct domain domain_of_list(json_t *choices);

void domain_release(struct domain *domain);

/* A new value. */
json_t *domain_value(const struct domain *domain, int64_t index);
double domain_number(const struct domain *domain, int64_t index);

/* What a domain's "range" takes. */
extern const struct field range_field;

#endif
