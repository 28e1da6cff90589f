/* A split over several training seeds a side.
 *
 * The first two dumps are the baseline and the candidate. A further dump with another seed= is a run of the
 * side whose model and protocol it shares, or else an extra run for that seed.
 */
#ifndef ET_ANALYSIS_SPLIT_SEEDS_H
#define ET_ANALYSIS_SPLIT_SEEDS_H

#include "analysis/split/split.h"

/* One split of a baseline seed against a candidate seed. */
typedef struct et_seed_split {
    const et_dump *runs[2];
    et_estimate total;
    et_terms terms;
} et_seed_split;

typedef struct et_seeds {
    et_split mean; /* the first pair's, with its estimates replaced by those over all seeds */
    size_t counts[2];
    ET_VECTOR(et_seed_split) splits;
    et_dump **members; /* the first pair's dumps */
} et_seeds;

/* Whether described dumps hold more seeds than those of the first two. */
bool et_has_seeds(et_dump *const *dumps, size_t count);

/* As et_split_run. Free it even if this fails. */
int et_seeds_run(et_seeds *seeds, et_dump *const *dumps, size_t count, const et_options *options,
                 et_error *error);
void et_seeds_free(et_seeds *seeds);

#endif
