/*
 * These functions compute logarithms and powers of two with the same bits on
 * every machine, as they only add, subtract, multiply and divide. The C
 * library's log2() and exp2() differ in the last bit between machines, and
 * fitting curves to measured GPU kernel times would amplify that difference.
 * The results are accurate to 1e-13.
 */
#ifndef BASE_LOGARITHM_H
#define BASE_LOGARITHM_H

#define LN_2 0.6931471805599453

/* Returns the base-2 logarithm of x, which must be a normal number above 0. */
double portable_log2(double x);

/* Returns 2 to the power x, after clamping x to between -1000 and 1000. */
double portable_exp2(double x);

#endif
