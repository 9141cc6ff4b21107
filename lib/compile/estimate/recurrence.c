#include "compile/estimate/recurrence.h"

#include <math.h>

static void add_to_octaves(double *octaves, double amount, double count)
{
	double position = fmin(log2(count), RECURRENCE_OCTAVES - 2);
	int below = (int)position;

	octaves[below] += amount * (below + 1 - position);
	octaves[below + 1] += amount * (position - below);
}

void recurrence_add(struct recurrence *recurrence, double amount,
		    double distance, double uses)
{
	recurrence->amount += amount;
	add_to_octaves(recurrence->by_distance, amount, distance);
	add_to_octaves(recurrence->by_uses, amount, uses);
}

void recurrence_add_cycle(struct recurrence *recurrence, double amount,
			  double period, double requests)
{
	double rounds = requests / period;

	/* Rounds are taken together by octaves: 1, 2 and 3, 4 to 7, ... */
	for (int octave = 0; ldexp(1, octave) < rounds; octave++) {
		double first = ldexp(1, octave);
		double count = fmin(first, rounds - first);

		recurrence_add(recurrence, amount * count / rounds, period,
			       fmax(1, first + (count - 1) / 2));
	}
}

double recurrence_found(const struct recurrence *recurrence, double remembered,
			double caches)
{
	double kept = 0, met = 0;

	if (recurrence->amount == 0)
		return 0;
	for (int octave = 0; octave < RECURRENCE_OCTAVES; octave++) {
		/* An element stands for the distances of an octave about it. */
		double share = log2(remembered) - octave + 0.5;

		kept += recurrence->by_distance[octave] *
			fmax(0, fmin(1, share));
		met += recurrence->by_uses[octave] *
		       (1 - pow(1 - 1 / caches, ldexp(1, octave)));
	}
	return kept * met / recurrence->amount;
}
