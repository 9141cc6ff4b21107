#include "base/deck.h"

#include <math.h>

/* Returns the chance that a standard normal value is below z. */
static double normal_below(double z)
{
	return erfc(-z / sqrt(2)) / 2;
}

/*
 * Inverts normal_below() by Newton's method. It starts where the curve is
 * steepest, so that no step overshoots.
 */
static double normal_quantile(double chance)
{
	double z = 0, step;

	do {
		double density = exp(-z * z / 2) / sqrt(2 * M_PI);

		step = (chance - normal_below(z)) / density;
		z += step;
	} while (fabs(step) > 1e-6);
	return z;
}

void deck_fill_uniform(struct deck *deck, int64_t cards, double low,
		       double high)
{
	for (int64_t i = 0; i < cards; i++)
		deck->cards[i] =
			low + (high - low) * ((double)i + 0.5) / (double)cards;
	deck->left = cards;
}

/*
 * Returns the share of a lognormal's sum that its lowest values hold, given the
 * share of the values that they are.
 */
static double share_of_sum(double lowest, double sigma)
{
	if (lowest >= 1)
		return 1;
	return normal_below(normal_quantile(lowest) - sigma);
}

void deck_fill_lognormal(struct deck *deck, int64_t cards, double mean,
			 double sigma)
{
	double before = 0;

	for (int64_t i = 0; i < cards; i++) {
		double share =
			share_of_sum((double)(i + 1) / (double)cards, sigma);

		deck->cards[i] = mean * (double)cards * (share - before);
		before = share;
	}
	deck->left = cards;
}

double deck_deal(struct deck *deck, struct random *random)
{
	int64_t pick = random_between(random, 0, deck->left - 1);
	double card = deck->cards[pick];

	deck->cards[pick] = deck->cards[--deck->left];
	return card;
}
