#include "compile/space/domain.h"

enum scale {
	SCALE_LINEAR,
	SCALE_LOG
};

enum {
	UNSTEPPED_VALUES = 11 /* of a linear range without a step */
};

static const double log_step = 1.4142135623730951; /* the square root of 2 */
static const double values_max = 1e12;

struct range {
	int scale;
	double min, max, step;
};

static const struct field range_fields[] = {
	{ FIELD(CHOICE, range, scale),
	  .choices = (const char *const[]){ "linear", "log", NULL },
	  .default_text = "linear" },
	{ FIELD(REAL, range, min), .required = true, .max = 1e15 },
	{ FIELD(REAL, range, max), .required = true, .max = 1e15 },
	{ FIELD(REAL, range, step), .only = VARIANT(SCALE_LINEAR),
	  .above_min = true, .max = 1e15 },
	{ .key = NULL },
};

const struct field range_field = { .type = FIELD_SECTION,
				   .fields = range_fields };

bool is_domain(const json_t *value)
{
	return json_object_get(value, "choices") ||
	       json_object_get(value, "range");
}

struct domain domain_of_list(json_t *choices)
{
	return (struct domain){ .count = (int64_t)json_array_size(choices),
				.choices = choices };
}

void domain_release(struct domain *domain)
{
	json_decref(domain->choices);
}

/* Twelve digits hide the rounding of steps, so that 3 x 0.1 is 0.3. */
static json_t *number_of(double value, bool whole)
{
	if (whole)
		return json_integer(llround(value));
	return json_real(number_shortened(value, 12));
}

double domain_number(const struct domain *domain, int64_t index)
{
	if (!domain->choices)
		return domain->min + (double)index * domain->step;
	return json_number_value(
		json_array_get(domain->choices, (size_t)index));
}

json_t *domain_value(const struct domain *domain, int64_t index)
{
	if (!domain->choices)
		return number_of(domain_number(domain, index), domain->whole);
	return json_deep_copy(json_array_get(domain->choices, (size_t)index));
}

/*
 * Lists a log range: two values to each doubling of min, and then max. The
 * values between doublings are rounded to three digits, for people to read.
 */
static json_t *log_values(const struct range *range, bool whole)
{
	json_t *values = json_array();
	double last = 0;

	for (int step = 0; last < range->max; step++) {
		bool between = step % 2 == 1;
		double value = ldexp(range->min, step / 2);

		if (between)
			value *= log_step;
		if (whole)
			value = rint(value);
		else if (between)
			value = number_shortened(value, 3);
		value = fmin(value, range->max);
		if (value > last) {
			json_array_append_new(values, number_of(value, whole));
			last = value;
		}
	}
	return values;
}

static bool check_range(const struct range *range, bool whole,
			struct error *error)
{
	if (range->min > range->max)
		return error_key(error, "min", "must not be above max");
	if (range->scale == SCALE_LOG && range->min < 1e-9)
		return error_key(error, "min",
				 "must be above 0 on a log scale");
	if (whole && (range->min != floor(range->min) ||
		      range->max != floor(range->max) ||
		      range->step != floor(range->step)))
		return error_set(error, "this key takes integers, and so must "
					"min, max and step be");
	if (whole && range->scale == SCALE_LINEAR && range->step == UNSET) {
		error_key(error, "step", "missing");
		return error_hint(error, "a linear range of integers needs "
					 "one; or use scale: log");
	}
	if (range->step != UNSET &&
	    (range->max - range->min) / range->step >= values_max) {
		error_limit(error, "gives over %g values", values_max);
		error_hint(error, "take a larger step");
		return error_under(error, "step");
	}
	return true;
}

static bool read_range(struct domain *domain, const json_t *value,
		       const struct field *field, struct error *error)
{
	struct range range = { 0 };

	if (field->scalar) /* such as a length, which may be a plain number */
		field = field->scalar;

	bool whole = field->type == FIELD_INT;

	if (!whole && field->type != FIELD_REAL) {
		error_set(error, "only a key that takes a number has a range");
		return error_hint(error, "list its values as choices");
	}
	if (!field_read(&range_field, value, &range,
			&(struct field_context){ .error = error }) ||
	    !check_range(&range, whole, error))
		return false;
	if (range.scale == SCALE_LOG) {
		*domain = domain_of_list(log_values(&range, whole));
		return true;
	}

	double span = range.max - range.min;

	if (range.step == UNSET)
		range.step = span > 0 ? span / (UNSTEPPED_VALUES - 1) : 1;
	/* The small addition keeps rounding from losing the last value. */
	*domain = (struct domain){
		.count = 1 + (int64_t)(span / range.step + 1e-9),
		.min = range.min,
		.step = range.step,
		.whole = whole,
	};
	return true;
}

static bool holds_domain(json_t *value)
{
	const char *key;
	json_t *member;

	json_object_foreach(value, key, member)
		if (holds_domain(member))
			return true;
	return is_domain(value);
}

static bool read_choices(struct domain *domain, json_t *choices,
			 struct error *error)
{
	json_t *seen = json_object();
	struct buffer text = { 0 };
	bool ok = json_array_size(choices) ||
		  error_set(error, "expected a list with at least one value");

	for (size_t i = 0; ok && i < json_array_size(choices); i++) {
		text.length = 0;
		json_write(&text, json_array_get(choices, i), JSON_SORTED);
		if (json_object_get(seen, buffer_string(&text)))
			ok = error_set(error, "repeats an earlier choice") ||
			     error_under_index(error, i);
		else if (holds_domain(json_array_get(choices, i)))
			ok = error_set(error,
				       "holds another domain; list each of its "
				       "values as a choice here") ||
			     error_under_index(error, i);
		json_put(seen, text.data, json_true());
	}
	if (ok)
		*domain = domain_of_list(json_incref(choices));
	buffer_release(&text);
	json_decref(seen);
	return ok;
}

/*
 * Checks a scalar value against its field. A list or a section passes here, and
 * is checked when a candidate that has it is read.
 */
static bool check_value(const struct domain *domain, int64_t index,
			const struct field *field, bool zero_too,
			struct error *error)
{
	struct field alone = *field;
	struct arena arena = { 0 };
	json_t *value = domain_value(domain, index);
	max_align_t member;

	alone.key = NULL;
	alone.offset = 0;

	bool ok = field->type > FIELD_STRING || json_is_null(value) ||
		  (zero_too && json_is_integer(value) &&
		   !json_integer_value(value)) ||
		  field_read(&alone, value, &member,
			     &(struct field_context){ .arena = &arena,
						      .error = error });

	json_decref(value);
	arena_release(&arena);
	return ok;
}

bool domain_read(struct domain *domain, const json_t *value,
		 const struct field *field, bool zero_too, struct error *error)
{
	json_t *choices = json_object_get(value, "choices");

	*domain = (struct domain){ 0 };
	if (json_object_size(value) > 1) {
		error_set(error, "a domain has either choices or a range, and "
				 "nothing else");
		return error_hint(
			error,
			"for example, {range: {min: 1, max: 8, step: 1}}");
	}
	if (!choices) {
		/* A range whose two ends are valid is valid throughout. */
		if (!read_range(domain, json_object_get(value, "range"), field,
				error) ||
		    !check_value(domain, 0, field, zero_too, error) ||
		    !check_value(domain, domain->count - 1, field, zero_too,
				 error))
			return error_under(error, "range");
		return true;
	}
	if (!read_choices(domain, choices, error))
		return error_under(error, "choices");
	for (int64_t i = 0; i < domain->count; i++)
		if (!check_value(domain, i, field, zero_too, error))
			return error_under_index(error, (size_t)i) ||
			       error_under(error, "choices");
	return true;
}
