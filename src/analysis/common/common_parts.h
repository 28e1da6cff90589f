/* Summing the common text (common/common_text.h) of runs whose tokenizers differ.
 *
 * A frame holds the same positions of each run, which are then different text. So an accumulator takes one
 * run's part of it at a time, and only the sums of a whole document, or of a block of a lone one, compare
 * between runs.
 */
#ifndef ET_ANALYSIS_COMMON_COMMON_PARTS_H
#define ET_ANALYSIS_COMMON_COMMON_PARTS_H

#include "analysis/common/common_text.h"

/* For an accumulator to embed. Zeroed, it stands for runs that pair by token, and the calls below do nothing.
 */
typedef struct et_common_parts {
    const et_common_text *text;
    /* Most documents are whole in every run, so the accumulator first takes them to be, and shares the pass
     * that finds the common text. Only if they are not does it go again. */
    bool knows_text;
    /* The scan's blocks of a lone document have equal positions, not equal text, so these stand in for them.
     */
    uint32_t block_units[ET_MOST_BLOCKS];
    et_units units;
    et_tally tally;
} et_common_parts;

/* Has the accumulator rely on the common text of its first count runs, and read their bytes. */
int et_use_common_text(et_common_parts *parts, et_accumulator *accumulator, size_t count, et_error *error);

/* A stretch of a frame whose positions are in the common text for one run. */
typedef struct et_common_part {
    size_t run;
    et_frame frame;        /* with every dump's scores at those positions; for et_frame_sums */
    const et_frame *whole; /* for et_document_sums */
} et_common_part;

typedef int et_part_adder(const void *self, et_work *work, const et_common_part *part, et_error *error);

/* The accumulator calls each of these from its own function of that name. */
void et_plan_common_parts(et_common_parts *parts);
int et_add_common_parts(const et_common_parts *parts, const et_accumulator *self, et_work *work,
                        const et_frame *frame, et_part_adder *add, et_error *error);
et_next_step et_merge_common_parts(et_common_parts *parts, et_work *work, et_error *error);
/* Unless this gives ET_GO_ON, finish returns what it gives. */
et_next_step et_finish_common_parts(et_common_parts *parts, et_accumulator *self, et_error *error);
void et_release_common_parts(et_common_parts *parts);

#endif
