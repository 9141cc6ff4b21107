/*
 * Logarithms and powers from the four operations alone. The C library's differ
 * in the last bit between machines, which a fit would amplify. Good to 1e-13.
 */
#ifndef BASE_LOGARITHM_H
#define BASE_LOGARITHM_H

#define LN_2 0.6931471805599453

/* x must be a normal number above 0. */
double portable_log2(double x);

/* x is taken within -1000 and 1000. */
double portable_exp2(double x);

#endif
