/* Early and late loss by training step. */
#ifndef ET_ANALYSIS_REPORT_CHECKPOINTS_H
#define ET_ANALYSIS_REPORT_CHECKPOINTS_H

#include "scan/scan.h"
#include "stats/jackknife.h"

/* The gap is the early loss less the late one. */
typedef enum et_checkpoint_figure {
    ET_WHOLE_LOSS,
    ET_EARLY_LOSS,
    ET_LATE_LOSS,
    ET_LOSS_GAP,
    ET_CHECKPOINT_FIGURES
} et_checkpoint_figure;

typedef struct et_checkpoint {
    et_accumulator base;
    double confidence;
    struct et_loss_contexts {
        int64_t least, most;
    } contexts[ET_LOSS_GAP]; /* that each loss is the mean over */
    et_estimate figures[ET_CHECKPOINT_FIGURES];
} et_checkpoint;

/* Early is the first eighth of the horizon, and late its second half. A scan makes each only once. */
const et_checkpoint *et_add_checkpoint(et_scan *scan, size_t dump, int64_t horizon, double confidence,
                                       et_error *error);

#endif
