/* Models in order of their loss at equal context: on the tokens that all of them scored with the same
 * context.
 * Across tokenizers, the runs must have one protocol, and they are compared over their common text.
 *
 * Two models tie unless the interval of their paired difference excludes 0. Ties need not be transitive, so a
 * model's rank is a range.
 */
#ifndef ET_ANALYSIS_REPORT_RANKS_H
#define ET_ANALYSIS_REPORT_RANKS_H

#include "analysis/common/common_text.h"
#include "analysis/common/loss_unit.h"
#include "scan/scan.h"
#include "stats/jackknife.h"
#include "stats/seeds.h"

typedef struct et_rank_options {
    int64_t horizon; /* longer contexts are left out, unless is_by_bytes */
    et_loss_unit unit;
    bool is_by_bytes; /* the tokenizers differ */
    double confidence;
} et_rank_options;

typedef struct et_rank {
    size_t contender;
    size_t first_run;   /* of the accumulator's; those of its other seeds follow */
    et_seed_mean seeds; /* of its loss */
    et_estimate loss;
    et_estimate behind; /* the first in the order; it has no value for that one */
    size_t best,
        worst; /* from 1: one more than those reliably better, and the count less those reliably worse */
} et_rank;

typedef struct et_ranks {
    et_accumulator base;
    et_rank_options options;
    const et_common_text *text; /* NULL unless is_by_bytes */
    double tokens;              /* of the first run, that count */
    ET_VECTOR(et_rank) order;   /* from the lowest loss; empty unless two models share some text */
} et_ranks;

/* contenders says whose each dump is, and must outlive the result. A contender's seeds follow one another. */
const et_ranks *et_add_ranks(et_scan *scan, et_dump_list dumps, const size_t *contenders,
                             et_rank_options options, et_error *error);

#endif
