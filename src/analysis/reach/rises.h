/* The break point: the first range of context in which loss is worse than at a shorter one, its reference.
 * That is the training length, or inside the training length the power of two below the range. */
#ifndef ET_ANALYSIS_REACH_RISES_H
#define ET_ANALYSIS_REACH_RISES_H

#include "analysis/common/levels.h"
#include "analysis/reach/contrasts.h"

/* Which losses stand for the reference, from the firmest. */
typedef enum et_footing {
    ET_SAME_TOKENS, /* their own, within an eighth of it */
    ET_SHORTER_RUN, /* their own in another run, at over a quarter of it, which can only understate a rise */
    ET_SAME_DOCUMENTS,
    ET_DOCUMENT_STARTS,
    ET_FEW_DOCUMENTS
} et_footing;

/* Loss in a range of context, less loss at the reference. The intervals hold together. */
typedef struct et_rise {
    int64_t from, to, reference;
    double scores;
    et_estimate nats;
    et_footing footing;
    bool is_worse; /* reliably, and by more than its footing could explain */
} et_rise;

/* Those whose intervals say something, ascending. Inside the training length only reliable rises do. */
typedef struct et_rises {
    size_t count;
    et_rise at[2 * ET_LEVELS];
    const et_rise *broken; /* the first that is worse, if loss stays higher from there on */
    /* The last range past the training length whose interval could show a collapse. It may not be listed. */
    et_rise last_tested;
} et_rises;

/* Where the search for a break keeps its sums. */
typedef struct et_break_search {
    int64_t train_length; /* 0 if unknown, which puts every context inside it */
    et_contrasts *contrasts;
    size_t first_range, end_range; /* its own among those contrasts'. Each reference leads its ranges */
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
