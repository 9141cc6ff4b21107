#include "base/number.h"

#include <stdio.h>
#include <stdlib.h>

double number_shortened(double value, int digits)
{
	char text[32];

	snprintf(text, sizeof(text), "%.*g", digits, value);
	return strtod(text, NULL);
}
