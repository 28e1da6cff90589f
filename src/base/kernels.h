/* The loops that every score passes through.
 *
 * Each adds in a fixed order, in lanes, so that every instruction set gives the same bits.
 */
#ifndef ET_BASE_KERNELS_H
#define ET_BASE_KERNELS_H

#include "base/system.h"

#include <earlytok/base.h>
#include <stdbool.h>

/* Eight doubles at any place in an array, for the loops that a compiler does not vectorise well by itself. */
typedef double et_eight __attribute__((vector_size(8 * sizeof(double)), aligned(sizeof(double)), may_alias));

static inline double et_sum_eight(const et_eight *values)
{
    et_eight at = *values;
    return ((at[0] + at[4]) + (at[2] + at[6])) + ((at[1] + at[5]) + (at[3] + at[7]));
}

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

typedef struct et_differences {
    double sum, squares;
} et_differences;

/* Of x[i] - y[i]. */
et_differences et_sum_differences(const double *x, const double *y, size_t count);

/* These pass over the items where x is NaN. */
size_t et_count_known(const double *x, size_t count);
double et_sum_known_differences(const double *x, const double *y, size_t count);

void et_add_into(double *sums, const double *x, size_t count);
void et_add_multiple(double *sums, const double *x, double times, size_t count);
void et_subtract(double *out, const double *x, const double *y, size_t count);
void et_fill(double *out, double value, size_t count);

#endif
