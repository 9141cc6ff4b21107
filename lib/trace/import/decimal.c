#include "trace/import/decimal.h"

#include <stdlib.h>

enum {
	EXPONENT_MAX = 400
};

static size_t count_digits(const char *text)
{
	size_t count = 0;

	while (text[count] >= '0' && text[count] <= '9')
		count++;
	return count;
}

/* Reads what follows the digits, which must be an exponent or nothing. */
static bool read_exponent(const char *text, long *exponent)
{
	*exponent = 0;
	if (*text != 'e' && *text != 'E')
		return !*text;

	bool has_sign = text[1] == '+' || text[1] == '-';
	const char *digits = text + (has_sign ? 2 : 1);

	*exponent = strtol(text + 1, NULL, 10);
	return *digits && !digits[count_digits(digits)] &&
	       *exponent >= -EXPONENT_MAX && *exponent <= EXPONENT_MAX;
}

bool decimal_parse(const char *text, int places, int64_t max,
		   struct decimal *decimal)
{
	if (*text == '+')
		text++;

	size_t whole = count_digits(text);
	bool marked = text[whole] == '.' || text[whole] == ',';
	size_t fraction = marked ? count_digits(text + whole + 1) : 0;
	long digits = (long)(whole + fraction);
	const char *end = text + digits + (marked ? 1 : 0);
	long exponent;

	if (!digits || !read_exponent(end, &exponent))
		return false;
	*decimal = (struct decimal){
		.exact = true,
		.mark = (char)(marked ? text[whole] : 0),
		.may_group = fraction == 3 && whole >= 1 && whole <= 3 &&
			     *text != '0' && !*end,
	};

	/* This many digits come before the point, once the number is scaled. */
	long kept = (long)whole + exponent + places;

	int64_t value = 0;
	int64_t tenth = max / 10;

	for (long i = 0; i < kept || i < digits; i++) {
		int digit = 0;

		if (i < (long)whole)
			digit = text[i] - '0';
		else if (i < digits)
			digit = text[i + 1] - '0'; /* after the mark */
		if (i >= kept) {
			if (i == kept && digit >= 5)
				value++;
			if (digit)
				decimal->exact = false;
		} else if (value <= tenth) {
			value = 10 * value + digit;
		} else {
			return false;
		}
	}
	decimal->value = value;
	return value <= max;
}

bool decimal_is_number(const char *text)
{
	struct decimal decimal;

	return decimal_parse(text, -2 * EXPONENT_MAX, 1, &decimal);
}
