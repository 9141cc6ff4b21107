#include "base/number.h"

#include <stdio.h>
#include <stdlib.h>

double number_shortened(double value, int digits)
{
	double least = 1;
	double scale = 1;
	char text[32];

	for (int i = 1; i < digits; i++)
		least *= 10;
	while (fabs(value) * scale < least && scale < 1e22)
		scale *= 10;
	/* Both sides of this division are exact, so it rounds as strtod()
	 * would. */
	if (fabs(value) * scale >= least && fabs(value) < 10 * least)
		return rint(value * scale) / scale;
	snprintf(text, sizeof(text), "%.*g", digits, value);
	return strtod(text, NULL);
}
