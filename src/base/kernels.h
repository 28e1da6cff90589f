/* The loops that every score passes through.
 *
 * Each adds in a fixed order, in lanes, so that every instruction set gives the same bits.
 */
#ifndef ET_BASE_KERNELS_H
#define ET_BASE_KERNELS_H

#include "base/system.h"

#include <earlytok/base.h>
#include <stdbool.h>

size_t et_type_size(et_type type);

/* out[i] = values[i] * scale, from any numeric type at any alignment. Returns whether every result is
 * above 0 and below limit. */
bool et_widen(double *out, const void *values, et_type type, size_t count, double scale, double limit);

/* How many of the first values are above 0 and below limit. */
size_t et_count_ordinary(const double *x, size_t count, double limit);

/* For how many items, from the start, x rises by step. count is at least 1. */
size_t et_count_steady(const int64_t *x, size_t count, uint64_t step);

double et_sum(const double *x, size_t count);
double et_dot(const double *x, const double *y, size_t count);
double et_squared_distance(const double *x, const double *y, size_t count);

/* These pass over the items where x is NaN. */
size_t et_count_known(const double *x, size_t count);
double et_sum_known_differences(const double *x, const double *y, size_t count);

void et_add_into(double *sums, const double *x, size_t count);
void et_subtract(double *out, const double *x, const double *y, size_t count);
void et_fill(double *out, double value, size_t count);

#endif
