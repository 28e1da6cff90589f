/* One model's loss in nonoverlapping and in sliding windows, at each length that its dumps hold. */
#ifndef ET_ANALYSIS_WINDOWS_WINDOWS_H
#define ET_ANALYSIS_WINDOWS_WINDOWS_H

#include "analysis/common/loss_unit.h"
#include "analysis/split/terms.h"
#include "analysis/windows/held.h"
#include "scan/scan.h"

typedef struct et_window_options {
    double confidence;
    et_loss_unit unit;
    bool
        skips_estimates; /* so that a sliding loss with no run behind it is unidentified, and costs nothing */
} et_window_options;

typedef struct et_window {
    int64_t window;
    const et_held *nonoverlapping, *finest, *sample; /* NULL where no run has one */
    const et_held *whole; /* the run that a sample is compared with; NULL if there is none, or no need */

    et_standing apart_standing, standing; /* of the nonoverlapping loss and of the sliding */
    et_estimate apart, sliding, curse;    /* the curse is on the tokens that both protocols score */

    /* Of the sliding loss. */
    const et_held *source; /* finest or sample; NULL if it comes from neither */
    int64_t stride;
    bool is_coarse; /* the stride is over an eighth of the window, which understates the curse */
    double cost;    /* in nonoverlapping passes */
} et_window;

typedef struct et_model_windows {
    et_accumulator base;
    et_dump_list dumps;
    et_window_options options;
    et_held_list held;
    ET_VECTOR(et_window) windows; /* ascending */
    bool lacks_tails;             /* some protocol is held for most tokens but not all */
} et_model_windows;

/* The dumps are those of one model (analysis/common/models.h), and their list must outlive the result. */
const et_model_windows *et_add_windows(et_scan *scan, et_dump_list dumps, et_window_options options,
                                       et_error *error);

#endif
