/* Telling a sentinel such as 999 from the real losses of a model that has collapsed.
 *
 * Real losses come in a crowd of similar ones. A sentinel is one value, far from the rest.
 */
#ifndef ET_SCORES_SENTINELS_H
#define ET_SCORES_SENTINELS_H

#include "scores/census.h"

/* In these, unit is the nats in one of the file's own units. */

/* Takes a loss of at least ET_ORDINARY_LIMIT units. */
void et_count_far_loss(et_far_census *census, double loss, double unit);

void et_add_far_census(et_far_census *total, const et_far_census *part);

/* A loss that stands apart among so many scores, or 0 if none does. */
double et_find_sentinel(const et_far_census *census, uint64_t scores, double unit);

#endif
