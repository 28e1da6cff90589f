/* Weighted least squares of a + b * c^-p on means over ranges of c. */
#ifndef ET_STATS_POWER_LAW_H
#define ET_STATS_POWER_LAW_H

#include <stdbool.h>
#include <stddef.h>

/* p is held within these, where the curve is finite for any data. */
#define ET_LEAST_EXPONENT 0.01
#define ET_MOST_EXPONENT 4.0

enum { ET_LEAST_LAW_POINTS = 5 };

typedef struct et_law_point {
    double weight;   /* 0 leaves it out */
    double y;        /* the mean */
    double log_c;    /* of the mean of c */
    double variance; /* of c, over the square of its mean */
} et_law_point;

typedef struct et_power_law {
    double a, b, p;
} et_power_law;

/* The law's mean over a point's range, to second order. */
double et_power_law_at(et_power_law law, const et_law_point *point);

/* Room to fit count points, at least ET_LEAST_LAW_POINTS. NULL when memory is short. */
typedef struct et_law_fitter et_law_fitter;
et_law_fitter *et_law_fitter_new(size_t count);
void et_law_fitter_free(et_law_fitter *fitter);

/* Starts from the exponent near, or searches for a start if that is NaN. All NaN if too few points count. */
et_power_law et_fit_power_law(et_law_fitter *fitter, const et_law_point *points, double near);

#endif
