/* What is done to each dump's part of a frame before an analysis sees it: repeats go, and scores are
 * selected. */
#ifndef ET_SCAN_TIDY_H
#define ET_SCAN_TIDY_H

#include "scan/frame.h"
#include "scan/run.h"

/* What tidying some frames has shown of one dump. Starts zeroed. */
typedef struct et_tidying {
    et_facts facts;
    et_repeats repeats;
    bool has_conflict;  /* in one stretch of text, whatever the rest are like */
    char worst_doc[64]; /* where repeats.worst_pos is */
} et_tidying;

/* The greatest; that of 0 and b is the size of b. */
int64_t et_common_divisor(int64_t a, int64_t b);

/* scores has its shift, and the frame's segments in all. False when memory is short. */
bool et_tidy(const et_dump *dump, const et_frame *frame, et_scores *scores, et_arena *arena,
             et_tidying *seen);

/* Adds part to whole, and zeroes it. */
void et_tidying_merge(et_tidying *whole, et_tidying *part);

/* After a whole pass: refuses no scores, repeats that conflict, and a protocol that the dump does not hold.
 */
int et_tidying_check(const et_tidying *whole, const et_dump *dump, et_error *error);

#endif
