/* Clamped B-spline bases in log2(context), tabulated so that any thread can read them. */
#ifndef ET_STATS_SPLINE_H
#define ET_STATS_SPLINE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { ET_LINEAR = 2, ET_QUADRATIC = 3 }; /* the order: how many functions are not 0 at a point */

/* Contexts up to 16,384 each have a row of the table. Above that a row serves a cell of 1 part in 8,192. */
typedef struct et_spline {
    size_t order, size; /* size is the number of basis functions; 0 for a spline that is left out */
    size_t first_row;
    double *weights[ET_QUADRATIC];
    struct et_spline_row {
        uint32_t first; /* the first function that is not 0 */
        uint32_t alike; /* rows from here on, each for one context, with the same first */
    } * rows;
} et_spline;

/* On max(1, round(octaves / spacing)) equal intervals from least to most. False when memory is short. */
bool et_spline_make(et_spline *spline, size_t order, int64_t least, int64_t most, double spacing);
void et_spline_free(et_spline *spline);

/* The functions that are not 0 at a context from least to most. */
typedef struct et_basis {
    size_t first;
    double weights[ET_QUADRATIC];
} et_basis;

et_basis et_spline_at(const et_spline *spline, int64_t context);

/* How many contexts from this one on share its row. */
int64_t et_spline_cell_room(int64_t context);

/* Adds sign * y[i] * basis(context + i * step) to sums, which has the spline's size. */
void et_spline_project(const et_spline *spline, int64_t context, int step, const double *y, size_t count,
                       double sign, double *sums);

#endif
