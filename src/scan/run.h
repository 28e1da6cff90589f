/* A run as a scan knows it: its dump, how that is read, and what reading it has shown. */
#ifndef ET_SCAN_RUN_H
#define ET_SCAN_RUN_H

#include "scores/dump.h"
#include "scores/sequencer.h"

/* How a dump's scores are got into order (scan/order.h). All but the first two go through a temporary file.
 */
typedef enum et_access {
    ET_STREAMED,
    ET_SOUGHT,                /* its documents are in another order than the other dumps', and are sought */
    ET_SPILLED_FOR_DOCUMENTS, /* likewise, but seeking would be slow */
    ET_SPILLED_FOR_ROWS,      /* a document's scores are apart or out of order */
    ET_SPILLED_FOR_OVERLAP,   /* its windows overlap too deeply to be held in memory */
    ET_SPILLED_FOR_ROOM       /* too many dumps are open */
} et_access;

typedef struct et_facts {
    uint64_t scores, tokens, selected; /* distinct scores; tokens that have one; selected scores */
    uint64_t documents;
    uint64_t repeated;
    et_cell_counts cells;

    int64_t largest;          /* context of any score */
    int64_t spacing;          /* the greatest common divisor of the windows' starts; 0 if all start at 0 */
    bool leaves_gaps;         /* there are tokens before some window, and between any two of a document */
    bool skips_windows;       /* most stretches with no scores end where a window opens, unlike masks */
    int64_t least_advance;    /* from one window's start to the next in a document; 0 if none has two */
    int64_t selected_largest; /* context of a selected score */
    int64_t later_least;      /* context of a selected score outside a first window; 0 if there is none */
    et_access access;

    double later_window_gap; /* nats, if later windows seem to lack a BOS that the model needs; else 0 */
} et_facts;

typedef struct et_run {
    et_dump *dump;
    size_t number;                    /* of the dump among the scan's */
    et_field_set wants;               /* the details that are read beside the losses */
    int64_t apart_window;             /* if not 0, it is shown in nonoverlapping windows of this length */
    int64_t shift;                    /* added to its positions, to pair its tokens with the other runs' */
    struct et_digest *const *digests; /* one for each shard, to be offered its bytes; or NULL */
    bool has_aliases;                 /* the scan gave its documents another run's ids */
    et_facts facts;
} et_run;

/* For facts in which 0 stands for none. */
static inline int64_t et_least_known(int64_t a, int64_t b)
{
    return !a || (b && b < a) ? b : a;
}

/* The first of the runs with that number, or NULL. */
static inline const et_run *et_find_run(const et_run *runs, size_t count, size_t number)
{
    for (size_t i = 0; i < count; i++)
        if (runs[i].number == number)
            return &runs[i];
    return NULL;
}

/* Shifts are applied relative to the least, so that no position falls below 1. */
static inline int64_t et_least_shift(const et_run *runs, size_t count)
{
    int64_t least = runs[0].shift;
    for (size_t i = 1; i < count; i++)
        least = ET_MIN(least, runs[i].shift);
    return least;
}

#endif
