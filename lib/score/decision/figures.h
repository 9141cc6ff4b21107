/*
 * This module writes figures for people, so that a sentence and a table round
 * alike. Each function returns "-" for a figure that is not finite.
 */
#ifndef SCORE_DECISION_FIGURES_H
#define SCORE_DECISION_FIGURES_H

#include "base/number.h"

/* Keeps about three digits, which is all that a prediction deserves. */
struct grouped figure_rounded(double value);

/* Rounds to a whole number, as in "1,234". */
struct grouped figure_whole(double value);

/* Writes a share of 1 as in "99.4%". Only 1 itself becomes "100%". */
struct grouped figure_share(double share);

/* Writes a relative change with its sign, as in "+3.0%" for 0.03. */
struct grouped figure_change(double change);

#endif
