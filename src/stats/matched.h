/* Differences of means within strata, so that it does not matter which strata reach which cell.
 *
 * A stratum with n and m tokens in two cells weighs nm / (n + m), as in least squares on stratum + cell.
 */
#ifndef ET_STATS_MATCHED_H
#define ET_STATS_MATCHED_H

#include "stats/jackknife.h"

/* Adds a stratum's difference, cell less reference, to a cell of weighted differences and weights. */
static inline void et_add_matched(double *to, const double *cell, const double *reference)
{
    double n = cell[ET_CELL_COUNT], m = reference[ET_CELL_COUNT];
    if (n == 0 || m == 0)
        return;
    to[ET_CELL_SUM] += (m * cell[ET_CELL_SUM] - n * reference[ET_CELL_SUM]) / (n + m);
    to[ET_CELL_COUNT] += n * m / (n + m);
}

/* With the jackknife groups as strata. cell and reference are columns. */
et_estimate et_matched_by_group(const et_groups *groups, size_t cell, size_t reference, et_ratio_rule *rule,
                                double confidence);

#endif
