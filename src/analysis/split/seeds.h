/* Which dumps make each split, when there are several training seeds a side.
 *
 * The first two dumps are the baseline and the candidate. A further dump with another seed= is a run of the
 * side whose model and protocol it shares, or else an extra run for that seed.
 */
#ifndef ET_ANALYSIS_SPLIT_SEEDS_H
#define ET_ANALYSIS_SPLIT_SEEDS_H

#include "analysis/common/protocol.h"
#include "scan/scan.h"

enum { ET_MOST_SEEDS = 64 };

typedef struct et_seed_roll {
    const et_scan *scan;
    et_dump_list dumps;
    const et_run_protocol *protocols; /* as in et_split_options */
    bool has_seeds;                   /* beyond those of the first two dumps */
    size_t counts[2];                 /* of the baseline's seeds and the candidate's */
    size_t mains[2][ET_MOST_SEEDS];   /* the place in dumps of each side's main run for each seed */
    bool is_paired;                   /* both sides have the same seeds */
} et_seed_roll;

int et_call_roll(et_seed_roll *roll, const et_scan *scan, et_dump_list dumps,
                 const et_run_protocol *protocols, et_error *error);

/* Equal seeds are paired. Otherwise each baseline seed meets the first candidate, and then each other
 * candidate seed the first baseline, which is enough because the two sides' effects add. */
static inline size_t et_count_splits(const et_seed_roll *roll)
{
    return roll->counts[0] + (roll->is_paired ? 0 : roll->counts[1] - 1);
}

/* The dumps of one of those splits. room has space for all the roll's. */
et_dump_list et_dumps_of_split(const et_seed_roll *roll, size_t index, size_t *room);

#endif
