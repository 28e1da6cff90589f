/* One model's loss under each protocol that its dumps hold, as numbers. */
#ifndef ET_ANALYSIS_WINDOWS_SLIDING_H
#define ET_ANALYSIS_WINDOWS_SLIDING_H

#include "analysis/bridge.h"
#include "analysis/split/advice.h"

/* A protocol that one dump holds for all its tokens. */
typedef struct et_held {
    size_t dump;
    int64_t window, stride;
    bool is_own;   /* the dump's selected scores, as they are */
    bool has_slid; /* some document outlasts the window */
    double tokens;
    et_estimate loss;
} et_held;

typedef struct et_window {
    int64_t window;
    const et_held *nonoverlapping, *finest; /* NULL where no dump holds one */
    et_standing standing;                   /* of the sliding loss */
    int64_t stride;
    et_estimate sliding, curse; /* the curse is on the tokens that both protocols score */
} et_window;

typedef struct et_sliding {
    et_paired paired;
    ET_VECTOR(et_held) held; /* by window, then by stride */
    ET_VECTOR(et_window) windows;
    bool lacks_tails; /* some protocol is held for most tokens but not all */
} et_sliding;

/* The dumps are all of one model. Free it even if this fails. */
int et_sliding_run(et_sliding *sliding, et_dump *const *dumps, size_t count, const et_options *options,
                   et_error *error);
void et_sliding_free(et_sliding *sliding);

#endif
