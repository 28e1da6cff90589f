/* Bin means with document effects removed: least squares on document + bin, in one pass.
 *
 * Eliminating the documents leaves (diag(n) - M) x = r, where M sums n_d n_d' / N_d over documents d. A
 * document's counts n_d change at few bins, so M is kept as the sum over their differences, and costs the
 * square of the changes, not of the bins.
 */
#ifndef ET_STATS_WITHIN_H
#define ET_STATS_WITHIN_H

#include "stats/groups.h"

/* Starts zeroed. */
typedef struct et_within {
    ET_VECTOR(struct et_within_bin {
        double count, sum;
        double expected; /* the sum if each token had its document's mean */
        uint64_t documents;
    })
    bins;
    et_doubles changes; /* M over differences, as a packed lower triangle */
    ET_VECTOR(struct et_within_step {
        size_t bin;
        double size;
    })
    steps; /* scratch */
} et_within;

/* These return false when memory is short. */

/* Adds a document: a cell for each bin from 0 up to end, of which those before first are empty. */
bool et_within_add(et_within *within, const double *cells, size_t first, size_t end);

/* Writes each bin's mean, centred on the overall mean. Bins that no document links keep their own level. */
bool et_within_solve(const et_within *within, double *means);

void et_within_free(et_within *within);

#endif
