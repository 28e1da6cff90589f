/* Whether the scores that a run lacks follow a pattern. If they do, they may be just those that would have
 * failed it, however few they are. */
#ifndef ET_ANALYSIS_GATE_PATTERN_H
#define ET_ANALYSIS_GATE_PATTERN_H

#include "scan/scan.h"

/* Its runs are one that has scores and one that lacks some of them. Contexts and losses are the first's. */
typedef struct et_missing {
    et_accumulator base;
    /* The contexts that lack far more than their share: how many there are, and the first and the last. */
    size_t context_count;
    int64_t from, to;
    double excess_loss; /* of the missing tokens over the rest, if they are far harder; else 0 */
} et_missing;

static inline bool et_has_pattern(const et_missing *pattern)
{
    return pattern->context_count || pattern->excess_loss;
}

const et_missing *et_add_missing(et_scan *scan, size_t fuller, size_t lacking, et_error *error);

#endif
