/* Writing the numbers that fill a table of scores, most of which came from a float32. */
#ifndef ET_BASE_REAL_DIGITS_H
#define ET_BASE_REAL_DIGITS_H

#include "base/number.h"

/* Gives what et_shortest_digits does, and much faster for a float32 of a loss's size. */
size_t et_real_digits(char digits[ET_DIGITS_SIZE], double number);

#endif
