/* The evidence that two runs scored the same text: their tokens if both have them, and else how their losses
 * correlate. Any two language models find much the same tokens hard. */
#ifndef ET_ANALYSIS_COMMON_AGREEMENT_H
#define ET_ANALYSIS_COMMON_AGREEMENT_H

#include "scan/accumulator.h"

/* Starts zeroed. */
typedef struct et_agreement {
    double shared, compared, mismatched; /* tokens */
    /* Over the first tokens of each frame, centred in the frame. */
    double freedom, a_squares, b_squares, products;
    double sampled, difference;
    double judged, alike, strange; /* frames long enough to judge alone */
    char doc[64];                  /* where they first differ */
    int64_t pos;
} et_agreement;

/* An accumulator over two runs that gathers their agreement. It compares tokens if its runs want them. */
typedef struct et_agreeing {
    et_accumulator base;
    et_agreement agreement;
} et_agreeing;

/* The parts of its type, whose partial is an et_agreement. */
int et_plan_agreement(void *self, et_error *error);
int et_add_agreement(const void *self, et_work *work, const et_frame *frame, et_error *error);
et_next_step et_merge_agreement(void *self, et_work *work, et_error *error);

/* Whether both dumps have tokens of one kind, ids or text. */
bool et_can_compare_tokens(const et_dump *a, const et_dump *b);

/* Whether align=trust vouches that they are on one text. */
static inline bool et_is_trusted_pair(const et_dump *a, const et_dump *b)
{
    return a->keys.align == ET_ALIGN_TRUST || b->keys.align == ET_ALIGN_TRUST;
}

/* Has it read and compare the runs' tokens, if it can. */
void et_agree_by_tokens(et_agreeing *self);

static inline bool et_agrees_by_tokens(const et_agreeing *self)
{
    return et_has_field(self->base.runs[0].wants, ET_FIELD_TOKEN);
}

typedef enum et_likeness { ET_TEXTS_DIFFER, ET_TEXTS_UNCLEAR, ET_TEXTS_AGREE } et_likeness;

et_likeness et_judge_agreement(const et_agreeing *self);

/* NaN if either run's losses do not vary. */
double et_loss_correlation(const et_agreement *agreement);

#endif
