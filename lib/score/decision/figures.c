#include "score/decision/figures.h"

#include <stdio.h>

static const struct grouped unknown = { "-" };

static struct grouped with_places(double value, int places)
{
	return isfinite(value) ? number_grouped(value, places) : unknown;
}

struct grouped figure_rounded(double value)
{
	if (value > 0 && value < 0.1)
		return with_places(value, value < 0.001 ? 6 : 4);
	if (value < 10)
		return with_places(value, 2);
	return with_places(value, value < 100 ? 1 : 0);
}

struct grouped figure_whole(double value)
{
	return with_places(value, 0);
}

static struct grouped percentage(const char *sign, double fraction, int places)
{
	struct grouped figure;

	if (!isfinite(100 * fraction))
		return unknown;
	snprintf(figure.text, sizeof(figure.text), "%s%.40s%%", sign,
		 number_grouped(100 * fabs(fraction), places).text);
	return figure;
}

struct grouped figure_share(double share)
{
	/* One failure in 10,000 must not round to none. */
	if (share > 0.999 && share < 1)
		share = 0.999;
	return percentage("", share, share == 1 ? 0 : 1);
}

struct grouped figure_change(double change)
{
	return percentage(change < 0 ? "-" : "+", change, 1);
}
