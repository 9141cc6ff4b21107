#include "base/number.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

double number_shortened(double value, int digits)
{
	double least = 1;
	double scale = 1;
	char text[32];

	for (int i = 1; i < digits; i++)
		least *= 10;
	while (fabs(value) * scale < least && scale < 1e22)
		scale *= 10;
	/* Both sides of the division are exact, so it rounds like strtod(). */
	if (fabs(value) * scale >= least && fabs(value) < 10 * least)
		return rint(value * scale) / scale;
	snprintf(text, sizeof(text), "%.*g", digits, value);
	return strtod(text, NULL);
}

struct grouped number_grouped(double value, int places)
{
	struct grouped grouped = { 0 };
	char plain[32];
	char *to = grouped.text;

	if (!(fabs(value) < 1e18)) {
		snprintf(grouped.text, sizeof(grouped.text), "%.3g", value);
		return grouped;
	}
	snprintf(plain, sizeof(plain), "%.*f", places, value);

	size_t first_digit = value < 0 ? 1 : 0;
	size_t whole = strcspn(plain, ".");

	for (size_t i = 0; plain[i]; i++) {
		if (i > first_digit && i < whole && (whole - i) % 3 == 0)
			*to++ = ',';
		*to++ = plain[i];
	}
	return grouped;
}
