/* The break point: where loss rises above what it is at the training length. */
#ifndef ET_ANALYSIS_REACH_RISES_H
#define ET_ANALYSIS_REACH_RISES_H

#include "analysis/common/levels.h"
#include "analysis/reach/contrasts.h"

/* What a loss past the training length is compared with, from the firmest. */
typedef enum et_footing {
    ET_SAME_TOKENS,
    ET_SAME_DOCUMENTS,
    ET_DOCUMENT_STARTS,
    ET_FEW_DOCUMENTS
} et_footing;

/* Loss at some contexts past the training length, less loss at it. The intervals hold together. */
typedef struct et_rise {
    int64_t from, to;
    double scores;
    et_estimate nats;
    et_footing basis;
    bool is_worse; /* reliably, and by more than its basis could explain */
} et_rise;

typedef struct et_rises {
    size_t count;
    et_rise at[ET_LEVELS];
    const et_rise *broken; /* the first that is worse, if any */
} et_rises;

/* Where the search for a break keeps its sums. */
typedef struct et_break_search {
    et_contrasts *contrasts;
    size_t first_range, end_range; /* its own among those contrasts' */
    size_t first, end;             /* the columns of its differences on the same tokens */
} et_break_search;

/* Adds ranges to the contrasts, which can take no more after that. These two return false when memory is
 * short. */
bool et_plan_break_search(et_break_search *search, et_contrasts *contrasts, int64_t train_length);
bool et_break_search_add(const et_break_search *search, const et_usable *usable, et_work *work);

/* largest is the largest context. */
void et_find_rises(const et_break_search *search, const et_groups *groups, int64_t largest, double confidence,
                   et_rises *rises);

#endif
