/*
 * A deck is a sample that has its distribution's mean and shape however small
 * it is, where ten independent draws can miss the mean by a third. The
 * distribution is cut into equally likely slices, and each card is the mean of
 * one slice. Chance decides only the order in which they are dealt.
 */
#ifndef BASE_DECK_H
#define BASE_DECK_H

#include "base/random.h"

enum {
	DECK_MAX = 1000 /* the most cards */
};

/* A zeroed deck is empty. */
struct deck {
	double cards[DECK_MAX]; /* the first `left` are not yet dealt */
	int64_t left;
};

/* Fills a deck with 0 to DECK_MAX cards, spread evenly from low to high. */
void deck_fill_uniform(struct deck *deck, int64_t cards, double low,
		       double high);

/*
 * Fills a deck with 0 to DECK_MAX cards from the lognormal distribution with
 * this mean, whose logarithms have the standard deviation `sigma`.
 */
void deck_fill_lognormal(struct deck *deck, int64_t cards, double mean,
			 double sigma);

/* Removes a random card and returns it. The deck must not be empty. */
double deck_deal(struct deck *deck, struct random *random);

#endif
