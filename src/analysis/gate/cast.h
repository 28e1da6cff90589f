/* What each dump of a gate is. The first is the baseline and the second a candidate. */
#ifndef ET_ANALYSIS_GATE_CAST_H
#define ET_ANALYSIS_GATE_CAST_H

#include "analysis/common/models.h"

typedef struct et_cast {
    et_scan *scan;
    size_t count;
    /* For each dump, the baseline or candidate that it is an extra run of; or itself, if it is one of those.
     */
    size_t *owners;
    /* These are found only when extra runs are looked for. */
    const et_models *models;
    bool *is_foreign; /* for each dump: it has another tokenizer than the baseline */
} et_cast;

/* Takes every further dump for a candidate. False when memory is short. */
bool et_start_cast(et_cast *cast, et_scan *scan, et_arena *arena);

/* Finds the further dumps that are extra runs: scored as a split needs, in another way than the first
 * candidate, and near the baseline or a candidate. horizon is the user's, or 0. */
int et_find_extra_runs(et_cast *cast, int64_t horizon, et_error *error);

/* The dumps of a candidate's split. room has space for all the dumps. */
et_dump_list et_dumps_of_candidate(const et_cast *cast, size_t candidate, size_t *room);

#endif
