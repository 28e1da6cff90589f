/* Least squares of a per-token value on splines of one or two contexts, from sums that add up across groups.
 */
#ifndef ET_STATS_REGRESSION_H
#define ET_STATS_REGRESSION_H

#include "base/index.h"
#include "stats/spline.h"

enum { ET_MOST_PARTS = 4, ET_MOST_COEFFICIENTS = 128 };

/* One additive part of the fit. For each of a token's two contexts, sign says whether the spline is added
 * (1), subtracted (-1) or not used (0). */
typedef struct et_part {
    et_spline spline;
    int sign[2];
    int64_t least, most; /* below least the part is 0; above most it keeps its value at most */
    bool ends_at_zero;   /* the spline is held to 0 at most */
    size_t first;        /* of its coefficients; set by et_design_add */
} et_part;

/* Starts zeroed. */
typedef struct et_design {
    et_part parts[ET_MOST_PARTS];
    size_t part_count;
    size_t size; /* coefficients */
} et_design;

/* The spline spans from start to part.most. False when memory is short. */
bool et_design_add(et_design *design, et_part part, size_t order, int64_t start, double spacing);
void et_design_free(et_design *design);

/* How many sums a fit needs. */
size_t et_design_width(const et_design *design);

/* Consecutive tokens, over which no context passes the end of a part's range. */
typedef struct et_stretch_shape {
    uint32_t context[2], count;
    uint16_t step[2];
} et_stretch_shape;

/* What a thread keeps because windows repeat: the sums that depend on contexts alone, and for each side the
 * values by context that have yet to meet the splines. Starts zeroed. */
typedef struct et_shape_cache {
    et_index index;
    et_doubles sums;
    ET_VECTOR(size_t) times;   /* that each shape has come since its sums were last added */
    ET_VECTOR(size_t) waiting; /* the shapes for which that is not 0 */
    struct et_pending {
        et_doubles values;
        size_t first;
    } pending[2];
} et_shape_cache;

void et_shape_cache_free(et_shape_cache *cache);

/* Adds the tokens' values to sums, which are complete only after et_design_settle. False when memory is
 * short.
 */
bool et_design_observe(const et_design *design, et_shape_cache *cache, et_stretch_shape shape,
                       const double *y, double *sums);
void et_design_settle(const et_design *design, et_shape_cache *cache, double *sums);

/* A solved fit. Where the data cannot tell coefficients apart, any that fit are given. */
typedef struct et_fit {
    const et_design *design;
    const double *sums;
    double coefficients[ET_MOST_COEFFICIENTS];
    double scales[ET_MOST_COEFFICIENTS];
    size_t order[ET_MOST_COEFFICIENTS];
    double factor[ET_MOST_COEFFICIENTS * ET_MOST_COEFFICIENTS];
} et_fit;

/* whole is the sums of all the data, of which sums may be a part. */
void et_fit_solve(et_fit *fit, const et_design *design, const double *sums, const double *whole);

/* Each basis function's total over the tokens. The total of the fitted values is their sum by coefficients.
 */
const double *et_fit_totals(const et_fit *fit);

/* Whether the data determine the sum of the coefficients by these weights. */
bool et_fit_determines(const et_fit *fit, const double *weights);

#endif
